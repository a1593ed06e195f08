/* The microkernels of the product. One source, microkernel.c, is compiled for each instruction set and each kind of
   operand, and the CPU's features choose between those.

   A microkernel multiplies words, which are as wide as its sums. A word of a narrow operand holds several consecutive
   terms of the sum, the first in its low bits, and one instruction adds all their products to a sum. */
#ifndef DNNB_KERNELS_MICROKERNEL_H
#define DNNB_KERNELS_MICROKERNEL_H

#include "kernels/kernels.h"
#include "kernels/weights.h"
#include "support/arithmetic.h"
#include "support/dtype.h"

/* Every microkernel's nr divides it. */
enum { MAX_NR = 64 };

/* Rows of memory that a later call will read, stride bytes apart. */
typedef struct {
    uintptr_t first;
    int64_t rows, row_bytes, stride;
} prefetch_rows;

/* What to bring into L2 on the way. These are only hints, and all 0 asks for nothing. */
typedef struct {
    prefetch_rows next_a, next_b;
    bool own_a; /* in next_a's place, a's own later rows: for an a with contiguous rows that is not in L2 yet */
} prefetch_hints;

typedef struct {
    const void *data;
    int64_t row_stride, column_stride;
} strided_words;

/* c = alpha * a * b + beta * c, on blocks that fit in the caches. k and the strides count words. Any size may be 0.
   beta = 0 does not read c. Integer sums wrap, ignore alpha, and take any other beta as 1. */
typedef struct {
    int64_t m, n, k;
    strided_words a;
    panels b;
    plane c;
    double alpha, beta;
    const void *bias; /* NULL, or for floating-point sums and a b of words, a row that takes the place of beta * c */
    prefetch_hints prefetch;
} block_product;

/* The same with b transposed, so that each element of c is the dot product of two contiguous rows. k and a's stride
   count terms, so a's rows need not be whole words. b's are, filled up with zeros. */
typedef struct {
    int64_t m, n, k;
    plane a, b;
    void *c;
    int64_t c_row_stride, c_column_stride;
    double alpha, beta;
    dnnb_dtype a_type; /* the microkernel's, or one that it converts */
} block_dots;

/* Where a row lies in a and in c, or a term in a and in b. Both count words. */
typedef struct {
    int64_t in_a, in_other;
} offset_pair;

/* A product whose rows and terms are listed, so that a's rows may overlap, as a convolution's windows do:

       c[rows[i].in_other + j] = addend + sum over t of a[rows[i].in_a + terms[t].in_a] * b[terms[t].in_other + j]

   b and the addend are read in whole vectors. k may be 0. */
typedef struct {
    int64_t m, n, k;
    const offset_pair *rows, *terms;
    const void *a, *b;
    void *c;
    dnnb_dtype c_type; /* that of the sums; or with a bias, the bf16 microkernel's own */

    /* The addend is c if bias is NULL. Otherwise it is a row of n values, or a vector of equal values for each row. */
    const void *bias;
    bool is_bias_by_rows;
} indirect_product;

/* The rows of its tile where b has a single vector. Each row's address takes a register, and 12 were no faster. */
enum { INDIRECT_TALL = 8 };

/* So many products of one size, each these strides after the one before. */
typedef struct {
    int64_t count, a_stride, b_stride, c_stride;
} block_batch;

/* Where the words of an operand go when it is packed: along the rows of a plane, or down panels. */
typedef enum { TERMS_ALONG, TERMS_DOWN } packing_order;

/* The type of a packed term that no tensor has. */
#define TERM_S16 ((dnnb_dtype)-1)

/* What a word holds: four bytes or two that were widened, one term of the sums' type, two of bf16, or two or four
 * scaled ones. */
typedef enum { BYTE_WORDS, PLAIN_WORDS, BF16_WORDS, SCALED_WORDS, INT8_WORDS, WORD_KINDS } word_kind;

/* A line of scaled words is cut into blocks, of which the last may be short. Each is an f32 scale, and then terms that
   were divided by it and rounded to s16. The microkernel's k does not count the scales, and it takes only packed
   operands. With blocks of 256 terms, a language model's gradient was 1.6 times as far off. */
enum { TERMS_PER_SCALE = 128, WORDS_PER_SCALE = TERMS_PER_SCALE / 2 };

/* A row of int8 words is cut into blocks too, of which the last is filled up with zeros. Each is an f32 scale, the
   negated sum of its terms as an s32, and then the terms, which were divided by the scale and rounded to s8. */
enum { INT8_HEAD_WORDS = 2, INT8_BLOCK_WORDS = INT8_HEAD_WORDS + TERMS_PER_INT8_SCALE / 4 };

/* Marks a block that holds NaN or an infinity, or is too large or too small to scale. It adds nothing to the sums. */
#define SCALE_OF_LEFT_OUT (-0.0F)

