/* One pass of a convolution, and the methods that compute it. The three passes relate the same three images:

       forward    y  = sum of x * w      each output gathers its window
       data       dx = sum of dy * w     each output scatters over its window
       weights    dw = sum of x * dy

   A transposed convolution is the same with the first two exchanged. At stride 1 the data pass is also a forward pass,
   with the taps reversed, and usually runs as one.

       method       file           passes              for
       oneDNN       onednn.c       all                 large dense convolutions, where it is faster
       Winograd     winograd.c     forward, weights    3 x 3 and larger at stride 1, if permitted
       depthwise    depthwise.c    all                 many groups of few channels
       direct       direct/        all                 most others
       patches      patches.c      forward, weights    plain products, few pixels, and all the rest
       fold         fold.c         data                few pixels with few channels, and all the rest

   A pass that would mostly multiply padding goes to the patches in pieces (pieces.c). So does one in which an infinity
   or a NaN could meet the padding (non_finite.c). */
#ifndef DNNB_CONVOLUTION_PASS_H
#define DNNB_CONVOLUTION_PASS_H

#include "frame/boxes.h"
#include "frame/sliding.h"
#include "kernels/elements.h"
#include "onednn/faults.h"
#include "product/product.h"

typedef struct {
    convolution_pass_kind kind;
    image x, w, y; /* or their gradients; one of them is the result */
    sliding slide[SPACE_AXES];
    bool permits_winograd;

    /* z = the sums + bias, and result = activation(z) + beta * result. The weights pass has only beta. */
    image bias, z;
    activation_rule activation;
    double beta;

    /* dnnb_run_pass sets these. */
    const kernel_table *kernels;
    dnnb_math math;     /* for products of staged values, whose first types are forgotten */
    bool skips_padding; /* only the terms of the formula may be multiplied, which rules out oneDNN */
} convolution_pass;

/* Chooses the method and runs it. Takes the stream's workspace up to WORKSPACE_UNDO. */
dnnb_status dnnb_run_pass(dnnb_stream *stream, convolution_pass pass);

/* The rest is for the methods, whose passes have no empty image. */

/* Evenly spaced positions or taps along one axis. */
typedef struct {
    int64_t first, step, count;
} progression;

static inline const image *result_of(const convolution_pass *pass)
{
    return pass->kind == PASS_FORWARD ? &pass->y : pass->kind == PASS_DATA ? &pass->x : &pass->w;
}

static inline bool pass_edits_sums(const convolution_pass *pass)
{
    return pass->bias.data || pass->z.data || pass->activation.kind != DNNB_ACTIVATION_NONE;
}

static inline int64_t tap_count(const convolution_pass *pass)
{
    return pass->w.dims[DEPTH] * pass->w.dims[HEIGHT] * pass->w.dims[WIDTH];
}

static inline double multiply_adds(const convolution_pass *pass)
{
    return (double)image_pixels(pass->y.dims) * (double)image_elements(pass->w.dims);
}

static inline bool has_unit_strides(const convolution_pass *pass)
{
    return pass->slide[0].stride == 1 && pass->slide[1].stride == 1 && pass->slide[2].stride == 1;
}

static inline int64_t stride_product(const sliding *slide)
{
    return slide[0].stride * slide[1].stride * slide[2].stride;
}

/* A method may do up to so many times the useful multiply-adds. 3 x 3 taps on 2 x 2 pixels do 2.25 times, and would
   lose by being cut, since each piece copies its weights. */
static const double MAX_WORK_OVER_USEFUL = 3;

/* Runs the pass on oneDNN or on the best of dnnb's methods other than the direct one, whatever its values. */
dnnb_status dnnb_run_method(dnnb_stream *stream, const convolution_pass *pass);

/* Whether a method that pads its factors multiplies by zeros that are not in the formula. */
bool dnnb_meets_zeros(const convolution_pass *pass);

/* non_finite.c: calls run, which computes the pass by such a method. If the factor that meets the zeros holds an
   infinity or a NaN, the pass is computed with skips_padding set instead. With suspects_both, the other factor is
   searched too. */
typedef dnnb_status pass_runner(dnnb_stream *stream, const void *context);
dnnb_status dnnb_run_minding_non_finite(dnnb_stream *stream, convolution_pass pass, bool suspects_both,
                                        pass_runner *run, const void *context);

/* The same pass on some of its samples or groups. */
convolution_pass dnnb_slice_pass(convolution_pass pass, int axis, range part);

/* Of these four, patches and Winograd's method take only one group. This tells whether the depthwise one is best. */
bool dnnb_is_depthwise(const convolution_pass *pass);
dnnb_status dnnb_convolve_patches(dnnb_stream *stream, const convolution_pass *pass);
dnnb_status dnnb_convolve_fold(dnnb_stream *stream, const convolution_pass *given);
dnnb_status dnnb_convolve_winograd(dnnb_stream *stream, const convolution_pass *pass);
dnnb_status dnnb_convolve_depthwise(dnnb_stream *stream, const convolution_pass *pass);

/* Whether each group is a plain product, and large enough to repay its set-up. */
bool dnnb_has_large_plain_groups(const convolution_pass *pass);

/* direct_choice.c: whether the direct method can take the pass, and may be faster than the others. */
bool dnnb_suits_direct(const convolution_pass *pass);
/* An estimate for the method that would run otherwise. It is infinite where dnnb_suits_direct has decided. */
double dnnb_rival_cycles(const dnnb_stream *stream, const convolution_pass *pass);

