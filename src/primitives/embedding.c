/* Embedding. A token is one of the indices. Backward sorts the tokens by their rows, so that each row's sum belongs to
   one task and needs no atomics. */
#include <dnnb/embedding.h>

#include "frame/check.h"
#include "frame/indices.h"
#include "frame/staging.h"
#include "runtime/team.h"

ASSERT_NO_PADDING(dnnb_embedding_options, 4, 0);

/* Sums are made for this many columns at a time, which lets threads share even a single row. */
enum { PIECE = 512, TASKS_PER_THREAD = 4, CYCLES_PER_ROW = 100 };

typedef struct {
    dnnb_embedding_options options;
    dnnb_input indices;
    view table, by_token; /* the table and y, or their gradients */
    int64_t rows, width, tokens;

    /* In the workspace. */
    int64_t *row_of;       /* each token */
    const int64_t *sorted; /* tokens */
    int64_t parts;
} embedding_problem;

static dnnb_status gather(dnnb_stream *stream, embedding_problem *problem, int arrays)
{
    const dnnb_desc *indices = problem->indices.desc;
    const axis_list order = axes_between(0, indices->rank);
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, max(problem->tokens, 1), arrays * (int64_t)sizeof(int64_t),
                             (void **)&problem->row_of));
    dnnb_gather_indices(problem->indices, &order, problem->row_of);
    for (int64_t token = 0; token < problem->tokens; token++)
        if (problem->row_of[token] < 0 || problem->row_of[token] >= problem->rows)
            return FAIL(DNNB_BAD_ARGUMENT, "indices%s is %" PRId64 ", but the table has %" PRId64 " rows",
                        PLACE(indices, &order, token), problem->row_of[token], problem->rows);
    return DNNB_OK;
}

/* Runs a task for each of several parts of so many rows, times so many pieces. */
static void run_parts(dnnb_stream *stream, embedding_problem *problem, int64_t rows, int64_t pieces,
                      parallel_task *task)
{
    const int team = dnnb_stream_team(stream, (double)rows * (CYCLES_PER_ROW + (double)problem->width / 2));
    problem->parts = min(rows, (int64_t)team * TASKS_PER_THREAD);
    dnnb_parallel_for(stream, team, problem->parts * pieces, task, problem);
}

static window whole_row(const embedding_problem *problem, int64_t row)
{
    return (window){row, 0, 1, problem->width};
}

static void look_up(const void *context, int64_t task, int thread)
{
    (void)thread;
    const embedding_problem *problem = context;
    const double beta = problem->options.beta;
    const bool needs_f64 = problem->table.type == DNNB_F64 || problem->by_token.type == DNNB_F64 || !fits_f32(beta);
    const range tokens = share(problem->tokens, problem->parts, task);
    for (int64_t token = tokens.begin; token < tokens.end; token++)
        dnnb_stage_across(dnnb_kernels(needs_f64 ? IN_F64 : IN_F32), view_matrix(&problem->table, 0),
                          whole_row(problem, problem->row_of[token]), view_matrix(&problem->by_token, 0),
                          whole_row(problem, token), beta);
}

static dnnb_status run_forward(dnnb_stream *stream, embedding_problem *problem)
{
    TRY(gather(stream, problem, 1));
    stream->own_kernel = "embedding";
    if (problem->width > 0)
        run_parts(stream, problem, problem->tokens, 1, look_up);
    return DNNB_OK;
}

