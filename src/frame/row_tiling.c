/* The sizes here were tuned on Zen 3 and Zen 5, with the softmax and layer norm benchmarks. */
#include "frame/row_tiling.h"

enum {
    /* Short rows are transposed, so that lanes hold different rows and none is idle. That pays below one vector, and
       below both of these for a job with more than a cycle of work in each term (on Zen 3 and Zen 5). */
    SHORT_ROW_VECTORS = 4,
    SHORT_ROW_TERMS = 32,
    /* Across the rows, each term's piece of memory is long enough for the prefetchers, or shorter to stay in L2. */
    FULL_STRETCH_BYTES = 2048,
    MIN_STRETCH_BYTES = 256,
    /* Up to here, reading a tile again from L3 costs less than computing its exponentials twice. */
    MAX_WHOLE_TILE_BYTES = 1 << 20,
    /* Shorter runs of rows are staged together instead of being borrowed one by one. */
    MIN_RUN = 16,
    /* The same for runs of terms, in a job that only measures. */
    MIN_TERM_RUN = 256,
    /* Across the rows, a borrowed run is a tile, which repays its set-up from so many elements. Fewer do if staging
       would have to move an output too. */
    MIN_BORROWED_ELEMENTS = 512,
    MIN_BORROWED_WITH_OUTPUT = 112,
    /* Runs below this length are staged along the rows by shuffles. */
    MIN_ACROSS_RUN = 5,
    /* Rows that share cache lines are staged this many at a time, which uses all of a line. */
    MIN_SHARING_ROWS = 32,
    /* Tiles that are larger than L1 still leave each thread this many, to even out the threads' work. */
    MIN_TILES_PER_THREAD = 4,
    /* A thread with more than this many tiles takes them in several goes, in case another core is slower. */
    TILES_PER_TASK = 64,
    /* An input tile and its output share L1. Smaller tiles lose more to their own set-up than they gain. */
    TILES_IN_L1 = 2,
    /* L2 holds this many tiles across column-major rows, or this many pieces of long rows. */
    TILES_IN_L2 = 4,
    PIECES_IN_L2 = 8,
    /* What comes from L3 needs no prefetching, which then costs up to a third. A core's share of it is about this. */
    L2_SIZES_IN_L3 = 4,
    /* A job of so many terms in all is one tile in any L1, and would not repay a search for better ones. */
    MAX_SMALL_JOB = 1024
};

static bool is_broadcast(const nest *index)
{
    return index->size > 1 && nest_stride(index) == 0;
}

/* The tiling follows the first operand that is not broadcast. */
static matrix leading_operand(const row_job *job)
{
    for (int i = 0; i < operand_count(job); i++)
        if (!is_broadcast(operand_of(job, i).rows) && !is_broadcast(operand_of(job, i).columns))
            return operand_of(job, i);
    return job->in[0];
}

static bool is_column_major(matrix operand)
{
    return nest_is_tighter(operand.rows, operand.columns);
}

static bool should_run_across(const row_job *job, int64_t rows)
{
    const int64_t lanes = job->kernels->lanes, half_a_vector = lanes / 2;
    if (job->queries || rows < half_a_vector)
        return false;
    const matrix lead = leading_operand(job);
    if (is_column_major(lead) && nest_run(lead.rows) >= min(half_a_vector, MIN_ACROSS_RUN))
        return true;
    const int64_t shortest_long_row =
        job->cycles_per_term > 1 ? min(SHORT_ROW_VECTORS * lanes, SHORT_ROW_TERMS) : lanes;
    return rows >= lanes && lead.columns->size < shortest_long_row;
}

/* Whether a row of some operand uses only part of each cache line that it touches, and the next rows the rest. */
static bool rows_share_lines(const row_job *job)
{
    for (int i = 0; i < operand_count(job); i++) {
        const matrix operand = operand_of(job, i);
        const int64_t row_step_bytes = magnitude(nest_stride(operand.rows)) * dtype_bytes(operand.type);
        if (row_step_bytes > 0 && row_step_bytes < CACHE_LINE && !is_broadcast(operand.columns))
            return true;
    }
    return false;
}

static dnnb_dtype common_half_type(const row_job *job)
{
    const dnnb_dtype type = job->in[0].type;
    if (!job->half_planes || !converts_in_kernels(job->kernels, type))
        return 0;
    for (int i = 0; i < job->inputs; i++)
        if ((job->half_planes & 1U << i) && job->in[i].type != type)
            return 0;
    return !job->out.data || (job->out.type == type && job->alpha == 1 && job->beta == 0) ? type : 0;
}

