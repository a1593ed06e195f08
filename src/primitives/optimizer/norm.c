/* The norm of a list of tensors. One team takes all the dense ones, in pieces that are the same on any team, since most
   tensors of a list would not repay a team of their own. */
#include <math.h>

#include "kernels/statistics.h"
#include "primitives/optimizer/optimizer.h"
#include "product/indices.h"
#include "runtime/team.h"

enum { PIECE_ELEMENTS = 8192 /* about a microsecond's worth */ };
static const double CYCLES_PER_ELEMENT = 0.25;

typedef struct {
    const dnnb_input *tensors;
    int64_t elements, tasks;
    double *sums; /* of each piece */
} norm_run;

static int64_t dense_elements(const dnnb_desc *desc)
{
    return desc->packing == PACKING_DENSE && desc->span_offset == 0 ? desc->elements : 0;
}

/* A task has the pieces that start within its share of all the elements. */
static void sum_pieces(const void *context, int64_t task, int thread)
{
    (void)thread;
    const norm_run *run = context;
    const kernel_table *kernels = dnnb_kernels(IN_F64);
    const range own = share(run->elements, run->tasks, task);
    double *sums = run->sums;
    int64_t start = 0;
    for (const dnnb_input *each = run->tensors; start < own.end; each++) {
        const dnnb_dtype type = each->desc->type;
        const int64_t elements = dense_elements(each->desc);
        for (int64_t at = round_up(max(own.begin - start, 0), PIECE_ELEMENTS); at < min(elements, own.end - start);
             at += PIECE_ELEMENTS)
            sums[at / PIECE_ELEMENTS] = kernels->statistics->sum_squares(advance(each->data, at, type), type,
                                                                         min(PIECE_ELEMENTS, elements - at));
        sums += ceil_div(elements, PIECE_ELEMENTS);
        start += elements;
    }
}

static dnnb_status add_strided_squares(dnnb_stream *stream, dnnb_input tensor, double *squares)
{
    static const dnnb_desc scalar = {.type = DNNB_F64, .elements = 1};
    index_map map = {0};
    for (int axis = 0; axis < tensor.desc->rank; axis++)
        index_append(&map, tensor.desc->dims[axis], axis_bit(axis), axis_bit(axis), 0);
    return dnnb_contract(stream, &map, tensor, tensor, dnnb_out(&scalar, squares), 1, 1);
}

dnnb_status dnnb_measure_norm(dnnb_stream *stream, int count, const dnnb_input *tensors, double *norm)
{
    norm_run run = {.tensors = tensors};
    int64_t pieces = 0;
    double squares = 0;
    for (const dnnb_input *each = tensors; each < tensors + count; each++) {
        const int64_t elements = dense_elements(each->desc);
        if (elements < each->desc->elements)
            TRY(add_strided_squares(stream, *each, &squares));
        run.elements += elements;
        pieces += ceil_div(elements, PIECE_ELEMENTS);
    }
    if (pieces > 0) {
        void *sums = NULL;
        TRY(dnnb_workspace_array(stream, WORKSPACE_KERNEL, pieces, sizeof(double), &sums));
        const int team = (int)min(dnnb_stream_team(stream, (double)run.elements * CYCLES_PER_ELEMENT), pieces);
        run.sums = sums;
        run.tasks = team;
        dnnb_parallel_for(stream, team, team, sum_pieces, &run);
    }
    for (int64_t i = 0; i < pieces; i++)
        squares += run.sums[i];
    *norm = sqrt(squares);
    return DNNB_OK;
}
