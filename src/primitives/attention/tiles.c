/* What the two passes share: the sizes of their tiles, their buffers, and the scores. */
#include <math.h>

#include "primitives/attention/attention.h"

/* Up to this many rows, as in decoding, packing a key costs more than the products that use it. */
enum { FEW_ROWS = 8 };
/* More keys than this would push a strip's scores out of L1. */
enum { MAX_BLOCK_KEYS = 256 };

void dnnb_attention_plan(const dnnb_stream *stream, const attention *problem, int products, int l2_share,
                         attention_plan *plan)
{
    const kernel_table *kernels = problem->kernels;
    const int64_t both_depths = problem->depth + problem->value_depth, width = kernels->nr;
    /* Reading a key costs about as much as a few rows of arithmetic, and an exponential as much as a few terms. */
    const double terms = (double)problem->heads * (double)(problem->rows + FEW_ROWS) * (double)(problem->keys + 1);
    const double cycles = terms * products * (double)(both_depths + STRIP) / (double)(4 * kernels->lanes);
    const int team = dnnb_stream_team(stream, cycles);

    const int64_t fitting = dnnb_cpu()->l2_bytes / l2_share / (max(both_depths, 1) * kernels->bytes);
    const int64_t block_keys = clamp(fitting / width * width, width, MAX_BLOCK_KEYS);
    const int64_t pieces = team == 1 ? 1 : ceil_div((int64_t)team * TASKS_PER_THREAD, problem->heads);
    const int64_t task_rows = clamp(round_up(ceil_div(problem->rows, pieces), STRIP), STRIP, MAX_TASK_ROWS);
    *plan = (attention_plan){.problem = problem,
                             .team = team,
                             .block_keys = clamp(problem->keys, 1, block_keys),
                             .task_rows = even_piece(max(problem->rows, 1), task_rows, STRIP),
                             .depth_stride = staggered_stride(kernels, problem->depth),
                             .value_stride = staggered_stride(kernels, problem->value_depth)};
    plan->score_stride = staggered_stride(kernels, plan->block_keys);
}

dnnb_status dnnb_attention_allocate(dnnb_stream *stream, attention_plan *plan, const int64_t elements[MAX_BUFFERS])
{
    for (int i = 0; i < MAX_BUFFERS; i++)
        plan->offsets[i + 1] = plan->offsets[i] + buffer_bytes(plan->problem->kernels, elements[i]);
    plan->offsets[MAX_BUFFERS] = thread_spacing(plan->offsets[MAX_BUFFERS]);
    void *buffers = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, plan->team * plan->offsets[MAX_BUFFERS], &buffers));
    plan->buffers = buffers;
    return DNNB_OK;
}

int64_t dnnb_attention_block_size(const attention_plan *plan, int64_t depth)
{
    const int64_t width = plan->problem->kernels->nr;
    return (round_up(plan->block_keys, width) + 1) * (round_up(depth, width) + 1);
}

static window whole_rows(const view *of, range rows)
{
    return (window){rows.begin, 0, length(rows), of->columns.size};
}

plane dnnb_attention_stage(const worker *self, const view *from, range rows, plane to)
{
    stage_in(self->problem->kernels, view_matrix(from, self->head), whole_rows(from, rows), to);
    return to;
}

plane dnnb_attention_read(const worker *self, const view *from, range rows, int buffer)
{
    const plane to = buffer_of(self, buffer, from->columns.size);
    return from->data ? stage_read(self->problem->kernels, view_matrix(from, self->head), whole_rows(from, rows), to)
                      : to;
}

static panels pack(const worker *self, matrix from, window part, int buffer)
{
    const panels packed = packed_panels(self->problem->kernels, buffer_of(self, buffer, 0).data, part.rows);
    dnnb_stage_panels(self->problem->kernels, from, part, packed);
    return packed;
}

static panels read_unpacked(const worker *self, const view *from, range keys, int buffer)
{
    return as_panels(self->problem->kernels, dnnb_attention_read(self, from, keys, buffer));
}

panels dnnb_attention_pack(const worker *self, const view *from, range keys, int buffer)
{
    if (self->problem->rows <= FEW_ROWS)
        return read_unpacked(self, from, keys, buffer);
    return pack(self, view_matrix(from, self->head), whole_rows(from, keys), buffer);
}

panels dnnb_attention_pack_transposed(const worker *self, const view *from, range keys, int buffer)
{
    if (self->problem->rows <= FEW_ROWS)
        return read_unpacked(self, from, keys, buffer);
    return pack(self, transposed(view_matrix(from, self->head)), flipped(whole_rows(from, keys)), buffer);
}

void dnnb_attention_dots(const attention *problem, int64_t rows, int64_t keys, int64_t depth, plane a, panels b,
                         plane c, double alpha, double beta)
{
    if (problem->rows <= FEW_ROWS)
        problem->kernels->multiply_dots(&(block_dots){.m = keys,
                                                      .n = rows,
                                                      .k = depth,
                                                      .a = {b.data, b.stride},
                                                      .b = a,
                                                      .c = c.data,
                                                      .c_row_stride = 1,
                                                      .c_column_stride = c.stride,
                                                      .alpha = alpha,
                                                      .beta = beta});
    else
        problem->kernels->multiply(&(block_product){.m = rows,
                                                    .n = keys,
                                                    .k = depth,
                                                    .a = a.data,
                                                    .a_row_stride = a.stride,
                                                    .a_column_stride = 1,
                                                    .b = b,
                                                    .c = c,
                                                    .alpha = alpha,
                                                    .beta = beta});
}

void dnnb_attention_scores(const worker *self, range rows, range keys, plane q, panels k, plane to)
{
    const attention *problem = self->problem;
    const bool masked = problem->mask.data != NULL;
    if (masked)
        stage_in(problem->kernels, view_matrix(&problem->mask, self->head),
                 (window){rows.begin, keys.begin, length(rows), length(keys)}, to);
    dnnb_attention_dots(problem, length(rows), length(keys), problem->depth, q, k, to, problem->scale, masked);
}

bool dnnb_attention_may_leak(const attention *problem, range keys, panels block, int64_t columns)
{
    if (keys.end <= problem->diagonal)
        return false;
    const kernel_table *kernels = problem->kernels;
    const int64_t width = kernels->nr;
    row_total sums[MAX_TILE_ROWS];
    for (int64_t column = 0; column < columns; column += width) {
        const plane panel = {advance(block.data, column / width * block.panel_stride, kernels->type), block.stride};
        row_tile tile = tile_in_place(panel, min(width, columns - column), length(keys), length(keys));
        tile.across = true;
        kernels->sum(&tile, sums);
        for (int64_t i = 0; i < tile.rows; i++)
            if (!isfinite(sums[i].real))
                return true;
    }
    return false;
}