static bool needs_no_staging(const row_tiling *plan)
{
    const row_job *job = plan->job;
    for (int i = 0; i < operand_count(job); i++) {
        const matrix operand = operand_of(job, i);
        const bool has_type = plan->halves || operand.type == job->kernels->type;
        if (!has_type || !nest_is_contiguous(operand.columns) || operand.columns->depth > 1)
            return false;
    }
    return job->alpha == 1 && job->beta == 0;
}

/* The most rows for a band: what fits in L1, or more where the job or the layout gains from that. */
static int64_t most_band_rows(const row_tiling *plan, int64_t rows)
{
    const row_job *job = plan->job;
    const cpu_traits *cpu = dnnb_cpu();
    const int64_t element_bytes = job->kernels->bytes;

    int64_t most = cpu->l1_bytes / TILES_IN_L1 / element_bytes / plan->term_run;
    if (job->tile_bytes && !plan->across && needs_no_staging(plan)) {
        const int64_t wanted = min(job->tile_bytes, MAX_WHOLE_TILE_BYTES) / element_bytes / plan->terms;
        most = max(most, min(wanted, rows / ((int64_t)MIN_TILES_PER_THREAD * plan->team)));
    }
    if (plan->across && is_column_major(leading_operand(job))) {
        const int64_t tile_bytes = cpu->l2_bytes / TILES_IN_L2;
        most = max(most, clamp(tile_bytes / plan->terms, MIN_STRETCH_BYTES, FULL_STRETCH_BYTES) / element_bytes);
    } else if (rows_share_lines(job)) {
        most = max(most, MIN_SHARING_ROWS);
    }
    return clamp(most, max(job->min_band_rows, 1), MAX_TILE_ROWS);
}

static int64_t rows_in_a_run(const row_tiling *plan, int64_t rows)
{
    const row_job *job = plan->job;
    if (job->queries)
        return job->queries;
    const nest *lead_rows = leading_operand(job).rows;
    if (rows <= job->min_band_rows || rows != lead_rows->size)
        return rows;
    const int64_t run = nest_run(lead_rows);
    if (!plan->across || nest_stride(lead_rows) != 1)
        return run >= MIN_RUN ? run : rows;
    const int64_t least = job->out.data ? MIN_BORROWED_WITH_OUTPUT : MIN_BORROWED_ELEMENTS;
    return 2 * run >= job->kernels->lanes && run * plan->terms >= least ? run : rows;
}

static int64_t terms_in_a_run(const row_tiling *plan)
{
    const nest *terms = leading_operand(plan->job).columns;
    const bool only_measures = !plan->job->out.data && !plan->job->groups && !plan->job->queries;
    const bool can_borrow = !plan->across && nest_stride(terms) == 1 && nest_run(terms) >= MIN_TERM_RUN;
    return only_measures && can_borrow ? nest_run(terms) : plan->terms;
}

/* Smaller bands, if those come out at the same number for each thread. */
static int64_t band_rows_for_team(const row_tiling *plan, int64_t unit)
{
    const int64_t bands = ceil_div(plan->run_rows, plan->band_rows);
    if (2 * bands <= plan->team || plan->run_rows <= plan->job->min_band_rows)
        return plan->band_rows;
    return min(plan->band_rows, round_up(ceil_div(plan->run_rows, round_up(bands, plan->team)), unit));
}

static void cut_bands(row_tiling *plan, int64_t rows)
{
    const int64_t unit = plan->across ? plan->job->kernels->lanes : 1;
    plan->run_rows = rows_in_a_run(plan, rows);
    plan->band_rows = even_piece(plan->run_rows, most_band_rows(plan, rows), unit);
    if (rows == plan->run_rows && plan->team > 1)
        plan->band_rows = band_rows_for_team(plan, unit);
    plan->bands_per_run = ceil_div(plan->run_rows, plan->band_rows);
    const int64_t runs = rows == plan->run_rows ? 1 : rows / plan->run_rows; /* a division shows in a tiny call */
    plan->bands = runs * plan->bands_per_run;
}

