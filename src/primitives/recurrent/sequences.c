/* The order of the rows, and the way between them and the caller's tensors. */
#include <string.h>

#include "frame/indices.h"
#include "primitives/recurrent/recurrent.h"

static dnnb_status check_packed_lengths(const recurrent_problem *problem, const int64_t *lengths)
{
    int64_t sum = 0;
    for (int64_t b = 0; b < problem->batch; b++) {
        if (b > 0 && lengths[b] > lengths[b - 1])
            return FAIL(DNNB_BAD_ARGUMENT,
                        "lengths[%" PRId64 "] is %" PRId64 ", after %" PRId64 ", but those of a packed x do not rise",
                        b, lengths[b], lengths[b - 1]);
        sum += lengths[b];
    }
    if (sum != problem->most_rows)
        return FAIL(DNNB_BAD_ARGUMENT, "lengths add up to %" PRId64 ", but x is %s", sum, SHAPE(problem->x.desc));
    return DNNB_OK;
}

/* A counting sort, which keeps the order of equal lengths. ranks has room for one more than the steps. */
static void rank_sequences(schedule *out, const int64_t *lengths, int64_t *ranks)
{
    const int64_t batch = out->problem->batch;
    memset(ranks, 0, (size_t)(out->steps + 1) * sizeof *ranks);
    for (int64_t b = 0; b < batch; b++)
        if (lengths[b] > 0)
            ranks[lengths[b] - 1]++;
    for (int64_t step = out->steps - 1; step > 0; step--)
        ranks[step - 1] += ranks[step];
    /* Each is now the number of longer sequences: those that have that step, and the first rank of that length. */
    out->starts[0] = 0;
    for (int64_t step = 0; step < out->steps; step++)
        out->starts[step + 1] = out->starts[step] + ranks[step];
    for (int64_t b = 0; b < batch; b++) {
        const int64_t rank = ranks[lengths[b]]++;
        out->order[rank] = b;
        out->lengths[rank] = lengths[b];
    }
}

dnnb_status dnnb_schedule_steps(dnnb_stream *stream, const recurrent_problem *problem, schedule *out)
{
    const int64_t batch = problem->batch, most_steps = batch > 0 ? problem->x.desc->dims[0] : 0;
    TRY(dnnb_check_lengths("lengths", problem->lengths, most_steps));
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, max(batch, most_steps) + 1, 5 * sizeof(int64_t), &workspace));
    int64_t *lengths = workspace;
    *out = (schedule){.problem = problem,
                      .kernels = dnnb_kernels(problem->needs_f64 ? IN_F64 : IN_F32),
                      .order = lengths + batch,
                      .lengths = lengths + 2 * batch,
                      .starts = lengths + 3 * batch};
    const axis_list order = axes_between(0, 1);
    if (problem->lengths.desc)
        dnnb_copy_indices(problem->lengths, &order, lengths);
    for (int64_t b = 0; b < batch; b++) {
        if (!problem->lengths.desc)
            lengths[b] = most_steps;
        out->steps = max(out->steps, lengths[b]);
    }
    if (problem->is_packed)
        TRY(check_packed_lengths(problem, lengths));
    rank_sequences(out, lengths, out->starts + most_steps + 1);
    out->rows = out->starts[out->steps];
    out->is_in_order = out->rows == problem->most_rows;
    return DNNB_OK;
}

static window row_of(const view *tensor, int64_t row)
{
    return (window){row, 0, 1, tensor->columns.size};
}

plane dnnb_read_steps(const schedule *of, dnnb_input tensor, void *buffer)
{
    view from;
    view_rows(&from, tensor);
    const plane rows = {buffer, tensor.desc->dims[tensor.desc->rank - 1]};
    if (tensor.desc->elements == 0)
        return rows;
    if (of->is_in_order)
        return stage_read(of->kernels, view_matrix(&from, 0), (window){0, 0, of->rows, from.columns.size}, rows);
    for (int64_t step = 0; step < of->steps; step++)
        for (int64_t row = of->starts[step]; row < of->starts[step + 1]; row++)
            stage_in(of->kernels, view_matrix(&from, 0),
                     row_of(&from, step * of->problem->batch + of->order[row - of->starts[step]]),
                     plane_at(of->kernels, rows, row, 0));
    return rows;
}

void dnnb_view_steps(const schedule *of, dnnb_input tensor, void *buffer, view *out)
{
    if (of->is_in_order)
        view_rows(out, tensor);
    else
        view_plane(out, of->kernels, dnnb_read_steps(of, tensor, buffer), of->rows,
                   tensor.desc->dims[tensor.desc->rank - 1]);
}

void dnnb_write_steps(const schedule *of, plane from, dnnb_output tensor, double beta)
{
    if (tensor.desc->elements == 0)
        return;
    view to, zeros;
    view_rows(&to, as_input(tensor));
    if (of->is_in_order) {
        dnnb_stage_out(of->kernels, view_matrix(&to, 0), (window){0, 0, of->rows, to.columns.size}, from, 1, beta);
        return;
    }
    dnnb_view_of_zeros(&zeros, of->kernels->type, 1, 1, to.columns.size);
    for (int64_t step = 0; step < tensor.desc->dims[0]; step++)
        for (int64_t rank = 0; rank < of->problem->batch; rank++) {
            const window place = row_of(&to, step * of->problem->batch + of->order[rank]);
            if (step < of->lengths[rank])
                dnnb_stage_out(of->kernels, view_matrix(&to, 0), place,
                               plane_at(of->kernels, from, of->starts[step] + rank, 0), 1, beta);
            else
                dnnb_stage_across(of->kernels, view_matrix(&zeros, 0), row_of(&zeros, 0), view_matrix(&to, 0), place,
                                  beta);
        }
}

void dnnb_read_states(const schedule *of, dnnb_input tensor, int entry, plane to)
{
    const int64_t batch = of->problem->batch;
    view from;
    view_rows(&from, tensor);
    if (!from.data && batch > 0)
        memset(to.data, 0, (size_t)(batch * to.stride * of->kernels->bytes));
    for (int64_t rank = 0; from.data && rank < batch; rank++)
        stage_in(of->kernels, view_matrix(&from, 0), row_of(&from, entry * batch + of->order[rank]),
                 plane_at(of->kernels, to, rank, 0));
}

void dnnb_write_states(const schedule *of, plane from, range ranks, dnnb_output tensor, int entry, double beta)
{
    view to;
    view_rows(&to, as_input(tensor));
    for (int64_t rank = ranks.begin; to.data && rank < ranks.end; rank++)
        dnnb_stage_out(of->kernels, view_matrix(&to, 0), row_of(&to, entry * of->problem->batch + of->order[rank]),
                       plane_at(of->kernels, from, rank, 0), 1, beta);
}

/* A layer has each direction's gates, extra and earlier h, and then its output. */
saved_rows dnnb_saved_rows(const schedule *of, int entry)
{
    const recurrent_problem *problem = of->problem;
    const int64_t units = problem->units, slot = problem->most_rows * units, gates = problem->gates,
                  directions = problem->directions;
    const dnnb_dtype type = of->kernels->type;
    void *layer = advance(problem->saved.data, entry / directions * directions * (gates + 3) * slot, type);
    void *own = advance(layer, entry % directions * (gates + 2) * slot, type);
    return (saved_rows){.gates = {own, gates * units},
                        .extra = {advance(own, gates * slot, type), units},
                        .earlier_h = {advance(own, (gates + 1) * slot, type), units},
                        .output = {advance(layer, directions * (gates + 2) * slot, type), directions * units}};
}
