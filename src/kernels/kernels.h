/* SIMD loops on plain pointers. They know nothing of threads, descriptors or oneDNN.

   One source, in loops/, is compiled into a table for each instruction set and each kind of arithmetic. A table
   computes in one type, its work type. load and store see any other, and most f32 tables convert halves as they
   go. microkernel.h has the product's kernels. */
#ifndef DNNB_KERNELS_H
#define DNNB_KERNELS_H

#include <stdbool.h>

#include <dnnb/activation.h>
#include <dnnb/tensor.h>

#include "kernels/channels.h"
#include "kernels/cpu.h"
#include "kernels/lists.h"
#include "kernels/pixels.h"
#include "kernels/updates.h"

typedef enum { IN_F32, IN_F64, IN_S32 /* wraps */, IN_S64, ARITHMETICS } arithmetic;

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

enum { MAX_TILE_ROWS = 512, MAX_TILE_INPUTS = 3 };

/* A set of a tile's planes. */
enum { TILE_IN_0 = 1 << 0, TILE_IN_1 = 1 << 1, TILE_IN_2 = 1 << 2, TILE_OUT = 1 << MAX_TILE_INPUTS };

/* Some rows of terms, such as the classes of a softmax. Vectors run along each row, with term t of row r at
   [r * stride + t], or across the rows, with it at [t * stride + r]. */
typedef struct {
    int64_t rows, terms;
    bool across;
    int64_t diagonal; /* row r has only its first diagonal + r terms; below terms only if not across */
    plane in[MAX_TILE_INPUTS], out, second_out;
    /* 0, or f16 or bf16 if the table converts them. The planes of tensors then have that type, and those of parameters,
       such as a norm's weight, keep the work type. */
    dnnb_dtype halves;
    plane kept;      /* of the work type, for what one step leaves for the next; it may be out */
    bool prefetches; /* all of them are far from the core, and the next tile lies right after this one */
} row_tile;

/* A sum over a row: floating point for the floating tables, and wrapping for the others. Kernels take arrays of
   MAX_TILE_ROWS of them, and may use what lies past the tile's rows. */
typedef union {
    double real;
    uint64_t integer;
} row_total;

/* Some rows of attention's scores. Row r has only its first diagonal + r terms. */
typedef struct {
    plane scores;
    int64_t rows, terms, diagonal;
} score_strip;

typedef struct {
    double scale;
    bool log, zero_masked_rows;
} softmax_rule;

typedef struct {
    dnnb_activation kind;
    double negative_slope;
} activation_rule;

#define NO_ACTIVATION ((activation_rule){.kind = DNNB_ACTIVATION_NONE})

typedef enum {
    ACTIVATION_PLAIN,          /* act(in[0]) */
    ACTIVATION_OF_SUM,         /* act(in[0] + in[1]) */
    ACTIVATION_GRADIENT,       /* act'(in[0]) * in[1] */
    ACTIVATION_GATED,          /* act(in[0]) * in[1] */
    ACTIVATION_GATED_GRADIENTS /* act'(in[0]) * in[1] * in[2], and in second_out, act(in[0]) * in[2] */
} activation_form;

/* The first four are dnnb_binary_operation's, on in[0] and in[1]. */
typedef enum {
    COMBINE_ADD,
    COMBINE_SUBTRACT,
    COMBINE_MULTIPLY,
    COMBINE_DIVIDE,
    COMBINE_DIVISOR_GRADIENT /* -in[0] * in[2] / in[1]^2 */
} combination;

enum { ROTATION_FIRST, ROTATION_SECOND, ROTATION_COS, ROTATION_SIN, ROTATION_INPUTS };

typedef struct {
    uint64_t seed, offset;
} random_key;

/* shift + scale * a standard value, kept from least to most */
typedef struct {
    bool is_normal; /* or else uniform */
    double shift, scale, least, most;
} random_rule;

/* No vector has more. */
enum { MAX_LANES = 16, MAX_VECTOR_BYTES = 64 };

/* Sums over a row, where d is scale * (in[0] - the row's centre). The last two need a g. */
enum { SUM_OF_D, SUM_OF_D_SQUARED, SUM_OF_G, SUM_OF_G_TIMES_D, MOMENT_SUMS };

typedef enum {
    MOMENTS_PLAIN,
    MOMENTS_WITH_PARAMETER, /* g = in[1], which is a parameter */
    MOMENTS_WITH_GRADIENT,  /* g = in[1] */
    MOMENTS_WITH_BOTH       /* g = in[1] * in[2], of which the second is a parameter */
} moments_kind;

/* Those sums for some rows, about finite centres that are numbers of centre_type. */
typedef struct {
    int64_t rows;
    double terms;
    dnnb_dtype centre_type;
    row_total *centres, *sums[MOMENT_SUMS];
} moment_rows;

/* For each row, the map from x to (x - centre) * scale + shift. */
typedef struct {
    row_total centre[MAX_TILE_ROWS], scale[MAX_TILE_ROWS], shift[MAX_TILE_ROWS];
} row_norms;

