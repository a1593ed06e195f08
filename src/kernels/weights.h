/* Packed weights, as the kernels read them.

   The outputs are cut into panels of the f32 table's nr, and the last is filled up with zeros. A panel has a row of nr
   words for each few inputs, so f32 and bf16 weights are a microkernel's b as they lie. A panel of codes is, for each
   group,

       nr scales      nr zero points, if there are any      the group's rows of words

   So a few rows of x read the weights as one stream. On Zen 5, two streams come from memory a sixth more slowly. */
#ifndef DNNB_KERNELS_WEIGHTS_H
#define DNNB_KERNELS_WEIGHTS_H

#include "support/arithmetic.h"
#include "support/dtype.h"

/* What a word holds of one output. */
typedef enum {
    WEIGHTS_F32,
    WEIGHTS_F16,    /* one weight, in a word of two bytes */
    WEIGHTS_BF16,   /* two */
    WEIGHTS_8_BITS, /* four codes */
    WEIGHTS_4_BITS, /* four codes in the bytes' low nibbles, and the next four in their high ones */
    /* No words or panels, but the tensors of dnnb_weights_borrow_int4. */
    WEIGHTS_BORROWED
} weight_format;

/* The int8 microkernel takes so many inputs at a time, so a short last group has room for a multiple of them. */
enum { TERMS_PER_INT8_SCALE = 32 };

/* So many rows of x take the weights straight from memory. With more, blocks of them in L2 are as fast, on Zen 5. */
enum { MAX_ROWS_FOR_STREAMING = 48 };

/* The outputs in a block of the weights that PyTorch packs for AVX-512. */
#define WIDEST_BORROWED 64

typedef struct {
    weight_format format;
    int64_t outputs, inputs;
    int64_t nr;
    /* Weights without codes have one group. A row that is one group of codes counts as long as the room for it. */
    int64_t group, groups;
    dnnb_dtype scale_type, zero_point_type; /* each is 0 if there are none */

    char *data;
    int64_t panel_bytes, group_bytes;
    int64_t head_bytes; /* of a group, before its words */

    const void *borrowed_scales;
    int64_t borrowed_width;
} packed_weights;

/* Some packed weights, from an input and from an output that starts a panel. */
typedef struct {
    const packed_weights *of;
    int64_t output, input;
} weights_corner;

static inline bool has_codes(weight_format format)
{
    return format == WEIGHTS_8_BITS || format == WEIGHTS_4_BITS || format == WEIGHTS_BORROWED;
}

static inline int64_t weights_in_word(weight_format format)
{
    switch (format) {
    case WEIGHTS_BF16: return 2;
    case WEIGHTS_8_BITS: return 4;
    case WEIGHTS_4_BITS: return 8;
    default: return 1;
    }
}

static inline int64_t word_bytes_of(weight_format format)
{
    return format == WEIGHTS_F16 ? 2 : 4;
}

static inline int code_bits(weight_format format)
{
    return format == WEIGHTS_8_BITS ? 8 : 4;
}

/* The zero point of codes that have none of their own. */
static inline int middle_code(weight_format format)
{
    return 1 << (code_bits(format) - 1);
}

/* The lowest bit of a word's code number `at`. */
static inline int code_shift(int64_t at)
{
    return (int)(at % 4 * 8 + at / 4 * 4);
}

static inline int64_t bytes_in_row_of_words(const packed_weights *of)
{
    return of->nr * word_bytes_of(of->format);
}

/* Where a group starts, with its scales, in the panel that starts at that output. */
static inline char *group_at(const packed_weights *of, int64_t output, int64_t group)
{
    return of->data + output / of->nr * of->panel_bytes + group * of->group_bytes;
}

/* How far into a group its zero points are. */
static inline int64_t zero_points_offset(const packed_weights *of)
{
    return of->nr * dtype_bytes(of->scale_type);
}

/* The row of words that holds the corner. */
static inline char *words_at(weights_corner corner)
{
    const packed_weights *of = corner.of;
    const int64_t row = corner.input % of->group / weights_in_word(of->format);
    return group_at(of, corner.output, corner.input / of->group) + of->head_bytes + row * bytes_in_row_of_words(of);
}

#endif
