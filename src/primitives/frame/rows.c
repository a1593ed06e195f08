#include "primitives/frame/rows.h"

#include <string.h>

#include "support/parallel.h"

enum {
    /* Short rows are transposed, so that lanes hold different rows and none is idle. That pays below one vector, and
       below this many for a job with a cycle or more of work in each term. */
    SHORT_ROW_VECTORS = 4,
    /* Across the rows, each term's piece of memory is long enough for the prefetchers, or shorter to stay in L2. */
    FULL_STREAM_BYTES = 1024,
    MIN_STREAM_BYTES = 256,
    /* Up to here, reading a tile again from L3 costs less than computing its exponentials twice. */
    MAX_WHOLE_TILE_BYTES = 1 << 20,
    /* Shorter runs of rows are staged together instead of being borrowed one by one. */
    MIN_RUN = 16,
    /* Rows that share cache lines are staged this many at a time, which uses all of a line. */
    MIN_SHARING_ROWS = 32,
    /* A thread with more than this many tiles takes them in several goes, in case another core is slower. */
    TILES_PER_TASK = 64
};

/* A band is the rows of one tile. Bands do not cross from one run of rows to the next. */
typedef struct {
    const row_job *job;
    bool across, whole, streams;
    int64_t first_row, run, band_rows, bands_per_run, bands;
    int64_t terms, tile_terms;
    int64_t parts; /* of a row, for different threads */
    int64_t tasks;
    int64_t buffer_stride, buffer_bytes, thread_bytes;
    char *buffers;
    measures *partial; /* for each band and part */
} tiling;

static window band_of(const tiling *plan, int64_t band)
{
    const int64_t run = plan->bands == plan->bands_per_run ? 0 : band / plan->bands_per_run;
    const int64_t into_run = (band - run * plan->bands_per_run) * plan->band_rows;
    return (window){plan->first_row + run * plan->run + into_run, 0, min(plan->band_rows, plan->run - into_run), 0};
}

static plane buffer_of(const tiling *plan, int thread, int operand)
{
    return (plane){plan->buffers + thread * plan->thread_bytes + operand * plan->buffer_bytes, plan->buffer_stride};
}

static matrix oriented(const tiling *plan, matrix of)
{
    return plan->across ? transposed(of) : of;
}

static window oriented_place(const tiling *plan, const placed_tile *at)
{
    return plan->across ? flipped(at->place) : at->place;
}

static plane read_input(const tiling *plan, const placed_tile *at, int input, plane buffer)
{
    const kernel_table *kernels = plan->job->kernels;
    const matrix from = oriented(plan, plan->job->in[input]);
    const window place = oriented_place(plan, at);
    if (at->tile.diagonal >= at->tile.terms)
        return stage_read(kernels, from, place, buffer);
    if (!dnnb_stage_borrow(kernels, from, place, &buffer))
        for (int64_t r = 0; r < place.rows; r++) {
            const window visible = {place.row + r, place.column, 1, clamp(at->tile.diagonal + r, 0, place.columns)};
            stage_in(kernels, from, visible, plane_at(kernels, buffer, r, 0));
        }
    return buffer;
}

static void open_tile(const tiling *plan, int thread, window band, range terms, placed_tile *at)
{
    const row_job *job = plan->job;
    at->place = (window){band.row, terms.begin, band.rows, min(plan->tile_terms, terms.end - terms.begin)};
    at->whole = plan->whole;
    at->tile.rows = band.rows;
    at->tile.terms = at->place.columns;
    at->tile.across = plan->across;
    at->tile.diagonal = job->queries ? band.row % job->queries + job->causal_offset + 1 - terms.begin : plan->terms;
    for (int i = 0; i < job->inputs; i++)
        at->tile.in[i] = read_input(plan, at, i, buffer_of(plan, thread, i));
    at->tile.out = buffer_of(plan, thread, job->inputs);
    if (job->out.data && job->alpha == 1 && job->beta == 0)
        dnnb_stage_borrow(job->kernels, oriented(plan, job->out), oriented_place(plan, at), &at->tile.out);
    at->tile.streams = plan->streams;
}

static void finish_tile(const tiling *plan, int thread, const placed_tile *at, const measures *whole)
{
    const row_job *job = plan->job;
    job->finish(job, at, whole);
    if (job->out.data && at->tile.out.data == buffer_of(plan, thread, job->inputs).data)
        dnnb_stage_out(job->kernels, oriented(plan, job->out), oriented_place(plan, at), at->tile.out, job->alpha,
                       job->beta);
}

