/* One step of an optimizer, with PyTorch's meanings, over lists of count tensors.

   The tensors at one place in the lists have one shape, and each has its own floating-point type and its own strides.
   The state starts as zeros and is f32 or f64, whatever the values' type. copies, which may be NULL or have absent
   entries, get the new values, each rounded once to the nearest of its own type, such as bf16 for the next forward
   pass. Nothing may overlap. That is checked only within one place of the lists, so list tied weights once.

   The gradients are only read. What a step uses is

       g = gradient_scale * gradient * min(1, max_norm / (norm + 1e-6))

   where norm = |gradient_scale| * gradient_norm. A max_norm of 0 clips nothing. With a gradient_norm of 0, the step
   measures the norm of all its gradients together. To log that norm, or to clip across several calls or processes,
   measure it with dnnb_global_norm and pass it, which saves the step that work. gradient_scale and gradient_norm are
   data like the gradients, so NaN there is not refused.

   f16 and bf16 values are rounded stochastically: to one of the two neighbours, with the chances that make the mean
   exact, so that small updates add up. Beyond the type's largest number they are rounded to nearest.

   The random bits of a block of up to 16,384 elements follow from seed, step, and a checksum of the block's gradient
   and unrounded new values. So steps repeat bit for bit on any threads and instruction set, however the tensors are
   divided into calls, but other strides may give other bits. A count that starts again, or none, does no harm while
   something in the block changes. If nothing does, the same bits leave it as it is again. That takes a gradient which
   repeats exactly, and a block so small or slow that a step can move none of it. A new step or seed in each call
   prevents it. */
#ifndef DNNB_OPTIMIZER_H
#define DNNB_OPTIMIZER_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double learning_rate;  /* 0.001 */
    double beta1, beta2;   /* from 0 up to 1; 0.9 and 0.999 */
    double epsilon;        /* 1e-8 */
    double weight_decay;   /* 0.01 */
    double gradient_scale; /* undoes a scaled loss, or with -1 maximises; 1 */
    double max_norm;       /* 0 */
    int64_t step;          /* this step's number, counted from 1; 1 */
    double gradient_norm;  /* 0 */
    uint64_t seed;         /* 0 */
    int64_t coupled_decay; /* whether the decay joins the gradient, as in Adam; 0 */
} dnnb_adamw_options;

typedef struct {
    size_t size;
    double learning_rate;       /* 0.001 */
    double momentum, dampening; /* 0 */
    double weight_decay;        /* 0 */
    double gradient_scale;      /* 1 */
    double max_norm;            /* 0 */
    int32_t nesterov;           /* 0 */
    int32_t reserved;
    int64_t step;         /* this step's number, which only the rounding uses; 0 */
    double gradient_norm; /* 0 */
    uint64_t seed;        /* 0 */
} dnnb_sgd_options;

typedef struct {
    size_t size;
    double learning_rate;  /* 0.01 */
    double smoothing;      /* PyTorch's alpha, from 0 up to 1; 0.99 */
    double epsilon;        /* 1e-8 */
    double momentum;       /* 0 */
    double weight_decay;   /* 0 */
    double gradient_scale; /* 1 */
    double max_norm;       /* 0 */
    int64_t step;          /* this step's number, which only the rounding uses; 0 */
    double gradient_norm;  /* 0 */
    uint64_t seed;         /* 0 */
} dnnb_rmsprop_options;

typedef struct {
    size_t size;
    double learning_rate;  /* 0.01 */
    double rate_decay;     /* 0 */
    double epsilon;        /* 1e-10 */
    double weight_decay;   /* 0 */
    double gradient_scale; /* 1 */
    double max_norm;       /* 0 */
    int64_t step;          /* this step's number, counted from 1; 1 */
    double gradient_norm;  /* 0 */
    uint64_t seed;         /* 0 */
} dnnb_adagrad_options;

