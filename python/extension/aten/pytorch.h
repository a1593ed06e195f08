/* What the extension uses of PyTorch. Everything here needs the GIL. */
#ifndef EXTENSION_ATEN_PYTORCH_H
#define EXTENSION_ATEN_PYTORCH_H

#include <Python.h>
#include <stdbool.h>

#include <dnnb/dlpack.h>
#include <dnnb/stream.h>

typedef struct torch_record torch_record;

typedef struct {
    const DLPackExchangeAPI *dlpack;
    PyObject *dtypes[DNNB_S64 + 1]; /* by dnnb_dtype */
    /* From dnnb/torch/_internals.py, which describes them. */
    PyObject *empty_strided, *current_backward_pass, *precision_of_products, *precision_of_convolutions;
    PyObject *forward_ad, *profiler, *choose_attention_backend, *traced_types, *Declined;
    PyObject *current_node, *mark_steps, *step_mark;
    uint64_t plain_keys, functorch_keys, python_keys;
    int64_t int4_block_rows, int_mm_takes_uint8;
} pytorch_names;

extern pytorch_names pytorch;

/* aten.connect, which fills pytorch. */
PyObject *connect_to_pytorch(PyObject *module, PyObject *internals);

int32_t pytorch_threads(void);

/* Shows a function of the library's in PyTorch's profiler, until the record ends. NULL if nothing is profiling. */
torch_record *start_record(const char *function);
void end_record(torch_record *record);

/* These return -1 after raising an exception. */
int is_in_forward_mode(void);
int read_dispatch_keys(PyObject *keys, uint64_t *bits);

#endif
