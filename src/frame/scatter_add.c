/* Sorts the tokens by their rows, so that each row's sum belongs to one task and needs no atomics. A segment is the
   tokens of one row, and a gap is some rows that have none. */
#include <string.h>

#include "frame/indexed.h"
#include "kernels/segments.h"
#include "runtime/team.h"

/* All found on Zen 5. */
enum {
    /* The sort's counters stay in L1, and are hardly more than the tokens. */
    MIN_DIGIT_BITS = 4,
    MAX_DIGIT_BITS = 11,
    /* Up to here, a counter for each of the table's rows is quicker than that sort. */
    MAX_ROWS_PER_TOKEN = 4,
    /* So many sums are made at a time, in L1. */
    BLOCK = 2048,
    /* Threads that share a row each get at least this many columns. */
    MIN_SLICE = 256,
    /* Columns that each have their own cache lines go so many together, so that those stay in cache. */
    STRIDED_COLUMNS = 16,
    /* Shorter rows cost less to zero along with the gaps around them than to step over. */
    MIN_SKIPPED_BYTES = 256,
    /* A long job is cut finer than its team, in case a core is slower. A short one keeps its rows in the same cache. */
    TASKS_PER_THREAD = 4,
    MIN_TASK_CYCLES = 1 << 19,
    CYCLES_PER_TOKEN = 16,
    ZEROED_BYTES_PER_CYCLE = 16
};

typedef struct {
    const indexed_job *job;
    const scatter_terms *terms;
    segment_list segments; /* of by_token's rows */
    int64_t token_stride;  /* of the numbers in those */
    const int64_t *rows;   /* of the table, for each segment */
    double token_cycles, row_cycles, cycles;
    int64_t parts, slices; /* of the table's rows, and of its columns */
} scatter_plan;

static int bits_for(int64_t count)
{
    return count <= 1 ? 0 : 64 - __builtin_clzll((unsigned long long)count - 1);
}

