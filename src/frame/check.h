/* The checks that operations share. Each names the argument and its values when it fails. */
#ifndef DNNB_FRAME_CHECK_H
#define DNNB_FRAME_CHECK_H

#include "descriptors/view.h"
#include "runtime/call.h"
#include "support/options.h"

/* Turns an axis that may count from the end into one that does not. A scalar counts as rank 1. */
dnnb_status dnnb_check_axis(const char *name, int axis, const char *tensor, const dnnb_desc *desc, int *out);

/* A setting such as a learning rate: finite, and at least least, which may be -INFINITY. */
dnnb_status dnnb_check_finite(const char *name, double value, double least);

#define CHECK_FINITE(value, least) TRY(dnnb_check_finite(#value, value, least))

/* A list of tensors, which may be NULL only if it is empty. */
dnnb_status dnnb_check_list(const char *name, int count, const void *list);
/* Tells a failure's message where in the lists it happened. */
dnnb_status dnnb_name_place(dnnb_status status, int place);

/* What a call does with a tensor. Without any of these it is an input that must be there. */
enum {
    WRITTEN = 1 << 0,
    OPTIONAL = 1 << 1,
    UNREAD = 1 << 2,   /* only its shape matters, so its data may be NULL */
    IN_PLACE = 1 << 3, /* an input and an output that both have this may be the very same tensor */
    IN_TURN = 1 << 4,  /* outputs that both have this are written one after the other, and may overlap */
    FLOATING_ONLY = 1 << 5,
    LABELS = 1 << 6,        /* s32 or s64 */
    MAY_BE_PACKED = 1 << 7, /* the weights of weights.h */
    MAY_BE_S64 = 1 << 8,
    GRADIENT = WRITTEN | FLOATING_ONLY
};

typedef struct {
    const char *name;
    dnnb_input tensor;
    unsigned use;
} argument;

#define ARGUMENT(tensor, use) ((argument){#tensor, {(tensor).desc, (tensor).data}, use})

/* Presence, types, alignment and overlap: all but the shapes. In a dry run any data may be NULL. */
dnnb_status dnnb_check_arguments(dnnb_stream *stream, int count, const argument *arguments);

#define CHECK_ARGUMENTS(stream, ...)                                       \
    do {                                                                   \
        const argument arguments[] = {__VA_ARGS__};                        \
        TRY(dnnb_check_arguments(stream, COUNT_OF(arguments), arguments)); \
    } while (0)

/* An absent tensor passes all three. */
dnnb_status dnnb_check_shape(const char *name, const dnnb_desc *desc, int rank, const int64_t *dims);
dnnb_status dnnb_check_same_shape(const char *name, const dnnb_desc *desc, const char *model_name,
                                  const dnnb_desc *model);
dnnb_status dnnb_check_broadcast(const char *name, const dnnb_desc *desc, const char *whole_name,
                                 const dnnb_desc *whole);

/* For parameters, statistics, labels and losses, which may have more or fewer dimensions of size 1. If *desc has, it
   becomes a descriptor of the same elements in exactly this shape, which lasts until the call ends. So run steps see
   only the plain shape. An absent tensor passes. */
dnnb_status dnnb_fit_shape(dnnb_stream *stream, const char *name, const dnnb_desc **desc, int rank,
                           const int64_t *dims);

/* For a field of a problem that has the argument's name. */
#define FIT_SHAPE(stream, problem, tensor, rank, dims) \
    TRY(dnnb_fit_shape(stream, #tensor, &(problem)->tensor.desc, rank, dims))

/* Fits w to [out, in], for any out and an x of [..., in]. rows is what a message calls out. */
dnnb_status dnnb_fit_weights(dnnb_stream *stream, const dnnb_desc *x, const char *rows, const dnnb_desc **w);
/* dw is absent, or fits a w that is not packed. */
dnnb_status dnnb_fit_weight_gradient(dnnb_stream *stream, const dnnb_desc *w, const dnnb_desc **dw);

/* For a parameter that broadcasts, and whose sizes of 1 therefore have a meaning. If the whole has at most two
   dimensions, it may end in two more of size 1, as cuDNN's [1, C, 1, 1] does. With more, that shape could already
   broadcast along another dimension. Anything else is left as it is, for the caller's check of the broadcast. */
dnnb_status dnnb_fit_broadcast(dnnb_stream *stream, const dnnb_desc **desc, int rank, const int64_t *dims);

/* A measure of parts.h, which is f64. An absent one passes. */
dnnb_status dnnb_check_measure(const char *name, const dnnb_desc *desc, int rank, const int64_t *dims);
/* The same for one of a tensor's rows, which run along these dimensions. */
dnnb_status dnnb_check_row_measure(const char *name, const dnnb_desc *desc, const dnnb_desc *of,
                                   const axis_list *within);
dnnb_status dnnb_check_work_type(dnnb_dtype work_type);

#define CHECK_SHAPE(tensor, rank, dims) TRY(dnnb_check_shape(#tensor, (tensor).desc, rank, dims))
#define CHECK_SAME_SHAPE(tensor, model) TRY(dnnb_check_same_shape(#tensor, (tensor).desc, #model, (model).desc))
#define CHECK_BROADCAST(tensor, whole) TRY(dnnb_check_broadcast(#tensor, (tensor).desc, #whole, (whole).desc))

#endif
