/* What happens around each call of the library's, from an array function or from one of ATen's kernels. */
#ifndef EXTENSION_RUNNING_H
#define EXTENSION_RUNNING_H

#include "aten/pytorch.h"
#include "settings.h"

/* What leave_library must undo. */
typedef struct {
    stream_settings outer_settings;
    torch_record *record;
    PyThreadState *released_gil;
} library_visit;

/* Unless profiled_as is NULL, PyTorch's profiler shows the call under that name. Returns false after raising an
   exception, and then there is nothing to leave. */
bool enter_library(library_visit *visit, stream_settings settings, const char *profiled_as, bool releases_gil);
void leave_library(library_visit *visit);

#endif