typedef struct {
    const char *name, *name_of_dots; /* for dnnb_stream_last_kernel */
    word_kind words;
    dnnb_dtype a_type, b_type; /* of a packed term */
    const kernel_table *sums;  /* whose work type is the accumulators', and whose nr is this one's */
    int64_t terms_per_word;
    int64_t mr, nr;
    double peak_rate; /* multiply-adds in a cycle */

    /* Each is NULL in a microkernel that has no use for it. */

    void (*multiply)(const block_product *block);
    void (*multiply_batch)(const block_product *first, const block_batch *batch);
    void (*multiply_dots)(const block_dots *block);

    /* b is a plane of so many rows of terms, of a type that the microkernel converts, and its stride counts those. It
       is converted again for each row of a. The last word may be short. */
    void (*multiply_unpacked)(const block_product *block, dnnb_dtype b_type, int64_t terms);
    /* b holds bytes of the other sign than b_type, which were packed with toggle. */
    void (*multiply_toggled)(const block_product *block);
    /* Rows of bf16 get the result plus beta_of_to times their old values, rounded once. c is only read. */
    void (*multiply_to_bf16)(const block_product *block, plane to, double beta_of_to);

    /* Packed weights take the place of b, with a term for each input. They are the microkernel's own words, or any that
       it can expand. Except with int8 words, m is from 1 to MAX_ROWS_FOR_STREAMING. */
    void (*multiply_weights)(const block_product *block, weights_corner b);
    /* The values of one panel of packed weights, in a row of nr for each of so many inputs. */
    void (*expand_weights)(weights_corner from, int64_t terms, plane to);
    /* multiply_weights for the weights that sums_borrowed_codes accepts, and any m. It rounds none of them. */
    void (*multiply_borrowed)(const block_product *block, weights_corner b);

    void (*multiply_indirect)(const indirect_product *block);
    /* Each term is a whole vector of words in a, and in each of n columns of b. It adds to c, and takes no bias. */
    void (*multiply_indirect_dots)(const indirect_product *block, int64_t b_column_stride);
    /* Turns whole vectors of f32 into words, in place. Each takes its second term from the same place in second. */
    void (*pair_up)(void *first, const void *second, int64_t count);

    /* Staging packs words of one term. from has a row for each line, and a column for each term. It holds bytes or s32
       for integer sums, and bf16, f32 or s8 for floating-point ones. Scaled words are made from f32 with a stride of 1.
       The last word is filled up with zeros. toggle inverts the top bit of each byte, which takes s8 to u8 and back. */
    void (*pack)(const strided_block *from, packing_order order, bool toggle, panels to);
} microkernel;

/* The words that so many terms take. terms_per_word is a power of two, and a division shows in a tiny product. */
static inline int64_t words_for(const microkernel *kernel, int64_t terms)
{
    return (terms + kernel->terms_per_word - 1) >> __builtin_ctzll((unsigned long long)kernel->terms_per_word);
}

/* The room that they take in a packed line. */
static inline int64_t packed_words(const microkernel *kernel, int64_t terms)
{
    if (kernel->words == INT8_WORDS)
        return ceil_div(terms, TERMS_PER_INT8_SCALE) * INT8_BLOCK_WORDS;
    return words_for(kernel, terms) + (kernel->words == SCALED_WORDS ? ceil_div(terms, TERMS_PER_SCALE) : 0);
}

/* A packed line can be cut at multiples of so many terms, a power of two. */
static inline int64_t term_unit(const microkernel *kernel)
{
    if (kernel->words == INT8_WORDS)
        return TERMS_PER_INT8_SCALE;
    return kernel->words == SCALED_WORDS ? TERMS_PER_SCALE : kernel->terms_per_word;
}

/* Whether the microkernel converts terms of this type as it reads them, in multiply_dots and multiply_unpacked: halves
   to f32, or bytes to s16 or the other sign. */
static inline bool converts_terms(const microkernel *kernel, dnnb_dtype type)
{
    if (kernel->a_type == DNNB_F32)
        return dtype_is_half(type);
    return (kernel->a_type == TERM_S16 || dtype_is_byte(kernel->a_type)) && dtype_is_byte(type);
}

/* multiply_dots also converts s8 to f32 or bf16, which hold it exactly. Quantized weights are the long side of dots. */
static inline bool dots_convert_terms(const microkernel *kernel, dnnb_dtype type)
{
    return converts_terms(kernel, type) ||
           (type == DNNB_S8 && (kernel->a_type == DNNB_F32 || kernel->a_type == DNNB_BF16));
}

static inline bool sums_borrowed_codes(const microkernel *kernel, const packed_weights *weights)
{
    return kernel->multiply_borrowed && weights->format == WEIGHTS_BORROWED &&
           weights->borrowed_width == WIDEST_BORROWED && weights->scale_type == DNNB_BF16;
}

/* The first four are those of the arithmetics. */
typedef enum {
    OPERANDS_F32 = IN_F32,
    OPERANDS_F64 = IN_F64,
    OPERANDS_S32 = IN_S32,
    OPERANDS_S64 = IN_S64,
    OPERANDS_BF16,
    OPERANDS_SCALED,
    OPERANDS_INT8,
    OPERANDS_BYTES_BY_S8, /* with VNNI, a is then u8; either operand may be toggled to fit */
    OPERANDS_BYTES_BY_U8,
    OPERAND_KINDS
} operand_kind;

/* The best that the CPU has and DNNB_MAX_ISA allows. For bf16 it is NULL unless that is faster than f32, and for scaled
   and int8 words it is NULL away from x86. */
const microkernel *dnnb_microkernel(operand_kind kind);

/* On each multiply-add, against f32. It is 0 on AVX-512 without VNNI, and where there is no such microkernel. */
static inline double cycles_saved_by_scaling(void)
{
    const microkernel *scaled = dnnb_microkernel(OPERANDS_SCALED);
    return scaled ? 1 / dnnb_microkernel(OPERANDS_F32)->peak_rate - 1 / scaled->peak_rate : 0;
}

static inline bool dnnb_gains_from_scaling(void)
{
    return cycles_saved_by_scaling() > 0;
}

#endif
