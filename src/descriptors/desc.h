/* The inside of a descriptor. */
#ifndef DNNB_DESCRIPTORS_DESC_H
#define DNNB_DESCRIPTORS_DESC_H

#include <inttypes.h>

#include "support/arithmetic.h"
#include "support/dtype.h"
#include "support/error.h"

typedef enum {
    PACKING_DENSE,       /* the elements fill the span */
    PACKING_GAPS,        /* no two elements share a place, and there is room between them */
    PACKING_INTERLEAVED, /* dimensions cut through each other; whether elements collide is not cheap to tell */
    PACKING_OVERLAPPING  /* two elements do share a place */
} packing;

struct dnnb_desc {
    dnnb_dtype type;
    int rank;
    union {
        struct {
            int64_t dims[DNNB_MAX_RANK], strides[DNNB_MAX_RANK];
        };
        struct {
            dnnb_status status;
            char message[2 * sizeof(int64_t[DNNB_MAX_RANK]) - sizeof(dnnb_status)];
        } refusal; /* of an invalid descriptor */
    };
    int64_t elements;
    int64_t span, span_offset; /* in bytes */
    packing packing;
    bool allows_unaligned, is_on_heap;
    struct dnnl_memory_desc *_Atomic onednn; /* made when first asked for, which keeps dnnb_desc_set cheap */
};

dnnb_status dnnb_check_dtype(const char *name, dnnb_dtype type);

static inline bool desc_is_invalid(const dnnb_desc *desc)
{
    return desc->type == 0;
}

/* Refuses an argument's descriptor if it is NULL or invalid. */
dnnb_status dnnb_check_desc(const char *name, const dnnb_desc *desc);

#define REQUIRE_DESC(desc) TRY(dnnb_check_desc(#desc, desc))

/* dnnb_desc_init for the library's own descriptors, which reports a failure at once. */
dnnb_status dnnb_describe(dnnb_desc *desc, dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides);

/* A descriptor on the heap with the contents of one on the stack. */
dnnb_status dnnb_desc_duplicate(dnnb_desc **out, const dnnb_desc *desc);

/* The stride along a dimension, or 0 if the dimension has no second element to step to. */
static inline int64_t desc_step(const dnnb_desc *desc, int axis)
{
    return desc->dims[axis] > 1 && desc->elements > 0 ? desc->strides[axis] : 0;
}

static inline bool any_is_f64(int count, const dnnb_desc *const *descs)
{
    for (int i = 0; i < count; i++)
        if (descs[i] && descs[i]->type == DNNB_F64)
            return true;
    return false;
}

/* Whether arithmetic on these tensors is f64. NULLs are skipped. */
#define ANY_IS_F64(...) any_is_f64(COUNT_OF(((const void *[]){__VA_ARGS__})), (const dnnb_desc *[]){__VA_ARGS__})

bool dnnb_has_shape(const dnnb_desc *desc, int rank, const int64_t *dims);

/* Whether the sizes other than 1 are the same, in the same order. */
bool dnnb_has_shape_but_for_ones(const dnnb_desc *desc, int rank, const int64_t *dims);

/* The same elements in such a shape. Its sizes of 1 get the strides that they would have in a packed tensor. */
void dnnb_describe_with_other_ones(dnnb_desc *out, const dnnb_desc *desc, int rank, const int64_t *dims);

/* Whether desc stretches to the shape under NumPy's rules. */
bool dnnb_broadcasts_to(const dnnb_desc *desc, int rank, const int64_t *dims);

/* The strides of desc once it is stretched to a shape of the given rank. */
void dnnb_broadcast_strides(const dnnb_desc *desc, int rank, int64_t *strides);

/* For messages. */
#define SHAPE(desc) LIST((desc)->rank, (desc)->dims)
#define STRIDES(desc) LIST((desc)->rank, (desc)->strides)

#endif