static void measure_terms(const tiling *plan, int thread, window band, range terms, measures *out)
{
    placed_tile at;
    measures later;
    for (int64_t first = terms.begin; first < terms.end; first += plan->tile_terms) {
        open_tile(plan, thread, band, (range){first, terms.end}, &at);
        plan->job->measure(plan->job, &at, first == terms.begin ? out : &later);
        if (first != terms.begin)
            plan->job->merge(plan->job, band.rows, out, &later);
    }
}

static bool finishes_tiles(const row_job *job)
{
    return job->out.data || job->groups;
}

static void finish_terms(const tiling *plan, int thread, window band, range terms, int64_t group, const measures *whole)
{
    placed_tile at = {.place = band, .group = group};
    if (finishes_tiles(plan->job)) {
        for (; terms.begin < terms.end; terms.begin += plan->tile_terms) {
            open_tile(plan, thread, band, terms, &at);
            finish_tile(plan, thread, &at, whole);
        }
    } else if (terms.begin == 0) {
        finish_tile(plan, thread, &at, whole);
    }
}

static void run_bands(const void *context, int64_t task, int thread)
{
    const tiling *plan = context;
    const range bands = share(plan->bands, plan->tasks, task), terms = {0, plan->terms};
    placed_tile at;
    at.group = task;
    measures whole;
    for (int64_t band = bands.begin; band < bands.end; band++) {
        const window rows = band_of(plan, band);
        if (plan->whole) {
            open_tile(plan, thread, rows, terms, &at);
            plan->job->measure(plan->job, &at, &whole);
            finish_tile(plan, thread, &at, &whole);
        } else {
            measure_terms(plan, thread, rows, terms, &whole);
            finish_terms(plan, thread, rows, terms, task, &whole);
        }
    }
}

static void measure_part(const void *context, int64_t task, int thread)
{
    const tiling *plan = context;
    measure_terms(plan, thread, band_of(plan, task / plan->parts), share(plan->terms, plan->parts, task % plan->parts),
                  &plan->partial[task]);
}

static void finish_part(const void *context, int64_t task, int thread)
{
    const tiling *plan = context;
    const int64_t band = task / plan->parts;
    finish_terms(plan, thread, band_of(plan, band), share(plan->terms, plan->parts, task % plan->parts), band,
                 &plan->partial[band * plan->parts]);
}

/* The inputs and then the output. */
static matrix operand_of(const row_job *job, int index)
{
    return index < job->inputs ? job->in[index] : job->out;
}

static int operand_count(const row_job *job)
{
    return job->inputs + (job->out.data != NULL);
}

static bool is_broadcast(const nest *index)
{
    return index->size > 1 && nest_stride(index) == 0;
}

/* The tiling follows the first tensor that has a layout to speak of. */
static matrix lead_of(const row_job *job)
{
    for (int i = 0; i < operand_count(job); i++)
        if (!is_broadcast(operand_of(job, i).rows) && !is_broadcast(operand_of(job, i).columns))
            return operand_of(job, i);
    return job->in[0];
}

static bool runs_across(const row_job *job, int64_t rows)
{
    const matrix lead = lead_of(job);
    const int64_t lanes = job->kernels->lanes;
    if (job->queries || rows < lanes / 2)
        return false;
    if (nest_is_tighter(lead.rows, lead.columns) && nest_run(lead.rows) >= lanes / 2)
        return true;
    return rows >= lanes && lead.columns->size < (job->cycles_per_term >= 1 ? SHORT_ROW_VECTORS * lanes : lanes);
}

/* Whether a row of some tensor uses only part of each cache line that it touches, and the next rows the rest. */
static bool rows_share_lines(const row_job *job)
{
    for (int i = 0; i < operand_count(job); i++) {
        const matrix each = operand_of(job, i);
        const int64_t row_bytes = magnitude(nest_stride(each.rows)) * dtype_bytes(each.type);
        if (row_bytes > 0 && row_bytes < CACHE_LINE && !is_broadcast(each.columns))
            return true;
    }
    return false;
}

static bool needs_no_staging(const row_job *job)
{
    for (int i = 0; i < operand_count(job); i++) {
        const matrix each = operand_of(job, i);
        if (each.type != job->kernels->type || !nest_is_contiguous(each.columns) || each.columns->depth > 1)
            return false;
    }
    return job->alpha == 1 && job->beta == 0;
}

