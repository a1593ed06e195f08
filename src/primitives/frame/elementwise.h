/* The frame for operations in which each element of the output depends on the same element of the inputs. */
#ifndef DNNB_FRAME_ELEMENTWISE_H
#define DNNB_FRAME_ELEMENTWISE_H

#include "onednn/stream.h"
#include "primitives/frame/staging.h"

typedef struct elementwise_job elementwise_job;

struct elementwise_job {
    const char *name; /* for dnnb_stream_last_kernel */
    const kernel_table *kernels;
    double cycles_per_element; /* roughly, to size the team */

    int inputs;
    dnnb_input in[MAX_TILE_INPUTS]; /* each broadcasts to out */
    dnnb_output out;
    double alpha, beta; /* out = alpha * what apply writes + beta * out */

    /* Fills tile->out. NULL passes the first input on. */
    void (*apply)(const elementwise_job *job, const row_tile *tile);
    const void *context;
};

/* Takes the stream's WORKSPACE_KERNEL. */
dnnb_status dnnb_run_elementwise(dnnb_stream *stream, const elementwise_job *job);

/* dnnb_copy without its checks. */
dnnb_status dnnb_run_copy(dnnb_stream *stream, dnnb_input x, dnnb_output y, double alpha, double beta);

#endif