/* direct/: a forward or a data pass, and a weights pass, of any number of groups. Each runs only if it expects to take
   one core fewer cycles than its rival. They mind infinities and NaN themselves. */
dnnb_status dnnb_convolve_direct(dnnb_stream *stream, const convolution_pass *pass, double rival_cycles, bool *ran);
dnnb_status dnnb_convolve_direct_weights(dnnb_stream *stream, const convolution_pass *pass, double rival_cycles,
                                         bool *ran);

/* pieces.c: a forward or a weights pass of one group. It multiplies little padding, and none if skips_padding is
   set. */
dnnb_status dnnb_convolve_in_pieces(dnnb_stream *stream, const convolution_pass *pass);
/* Whether some tap of some pixel of y falls outside x. */
bool dnnb_has_padding(const convolution_pass *pass);
/* The share of the terms along an axis that fall inside x, from 0 to 1. */
double dnnb_share_inside(const convolution_pass *pass, int axis);
/* A forward or a data pass, less the first and last taps that never meet x. */
convolution_pass dnnb_without_idle_taps(convolution_pass pass);
/* Whether most terms are padding, and the pass is long enough to repay setting up so many pieces. */
bool dnnb_padding_outweighs(const dnnb_stream *stream, const convolution_pass *pass, int64_t pieces);

/* Whether folding keeps within a few slabs of memory. A very large window does not, and is gathered phase by phase. */
bool dnnb_fold_fits(const dnnb_stream *stream, const convolution_pass *pass);
/* How many groups to fold at a time, of a pass whose groups each fit. */
int64_t dnnb_groups_to_fold(const dnnb_stream *stream, const convolution_pass *pass);

/* gather.c: the forward passes that make up a data pass. */
/* The taps that land a whole number of strides from a position of dx. There may be none. */
progression dnnb_taps_in_phase(sliding slide, int64_t position);
/* From one of those taps to the next. */
int64_t dnnb_phase_period(sliding slide);
int64_t dnnb_phase_count(const convolution_pass *pass);
convolution_pass dnnb_gather_phase(const convolution_pass *pass, int64_t number);

/* Whether Winograd's method can take the pass, and is the fastest of dnnb's. It does not look at the values. */
bool dnnb_winograd_pays(const convolution_pass *pass);
/* Whether it would give what the direct sums do: no value is NaN, or so large that a transform could overflow. */
dnnb_status dnnb_winograd_is_safe(dnnb_stream *stream, const convolution_pass *pass, bool *is_safe);

/* Fills *out and returns true if oneDNN can be told of the pass. */
bool dnnb_pass_as_plain(const convolution_pass *pass, plain_convolution *out);
/* *done is the number of samples that it has dealt with. The rest are dnnb's to compute. */
dnnb_status dnnb_convolution_on_onednn(dnnb_stream *stream, const convolution_pass *pass,
                                       const plain_convolution *plain, int64_t *done);

/* finish.c: from sums to the result of a forward or a data pass. */

/* The room that dnnb_finish_box needs for a box of these dims. */
int64_t dnnb_finishing_bytes(const kernel_table *kernels, const int64_t *dims);
/* sums is staged, and is overwritten. So are the pixels between its rows, which must hold numbers. */
void dnnb_finish_box(const convolution_pass *pass, const box *place, image sums, void *buffer);
/* The same for all of the result, by the team, from sums of any type and layout. */
dnnb_status dnnb_finish_image(dnnb_stream *stream, const convolution_pass *pass, image sums);
/* The result of any pass whose sums have no terms. */
dnnb_status dnnb_run_empty_sums(dnnb_stream *stream, const convolution_pass *pass);

/* padding.c: the part of x that some outputs read, staged with its zeros.

   Along each dimension that is usually one stretch of x. Where the stride or the dilation leaves most of the stretch
   unread, it is instead what the first tap reads, then what the second does, and so on. */
typedef struct {
    int64_t dims[IMAGE_AXES];
    sliding slide[SPACE_AXES]; /* in what is staged, so with no padding */
    bool is_by_taps[SPACE_AXES];
} padded_shape;

/* For a box of so many outputs, which has x's channels. */
padded_shape dnnb_padded_shape(const sliding *slide, const int64_t *outputs);

/* Fills a part of staged, which has the dims of that shape. The part has all the channels. */
void dnnb_stage_padded(const kernel_table *kernels, image x, const sliding *slide, const box *outputs, image staged,
                       const box *part);

/* The matrix whose rows run along some axes of one image, and whose columns along some of another with the same data.
 */
void dnnb_view_images(view *out, const image *of_rows, const axis_list *rows, const image *of_columns,
                      const axis_list *columns);

/* The order of weights that has a row of outputs for each term of a forward pass. */
#define TERM_MAJOR ((axis_order){{GROUP, DEPTH, HEIGHT, WIDTH, CHANNEL, SAMPLE}})

#define ALL_PIXELS (&(const axis_list){4, {SAMPLE, DEPTH, HEIGHT, WIDTH}})
#define ALL_TERMS (&(const axis_list){4, {DEPTH, HEIGHT, WIDTH, CHANNEL}})
#define ALONG(axis) (&(const axis_list){1, {axis}})

#endif
