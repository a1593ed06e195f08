#include "frame/weights.h"

#include "frame/staging.h"

/* What cannot be expanded straight into place goes through a buffer in L1, so many inputs of a panel at a time. */
enum { PIECE_INPUTS = 64 };

static panels panels_from(const kernel_table *kernels, panels whole, int64_t row, int64_t column)
{
    const int64_t offset = row * whole.stride + column / kernels->nr * whole.panel_stride + column % kernels->nr;
    whole.data = advance(whole.data, offset, kernels->type);
    return whole;
}

/* The kernel counts panels from where it starts, so a block that starts inside one is loaded in two. */
static void load_at(const kernel_table *kernels, strided_block from, panels to, int64_t row, int64_t column)
{
    strided_block head = from;
    head.columns = min(from.columns, align_up(column, kernels->nr) - column);
    if (head.columns > 0)
        kernels->load(&head, panels_from(kernels, to, row, column));
    from.data = advance(from.data, head.columns * from.column_stride, from.type);
    from.columns -= head.columns;
    if (from.columns > 0)
        kernels->load(&from, panels_from(kernels, to, row, column + head.columns));
}

/* A window on its way in, with a row for each input. */
typedef struct {
    const kernel_table *kernels;
    const microkernel *f32;
    const packed_weights *weights;
    window part;
    bool is_transposed; /* the staged side has a row for each output */
    panels to;
} expansion;

static void expand_through_buffer(const expansion *job, int64_t panel, range outputs)
{
    _Alignas(CACHE_LINE) float buffer[PIECE_INPUTS * MAX_NR];
    const int64_t nr = job->f32->nr, column = outputs.begin - job->part.column;
    float *first = buffer + (outputs.begin - panel);
    for (int64_t row = 0; row < job->part.rows; row += PIECE_INPUTS) {
        const int64_t inputs = min(PIECE_INPUTS, job->part.rows - row);
        job->f32->expand_weights((weights_corner){job->weights, panel, job->part.row + row}, inputs,
                                 (plane){buffer, nr});
        if (job->is_transposed)
            load_at(job->kernels, (strided_block){first, DNNB_F32, length(outputs), inputs, 1, nr}, job->to, column,
                    row);
        else
            load_at(job->kernels, (strided_block){first, DNNB_F32, inputs, length(outputs), nr, 1}, job->to, row,
                    column);
    }
}

static void expand_panel(const expansion *job, int64_t panel)
{
    const window part = job->part;
    const int64_t nr = job->f32->nr;
    const range outputs = {max(panel, part.column), min(panel + nr, part.column + part.columns)};
    if (job->is_transposed || job->kernels != job->f32->sums || length(outputs) < nr || part.column % nr != 0) {
        expand_through_buffer(job, panel, outputs);
        return;
    }
    const panels to = panels_from(job->kernels, job->to, 0, panel - part.column);
    job->f32->expand_weights((weights_corner){job->weights, panel, part.row}, part.rows, (plane){to.data, to.stride});
}

void dnnb_stage_weights(const kernel_table *kernels, matrix from, window part, panels to)
{
    const bool is_transposed = !has_inputs_down(from);
    const expansion job = {.kernels = kernels,
                           .f32 = dnnb_microkernel(OPERANDS_F32),
                           .weights = packed_weights_of(from.data),
                           .part = is_transposed ? flipped(part) : part,
                           .is_transposed = is_transposed,
                           .to = to};
    const int64_t nr = job.f32->nr, end = job.part.column + job.part.columns;
    for (int64_t panel = job.part.column / nr * nr; panel < end && part.rows > 0 && part.columns > 0; panel += nr)
        expand_panel(&job, panel);
}
