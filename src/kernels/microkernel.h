/* The microkernels of the product. One source, microkernel.c, is compiled for each instruction set and each kind of
   operand, and the CPU's features choose between those.

   A microkernel multiplies words, which are as wide as its sums. A word of a narrow operand holds several consecutive
   terms of the sum, the first in its low bits, and one instruction adds all their products to a sum. */
#ifndef DNNB_KERNELS_MICROKERNEL_H
#define DNNB_KERNELS_MICROKERNEL_H

#include "kernels/kernels.h"
#include "support/dtype.h"

/* Rows of memory that a later call will read, stride bytes apart. */
typedef struct {
    uintptr_t first;
    int64_t rows, row_bytes, stride;
} prefetch_rows;

/* c = alpha * a * b + beta * c, on blocks that fit in the caches. k and the strides count words. beta = 0 does not read
   c. For integer sums alpha is 1, and beta is 0 or 1. A block with repeats has no rounded_c, and one with either of
   those has no narrow or toggled b. */
typedef struct {
    int64_t m, n, k;
    const void *a;
    int64_t a_row_stride, a_column_stride;
    panels b;
    /* 0, or the type of a b that is a plane of halves for the f32 microkernel, or of bytes for a byte microkernel. Its
       stride counts elements, and m is at most MAX_ROWS_FOR_NARROW_B. */
    dnnb_dtype narrow_b;
    int64_t terms; /* k in terms: the last word may be short, and a plane of bytes has no rows beyond it */
    plane c;
    double alpha, beta;
    /* After the first, so many more products of the same sizes, each these strides further on. */
    int64_t repeats, a_batch_stride, b_batch_stride, c_batch_stride;
    /* b's bytes have the other sign than b_type, and m is at most MAX_ROWS_FOR_TOGGLED_B. Unless narrow_b is set, they
       were packed with toggle. */
    bool is_b_toggled;
    const void *starts; /* the byte microkernels' own: NULL, or for each row the value from which its sums start */
    /* NULL, or for the bf16 microkernel rows of bf16 that get the result, rounded. c is then only read. */
    plane rounded_c;

    /* What to bring into L2 on the way. Either may be all 0. */
    prefetch_rows next_a, next_b;
    bool prefetches_own_a; /* in next_a's place, for an a with contiguous rows that is not in L2 yet */
} block_product;

enum { MAX_DOT_COLUMNS = 32, MAX_ROWS_FOR_NARROW_B = 3, MAX_ROWS_FOR_TOGGLED_B = 96 };

/* The same with b transposed, so that each element of c is the dot product of two contiguous rows. k and a's stride
   count terms, so a's rows need not be whole words. b's are, filled up with zeros. */
typedef struct {
    int64_t m, n, k;
    plane a, b;
    void *c;
    int64_t c_row_stride, c_column_stride;
    double alpha, beta;
    dnnb_dtype a_type; /* the microkernel's, or one that dots_convert allows */
} block_dots;

/* Where the words of an operand go when it is packed: along the rows of a plane, or down panels. */
typedef enum { TERMS_ALONG, TERMS_DOWN } packing_order;

/* The type of a packed term that no tensor has. */
#define TERM_S16 ((dnnb_dtype)-1)

typedef struct {
    const char *name, *name_of_dots; /* for dnnb_stream_last_kernel */
    dnnb_dtype a_type, b_type;       /* of a packed term */
    const kernel_table *sums;        /* whose work type is the accumulators', and whose nr is this one's */
    int64_t terms_per_word;
    int64_t mr, nr;
    double peak_rate; /* multiply-adds in a cycle */

    void (*multiply)(const block_product *block);
    void (*multiply_dots)(const block_dots *block);

    /* NULL for one term in a word, which is what staging gives. from has a row for each line, and a column for each
       term. It holds bytes or s32 for integer sums, and bf16 or f32 for floating-point ones. The last word is filled up
       with zeros. toggle inverts the top bit of each byte, which takes s8 to u8 and back. */
    void (*pack)(const strided_block *from, packing_order order, bool toggle, panels to);
} microkernel;

/* The words that so many terms take. terms_per_word is a power of two, and a division shows in a tiny product. */
static inline int64_t words_for(const microkernel *kernel, int64_t terms)
{
    return (terms + kernel->terms_per_word - 1) >> __builtin_ctzll((unsigned long long)kernel->terms_per_word);
}

/* Whether multiply_dots converts an a of this type as it reads it: halves to f32, or bytes to s16 or the other sign. */
static inline bool dots_convert(const microkernel *kernel, dnnb_dtype type)
{
    if (kernel->a_type == DNNB_F32)
        return dtype_is_half(type);
    return (kernel->a_type == TERM_S16 || dtype_is_byte(kernel->a_type)) && dtype_is_byte(type);
}

/* The first four are those of the arithmetics. */
typedef enum {
    OPERANDS_F32 = IN_F32,
    OPERANDS_F64 = IN_F64,
    OPERANDS_S32 = IN_S32,
    OPERANDS_S64 = IN_S64,
    OPERANDS_BF16,
    OPERANDS_BYTES_BY_S8, /* with VNNI, a is then u8; either operand may be toggled to fit */
    OPERANDS_BYTES_BY_U8,
    OPERAND_KINDS
} operand_kind;

/* The best that the CPU has and DNNB_MAX_ISA allows. For bf16 it is NULL unless that is faster than f32. */
const microkernel *dnnb_microkernel(operand_kind kind);

#endif