/* A radix sort, which keeps the order of a row's tokens. Each array has room for them all, and one is returned. */
static int64_t *sort_tokens(index_list indices, int64_t rows, int64_t *from, int64_t *to)
{
    const int bits = bits_for(rows);
    const int digit_bits = (int)even_piece(bits, clamp(bits_for(indices.count), MIN_DIGIT_BITS, MAX_DIGIT_BITS), 1);
    const int64_t mask = ((int64_t)1 << digit_bits) - 1;
    for (int64_t token = 0; token < indices.count; token++)
        from[token] = token;
    for (int shift = 0; shift < bits; shift += digit_bits) {
        int64_t starts[(1 << MAX_DIGIT_BITS) + 1];
        memset(starts, 0, (size_t)(mask + 2) * sizeof *starts);
        for (int64_t token = 0; token < indices.count; token++)
            starts[(list_at(indices, token) >> shift & mask) + 1]++;
        for (int64_t digit = 1; digit <= mask; digit++)
            starts[digit] += starts[digit - 1];
        for (int64_t i = 0; i < indices.count; i++)
            to[starts[list_at(indices, from[i]) >> shift & mask]++] = from[i];
        int64_t *const sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

static bool is_small_table(const indexed_job *job)
{
    return job->table.rows->size <= MAX_ROWS_PER_TOKEN * job->indices.count;
}

/* These two fill the three arrays of a list of segments, and return how many there are. Each entry is written in any
   case and kept by counting it, since a branch could not be predicted. */
static int64_t count_into_segments(const scatter_plan *plan, int64_t *tokens, int64_t *starts, int64_t *rows,
                                   int64_t *places)
{
    const index_list indices = plan->job->indices;
    const int64_t table_rows = plan->job->table.rows->size, skipped_row = plan->terms->skipped_row;
    memset(places, 0, (size_t)table_rows * sizeof *places);
    for (int64_t token = 0; token < indices.count; token++)
        places[list_at(indices, token)]++;
    int64_t kept = 0, count = 0;
    for (int64_t row = 0; row < table_rows; row++) {
        const int64_t own = row == skipped_row ? 0 : places[row];
        starts[count] = places[row] = kept;
        rows[count] = row;
        count += own > 0;
        kept += own;
    }
    starts[count] = kept;
    if (skipped_row >= 0)
        places[skipped_row] = kept;
    for (int64_t token = 0; token < indices.count; token++)
        tokens[places[list_at(indices, token)]++] = token;
    return count;
}

static int64_t cut_into_segments(const scatter_plan *plan, int64_t *tokens, int64_t *starts, int64_t *rows)
{
    const index_list indices = plan->job->indices;
    const int64_t skipped_row = plan->terms->skipped_row;
    int64_t kept = 0, count = 0, previous = -1;
    for (int64_t i = 0; i < indices.count; i++) {
        const int64_t token = tokens[i], row = list_at(indices, token);
        tokens[kept] = token;
        starts[count] = kept;
        rows[count] = row;
        count += (row != previous) & (row != skipped_row);
        kept += row != skipped_row;
        previous = row;
    }
    starts[count] = kept;
    return count;
}

/* The workspace has three arrays, each with room for one more than the tokens, and then room for the weights or for a
   small table's rows. */
static void find_segments(scatter_plan *plan, int64_t *workspace)
{
    const scatter_terms *terms = plan->terms;
    const index_list indices = plan->job->indices;
    int64_t *first = workspace, *second = first + indices.count + 1, *rows = second + indices.count + 1;
    const bool counts = is_small_table(plan->job);
    int64_t *tokens = counts ? first : sort_tokens(indices, plan->job->table.rows->size, first, second);
    int64_t *starts = tokens == first ? second : first;
    const int64_t count = counts ? count_into_segments(plan, tokens, starts, rows, rows + indices.count + 1)
                                 : cut_into_segments(plan, tokens, starts, rows);
    const int64_t kept = starts[count];
    rows[count] = plan->job->table.rows->size;

    double *weights = terms->weights ? (double *)(rows + indices.count + 1) : NULL;
    for (int64_t i = 0; i < kept && weights; i++)
        weights[i] = terms->weights[tokens[i]];
    for (int64_t i = 0; i < kept && terms->sources; i++)
        tokens[i] = terms->sources[tokens[i]];
    const nest *token_rows = plan->job->by_token.rows;
    for (int64_t i = 0; i < kept && token_rows->depth > 1; i++)
        tokens[i] = nest_offset(token_rows, tokens[i]);
    plan->token_stride = token_rows->depth > 1 ? 1 : nest_stride(token_rows);
    plan->segments = (segment_list){.rows = {tokens, DNNB_S64, kept},
                                    .starts = starts,
                                    .count = count,
                                    .weights = weights,
                                    .is_scattered = nest_is_contiguous(plan->job->by_token.columns)};
    plan->rows = rows;
}

/* Where a part begins. */
typedef struct {
    int64_t segment, row;
} boundary;

/* The parts take equal times, as far as whole segments allow. */
static boundary start_of_part(const scatter_plan *plan, int64_t part)
{
    const int64_t *starts = plan->segments.starts, *rows = plan->rows, count = plan->segments.count;
    if (part == 0 || part == plan->parts)
        return part == 0 ? (boundary){0, 0} : (boundary){count, rows[count]};
    const double cycles = plan->cycles * (double)part / (double)plan->parts;
    range among = {0, count};
    while (length(among) > 0) {
        const int64_t middle = among.begin + length(among) / 2;
        if ((double)starts[middle] * plan->token_cycles + (double)rows[middle] * plan->row_cycles < cycles)
            among.begin = middle + 1;
        else
            among.end = middle;
    }
    const int64_t segment = among.begin, gap = segment > 0 ? rows[segment - 1] + 1 : 0;
    const double for_rows = cycles - (double)starts[segment] * plan->token_cycles;
    const int64_t row = plan->row_cycles > 0 && for_rows > 0 ? (int64_t)(for_rows / plan->row_cycles) : 0;
    return (boundary){segment, clamp(row, gap, rows[segment])};
}

/* table = 0 + beta * table */
static void blend_gap(const indexed_job *job, range rows, range columns)
{
    static const double zeros[MIN_SLICE];
    const window whole = {rows.begin, columns.begin, length(rows), length(columns)};
    if (whole.rows == 0)
        return;
    plane direct;
    if (job->beta == 0 && dnnb_find_rows(job->table, whole, &direct)) {
        const int64_t together = direct.stride == whole.columns ? whole.rows : 1;
        for (int64_t row = 0; row < whole.rows; row += together)
            memset(advance(direct.data, row * direct.stride, job->table.type), 0,
                   (size_t)(together * whole.columns * dtype_bytes(job->table.type)));
        return;
    }
    const kernel_table *kernels = dnnb_kernels(job->beta == 0 && job->table.type != DNNB_F64 ? IN_F32 : IN_F64);
    for (int64_t column = columns.begin; column < columns.end; column += MIN_SLICE)
        dnnb_stage_out(kernels, job->table,
                       (window){rows.begin, column, whole.rows, min(MIN_SLICE, columns.end - column)},
                       (plane){(void *)zeros, 0}, 1, job->beta);
}

static void blend_gaps(const scatter_plan *plan, boundary first, boundary end, range columns)
{
    const indexed_job *job = plan->job;
    const bool steps_over = job->beta != 0 || (nest_is_contiguous(job->table.columns) &&
                                               length(columns) * dtype_bytes(job->table.type) >= MIN_SKIPPED_BYTES);
    int64_t row = first.row;
    for (int64_t segment = first.segment; segment < end.segment && steps_over; segment++) {
        blend_gap(job, (range){row, plan->rows[segment]}, columns);
        row = plan->rows[segment] + 1;
    }
    blend_gap(job, (range){row, end.row}, columns);
}

static strided_block columns_of(matrix of, int64_t row_stride, range columns)
{
    return (strided_block){.data = matrix_at(of, 0, columns.begin),
                           .type = of.type,
                           .columns = length(columns),
                           .row_stride = row_stride,
                           .column_stride = nest_stride(of.columns)};
}

/* For some segments and columns whose sums fill at most a BLOCK. */
static void sum_block(const scatter_plan *plan, range segments, range columns)
{
    const indexed_job *job = plan->job;
    const kernel_table *kernels = dnnb_kernels(IN_F64);
    _Alignas(CACHE_LINE) double buffers[2][BLOCK];
    const plane sums = {buffers[0], length(columns)}, rounded = {buffers[1], length(columns)};
    const strided_block terms = columns_of(job->by_token, plan->token_stride, columns);
    const strided_block to = as_strided_block(kernels, sums, length(segments), length(columns));
    const segment_list some = some_segments(plan->segments, segments);
    if (plan->terms->winners.data) {
        const strided_block winners = columns_of(plan->terms->winners, nest_stride(plan->terms->winners.rows), columns);
        kernels->segments->sum_winners(&terms, &winners, &some, plan->rows + segments.begin, &to);
    } else {
        kernels->segments->sum_segments(&terms, &some, &to);
    }

    const named_rows named = {job->table, {plan->rows + segments.begin, DNNB_S64, length(segments)}, columns};
    if (job->beta != 0)
        dnnb_pick_rows(&named, rounded);
    strided_block results = as_strided_block(kernels, rounded, length(segments), length(columns));
    results.type = job->table.type;
    kernels->store(&results, sums, plan->terms->alpha, job->beta);
    dnnb_put_rows(&named, rounded);
}

static void scatter_part(const void *context, int64_t task, int thread)
{
    (void)thread;
    const scatter_plan *plan = context;
    const int64_t part = plan->slices > 1 ? task / plan->slices : task;
    const boundary first = start_of_part(plan, part), end = start_of_part(plan, part + 1);
    range left = share(plan->job->table.columns->size, plan->slices, task - part * plan->slices);
    if (plan->job->beta != 1)
        blend_gaps(plan, first, end, left);
    while (length(left) > 0) {
        const bool is_strided = nest_is_tighter(plan->job->by_token.rows, plan->job->by_token.columns);
        const range columns = columns_in_run(plan->job, left, is_strided ? STRIDED_COLUMNS : BLOCK);
        const int64_t most = BLOCK / length(columns);
        for (int64_t segment = first.segment; segment < end.segment; segment += most)
            sum_block(plan, (range){segment, min(segment + most, end.segment)}, columns);
        left.begin = columns.end;
    }
}

dnnb_status dnnb_run_scatter_add(dnnb_stream *stream, const indexed_job *job, const scatter_terms *terms)
{
    const int64_t rows = job->table.rows->size, width = job->table.columns->size;
    if (rows == 0 || width == 0)
        return DNNB_OK;
    if (is_small_table(job) && dnnb_adds_by_columns(job, terms))
        return dnnb_add_by_columns(stream, job, terms);
    const int64_t arrays = 3 + (is_small_table(job) ? MAX_ROWS_PER_TOKEN : terms->weights != NULL);
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_KERNEL, job->indices.count + 1, arrays * (int64_t)sizeof(int64_t),
                             &workspace));
    scatter_plan plan = {.job = job, .terms = terms, .parts = 1, .slices = 1};
    find_segments(&plan, workspace);

    const double row_bytes = (double)width * (double)dtype_bytes(job->table.type);
    const int64_t segments = plan.segments.count;
    plan.token_cycles = CYCLES_PER_TOKEN + (double)width / 2;
    plan.row_cycles = job->beta == 1 ? 0 : row_bytes / ZEROED_BYTES_PER_CYCLE;
    const double summing = (double)plan.segments.starts[segments] * plan.token_cycles;
    plan.cycles = summing + (double)rows * plan.row_cycles;
    const int team = dnnb_stream_team(stream, plan.cycles);
    if (team > 1) {
        const bool sums_are_few = segments < (int64_t)team * TASKS_PER_THREAD && 2 * summing > plan.cycles;
        if (has_outer_columns(job))
            plan.slices = clamp(width / STRIDED_COLUMNS, 1, team);
        else if (sums_are_few)
            plan.slices = clamp(width / MIN_SLICE, 1, team);
        const int64_t tasks_per_thread = clamp((int64_t)(plan.cycles / team / MIN_TASK_CYCLES), 1, TASKS_PER_THREAD);
        plan.parts = ceil_div(team * tasks_per_thread, plan.slices);
    }
    dnnb_parallel_for(stream, team, plan.parts * plan.slices, scatter_part, &plan);
    return DNNB_OK;
}
