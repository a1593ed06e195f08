/* The whole harness. None of it needs Criterion or oneDNN's headers, so plain programs can link it too. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "call.h"
#include "check.h"
#include "number.h"
#include "random.h"
#include "reference.h"
#include "scratch.h"
#include "shape.h"
#include "tensor.h"
#include "trial.h"

#endif
