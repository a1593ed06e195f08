/* Local response norm. A tile of some pixels by some channels is staged with a margin of channels on each side, which
   holds their neighbours or zeros. The kernels then see one long line, in which a window's taps are a fixed step apart.
 */
#include <dnnb/local_response_norm.h>

#include <string.h>

#include "frame/check.h"
#include "frame/staging.h"
#include "kernels/functions.h"
#include "runtime/team.h"

ASSERT_NO_PADDING(dnnb_local_response_norm_options, 7, 2);

/* Found on Zen 5. */
enum {
    TILE = 2048, /* elements */
    /* Vectors run across the pixels if those lie closer together than the channels, or if the channels are fewer than
       this. */
    MIN_CHANNELS = 32,
    PIXELS_ACROSS = 64,
    CHANNELS_ACROSS = 256
};

enum { X, DY, RESULTS, DIRECT_TERMS, SHARED_TERMS, BUFFERS };

typedef struct {
    dnnb_local_response_norm_options options;
    dnnb_input x, dy; /* forward has no dy */
    dnnb_output out;
} response_problem;

typedef struct {
    const kernel_table *kernels;
    response_rule rule;
    double beta;
    view x, dy, out; /* a row for each pixel; dy has NULL data in the forward pass */
    bool across;
    int64_t tile_pixels, tile_channels, margin, channel_tiles, tiles, tasks;
    int64_t stride; /* of a buffer's lines */
    char *scratch;
    int64_t buffer_bytes, thread_bytes;
} response_job;

/* The place in a buffer of a channel that is so far from the tile's first. */
static plane place_in(const response_job *job, char *scratch, int buffer, int64_t channel)
{
    return (plane){scratch + buffer * job->buffer_bytes +
                       (job->margin + channel) * job->rule.step * job->kernels->bytes,
                   job->stride};
}

static void *read_tile(const response_job *job, const view *from, window place, char *scratch, int buffer)
{
    const int64_t first = max(place.column - job->margin, 0),
                  end = min(place.column + place.columns + job->margin, from->columns.size);
    const window wider = {place.row, first, place.rows, end - first};
    const matrix tensor = view_matrix(from, 0);
    if (job->channel_tiles > 1) /* an earlier tile may have left its neighbours in the margins */
        memset(scratch + buffer * job->buffer_bytes, 0, (size_t)job->buffer_bytes);
    stage_in(job->kernels, job->across ? transposed(tensor) : tensor, job->across ? flipped(wider) : wider,
             place_in(job, scratch, buffer, first - place.column));
    return place_in(job, scratch, buffer, 0).data;
}

static void run_tile(const response_job *job, window place, char *scratch)
{
    const window staged = job->across ? flipped(place) : place;
    const int64_t count = (staged.rows - 1) * job->stride + staged.columns;
    const void *x = read_tile(job, &job->x, place, scratch, X);
    const plane results = place_in(job, scratch, RESULTS, 0);
    if (job->dy.data) {
        void *const terms[] = {place_in(job, scratch, DIRECT_TERMS, 0).data,
                               place_in(job, scratch, SHARED_TERMS, 0).data};
        job->kernels->functions->response_gradient(&job->rule, count, x, read_tile(job, &job->dy, place, scratch, DY),
                                                   terms, results.data);
    } else {
        job->kernels->functions->response(&job->rule, count, x, results.data);
    }
    const matrix out = view_matrix(&job->out, 0);
    dnnb_stage_out(job->kernels, job->across ? transposed(out) : out, staged, results, 1, job->beta);
}

static void run_tiles(const void *context, int64_t task, int thread)
{
    const response_job *job = context;
    const range tiles = share(job->tiles, job->tasks, task);
    memset(job->scratch + thread * job->thread_bytes, 0, (size_t)(RESULTS * job->buffer_bytes));
    for (int64_t tile = tiles.begin; tile < tiles.end; tile++) {
        const range pixels = piece(job->x.rows.size, job->tile_pixels, tile / job->channel_tiles);
        const range channels = piece(job->x.columns.size, job->tile_channels, tile % job->channel_tiles);
        run_tile(job, (window){pixels.begin, channels.begin, length(pixels), length(channels)},
                 job->scratch + thread * job->thread_bytes);
    }
}

/* No window reaches further than the channels do. */
static response_rule rule_for(const dnnb_local_response_norm_options *options, int64_t channels)
{
    const int64_t longer = min(options->window / 2, channels - 1),
                  shorter = min((options->window - 1) / 2, channels - 1);
    return (response_rule){.taps = longer + shorter + 1,
                           .before = options->extra_after ? shorter : longer,
                           .bias = options->bias,
                           .scale = options->scale / (double)options->window,
                           .exponent = options->exponent};
}

