/* Seeded trials:

       for (trial t = trials(200); trial_next(&t);) {
           tensor *x = random_input("x", random_type(), random_shape(3, 1000));
           ... a call on t.stream ...
       }

   Each trial releases the scratch memory of the one before, reseeds the generator, and draws the stream's route and
   thread count. It also draws a style for the random_ functions below, so that plain f32 calls and uniform types come
   up as often as wild mixtures do.

   DNNB_TEST_SEED=n starts from seed n, which repeats a failure. DNNB_TEST_FACTOR=x runs x times as many random trials,
   and a fraction makes the run a short one. */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include <stdbool.h>

#include "tensor.h"

enum { ROUTE_COUNT = DNNB_ROUTE_OWN + 1 };

typedef struct {
    dnnb_stream *stream; /* one for the whole loop, so that each trial meets what the others left in it */
    dnnb_route route;
    dnnb_math math;
    int threads;
    int64_t seed, end;
    bool is_directed;
} trial;

bool is_short_run(void);

trial trials(int count);
/* The stream has this math, and the references allow for it. */
trial trials_with_math(int count, dnnb_math math);
/* For a test that ends by checking how much its trials met. No factor makes them fewer. */
trial counted_trials(int count, dnnb_math math);
/* Directed cases: the same body on each route, with 1 thread and with 3. */
trial each_route(void);
/* For a body that chooses its own teams. */
trial each_route_once(void);
bool trial_next(trial *t);
/* For a draw outside a trial: gives it a style as a trial would, and takes that away again. */
void style_draw(int64_t seed);
void style_reset(void);
/* Every random type is this one, until the next trial. */
void style_set_type(dnnb_dtype type);

/* A stream that needs no destroying. */
dnnb_stream *stream_new(dnnb_route route, int threads);
/* The same on dnnb's own route. */
dnnb_stream *stream_with(dnnb_math math, int threads);
/* One that only checks, and needs no destroying either. */
dnnb_stream *dry_run_stream(void);
const char *route_name(dnnb_route route);
dnnb_route route_of(dnnb_stream *stream);
dnnb_stream_stats stats_of(dnnb_stream *stream);
bool ran_on_onednn(dnnb_stream *stream);
/* Whether the latest call ended in dnnb's own kernel of exactly this name, such as "gemm_small". */
bool ran_kernel(dnnb_stream *stream, const char *name);
/* Whether DNNB_MATH_FAST should scale large products, on this CPU and under DNNB_MAX_ISA. */
bool gains_from_scaling(void);
/* Whether DNNB_MATH_INT8 has a kernel there. */
bool has_int8_kernel(void);
/* Whether bf16 tensors get a kernel of their own there. */
bool has_bf16_kernel(void);

dnnb_dtype random_type(void);
dnnb_dtype random_float_type(void);
/* Some of the allowed layouts. */
int random_layout(int allowed);
/* Mostly 1, and mostly 0. */
double random_alpha(void);
double random_beta(void);

/* Floats from -1 to 1 and integers from much of their range, or in some trials small whole numbers. */
tensor *tensor_fill_random(tensor *t);
/* Floats from -1 to 1, or with heavy tails, or with a few outliers. All are under 2^14, and so fit f16. */
tensor *tensor_fill_unevenly(tensor *t);
tensor *random_input(const char *name, dnnb_dtype type, tensor_shape shape);
/* Random values, or NaNs if beta is 0. */
tensor *random_output(const char *name, dnnb_dtype type, tensor_shape shape, double beta);
/* The same in a floating-point type, or sometimes NULL. */
tensor *random_gradient(const char *name, tensor_shape shape, double beta);

#endif