/* clang-format off */
#define DNNB_ADAMW_OPTIONS_INIT {sizeof(dnnb_adamw_options), 1e-3, 0.9, 0.999, 1e-8, 0.01, 1, 0, 1, 0, 0, 0}
#define DNNB_SGD_OPTIONS_INIT {sizeof(dnnb_sgd_options), 1e-3, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0}
#define DNNB_RMSPROP_OPTIONS_INIT {sizeof(dnnb_rmsprop_options), 0.01, 0.99, 1e-8, 0, 0, 1, 0, 0, 0, 0}
#define DNNB_ADAGRAD_OPTIONS_INIT {sizeof(dnnb_adagrad_options), 0.01, 0, 1e-10, 0, 1, 0, 1, 0, 0}
/* clang-format on */

/* mean   = beta1 * mean + (1 - beta1) * g
   square = beta2 * square + (1 - beta2) * g^2
   value  = value - learning_rate * (weight_decay * value + m / (sqrt(s) + epsilon))

   where m = mean / (1 - beta1^step) and s = square / (1 - beta2^step). max_squares may be NULL. Otherwise the step is
   AMSGrad's: they keep each square's largest value so far, which takes its place in s. With coupled_decay the step
   is Adam's: weight_decay * value is added to g, and leaves the last line.

   A square that is too small for its type never makes a step larger. It is stored as 0 where epsilon hides the
   difference, and is otherwise rounded up. */
DNNB_API dnnb_status dnnb_adamw_step(dnnb_stream *stream, const dnnb_adamw_options *options, int count,
                                     const dnnb_input *gradients, const dnnb_output *values, const dnnb_output *means,
                                     const dnnb_output *squares, const dnnb_output *max_squares,
                                     const dnnb_output *copies);

/* With d = g + weight_decay * value:

       velocity = momentum * velocity + (1 - dampening) * d
       value    = value - learning_rate * velocity,    or with nesterov, - learning_rate * (d + momentum * velocity)

   Without momentum, velocities may be NULL and dampening is ignored. To match PyTorch, give the first step no
   dampening. */
DNNB_API dnnb_status dnnb_sgd_step(dnnb_stream *stream, const dnnb_sgd_options *options, int count,
                                   const dnnb_input *gradients, const dnnb_output *values,
                                   const dnnb_output *velocities, const dnnb_output *copies);

/* With d = g + weight_decay * value:

       square   = smoothing * square + (1 - smoothing) * d^2
       mean     = smoothing * mean + (1 - smoothing) * d
       velocity = momentum * velocity + d / (sqrt(square - mean^2) + epsilon)
       value    = value - learning_rate * velocity

   means may be NULL, and then counts as 0; with it, the step is centred RMSprop's. A difference below 0 counts as 0.
   Without momentum, velocities may be NULL. Small squares are treated as AdamW's are, here and in Adagrad. */
DNNB_API dnnb_status dnnb_rmsprop_step(dnnb_stream *stream, const dnnb_rmsprop_options *options, int count,
                                       const dnnb_input *gradients, const dnnb_output *values,
                                       const dnnb_output *squares, const dnnb_output *means,
                                       const dnnb_output *velocities, const dnnb_output *copies);

/* With the same d:

       square = square + d^2
       value  = value - learning_rate / (1 + (step - 1) * rate_decay) * d / (sqrt(square) + epsilon) */
DNNB_API dnnb_status dnnb_adagrad_step(dnnb_stream *stream, const dnnb_adagrad_options *options, int count,
                                       const dnnb_input *gradients, const dnnb_output *values,
                                       const dnnb_output *squares, const dnnb_output *copies);

/* norm, a scalar that takes extra 1s, is the root of the sum of all the tensors' squares, which is taken in f64. */
DNNB_API dnnb_status dnnb_global_norm(dnnb_stream *stream, int count, const dnnb_input *tensors, dnnb_output norm);

DNNB_END_DECLS
#endif
