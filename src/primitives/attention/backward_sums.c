/* The sums of a backward task, from their zeros to the gradients. */
#include <string.h>

#include "primitives/attention/backward.h"

void dnnb_attention_clear(const worker *self, plane sums, int64_t rows, int64_t columns)
{
    const kernel_table *kernels = self->problem->kernels;
    if (sums.stride == columns) {
        columns *= rows;
        rows = min(rows, 1);
    }
    for (int64_t row = 0; row < rows; row++)
        memset(plane_at(kernels, sums, row, 0).data, 0, (size_t)(columns * kernels->bytes));
}

/* Zeroed sums for the block's dk or dv, or NULL data if it is absent. Few rows add to them only once, so then a buffer
   would only be one more copy. */
static plane start_sums(const key_block *block, const view *gradient, double beta, int buffer)
{
    const worker *self = &block->self;
    if (!gradient->data)
        return (plane){0};
    const int64_t stride = stride_of_sums(self->problem, gradient->columns.size);
    const bool may_borrow = self->problem->rows <= STRIP && beta == 0 && stride == gradient->columns.size;
    plane sums;
    if (!may_borrow || !borrow_rows(self, gradient, block->keys, &sums))
        sums = buffer_of(self, buffer, stride);
    dnnb_attention_clear(self, sums, length(block->keys), stride);
    return sums;
}

/* Closes the gaps between rows that are no longer than the shortest vector. A masked store for each would take longer
   than all the rest of their work. */
static plane without_gaps(const kernel_table *kernels, plane sums, int64_t rows, int64_t columns)
{
    enum { SHORTEST_VECTOR_BYTES = 16 };
    const int64_t row_bytes = columns * kernels->bytes, stride_bytes = sums.stride * kernels->bytes;
    if (row_bytes > SHORTEST_VECTOR_BYTES)
        return sums;
    for (int64_t row = 1; row < rows; row++)
        memmove((char *)sums.data + row * row_bytes, (char *)sums.data + row * stride_bytes, SHORTEST_VECTOR_BYTES);
    return (plane){sums.data, columns};
}

static void write_back(const worker *self, plane sums, const view *gradient, range rows, double beta)
{
    const kernel_table *kernels = self->problem->kernels;
    const matrix to = view_matrix(gradient, self->head);
    if (sums.data != matrix_at(to, rows.begin, 0))
        dnnb_stage_out(kernels, to, whole_rows(gradient, rows),
                       without_gaps(kernels, sums, length(rows), gradient->columns.size), 1, beta);
}

static void sum_dk_and_dv(key_block *block)
{
    const attention *problem = block->self.problem;
    block->dk = start_sums(block, &problem->dk, problem->beta_dk, DK);
    block->dv = start_sums(block, &problem->dv, problem->beta_dv, DV);
    dnnb_attention_add_block(block);
}

/* Writes a block's dk and dv, and adds to its dq. */
static void finish_keys(key_block *block)
{
    const worker *self = &block->self;
    const attention *problem = self->problem;
    sum_dk_and_dv(block);
    /* Whatever leaks into dv, from p or dout, is in ds too. */
    const plane witness = block->dk.data ? block->dk : block->dv;
    const int64_t columns = block->dk.data ? problem->depth : problem->value_depth;
    if (dnnb_attention_may_have_leaked(problem, witness, length(block->keys), stride_of_sums(problem, columns))) {
        key_block again = *block;
        again.self.is_strict = true;
        again.dq = (plane){0};
        sum_dk_and_dv(&again);
    }
    if (block->dk.data)
        write_back(self, block->dk, &problem->dk, block->keys, problem->beta_dk);
    if (block->dv.data)
        write_back(self, block->dv, &problem->dv, block->keys, problem->beta_dv);
}

/* Keys that no row sees matter only to dk and dv, which get zeros there. */
void dnnb_attention_add_keys(key_block *block, range keys, bool with_dk_and_dv)
{
    const int64_t block_keys = block->self.plan->block_keys;
    block->dk = block->dv = (plane){0};
    if (!with_dk_and_dv)
        keys = dnnb_attention_blocks_in_reach(&block->self, block->rows, keys);
    for (int64_t key = keys.begin; key < keys.end; key += block_keys) {
        block->keys = (range){key, min(key + block_keys, keys.end)};
        if (with_dk_and_dv)
            finish_keys(block);
        else
            dnnb_attention_add_block(block);
    }
}

void dnnb_attention_finish_dq(key_block *block)
{
    const attention *problem = block->self.problem;
    if (dnnb_attention_may_have_leaked(problem, block->dq, length(block->rows), problem->depth)) {
        block->self.is_strict = true;
        dnnb_attention_clear(&block->self, block->dq, length(block->rows), problem->depth);
        dnnb_attention_add_keys(block, (range){0, problem->keys}, false);
    }
    write_back(&block->self, block->dq, &problem->dq, block->rows, problem->beta_dq);
}
