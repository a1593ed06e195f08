/* A factor of a product, as one microkernel is to read it.

   Each kind of operand is a file in operands/ and a row of the table in operand.c. Its traits say which microkernel it
   wants, when it can be read where it lies, and how it is packed otherwise. The planner and the loops know no more of
   it.

   An operand is lines of terms. A line is a row of a or a column of b. */
#ifndef DNNB_PRODUCT_OPERAND_H
#define DNNB_PRODUCT_OPERAND_H

#include <dnnb/stream.h>

#include "frame/staging.h"
#include "frame/weights.h"
#include "product/block.h"

typedef enum { A_OF_OUTER_PRODUCTS, B_OF_OUTER_PRODUCTS, A_OF_DOTS, B_OF_DOTS } operand_role;

typedef struct operand_traits operand_traits;

typedef struct {
    const operand_traits *traits;
    const microkernel *kernel;
    operand_role role;
    matrix lines; /* with a row for each line and a column for each term */
} operand;

/* What decides a product's microkernel. */
typedef struct {
    dnnb_dtype a, b;                       /* for packed weights, that of their values */
    const packed_weights *forward_weights; /* NULL, or those that are b, if the sum runs along their inputs */
    arithmetic sums;
    dnnb_math math;
    bool dots;
    int64_t shortest_side; /* of m, n and k */
} factor_types;

/* What the rest of a product asks of an operand. */
typedef struct {
    int64_t rows_of_a;
    range terms;
    const nest *batch; /* from one of the operand's matrices to the next */
} operand_use;

/* Some rows of a and columns of b, after some of their terms were packed. */
typedef struct {
    const operand *a, *b;
    panels a_words, b_words;
    window place; /* in c */
    range terms;
} packed_block;

struct operand_traits {
    /* The microkernel for such factors, or NULL if they are not of this kind or the CPU has none. */
    const microkernel *(*microkernel_for)(const factor_types *types);
    /* If so, a product that has this kind's microkernel tries no later kind. Otherwise the faster one wins. */
    bool is_final;

    /* NULL, or whether the type and the runs allow it. The planner checks the strides that each role needs. */
    bool (*can_be_read_in_place)(const operand *of, const operand_use *use);
    void (*pack)(const operand *of, window part, panels to);
    dnnb_dtype (*packed_type)(const operand *of);
    double cycles_to_convert; /* a term as it is packed, beyond moving it */

    /* NULL, or how many terms the microkernel's sums can take before they may overflow. */
    int64_t (*most_terms)(dnnb_dtype a, dnnb_dtype b);
    /* NULL, or adds to a block's sums the terms that its words could not hold. Such an a is always packed. */
    void (*add_left_out)(const packed_block *block, c_block c);
};

/* The microkernels that a product may choose from, of which there is at least one. Returns how many. */
int dnnb_candidate_microkernels(const factor_types *types, const microkernel *out[WORD_KINDS]);

const operand_traits *dnnb_operand_traits(const microkernel *kernel);

static inline operand operand_for(const microkernel *kernel, operand_role role, matrix lines)
{
    return (operand){dnnb_operand_traits(kernel), kernel, role, lines};
}

static inline bool is_for_dots(const operand *of)
{
    return of->role == A_OF_DOTS || of->role == B_OF_DOTS;
}

static inline bool is_a(const operand *of)
{
    return of->role == A_OF_OUTER_PRODUCTS || of->role == A_OF_DOTS;
}

static inline packing_order order_of(operand_role role)
{
    return role == B_OF_OUTER_PRODUCTS ? TERMS_DOWN : TERMS_ALONG;
}

bool dnnb_can_be_read_in_place(const operand *of, const operand_use *use);

/* Packs some terms of some lines. */
void dnnb_pack(const operand *of, range lines, range terms, panels to);

/* The rest of a packed operand, from one of its lines and terms on. Down panels, that line must start a panel. The term
   is a multiple of term_unit. */
static inline panels packed_from(const microkernel *kernel, panels whole, packing_order order, int64_t line,
                                 int64_t term)
{
    const int64_t word = packed_words(kernel, term);
    const int64_t offset =
        order == TERMS_DOWN ? line / kernel->nr * whole.panel_stride + word * whole.stride : line * whole.stride + word;
    whole.data = advance(whole.data, offset, kernel->sums->type);
    return whole;
}

/* An operand as a block: where it was packed, or where it lies, from one line and term on. */
a_block dnnb_packed_a(const operand *a, panels words);
b_block dnnb_packed_b(const operand *b, panels words);
a_block dnnb_a_in_place(const operand *a, int64_t line, int64_t term);
b_block dnnb_b_in_place(const operand *b, int64_t line, int64_t term);

/* dnnb_multiply_blocks, and then whatever the packing left out. */
void dnnb_multiply_packed(const packed_block *block, c_block c, const prefetch_hints *prefetch);

/* Whether a factor of this type may go into the bf16 microkernel. f16 would lose more digits than it has to spare. */
static inline bool may_pack_as_bf16(dnnb_math math, dnnb_dtype type)
{
    return type == DNNB_BF16 || (type == DNNB_F32 && math == DNNB_MATH_BF16);
}

/* A b that is not packed is converted again for each row of a. With more rows, packing it costs less. */
enum { MAX_ROWS_FOR_UNPACKED_HALVES = 3 };

/* An index is used as it lies only if its runs are at least this long. Shorter ones are joined by packing. */
enum { MIN_ROW_RUN = 24, MIN_COLUMN_RUN = 64, MIN_TERM_RUN = 128 };

static inline bool has_long_runs(const nest *index, int64_t min_run)
{
    return index->depth == 1 || nest_run(index) >= min_run;
}

#endif
