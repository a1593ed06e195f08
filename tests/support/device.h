/* The device under test. It is the CPU, unless DNNB_TEST_DEVICE=gpu has a DeviceTest run on each GPU in turn. There the
   harness makes GPU streams, draws only floating-point types, and mirrors each tensor in the GPU's memory. */
#ifndef TESTS_DEVICE_H
#define TESTS_DEVICE_H

#include <stdbool.h>

#include "tensor.h"

void on_each_device(void (*body)(void));
bool testing_gpu(void);
int device_index(void);

/* Exits as skipped if GPUs are asked for and there is none. */
void exit_if_device_is_missing(void);

/* The caller destroys it. On a GPU all such streams share one CUDA stream, so the mirrors' copies need not ask which of
   them a call was made on. */
dnnb_stream *device_stream_create(void);

/* How many of all_types the device computes in, and whether this is one of them. */
int device_type_count(void);
bool device_has_type(dnnb_dtype type);

/* The rest is for tensor.c. A mirror holds all of a tensor's pages, gaps included, and so ends where they do. */

/* For a tensor that has its pages; NULL on the CPU. When it is released, it checks that no call wrote a frozen one. */
tensor_mirror *mirror_new(const tensor *t);
/* Where a call finds the tensor's data. The GPU has it from then on. */
void *mirror_lend(const tensor *t, bool is_written);
/* Brings back what a call has written. */
void mirror_fetch(const tensor *t);

#endif
