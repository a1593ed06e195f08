/* Random fills, on the counter-based generator Philox4x32-10.

   A value is a function of a seed, an offset and the element's place in the row-major order of the tensor's shape. It
   does not depend on the layout, the threads or the CPU. Each pair of a seed and an offset gives a sequence of its own,
   so a program keeps one seed and counts its calls in the offset. y is floating point. */
#ifndef DNNB_RANDOM_H
#define DNNB_RANDOM_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    uint64_t seed, offset; /* 0 */
    double low, high;      /* finite, and low is not above high; 0 and 1 */
} dnnb_uniform_options;

typedef struct {
    size_t size;
    uint64_t seed, offset;  /* 0 */
    double mean, deviation; /* finite, and the deviation is not negative; 0 and 1 */
} dnnb_normal_options;

/* clang-format off */
#define DNNB_UNIFORM_OPTIONS_INIT {sizeof(dnnb_uniform_options), 0, 0, 0, 1}
#define DNNB_NORMAL_OPTIONS_INIT {sizeof(dnnb_normal_options), 0, 0, 0, 1}
/* clang-format on */

/* From low up to high, even once it is rounded to y's type. If that has no number there, each value is low, rounded. */
DNNB_API dnnb_status dnnb_uniform(dnnb_stream *stream, const dnnb_uniform_options *options, dnnb_output y);

DNNB_API dnnb_status dnnb_normal(dnnb_stream *stream, const dnnb_normal_options *options, dnnb_output y);

DNNB_END_DECLS
#endif
