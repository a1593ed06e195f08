/* GPT-2's MLP block, y = gelu(x * w1) * w2, forward and backward, split in two ways. */
#include <dnnb/activation.h>
#include <math.h>
#include <stdio.h>

#include "division.h"

enum { WIDTH = 768, HIDDEN = 4 * WIDTH };

typedef struct {
    bool sharded;
    shard x, w1, before, after, w2, y;
} block;

static shard matrix_new(int64_t rows, int64_t columns, int row_axis, int column_axis, double size)
{
    return shard_new(2, (int64_t[]){rows, columns}, (int[]){row_axis, column_axis}, size);
}

static block block_new(int64_t tokens, int by_tokens, int by_hidden)
{
    return (block){.sharded = by_tokens != WHOLE || by_hidden != WHOLE,
                   .x = matrix_new(tokens, WIDTH, by_tokens, WHOLE, 1),
                   .w1 = matrix_new(WIDTH, HIDDEN, WHOLE, by_hidden, 1 / sqrt(WIDTH)),
                   .before = matrix_new(tokens, HIDDEN, by_tokens, by_hidden, 0),
                   .after = matrix_new(tokens, HIDDEN, by_tokens, by_hidden, 0),
                   .w2 = matrix_new(HIDDEN, WIDTH, by_hidden, WHOLE, 1 / sqrt(HIDDEN)),
                   .y = matrix_new(tokens, WIDTH, by_tokens, WHOLE, 1)};
}

static void forward(bool sharded, shard a, shard b, shard c)
{
    if (sharded)
        must(dnnb_mpi_matmul_forward(grid, NULL, NULL, sharded_in(a, a.value), sharded_in(b, b.value),
                                     sharded_out(c, c.value)));
    else
        must(dnnb_matmul_forward(NULL, NULL, dnnb_in(a.desc, a.value), dnnb_in(b.desc, b.value),
                                 dnnb_out(c.desc, c.value)));
}

static void backward(bool sharded, shard a, shard b, shard c)
{
    if (sharded)
        must(dnnb_mpi_matmul_backward(grid, NULL, NULL, sharded_in(a, a.value), sharded_in(b, b.value),
                                      sharded_in(c, c.gradient), sharded_out(a, a.gradient),
                                      sharded_out(b, b.gradient)));
    else
        must(dnnb_matmul_backward(NULL, NULL, dnnb_in(a.desc, a.value), dnnb_in(b.desc, b.value),
                                  dnnb_in(c.desc, c.gradient), dnnb_out(a.desc, a.gradient),
                                  dnnb_out(b.desc, b.gradient)));
}

static void step(void *state)
{
    const block *b = state;
    dnnb_activation_options gelu = DNNB_ACTIVATION_OPTIONS_INIT;
    gelu.activation = DNNB_ACTIVATION_GELU_TANH;
    const dnnb_desc *hidden = b->before.desc;
    forward(b->sharded, b->x, b->w1, b->before);
    must(dnnb_activation_forward(NULL, &gelu, dnnb_in(hidden, b->before.value), dnnb_out(hidden, b->after.value)));
    forward(b->sharded, b->after, b->w2, b->y);
    backward(b->sharded, b->after, b->w2, b->y);
    must(dnnb_activation_backward(NULL, &gelu, dnnb_in(hidden, b->before.value), dnnb_in(hidden, b->after.gradient),
                                  dnnb_out(hidden, b->before.gradient)));
    backward(b->sharded, b->x, b->w1, b->before);
}

void time_mlp_block(int64_t tokens)
{
    char work[64];
    snprintf(work, sizeof work, "GPT-2's MLP block, %lld tokens", (long long)tokens);
    block blocks[] = {block_new(tokens, WHOLE, WHOLE), block_new(tokens, WHOLE, 0), block_new(tokens, 0, WHOLE)};
    compete(work, 3,
            (division[]){{"one process", step, &blocks[0], 1},
                         {"split by hidden units", step, &blocks[1], 1.0 / processes},
                         {"split by tokens", step, &blocks[2], 1.0 / processes}});
    /* Three products lie behind each result, and each sum's error grows as the square root of its length. */
    const double tolerance = 3 * sqrt(fmax(HIDDEN, (double)tokens)) * 0x1p-23;
    for (const block *b = blocks + 1; b < blocks + 3; b++) {
        compare("y", blocks->y, b->y, false, tolerance);
        compare("dx", blocks->x, b->x, true, tolerance);
        compare("dw1", blocks->w1, b->w1, true, tolerance);
        compare("dw2", blocks->w2, b->w2, true, tolerance);
    }
    release_all();
}
