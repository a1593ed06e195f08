/* A 3 x 3 convolution of one large image, forward and backward, split by rows. */
#include <stdio.h>

#include "division.h"

enum { CHANNELS = 64, SIDE = 512 };

typedef struct {
    dnnb_convolution_options options;
    shard x, w, y;
} layer;

static layer layer_new(int by_rows)
{
    const int64_t image[] = {1, CHANNELS, SIDE, SIDE};
    const int splits[] = {WHOLE, WHOLE, by_rows, WHOLE};
    layer made = {.options = DNNB_CONVOLUTION_OPTIONS_INIT,
                  .x = shard_new(4, image, splits, 1),
                  .w = shard_new(4, (int64_t[]){CHANNELS, CHANNELS, 3, 3}, NULL, 1),
                  .y = shard_new(4, image, splits, 1)};
    for (int i = 0; i < 2; i++)
        made.options.padding_before[i] = made.options.padding_after[i] = 1;
    return made;
}

static void step_alone(void *state)
{
    const layer *l = state;
    const dnnb_input x = dnnb_in(l->x.desc, l->x.value), w = dnnb_in(l->w.desc, l->w.value);
    must(dnnb_convolution_forward(NULL, &l->options, x, w, DNNB_NO_INPUT, dnnb_out(l->y.desc, l->y.value),
                                  DNNB_NO_OUTPUT));
    must(dnnb_convolution_backward(NULL, &l->options, x, w, DNNB_NO_INPUT, dnnb_in(l->y.desc, l->y.gradient),
                                   dnnb_out(l->x.desc, l->x.gradient), dnnb_out(l->w.desc, l->w.gradient),
                                   DNNB_NO_OUTPUT));
}

static void step_together(void *state)
{
    const layer *l = state;
    const dnnb_mpi_input x = sharded_in(l->x, l->x.value), w = sharded_in(l->w, l->w.value);
    must(dnnb_mpi_convolution_forward(grid, NULL, &l->options, x, w, DNNB_MPI_NO_INPUT, sharded_out(l->y, l->y.value),
                                      DNNB_MPI_NO_OUTPUT));
    must(dnnb_mpi_convolution_backward(grid, NULL, &l->options, x, w, DNNB_MPI_NO_INPUT,
                                       sharded_in(l->y, l->y.gradient), sharded_out(l->x, l->x.gradient),
                                       sharded_out(l->w, l->w.gradient), DNNB_MPI_NO_OUTPUT));
}

void time_split_convolution(void)
{
    char work[64];
    snprintf(work, sizeof work, "3x3 convolution, %d channels, %dx%d pixels", CHANNELS, SIDE, SIDE);
    layer whole = layer_new(WHOLE), split = layer_new(0), apart = layer_new(0);
    compete(work, 3,
            (division[]){{"one process", step_alone, &whole, 1},
                         {"split by rows", step_together, &split, 1.0 / processes},
                         {"the same shards, with no messages", step_alone, &apart, 1.0 / processes}});
    const double tolerance = SIDE * 0x1p-23; /* as the square root of dw's sums' length */
    compare("y", whole.y, split.y, false, tolerance);
    compare("dx", whole.x, split.x, true, tolerance);
    compare("dw", whole.w, split.w, true, tolerance);
    release_all();
}
