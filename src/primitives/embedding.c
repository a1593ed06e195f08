/* Embedding: the indexed frame's gather, and its scatter-add. */
#include <dnnb/embedding.h>

#include "frame/check.h"
#include "frame/indexed.h"

ASSERT_NO_PADDING(dnnb_embedding_options, 4, 0);

typedef struct {
    dnnb_embedding_options options;
    dnnb_input indices;
    view table, by_token; /* the table and y, or their gradients */
} embedding_problem;

static dnnb_status prepare(dnnb_stream *stream, const embedding_problem *problem, double beta, indexed_job *job)
{
    *job = (indexed_job){
        .table = view_matrix(&problem->table, 0), .by_token = view_matrix(&problem->by_token, 0), .beta = beta};
    return dnnb_read_indices(stream, problem->indices, ROWS_OF_TABLE(problem->table.rows.size), &job->indices);
}

static dnnb_status run_forward(dnnb_stream *stream, const embedding_problem *problem)
{
    indexed_job job;
    TRY(prepare(stream, problem, problem->options.beta, &job));
    stream->own_kernel = "embedding";
    dnnb_run_gather(stream, &job);
    return DNNB_OK;
}

static dnnb_status run_backward(dnnb_stream *stream, const embedding_problem *problem)
{
    indexed_job job;
    TRY(prepare(stream, problem, problem->options.beta_dtable, &job));
    stream->own_kernel = "embedding_backward";
    return dnnb_run_scatter_add(stream, &job,
                                &(scatter_terms){.alpha = 1, .skipped_row = problem->options.padding_index});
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
    problem->options = options;
    problem->indices = indices;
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