static void cut_rows(tiling *plan, range rows, int team)
{
    const row_job *job = plan->job;
    const matrix lead = lead_of(job);
    const int64_t count = rows.end - rows.begin, bytes = job->kernels->bytes;
    const bool follows_runs = count == lead.rows->size && nest_run(lead.rows) >= MIN_RUN;
    plan->first_row = rows.begin;
    plan->run = job->queries ? job->queries : follows_runs ? nest_run(lead.rows) : count;

    /* An input tile and its output share L1. Smaller tiles lose more to their own set-up than they gain. */
    int64_t band_rows = dnnb_cpu()->l1_bytes / 2 / bytes / plan->terms;
    if (job->tile_bytes && !plan->across && needs_no_staging(job))
        band_rows =
            max(band_rows, min(min(job->tile_bytes, MAX_WHOLE_TILE_BYTES) / bytes / plan->terms, count / (4L * team)));
    if (plan->across && nest_is_tighter(lead.rows, lead.columns))
        band_rows =
            max(band_rows, clamp(dnnb_cpu()->l2_bytes / 4 / plan->terms, MIN_STREAM_BYTES, FULL_STREAM_BYTES) / bytes);
    else if (rows_share_lines(job))
        band_rows = max(band_rows, MIN_SHARING_ROWS);
    plan->band_rows = even_piece(plan->run, clamp(band_rows, 1, MAX_TILE_ROWS), plan->across ? job->kernels->lanes : 1);
    plan->bands_per_run = ceil_div(plan->run, plan->band_rows);
    plan->bands = count == plan->run ? plan->bands_per_run : count / plan->run * plan->bands_per_run;

    const bool has_enough_groups = !job->groups || job->groups >= plan->bands;
    plan->parts = team >= 2 * plan->bands && has_enough_groups ? min(team / plan->bands, plan->terms) : 1;
    plan->tasks = plan->parts > 1 ? plan->bands * plan->parts
                                  : min(plan->bands, team * max(plan->bands / ((int64_t)team * TILES_PER_TASK), 1));
    if (!has_enough_groups)
        plan->tasks = job->groups;
}

static void cut_terms(tiling *plan)
{
    const kernel_table *kernels = plan->job->kernels;
    const int64_t lines = plan->across ? staggered_stride(kernels, plan->band_rows) : plan->band_rows;
    const int64_t term_bytes = lines * kernels->bytes, piece_bytes = dnnb_cpu()->l2_bytes / 8;
    const int64_t whole_bytes = plan->job->out.data ? MAX_WHOLE_TILE_BYTES : piece_bytes;
    plan->whole = plan->parts == 1 && plan->terms <= whole_bytes / term_bytes;
    plan->tile_terms = plan->whole ? plan->terms : min(plan->terms, piece_bytes / term_bytes);
    plan->buffer_stride = plan->across ? lines : plan->tile_terms;
    plan->buffer_bytes = buffer_bytes(kernels, lines * plan->tile_terms);
    plan->thread_bytes = thread_spacing(plan->buffer_bytes * (plan->job->inputs + 1));
}

/* Prefetching is for tensors that are used where they lie and do not fit in the team's L2. */
static bool should_stream(const tiling *plan, int team)
{
    const matrix first = oriented(plan, plan->job->in[0]);
    return plan->whole && first.type == plan->job->kernels->type && nest_is_contiguous(first.columns) &&
           plan->bands > team * dnnb_cpu()->l2_bytes / (plan->buffer_bytes * operand_count(plan->job));
}

dnnb_status dnnb_run_rows(dnnb_stream *stream, const row_job *job, range rows)
{
    const int64_t count = rows.end - rows.begin;
    if (count == 0)
        return DNNB_OK;
    tiling plan = {.job = job, .across = runs_across(job, count), .terms = job->in[0].columns->size};
    int team = dnnb_stream_team(stream, (double)count * (double)plan.terms * job->cycles_per_term);
    cut_rows(&plan, rows, team);
    cut_terms(&plan);
    plan.streams = should_stream(&plan, team);
    team = (int)min(team, plan.tasks);

    const int64_t partial_bytes = plan.parts > 1 ? plan.tasks * (int64_t)sizeof(measures) : 0;
    void *workspace = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, partial_bytes + plan.thread_bytes * team, &workspace));
    plan.partial = workspace;
    plan.buffers = (char *)workspace + partial_bytes;
    stream->own_kernel = plan.across ? job->name_across : job->name;

    if (plan.parts == 1) {
        dnnb_parallel_for(team, plan.tasks, run_bands, &plan);
        return DNNB_OK;
    }
    dnnb_parallel_for(team, plan.tasks, measure_part, &plan);
    for (int64_t task = 0; task < plan.tasks; task++)
        if (task % plan.parts)
            job->merge(job, band_of(&plan, task / plan.parts).rows, &plan.partial[task - task % plan.parts],
                       &plan.partial[task]);
    dnnb_parallel_for(finishes_tiles(job) ? team : 1, plan.tasks, finish_part, &plan);
    return DNNB_OK;
}

void dnnb_merge_sums(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    (void)job;
    for (int64_t r = 0; r < rows; r++)
        into->of[0][r].real += later->of[0][r].real;
}
