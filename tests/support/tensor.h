/* A tensor under test. It lies against a guard page, which also catches what a sanitizer cannot see in generated code,
   and its gaps hold a known byte. Elements are numbered in row-major order, whatever the layout.

   A tensor with huge strides is sparse: only the pages that hold its elements get memory, and the rest of its span is
   read-only. */
#ifndef TESTS_TENSOR_H
#define TESTS_TENSOR_H

#include <stdbool.h>

#include "check.h"
#include "shape.h"

/* Neighbouring pages that hold elements. A tensor's image is all of its regions, end to end. */
typedef struct {
    unsigned char *start;
    size_t bytes, image_offset;
} region;

typedef struct {
    const char *name;
    dnnb_dtype type;
    tensor_shape shape;
    int64_t strides[DNNB_MAX_RANK];
    int64_t count;
    const dnnb_desc *desc;
    void *data;                 /* NULL if the tensor is empty */
    const dnnb_weights *packed; /* NULL, or weights with these values, which input_of gives in their place */

    int64_t *offsets;     /* of each element from data, in bytes */
    unsigned char *pages; /* all that lies between the guard pages */
    size_t page_bytes;
    region *regions; /* in order of address; one for all the pages, unless the tensor is sparse */
    size_t region_count, image_bytes;
    unsigned char *saved; /* an image */
    unsigned char gap;
} tensor;

#define VALUES(...) (int)(sizeof((double[]){__VA_ARGS__}) / sizeof(double)), ((const double[]){__VA_ARGS__})

/* A descriptor that needs no destroying. */
dnnb_desc *desc_new(dnnb_dtype type, tensor_shape shape, const int64_t *strides);

/* While it is on, this thread's new tensors are not aligned to their types, and their descriptors allow that. */
void tensors_misalign(bool is_on);

/* These start as zeros. NULL strides mean packed. */
tensor *tensor_strided(const char *name, dnnb_dtype type, tensor_shape shape, const int64_t *strides);
tensor *tensor_new(const char *name, dnnb_dtype type, tensor_shape shape, int layout);
/* Packed: tensor_of("a", DNNB_F32, SHAPE(2, 2), VALUES(1, 2, 3, 4)). */
tensor *tensor_of(const char *name, dnnb_dtype type, tensor_shape shape, int count, const double *values);
/* The same values in other memory, under the very same descriptor, and never as packed weights. */
tensor *tensor_clone(const tensor *t);

/* NULL gives an absent argument. */
dnnb_input input_of(const tensor *t);
dnnb_output output_of(const tensor *t);

/* An input that the call must not read has no data. Packed weights always have theirs. */
static inline dnnb_input data_if(bool is_needed, dnnb_input input)
{
    return is_needed || !input.desc || dnnb_desc_type(input.desc) == DNNB_PACKED ? input : dnnb_in(input.desc, NULL);
}

double tensor_get(const tensor *t, int64_t index);
void tensor_set(tensor *t, int64_t index, double value);
double *tensor_values(const tensor *t);

/* Each returns t. */
tensor *tensor_assign(tensor *t, int count, const double *values);
tensor *tensor_fill(tensor *t, double value);
tensor *tensor_fill_uniform(tensor *t, double low, double high);
/* Whole numbers from low to high. */
tensor *tensor_fill_whole(tensor *t, int low, int high);
tensor *tensor_fill_counting(tensor *t, double first);
/* Makes t read-only for good and its gaps NaN, so that even a gap that is multiplied by 0 shows. */
tensor *tensor_freeze(tensor *t);

void tensor_save(tensor *t);
void tensor_restore(tensor *t);
void check_gaps(const tensor *t);
/* a and b have one type and shape, and the same bits in each element. */
void check_same_bits(const tensor *a, const tensor *b);

/* The call fails with this status, its message has each of the strings, and no tensor of this thread changes. */
#define CHECK_REFUSED(call, status, ...)                                                                               \
    (tensors_save(), check_status(__FILE__, __LINE__, #call, call, status), CHECK_HAS(dnnb_last_error(), __VA_ARGS__), \
     check_tensors_unchanged())

void tensors_save(void);
void check_tensors_unchanged(void);

#endif