static void cut_tasks(row_tiling *plan)
{
    const int64_t groups = plan->job->groups, team = plan->team;
    const bool groups_are_few = groups && groups < plan->bands;
    plan->parts = plan->slices = 1;
    plan->sets = plan->bands;
    if (groups_are_few && team >= 2 * groups && plan->terms > 1) {
        plan->parts = min(ceil_div(team * MIN_TILES_PER_THREAD, plan->bands), plan->terms);
        plan->tasks = plan->bands * plan->parts;
        plan->sets = groups;
        plan->slices = min(team / groups, plan->terms);
    } else if (groups_are_few) {
        plan->tasks = groups;
    } else if (team >= 2 * plan->bands) {
        plan->parts = plan->slices = min(team / plan->bands, plan->terms);
        plan->tasks = plan->bands * plan->parts;
    } else {
        const int64_t tasks_per_thread = max(plan->bands / (team * TILES_PER_TASK), 1);
        plan->tasks = min(plan->bands, team * tasks_per_thread);
    }
    plan->in_phases = plan->slices > 1;
}

static int64_t padded_rows(const row_tiling *plan)
{
    return plan->across ? staggered_stride(plan->job->kernels, plan->band_rows) : plan->band_rows;
}

static void size_buffers(row_tiling *plan)
{
    plan->buffer_stride = plan->across ? padded_rows(plan) : plan->tile_terms;
    plan->buffer_bytes = buffer_bytes(plan->job->kernels, padded_rows(plan) * plan->tile_terms);
    plan->thread_bytes = thread_spacing(plan->buffer_bytes * (plan->job->inputs + 1));
}

static void cut_terms(row_tiling *plan)
{
    const row_job *job = plan->job;
    const int64_t term_bytes = padded_rows(plan) * job->kernels->bytes;
    /* Without an output, nothing is gained by keeping a row whole. */
    const int64_t piece_bytes = dnnb_cpu()->l2_bytes / PIECES_IN_L2;
    const int64_t most_whole_bytes = job->out.data ? MAX_WHOLE_TILE_BYTES : piece_bytes;
    plan->whole = !plan->in_phases && plan->term_run == plan->terms && plan->terms <= most_whole_bytes / term_bytes;
    plan->tile_terms = plan->whole ? plan->terms : min(plan->term_run, piece_bytes / term_bytes);
    /* Buffers that are no wider than a slice shrink as the team grows. */
    if (plan->in_phases)
        plan->tile_terms = min(plan->tile_terms, max(ceil_div(plan->terms, plan->slices), MIN_SLICE_TERMS));
    size_buffers(plan);
}

static bool should_prefetch(const row_tiling *plan)
{
    const row_job *job = plan->job;
    const bool is_borrowed = (plan->halves || job->in[0].type == job->kernels->type) &&
                             nest_is_contiguous(plan->across ? job->in[0].rows : job->in[0].columns);
    if (!plan->whole || !is_borrowed)
        return false;
    const int64_t band_bytes = plan->buffer_bytes * operand_count(job);
    return plan->bands > dnnb_cpu()->l2_bytes * L2_SIZES_IN_L3 * plan->team / band_bytes;
}

static void make_one_tile(row_tiling *plan, int64_t rows)
{
    plan->whole = true;
    plan->in_phases = plan->prefetches = false;
    plan->run_rows = plan->band_rows = rows;
    plan->tile_terms = plan->terms;
    plan->bands_per_run = plan->bands = plan->parts = plan->sets = plan->slices = plan->tasks = 1;
    size_buffers(plan);
}

void dnnb_tile_rows(const dnnb_stream *stream, const row_job *job, range rows, row_tiling *plan)
{
    const int64_t count = rows.end - rows.begin, terms = job->in[0].columns->size;
    plan->job = job;
    plan->across = should_run_across(job, count);
    plan->halves = common_half_type(job);
    plan->first_row = rows.begin;
    plan->terms = plan->term_run = terms;
    plan->team = dnnb_stream_team(stream, (double)count * (double)terms * job->cycles_per_term);
    if (plan->team == 1 && count <= MAX_TILE_ROWS && count * terms <= MAX_SMALL_JOB && !job->queries) {
        make_one_tile(plan, count);
        return;
    }
    plan->term_run = terms_in_a_run(plan);
    cut_bands(plan, count);
    cut_tasks(plan);
    cut_terms(plan);
    plan->prefetches = should_prefetch(plan);
    plan->team = (int)min(plan->team, plan->tasks);
}
