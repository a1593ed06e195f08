/* The suite's harness, for a file that has included the library's own headers. Both sides have a FAIL and a SHAPE, and
   a test means the harness's. */
#ifndef TESTS_INTERNAL_HARNESS_H
#define TESTS_INTERNAL_HARNESS_H

#undef FAIL
#undef SHAPE

#include "suite.h"

#endif
