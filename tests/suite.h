/* What a file of the suite includes. Tests take only Test() from Criterion, and assert through the harness. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <criterion/criterion.h>

#include "support/support.h"

#endif
