/* Packed weights, as the kernels read them.

   The outputs are cut into panels of the f32 table's nr, and the last is filled up with zeros. A panel has a row of nr
   words for each few inputs, so f32 and bf16 weights are a microkernel's b as they lie:

       words          [panels, depth, nr]
       scales         [panels, groups, nr]
       zero points    the same, if there are any */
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
    /* No words or panels, but the tensors of dnnb_weights_borrow_int4. The scales have the offsets between them. */
    WEIGHTS_BORROWED
} weight_format;

/* The int8 microkernel takes so many inputs at a time, so a panel of codes has room for a multiple of them. */
enum { TERMS_PER_INT8_SCALE = 32 };

/* A value for each group of each output. NULL data if there are none. */
typedef struct {
    void *data;
    dnnb_dtype type;
} group_values;

typedef struct {
    weight_format format;
    int64_t outputs, inputs;
    void *words;
    int64_t depth;         /* a panel's rows of words */
    int64_t group, groups; /* of codes; a row that is one group counts as long as its panel's room */
    group_values scales, zero_points;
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

/* The row of words that holds the corner. */
static inline void *words_at(weights_corner corner, int64_t nr)
{
    const packed_weights *of = corner.of;
    const int64_t row = corner.input / weights_in_word(of->format);
    return (char *)of->words + (corner.output * of->depth + row * nr) * word_bytes_of(of->format);
}

/* One group's values, for the panel that starts at that output. */
static inline void *values_at(const packed_weights *of, group_values values, int64_t output, int64_t group, int64_t nr)
{
    return (char *)values.data + (output * of->groups + group * nr) * dtype_bytes(values.type);
}

#endif
