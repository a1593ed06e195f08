/* The frame for operations whose indices name the rows of a table. A token is a position in the list of indices.

       gather         by_token[t] = table[indices[t]] + beta * by_token[t]
       scatter-add    table[r] = alpha * the sum of by_token[t] where indices[t] is r, + beta * table[r] */
#ifndef DNNB_FRAME_INDEXED_H
#define DNNB_FRAME_INDEXED_H

#include "frame/indices.h"
#include "frame/staging.h"
#include "kernels/lists.h"

/* The matrices are equally wide, and the table's rows are one run. They are floating point, except for a gather that
   only copies. The indices have been checked. */
typedef struct {
    matrix table, by_token;
    index_list indices;
    double beta;
} indexed_job;

void dnnb_run_gather(dnnb_stream *stream, const indexed_job *job);

/* What a scatter-add's tokens contribute. */
typedef struct {
    double alpha;
    int64_t skipped_row;    /* tokens that name it are left out; it may be -1 */
    const int64_t *sources; /* NULL, or for each token its row of by_token */
    const double *weights;  /* NULL, or for each token a factor */
    /* NULL data, or by_token's shape in s32 or s64. Then an element of by_token goes only to the row that its winner
       names, and only once. */
    matrix winners;
} scatter_terms;

/* The sums are f64 and in the order of the tokens. With a beta of 1, rows without tokens are not touched. Takes the
   stream's WORKSPACE_KERNEL. */
dnnb_status dnnb_run_scatter_add(dnnb_stream *stream, const indexed_job *job, const scatter_terms *terms);

/* add_columns.c: the same sums, for a table that has not many more rows than there are tokens. */
bool dnnb_adds_by_columns(const indexed_job *job, const scatter_terms *terms);
dnnb_status dnnb_add_by_columns(dnnb_stream *stream, const indexed_job *job, const scatter_terms *terms);

/* Some columns of the rows that a list names. The table's rows are one run, and the columns lie within one. */
typedef struct {
    matrix table;
    index_list rows;
    range columns;
} named_rows;

/* These copy to and from contiguous rows of the table's own type. */
void dnnb_pick_rows(const named_rows *from, plane to);
void dnnb_put_rows(const named_rows *to, plane from);

/* Whether the table's columns reach further than its rows do, as they do if an inner axis is indexed. Threads then
   share the columns. */
static inline bool has_outer_columns(const indexed_job *job)
{
    const nest *columns = job->table.columns;
    for (int i = 0; i < columns->depth; i++)
        if (magnitude(columns->loops[i].stride) > magnitude(nest_stride(job->table.rows)) && job->table.rows->size > 1)
            return true;
    return false;
}

/* The columns from the first of these on, up to most of them, that lie within one run of both matrices. */
static inline range columns_in_run(const indexed_job *job, range columns, int64_t most)
{
    const int64_t rest = min(nest_rest_of_run(job->table.columns, columns.begin),
                             nest_rest_of_run(job->by_token.columns, columns.begin));
    return (range){columns.begin, min(columns.end, columns.begin + min(rest, most))};
}

#endif