/* What cross-entropy's gradient needs of each row. */
typedef struct {
    row_total term[MAX_TILE_ROWS]; /* of the label, which may lie outside the tile; NaN if the row is ignored */
    row_total hard[MAX_TILE_ROWS], smooth[MAX_TILE_ROWS];
    row_total mass[MAX_TILE_ROWS]; /* hard + smooth * the sum of the weights; this and smooth only with smoothing */
} row_labels;

typedef struct {
    dnnb_dtype type; /* the work type */
    int64_t bytes;   /* of one element of it */
    int64_t lanes;   /* of a vector */
    int64_t nr;      /* the width of a panel */
    /* Its kernels on rows, channels and pixels can take f16 and bf16 as they lie. Only an f32 table's do. */
    bool converts_halves;

    /* Convert, and transpose or gather as the strides demand. store is to = alpha * from + beta * to, rounded once. */
    void (*load)(const strided_block *from, panels to);
    void (*store)(const strided_block *to, plane from, double alpha, double beta);
    /* store with one value for each row. The rows are contiguous, and the work type holds every value of theirs. */
    void (*fill)(const strided_block *to, const void *values, double alpha, double beta);

    /* Each row's sum of in[0], or of in[0] * in[1]. */
    void (*sum)(const row_tile *tile, row_total *sums);
    void (*dot)(const row_tile *tile, row_total *sums);

    /* For the s64 table only. The 128 bits of each of so many counters, with room for MAX_LANES more. The key is the
       seed, and a counter's upper half is the offset. */
    void (*philox)(random_key key, uint64_t first, int64_t counters, uint64_t *out);
    /* For the s64 table only. Whether any 16 bits have this value, among those or in the rest of their last vector. */
    bool (*has_16_bits)(const void *bits, int64_t count, uint16_t value);
    /* For the s64 table only. How many values are not skipped, or -1 unless all those are from 0 to limit - 1.
       skipped may be NULL. */
    int64_t (*count_indices)(const index_list *list, int64_t limit, const int64_t *skipped);
    void (*copy_rows)(const row_copy *job);
    /* For the f64 table only. The sum of the squares of contiguous floating-point values. */
    double (*sum_squares)(const void *values, dnnb_dtype type, int64_t count);
    /* For the f64 table only. A value from each 64 bits. */
    void (*random_values)(const uint64_t *bits, int64_t count, const random_rule *rule, double *out);
    /* For the f64 table only. The logarithms of sums of exponentials, which are not subnormal or negative. */
    void (*logarithms)(int64_t rows, const row_total *sums, row_total *out);
    /* For the f64 table only, these three in turn. The first turns the sums of d into means, and returns whether
       another sum is not finite. The second moves the centres that are too far from their means, and returns whether
       there were any. The third moves the sums to the means, and leaves each mean as its nearest centre and a rest. */
    bool (*average_distances)(const moment_rows *of);
    bool (*recentre)(const moment_rows *of);
    void (*settle_moments)(const moment_rows *of);
    /* For the f64 table only. Each row's 1 / sqrt(squares * share + epsilon). */
    void (*inverse_deviations)(int64_t rows, const row_total *squares, double share, double epsilon, row_total *out);
    /* For the f64 table only. Row s of to, which has room for whole vectors, is the sum in order of segment s's rows.
       The block is floating point. */
    void (*sum_segments)(const strided_block *from, segment_list segments, plane to);

    /* Also for the f64 table only, and on the groups of channels.h. The sum of each group's rows, over a divisor. */
    void (*average_groups)(const double *rows, int64_t groups, int64_t group_rows, double divisor, double *out);
    /* Each group's value for each of its rows, in f32 or f64. */
    void (*spread_groups)(const double *values, int64_t groups, int64_t group_rows, dnnb_dtype type, void *rows);
    /* Moves each centre to the number nearest its mean, if that is finite. */
    void (*move_centres)(const group_statistics *of);
    /* The variances come in as mean squares about the centres. If it may, it then moves the centres that were too far
       from their means for an accurate variance, and returns whether there were any. */
    bool (*settle_centres)(const group_statistics *of, bool may_move);
    void (*solve_norm)(const norm_solution *job);

    /* The rest is for the floating tables only. */

    /* Each row's largest in[0], counting NaN as +inf. */
    void (*strict_peak)(const row_tile *tile, row_total *peaks);
    /* Each row's largest in[0], finite unless it is +inf, and its sum of exp(scale * (in[0] - peak)). With keep, those
       exponentials are kept. */
    void (*softmax_measure)(const row_tile *tile, const softmax_rule *rule, bool keep, row_total *peaks,
                            row_total *sums);
    /* The second half of that, with keep, for peaks that are known. */
    void (*softmax_keep)(const row_tile *tile, const softmax_rule *rule, const row_total *peaks, row_total *sums);
    /* out from in[0] and the whole rows' measures, or from the exponentials that were kept. */
    void (*softmax_normalise)(const row_tile *tile, const softmax_rule *rule, bool kept, const row_total *peaks,
                              const row_total *sums);
    /* Takes the peaks and sums, which start from -inf and 0, on through more scores of the same rows. Each score
       becomes exp(score - peak). Rescales earlier, if given, which was made with the peaks as they were. This and the
       next two read and write the last vector of each row whole. */
    void (*softmax_continue)(const score_strip *strip, const row_tile *earlier, row_total *peaks, row_total *sums);
    /* Adds a floating-point mask to scores, and sets them to -inf where it is -inf or where a u8 mask is 0. */
    void (*apply_mask)(const strided_block *mask, plane scores);
    /* 0 where a u8 mask is 0, and scale elsewhere. */
    void (*mask_factors)(const strided_block *mask, double scale, plane factors);
    bool (*is_finite)(plane values, int64_t rows, int64_t columns);
    /* out = dx, from in[0] = dy, in[1] = y and the sums of dy * y, or for the log of dy. */
    void (*softmax_gradient)(const row_tile *tile, const softmax_rule *rule, const row_total *sums);
    /* The same, sums included, for whole rows that have no diagonal. Across, they have only a few terms. */
    void (*softmax_gradient_in_one_pass)(const row_tile *tile, const softmax_rule *rule);

    /* Fills out. The tile is not across, and for ACTIVATION_OF_SUM has no halves. */
    void (*activate)(const row_tile *tile, activation_rule rule, activation_form form);
    /* scale is a power of two. */
    void (*moments)(const row_tile *tile, moments_kind kind, double scale, const row_total *centres,
                    row_total *const sums[MOMENT_SUMS]);
    /* Each row's in[0] at the term that is its label less first. Rows whose term is not in the tile are left alone. */
    void (*pick_terms)(const row_tile *tile, const index_list *labels, int64_t first, double *out);
    /* out = kept / sum * mass - smooth * in[1], and hard less at the label; or 0 in a row that is ignored. */
    void (*cross_entropy_gradient)(const row_tile *tile, const row_labels *labels, const row_total *sums, bool smooths);
    /* out = norm(in[0]), or if affine, norm(in[0]) * in[1] + in[2]. */
    void (*layer_norm)(const row_tile *tile, const row_norms *norms, bool affine);
    /* out = scale * (g - trend(in[0])), where g is in[1], or if weighted, in[1] * in[2]. */
    void (*layer_norm_gradient)(const row_tile *tile, const row_norms *trends, const row_total *scales, bool weighted);
    /* For each term, adds the rows' norm(in[0]) * in[1] to dweight and their in[1] to dbias. A tile that is not
       across may have trends, and then gets its weighted layer_norm_gradient in the same pass. */
    void (*layer_norm_parameter_sums)(const row_tile *tile, const row_norms *norms, const row_norms *trends,
                                      double *dweight, double *dbias);

    /* channels.h describes these. The first adds to the sums. Its scale is a power of two. */
    void (*sum_channels)(const channel_block *block, const void *centres, double scale, const channel_sums *sums);
    void (*map_channels)(const channel_block *block, const channel_maps *maps);

    /* Fills out. The tile is not across. A repeated input has one value for each row, MAX_VECTOR_BYTES of it. */
    void (*combine)(const row_tile *tile, combination kind, unsigned repeated);
    /* Turns each pair of a first and a second value, into two planes. */
    void (*rotate)(const plane *in, const plane *out, int64_t rows, int64_t columns, bool backwards);
    /* From each 16 bits: 0 if they are below the threshold, and otherwise scale. Both have room for whole vectors. */
    void (*dropout_factors)(const void *bits, int64_t count, int32_t threshold, double scale, void *out);
    /* out = in[0] times those factors, for the bits in in[1]. The tile is not across. */
    void (*dropout)(const row_tile *tile, int32_t threshold, double scale);

    /* updates.h describes these. If the row asks, they return the sum of a hash of each gradient and new value. */
    uint32_t (*adamw)(const update_row *row, adamw_rule rule);
    uint32_t (*sgd)(const update_row *row, sgd_rule rule);
    /* Moves each value to one of its neighbours in f16 or bf16, chosen by a hash of the seed and its index. */
    void (*round_stochastically)(uint64_t seed, int64_t count, dnnb_dtype type, void *values);

    /* pixels.h describes these. */
    void (*depthwise)(const depthwise_block *block);
    void (*depthwise_weights)(const depthwise_block *block);
    void (*winograd)(const winograd_row *row, winograd_step step);
    void (*pool)(const pooling_block *block, pooling_step step);
    void (*pool_rows)(const pooling_block *block, pooling_step step);
    /* order has the axes as they lie in y, outermost first, and starts with those of size 1. */
    void (*scatter)(const pooling_block *block, const int *order);
} kernel_table;

static inline bool converts_in_kernels(const kernel_table *kernels, dnnb_dtype type)
{
    return kernels->converts_halves && (type == DNNB_F16 || type == DNNB_BF16);
}

/* For the best instruction set that the CPU has and DNNB_MAX_ISA allows. */
const kernel_table *dnnb_kernels(arithmetic kind);

#endif
