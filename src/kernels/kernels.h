/* SIMD loops on plain pointers. They know nothing of threads, descriptors or oneDNN.

   One source, in loops/, is compiled into a table for each instruction set and each kind of arithmetic. A table
   computes in one type, its work type. Only load and store see any other. */
#ifndef DNNB_KERNELS_H
#define DNNB_KERNELS_H

#include <stdbool.h>

#include <dnnb/activation.h>
#include <dnnb/tensor.h>

typedef enum {
    IN_F32,
    IN_F64,
    IN_S32, /* wraps */
    IN_S64,
    IN_INT8, /* as IN_S32, but a word of each factor holds two terms of the sum, 16 bits each */
    ARITHMETICS
} arithmetic;

/* A block of the caller's memory, of any type. Strides count elements. */
typedef struct {
    void *data;
    dnnb_dtype type;
    int64_t rows, columns, row_stride, column_stride;
} strided_block;

/* Rows of the work type, each contiguous, stride elements apart. */
typedef struct {
    void *data;
    int64_t stride;
} plane;

/* A plane whose columns are cut into panels of the table's nr: column j starts at
       j / nr * panel_stride + j % nr
   so a panel_stride equal to nr gives an ordinary plane. */
typedef struct {
    void *data;
    int64_t stride, panel_stride;
} panels;

/* Rows of memory that a later call will read, stride bytes apart. */
typedef struct {
    uintptr_t first;
    int64_t rows, row_bytes, stride;
} prefetch_rows;

/* c = alpha * a * b + beta * c, on blocks that fit in the caches. beta = 0 does not read c. */
typedef struct {
    int64_t m, n, k;
    const void *a;
    int64_t a_row_stride, a_column_stride;
    panels b;
    plane c;
    double alpha, beta;
    bool prefetches_a;      /* for an a with contiguous rows that is not in L2 yet */
    prefetch_rows prefetch; /* one row for each whole MR x NR tile, once a needs none; may be all 0 */
} block_product;

/* The same with b transposed, so that each element of c is the dot product of two contiguous rows. */
typedef struct {
    int64_t m, n, k;
    plane a, b;
    void *c;
    int64_t c_row_stride, c_column_stride;
    double alpha, beta;
} block_dots;

enum { MAX_TILE_ROWS = 512, MAX_TILE_INPUTS = 3 };

/* Some rows of terms, such as the classes of a softmax. Vectors run along each row, with term t of row r at
   [r * stride + t], or across the rows, with it at [t * stride + r]. */
typedef struct {
    int64_t rows, terms;
    bool across;
    int64_t diagonal; /* row r has only its first diagonal + r terms; below terms only if not across */
    plane in[MAX_TILE_INPUTS], out;
    bool prefetches; /* all of them are far from the core, and the next tile lies right after this one */
} row_tile;

/* A sum over a row: floating point for the floating tables, and wrapping for the others. Kernels take arrays of
   MAX_TILE_ROWS of them, and may use what lies past the tile's rows. */
typedef union {
    double real;
    uint64_t integer;
} row_total;

typedef struct {
    double scale;
    bool log, zero_masked_rows;
} softmax_rule;

typedef enum {
    ACTIVATION_PLAIN,   /* act(in[0]) */
    ACTIVATION_OF_SUM,  /* act(in[0] + in[1]) */
    ACTIVATION_GRADIENT /* act'(in[0]) * in[1] */
} activation_form;

/* Functions of d, which is in[0] minus the row's centre. */
typedef enum {
    MOMENT_PLAIN,         /* d */
    MOMENT_SQUARE,        /* d^2 */
    MOMENT_SHRUNK_SQUARE, /* (MOMENT_SHRINK * d)^2, whose sums fit in f32 for any finite d */
    MOMENT_TIMES_ONE,     /* d * in[1] */
    MOMENT_TIMES_TWO      /* d * in[1] * in[2] */
} moment_kind;

#define MOMENT_SHRINK 0x1p-70

