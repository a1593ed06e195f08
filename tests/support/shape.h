/* Shapes, and the ways to lay one out. */
#ifndef TESTS_SHAPE_H
#define TESTS_SHAPE_H

#include <dnnb/dnnb.h>

typedef struct {
    int rank;
    int64_t dims[DNNB_MAX_RANK];
} tensor_shape;

#define INTS(...) ((const int64_t[]){__VA_ARGS__})
#define SHAPE(...) ((tensor_shape){(int)(sizeof INTS(__VA_ARGS__) / sizeof(int64_t)), {__VA_ARGS__}})
#define SCALAR ((tensor_shape){0, {0}})

int64_t shape_count(tensor_shape shape);
/* The product of the dims from first up to, but not including, end. */
int64_t shape_product(tensor_shape shape, int first, int end);
tensor_shape shape_append(tensor_shape shape, int64_t dim);
/* How far the row-major index moves along the dimension that is from_end before the last: 0 where it broadcasts. */
int64_t shape_step(tensor_shape shape, int from_end);
/* Which element of a shape is stretched to this element of a whole that it broadcasts to. */
int64_t shape_source(tensor_shape shape, tensor_shape whole, int64_t index);

/* A shape of this rank with at most max_count elements, rich in 1s, and now and then empty. */
tensor_shape random_shape(int rank, int64_t max_count);
/* A shape that broadcasts to the given one. */
tensor_shape random_broadcast(tensor_shape shape);

/* Layouts, to be combined with |. */
enum {
    PACKED = 0,
    PADDED = 1,                /* gaps after one or two dimensions */
    PERMUTED = 2,              /* dimensions in any order */
    NEGATIVE = 4,              /* some dimensions run backwards */
    SPREAD = 8,                /* no unit stride */
    ODD_UNITS = 16,            /* any stride on a dimension of size 1 */
    EXPANDED = 32,             /* some strides are 0; inputs only */
    OVERLAPPING = 64,          /* a sliding window; inputs only */
    TRANSPOSED = 128,          /* the last two dimensions change places */
    PADDED_BATCH = 256,        /* gaps after each matrix */
    FAR_APART = 512,           /* a stride of up to 2^31, if the shape has few enough rows or matrices */
    CHANNELS_INNERMOST = 1024, /* the second dimension goes last */
    ORDINARY_LAYOUTS = PADDED | PERMUTED | ODD_UNITS,
    OUTPUT_LAYOUTS = ORDINARY_LAYOUTS | NEGATIVE | SPREAD,
    INPUT_LAYOUTS = OUTPUT_LAYOUTS | EXPANDED | OVERLAPPING
};

void random_strides(tensor_shape shape, int layout, int64_t *strides);

#endif