static void cut_tiles(response_job *job)
{
    const int64_t pixels = job->x.rows.size, channels = job->x.columns.size;
    job->margin = job->rule.taps - 1;
    job->across =
        pixels >= job->kernels->lanes && (channels < MIN_CHANNELS || nest_is_tighter(&job->x.rows, &job->x.columns));
    job->tile_channels = even_piece(channels, max(job->across ? CHANNELS_ACROSS : TILE, 8 * job->margin), 1);
    const int64_t with_margins = job->tile_channels + 2 * job->margin;
    job->tile_pixels =
        even_piece(pixels, max(TILE / with_margins, job->across ? PIXELS_ACROSS : 1), job->across ? MAX_LANES : 1);
    job->stride = job->across ? align_up(job->tile_pixels, job->kernels->lanes) : with_margins;
    job->rule.step = job->across ? job->stride : 1;
    job->channel_tiles = ceil_div(channels, job->tile_channels);
    job->tiles = job->channel_tiles * ceil_div(pixels, job->tile_pixels);
    job->buffer_bytes =
        buffer_bytes(job->kernels, job->stride * (job->across ? with_margins : job->tile_pixels) + 2L * MAX_LANES);
    job->thread_bytes = thread_spacing(BUFFERS * job->buffer_bytes);
}

static dnnb_status run(dnnb_stream *stream, const response_problem *problem)
{
    const dnnb_local_response_norm_options *options = &problem->options;
    const dnnb_desc *shape = problem->x.desc;
    if (shape->elements == 0)
        return DNNB_OK;
    response_job job = {.rule = rule_for(options, shape->dims[1]),
                        .beta = problem->dy.desc ? options->beta_dx : options->beta};
    const bool needs_f64 = ANY_IS_F64(shape, problem->dy.desc, problem->out.desc) || !fits_f32(job.beta) ||
                           !fits_f32(job.rule.scale) || !fits_f32(job.rule.bias) || !fits_f32(job.rule.exponent);
    job.kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
    grouping groups = {.rows = axes_outside(1, 2, shape->rank), .columns = axes_between(1, 2)};
    dnnb_axes_sort(&groups.rows, shape->strides);
    dnnb_view_init(&job.x, problem->x, shape->rank, shape->dims, &groups);
    dnnb_view_init(&job.out, as_input(problem->out), shape->rank, shape->dims, &groups);
    if (problem->dy.desc)
        dnnb_view_init(&job.dy, problem->dy, shape->rank, shape->dims, &groups);
    cut_tiles(&job);

    const int team =
        (int)min(dnnb_stream_team(stream, (double)shape->elements * (2 + (double)job.rule.taps / 8)), job.tiles);
    void *scratch = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_KERNEL, team, job.thread_bytes, &scratch));
    job.scratch = scratch;
    job.tasks = team;
    stream->own_kernel = problem->dy.desc ? "local_response_norm_backward" : "local_response_norm";
    dnnb_parallel_for(stream, team, job.tasks, run_tiles, &job);
    return DNNB_OK;
}

/* The problem comes with its tensors. */
static dnnb_status check(dnnb_stream *stream, const dnnb_local_response_norm_options *given, bool is_backward,
                         response_problem *problem)
{
    const dnnb_input x = problem->x, dy = problem->dy;
    const argument out = {is_backward ? "dx" : "y", as_input(problem->out), WRITTEN | FLOATING_ONLY};
    READ_OPTIONS(dnnb_local_response_norm_options, options, given, DNNB_LOCAL_RESPONSE_NORM_OPTIONS_INIT);
    CHECK_FINITE(options.scale, 0);
    CHECK_FINITE(options.exponent, -INFINITY);
    CHECK_FINITE(options.bias, 0);
    CHECK_RANGE(options.window, 1, INT64_MAX);
    CHECK_FLAG(options.extra_after);
    CHECK_RESERVED(options.reserved);
    problem->options = options;
    CHECK_ARGUMENTS(stream, ARGUMENT(x, FLOATING_ONLY), ARGUMENT(dy, FLOATING_ONLY | (is_backward ? 0 : OPTIONAL)),
                    out);
    if (x.desc->rank < 2)
        return FAIL(DNNB_BAD_SHAPE, "x is %s, but must be [batch, channels, ...]", SHAPE(x.desc));
    CHECK_SAME_SHAPE(dy, x);
    return dnnb_check_same_shape(out.name, out.tensor.desc, "x", x.desc);
}

dnnb_status dnnb_local_response_norm_forward(dnnb_stream *stream, const dnnb_local_response_norm_options *options,
                                             dnnb_input x, dnnb_output y)
{
    response_problem problem = {.x = x, .out = y};
    CHECK_THEN_RUN(stream, check(stream, options, false, &problem), run(stream, &problem));
}

dnnb_status dnnb_local_response_norm_backward(dnnb_stream *stream, const dnnb_local_response_norm_options *options,
                                              dnnb_input x, dnnb_input dy, dnnb_output dx)
{
    response_problem problem = {.x = x, .dy = dy, .out = dx};
    CHECK_THEN_RUN(stream, check(stream, options, true, &problem), run(stream, &problem));
}
