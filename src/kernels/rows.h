/* The kernels that measure rows and write them: softmax, cross-entropy and layer norm. */
#ifndef DNNB_KERNELS_ROWS_H
#define DNNB_KERNELS_ROWS_H

#include "kernels/kernels.h"
#include "kernels/lists.h"

/* Some rows of attention's scores. Row r has only its first diagonal + r terms. */
typedef struct {
    plane scores;
    int64_t rows, terms, diagonal;
} score_strip;

typedef struct {
    double scale;
    bool log, zero_masked_rows;
} softmax_rule;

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

struct row_kernels {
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
       next three read and write the last vector of each row whole. */
    void (*softmax_continue)(const score_strip *strip, const row_tile *earlier, row_total *peaks, row_total *sums);
    /* Each score, which has been divided by cap, becomes cap * tanh(score). slopes, if it has data, gets tanh's. */
    void (*soft_cap)(const score_strip *strip, double cap, plane slopes);
    /* Adds a floating-point mask to scores, and sets them to -inf where it is -inf or where a u8 mask is 0. */
    void (*apply_mask)(const strided_block *mask, plane scores);
    /* 0 where a u8 mask is 0, and scale elsewhere. */
    void (*mask_factors)(const strided_block *mask, double scale, plane factors);
    bool (*is_finite)(plane values, int64_t rows, int64_t columns);
    /* out = dx, from in[0] = dy, in[1] = y and the sums of dy * y, or for the log of dy. */
    void (*softmax_gradient)(const row_tile *tile, const softmax_rule *rule, const row_total *sums);
    /* The same, sums included, for whole rows that have no diagonal. Across, they have only a few terms. */
    void (*softmax_gradient_in_one_pass)(const row_tile *tile, const softmax_rule *rule);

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
};

#endif