/* A radix sort, which keeps the order of a row's tokens. Each array has room for all the tokens. */
static const int64_t *sort_tokens(const embedding_problem *problem, int64_t *from, int64_t *to)
{
    enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
    for (int64_t token = 0; token < problem->tokens; token++)
        from[token] = token;
    for (int shift = 0; shift < 63 && (problem->rows - 1) >> shift > 0; shift += DIGIT_BITS) {
        int64_t starts[DIGITS + 1] = {0};
        for (int64_t token = 0; token < problem->tokens; token++)
            starts[(problem->row_of[token] >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (int64_t i = 0; i < problem->tokens; i++)
            to[starts[(problem->row_of[from[i]] >> shift) % DIGITS]++] = from[i];
        int64_t *const sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

/* The row of the token at a place in the sorted order. Past the last, it is the end of the table. */
static int64_t row_at(const embedding_problem *problem, int64_t place)
{
    return place < problem->tokens ? problem->row_of[problem->sorted[place]] : problem->rows;
}

/* The first place whose row is not below this one. */
static int64_t place_of(const embedding_problem *problem, int64_t row)
{
    range places = {0, problem->tokens};
    while (length(places) > 0) {
        const int64_t middle = places.begin + length(places) / 2;
        places = row_at(problem, middle) < row ? (range){middle + 1, places.end} : (range){places.begin, middle};
    }
    return places.begin;
}

static void blend_unnamed_rows(const void *context, int64_t task, int thread)
{
    (void)thread;
    static const double zeros[PIECE];
    const embedding_problem *problem = context;
    const double beta = problem->options.beta_dtable;
    const kernel_table *kernels = dnnb_kernels(beta == 0 && problem->table.type != DNNB_F64 ? IN_F32 : IN_F64);
    const range rows = share(problem->rows, problem->parts, task);
    for (int64_t first = rows.begin; first < rows.end;) {
        const int64_t named = min(row_at(problem, place_of(problem, first)), rows.end);
        const int64_t end = min(named + (named == problem->options.padding_index), rows.end);
        for (int64_t column = 0; column < problem->width; column += PIECE)
            dnnb_stage_out(kernels, view_matrix(&problem->table, 0),
                           (window){first, column, end - first, min(PIECE, problem->width - column)},
                           (plane){(void *)zeros, 0}, 1, beta);
        first = named + 1;
    }
}

/* A task has the rows whose first tokens lie in its part. */
static void sum_named_rows(const void *context, int64_t task, int thread)
{
    (void)thread;
    const embedding_problem *problem = context;
    const kernel_table *kernels = dnnb_kernels(IN_F64);
    const range places = share(problem->tokens, problem->parts, task % problem->parts);
    const range columns = piece(problem->width, PIECE, task / problem->parts);
    _Alignas(CACHE_LINE) double sums[PIECE], buffer[PIECE];
    const strided_block total = as_strided_block(kernels, (plane){sums, 0}, 1, length(columns));
    int64_t place = places.begin == 0 ? 0 : place_of(problem, row_at(problem, places.begin - 1) + 1);
    while (place < places.end) {
        const int64_t row = row_at(problem, place), end = place_of(problem, row + 1);
        const bool is_padding = row == problem->options.padding_index;
        for (int64_t at = place; at < end && !is_padding; at++) {
            const window term = {problem->sorted[at], columns.begin, 1, length(columns)};
            kernels->store(&total, stage_read(kernels, view_matrix(&problem->by_token, 0), term, (plane){buffer, 0}), 1,
                           at > place);
        }
        if (!is_padding)
            dnnb_stage_out(kernels, view_matrix(&problem->table, 0), (window){row, columns.begin, 1, length(columns)},
                           (plane){sums, 0}, 1, problem->options.beta_dtable);
        place = end;
    }
}

static dnnb_status run_backward(dnnb_stream *stream, embedding_problem *problem)
{
    TRY(gather(stream, problem, 3));
    problem->sorted = sort_tokens(problem, problem->row_of + problem->tokens, problem->row_of + 2 * problem->tokens);
    stream->own_kernel = "embedding_backward";
    if (problem->options.beta_dtable != 1 && problem->width > 0)
        run_parts(stream, problem, problem->rows, 1, blend_unnamed_rows);
    run_parts(stream, problem, problem->tokens, ceil_div(problem->width, PIECE), sum_named_rows);
    return DNNB_OK;
}

static dnnb_status check(dnnb_stream *stream, const dnnb_embedding_options *given, dnnb_input indices, argument table,
                         argument by_token, embedding_problem *problem)
{
    READ_OPTIONS(dnnb_embedding_options, options, given, DNNB_EMBEDDING_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, table, ARGUMENT(indices, LABELS), by_token);
    const dnnb_desc *of_table = table.tensor.desc;
    const int rank = indices.desc->rank;
    if (of_table->rank != 2)
        return FAIL(DNNB_BAD_SHAPE, "%s is %s, but must be [rows, width]", table.name, SHAPE(of_table));
    if (rank == DNNB_MAX_RANK)
        return FAIL(DNNB_BAD_SHAPE, "indices is %s, which leaves %s no dimension for the width", SHAPE(indices.desc),
                    by_token.name);
    int64_t dims[DNNB_MAX_RANK];
    for (int i = 0; i <= rank; i++)
        dims[i] = i < rank ? indices.desc->dims[i] : of_table->dims[1];
    TRY(dnnb_check_shape(by_token.name, by_token.tensor.desc, rank + 1, dims));
    CHECK_RANGE(options.padding_index, -1, of_table->dims[0] - 1);
    *problem = (embedding_problem){.options = options,
                                   .indices = indices,
                                   .rows = of_table->dims[0],
                                   .width = of_table->dims[1],
                                   .tokens = indices.desc->elements};
    view_rows(&problem->table, table.tensor);
    view_rows(&problem->by_token, by_token.tensor);
    return DNNB_OK;
}

dnnb_status dnnb_embedding_forward(dnnb_stream *stream, const dnnb_embedding_options *options, dnnb_input table,
                                   dnnb_input indices, dnnb_output y)
{
    embedding_problem problem;
    CHECK_THEN_RUN(
        stream,
        check(stream, options, indices, ARGUMENT(table, FLOATING_ONLY), ARGUMENT(y, WRITTEN | FLOATING_ONLY), &problem),
        run_forward(stream, &problem));
}

dnnb_status dnnb_embedding_backward(dnnb_stream *stream, const dnnb_embedding_options *options, dnnb_input indices,
                                    dnnb_input dy, dnnb_output dtable)
{
    embedding_problem problem;
    CHECK_THEN_RUN(stream,
                   check(stream, options, indices, ARGUMENT(dtable, GRADIENT), ARGUMENT(dy, FLOATING_ONLY), &problem),
                   run_backward(stream, &problem));
}
