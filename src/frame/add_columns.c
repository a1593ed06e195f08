/* A scatter-add whose rows could not fill a vector needs no sort. It takes one column at a time, and adds each token to
   its row's sum in a buffer. */
#include <math.h>
#include <string.h>

#include "frame/indexed.h"
#include "runtime/team.h"

/* Found on Zen 5. */
enum { MAX_WIDTH = 3, MIN_TOKENS = 64, BLOCK = 1024, CYCLES_PER_TOKEN = 2 };

typedef struct {
    const indexed_job *job;
    const scatter_terms *terms;
    index_list written; /* the rows to write; NULL data for all of them */
    char *scratch;
    int64_t thread_bytes, tasks;
} column_plan;

bool dnnb_adds_by_columns(const indexed_job *job, const scatter_terms *terms)
{
    const bool is_narrow =
        job->table.columns->size <= MAX_WIDTH || nest_is_tighter(job->by_token.rows, job->by_token.columns);
    const bool keeps_zeros = job->beta == 1 || (terms->alpha > 0 && isfinite(terms->alpha)); /* of rows with no token */
    return is_narrow && keeps_zeros && job->indices.count >= MIN_TOKENS && !terms->sources && !terms->weights;
}

/* The list's type is a constant. */
static inline void add_terms(dnnb_dtype type, index_list rows, const stored_f64 *terms, double *sums)
{
    for (int64_t i = 0; i < rows.count; i++)
        sums[index_at(type, rows.data, i)] += terms[i];
}

static void sum_column(const column_plan *plan, int64_t column, double *sums)
{
    const indexed_job *job = plan->job;
    _Alignas(CACHE_LINE) double buffer[BLOCK];
    for (int64_t first = 0; first < job->indices.count; first += BLOCK) {
        const index_list rows = sublist(job->indices, (range){first, min(first + BLOCK, job->indices.count)});
        const stored_f64 *terms = stage_read(dnnb_kernels(IN_F64), transposed(job->by_token),
                                             (window){column, first, 1, rows.count}, (plane){buffer, 0})
                                      .data;
        if (rows.type == DNNB_S32)
            add_terms(DNNB_S32, rows, terms, sums);
        else
            add_terms(DNNB_S64, rows, terms, sums);
    }
    if (plan->terms->skipped_row >= 0)
        sums[plan->terms->skipped_row] = 0;
}

static void add_to_f32_rows(const column_plan *plan, int64_t column, double *sums)
{
    stored_f32 *table = matrix_at(plan->job->table, 0, column);
    const int64_t stride = nest_stride(plan->job->table.rows), *rows = plan->written.data;
    const double alpha = plan->terms->alpha;
    for (int64_t i = 0; i < plan->written.count; i++) {
        table[rows[i] * stride] = (float)(alpha * sums[rows[i]] + table[rows[i] * stride]);
        sums[rows[i]] = 0;
    }
}

static void add_to_any_rows(const column_plan *plan, int64_t column, double *sums)
{
    const kernel_table *kernels = dnnb_kernels(IN_F64);
    _Alignas(CACHE_LINE) double picked[BLOCK], rounded[BLOCK];
    for (int64_t first = 0; first < plan->written.count; first += BLOCK) {
        const named_rows named = {plan->job->table,
                                  sublist(plan->written, (range){first, min(first + BLOCK, plan->written.count)}),
                                  {column, column + 1}};
        const int64_t *rows = named.rows.data;
        for (int64_t i = 0; i < named.rows.count; i++) {
            picked[i] = sums[rows[i]];
            sums[rows[i]] = 0;
        }
        dnnb_pick_rows(&named, (plane){rounded, 1});
        kernels->store(&(strided_block){rounded, named.table.type, 1, named.rows.count, 0, 1}, (plane){picked, 0},
                       plan->terms->alpha, 1);
        dnnb_put_rows(&named, (plane){rounded, 1});
    }
}

/* Writing only the named rows also leaves their sums at 0, for the next column. */
static void add_columns(const void *context, int64_t task, int thread)
{
    const column_plan *plan = context;
    const indexed_job *job = plan->job;
    double *sums = (double *)(plan->scratch + thread * plan->thread_bytes);
    const range columns = share(job->table.columns->size, plan->tasks, task);
    for (int64_t column = columns.begin; column < columns.end; column++) {
        if (column == columns.begin || !plan->written.data)
            memset(sums, 0, (size_t)job->table.rows->size * sizeof *sums);
        sum_column(plan, column, sums);
        if (!plan->written.data)
            dnnb_stage_out(dnnb_kernels(IN_F64), transposed(job->table), (window){column, 0, 1, job->table.rows->size},
                           (plane){sums, 0}, plan->terms->alpha, job->beta);
        else if (job->table.type == DNNB_F32)
            add_to_f32_rows(plan, column, sums);
        else
            add_to_any_rows(plan, column, sums);
    }
}

/* The buffer has room for all the table's rows. */
static index_list list_named_rows(const column_plan *plan, int64_t *buffer)
{
    const index_list indices = plan->job->indices;
    const int64_t rows = plan->job->table.rows->size, skipped_row = plan->terms->skipped_row;
    memset(buffer, 0, (size_t)rows * sizeof *buffer);
    for (int64_t token = 0; token < indices.count; token++)
        buffer[list_at(indices, token)] = 1;
    int64_t count = 0;
    for (int64_t row = 0; row < rows; row++) {
        const int64_t is_named = buffer[row] & (row != skipped_row); /* a branch could not be predicted */
        buffer[count] = row;
        count += is_named;
    }
    return (index_list){count < rows ? buffer : NULL, DNNB_S64, count};
}

dnnb_status dnnb_add_by_columns(dnnb_stream *stream, const indexed_job *job, const scatter_terms *terms)
{
    const int64_t rows = job->table.rows->size, width = job->table.columns->size;
    /* Threads that wrote neighbouring columns would share every cache line. */
    const double cycles =
        has_outer_columns(job) ? (double)width * (double)(job->indices.count + rows) * CYCLES_PER_TOKEN : 0;
    const int team = (int)min(dnnb_stream_team(stream, cycles), width);
    column_plan plan = {
        .job = job, .terms = terms, .thread_bytes = thread_spacing(rows * (int64_t)sizeof(double)), .tasks = team};
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_KERNEL, team + 1, plan.thread_bytes, &workspace));
    plan.scratch = workspace;
    if (job->beta == 1)
        plan.written = list_named_rows(&plan, (int64_t *)(plan.scratch + team * plan.thread_bytes));
    dnnb_parallel_for(stream, team, plan.tasks, add_columns, &plan);
    return DNNB_OK;
}