/* For each row, the map from x to (x - centre) * scale + shift. */
typedef struct {
    row_total centre[MAX_TILE_ROWS], scale[MAX_TILE_ROWS], shift[MAX_TILE_ROWS];
} row_norms;

typedef struct {
    dnnb_dtype type; /* the work type */
    int64_t bytes;   /* of one element of it */
    int64_t lanes;   /* of a vector */
    int64_t mr, nr;  /* the rows and columns of the microkernel's tile; nr is also the width of a panel */

    /* Convert, and transpose or gather as the strides demand. store is to = alpha * from + beta * to, rounded once. */
    void (*load)(const strided_block *from, panels to);
    void (*store)(const strided_block *to, plane from, double alpha, double beta);

    void (*multiply)(const block_product *block);
    void (*multiply_dots)(const block_dots *block);
    /* IN_INT8 only: puts the low half of each word of high into the high half of the word of low. */
    void (*interleave_s16)(int64_t words, void *low, const void *high);

    /* Each row's sum of in[0], or of in[0] * in[1]. */
    void (*sum)(const row_tile *tile, row_total *sums);
    void (*dot)(const row_tile *tile, row_total *sums);

    /* The rest is for the floating tables only. */

    /* Each row's largest in[0], counting NaN as +inf. */
    void (*strict_peak)(const row_tile *tile, row_total *peaks);
    /* Each row's largest in[0], finite unless it is +inf, and its sum of exp(scale * (in[0] - peak)). With keep, those
       exponentials go to out. */
    void (*softmax_measure)(const row_tile *tile, const softmax_rule *rule, bool keep, row_total *peaks,
                            row_total *sums);
    /* out from in[0] and the whole rows' measures, or from the exponentials that were kept there. */
    void (*softmax_normalise)(const row_tile *tile, const softmax_rule *rule, bool kept, const row_total *peaks,
                              const row_total *sums);
    /* Takes the peaks and sums, which start from -inf and 0, on through one more tile along the same rows. Writes
       out = exp(in[0] - peak), and rescales earlier, if given, which was made with the peaks as they were. */
    void (*softmax_continue)(const row_tile *tile, const row_tile *earlier, row_total *peaks, row_total *sums);
    /* out = dx, from in[0] = dy, in[1] = y and the sums of dy * y, or for the log of dy. */
    void (*softmax_gradient)(const row_tile *tile, const softmax_rule *rule, const row_total *sums);
    /* The same, sums included, for whole rows that are not across, have no diagonal and are not logarithms. */
    void (*softmax_gradient_in_one_pass)(const row_tile *tile, const softmax_rule *rule);

    /* Fills out. The tile is not across. */
    void (*activate)(const row_tile *tile, dnnb_activation kind, activation_form form);
    /* Each row's sum of the moment. */
    void (*moment)(const row_tile *tile, moment_kind kind, const row_total *centres, row_total *sums);
    /* out = factor * out - share * in[1], or 0 in a row that is not counted. shares may be NULL. */
    void (*cross_entropy_gradient)(const row_tile *tile, const row_total *counted, const row_total *factors,
                                   const row_total *shares);
    /* out = norm(in[0]), or if affine, norm(in[0]) * in[1] + in[2]. */
    void (*layer_norm)(const row_tile *tile, const row_norms *norms, bool affine);
    /* out = scale * (g - trend(in[0])), where g is in[1], or if weighted, in[1] * in[2]. */
    void (*layer_norm_gradient)(const row_tile *tile, const row_norms *trends, const row_total *scales, bool weighted);
    /* For each term, adds the rows' norm(in[0]) * in[1] to dweight and their in[1] to dbias. */
    void (*layer_norm_parameter_sums)(const row_tile *tile, const row_norms *norms, double *dweight, double *dbias);
} kernel_table;

/* For the best instruction set that the CPU has and DNNB_MAX_ISA allows. */
const kernel_table *dnnb_kernels(arithmetic kind);

typedef struct {
    int64_t l1_bytes, l2_bytes; /* of one core */
} cpu_traits;

const cpu_traits *dnnb_cpu(void);

#endif
