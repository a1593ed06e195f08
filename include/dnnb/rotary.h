/* Rotary position embedding. It turns pairs of elements along the last dimension, each by its own angle:

       y1 = x1 * cos - x2 * sin        y2 = x2 * cos + x1 * sin

   x and y are [..., depth]. cos and sin have one shape, [..., pairs], whose leading dimensions broadcast to x's. The
   first 2 * pairs elements of a row are turned, and any others are copied. Each tensor has its own floating-point type
   and its own strides. A call may run in place, with the same pointer, type and strides. */
#ifndef DNNB_ROTARY_H
#define DNNB_ROTARY_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef enum {
    DNNB_ROTARY_HALVES = 0,     /* i with i + pairs, as in Llama and GPT-NeoX */
    DNNB_ROTARY_INTERLEAVED = 1 /* 2 * i with 2 * i + 1, as in GPT-J */
} dnnb_rotary_pairing;

typedef struct {
    size_t size;
    double beta, beta_dx; /* 0 */
    int32_t pairing;      /* DNNB_ROTARY_HALVES */
    int32_t reserved;
} dnnb_rotary_options;

typedef struct {
    size_t size;
    double base;            /* finite and above 0; 10000 */
    double scale;           /* of the positions, for interpolation; finite; 1 */
    int64_t first_position; /* is added to each; 0 */
} dnnb_rotary_tables_options;

/* clang-format off */
#define DNNB_ROTARY_OPTIONS_INIT {sizeof(dnnb_rotary_options), 0, 0, DNNB_ROTARY_HALVES, 0}
#define DNNB_ROTARY_TABLES_OPTIONS_INIT {sizeof(dnnb_rotary_tables_options), 10000, 1, 0}
/* clang-format on */

/* y = turned(x) + beta * y */
DNNB_API dnnb_status dnnb_rotary_forward(dnnb_stream *stream, const dnnb_rotary_options *options, dnnb_input x,
                                         dnnb_input cos, dnnb_input sin, dnnb_output y);

/* dx = dy turned the other way + beta_dx * dx. The tables have no gradient. */
DNNB_API dnnb_status dnnb_rotary_backward(dnnb_stream *stream, const dnnb_rotary_options *options, dnnb_input dy,
                                          dnnb_input cos, dnnb_input sin, dnnb_output dx);

/* The usual tables, computed in f64. Pair i has the angle scale * (first_position + position) * base^(-i / pairs).
   positions is s32 or s64, and has the tables' shape less its last dimension. Without it, the tables' rows count from
   0. */
DNNB_API dnnb_status dnnb_rotary_tables(dnnb_stream *stream, const dnnb_rotary_tables_options *options,
                                        dnnb_input positions, dnnb_output cos, dnnb_output sin);

DNNB_END_DECLS
#endif
