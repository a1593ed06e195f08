/* Lists of arrays, as the optimizers take them. */
#ifndef EXTENSION_LISTS_H
#define EXTENSION_LISTS_H

#include "tensors.h"

/* As with a tensor_ref, an import takes it uninitialised, and it must then be released. */
typedef struct {
    int count;
    tensor_ref *refs;
    dnnb_input *inputs;
    dnnb_output *outputs;
} list_ref;

/* Fills the inputs or the outputs, unless arrays is None. All of a call's lists must be as long as its first, which
   finds *count at -1 and sets it. */
bool import_list(list_ref *list, PyObject *arrays, const char *name, bool is_output, int *count);
void release_list(list_ref *list);

#endif
