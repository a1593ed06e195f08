/* The optimizers' calls and their checks. */
#include <dnnb/optimizer.h>

#include "frame/elementwise.h"
#include "primitives/optimizer/optimizer.h"

ASSERT_NO_PADDING(dnnb_adamw_options, 12, 0);
ASSERT_NO_PADDING(dnnb_sgd_options, 10, 2);
ASSERT_NO_PADDING(dnnb_rmsprop_options, 11, 0);
ASSERT_NO_PADDING(dnnb_adagrad_options, 10, 0);

static dnnb_status check_place(dnnb_stream *stream, const step_problem *problem, int place)
{
    static const char *const names[UPDATED_TENSORS] = {"value", "mean", "square", "max_square", "velocity"};
    const dnnb_input gradient = problem->gradients[place];
    const dnnb_output copy = problem->copies ? problem->copies[place] : DNNB_NO_OUTPUT;
    argument all[UPDATED_TENSORS + 2] = {ARGUMENT(gradient, FLOATING_ONLY),
                                         ARGUMENT(copy, WRITTEN | FLOATING_ONLY | OPTIONAL)};
    int count = 2;
    const argument *value = &all[count];
    for (int i = 0; i < UPDATED_TENSORS; i++)
        if (problem->updated[i])
            all[count++] = (argument){names[i], as_input(problem->updated[i][place]), WRITTEN | FLOATING_ONLY};
    TRY(dnnb_check_arguments(stream, count, all));
    for (const argument *each = all + 1; each < all + count; each++) {
        const dnnb_desc *desc = each->tensor.desc;
        TRY(dnnb_check_same_shape(each->name, desc, "gradient", gradient.desc));
        const bool is_state = each > value;
        if (is_state && dtype_is_half(desc->type))
            return FAIL(DNNB_BAD_TYPE, "%s is %s, but an optimizer's state must be f32 or f64", each->name,
                        dnnb_dtype_name(desc->type));
    }
    return DNNB_OK;
}

static dnnb_status check_tensors(dnnb_stream *stream, const step_problem *problem)
{
    TRY(dnnb_check_list("gradients", problem->count, problem->gradients));
    TRY(dnnb_check_list("values", problem->count, problem->updated[UPDATE_VALUE]));
    for (int place = 0; place < problem->count; place++)
        TRY(dnnb_name_place(check_place(stream, problem, place), place));
    return DNNB_OK;
}

static dnnb_status check_beta(const char *name, double beta)
{
    if (!(beta >= 0 && beta < 1))
        return FAIL(DNNB_BAD_ARGUMENT, "%s is %g, but must be from 0 up to 1", name, beta);
    return DNNB_OK;
}

static dnnb_status check_clipping(double gradient_scale, double max_norm, double gradient_norm, step_problem *problem)
{
    if (!(max_norm >= 0))
        return FAIL(DNNB_BAD_ARGUMENT, "options.max_norm is %g, but must be 0 or more", max_norm);
    if (gradient_norm < 0)
        return FAIL(DNNB_BAD_ARGUMENT, "options.gradient_norm is %g, but must be 0 or more", gradient_norm);
    problem->gradient_scale = gradient_scale;
    problem->max_norm = max_norm;
    problem->gradient_norm = gradient_norm;
    return DNNB_OK;
}

/* The problem comes with its tensors. */
static dnnb_status check_adamw(dnnb_stream *stream, const dnnb_adamw_options *given, step_problem *problem)
{
    READ_OPTIONS(dnnb_adamw_options, options, given, DNNB_ADAMW_OPTIONS_INIT);
    CHECK_FINITE(options.learning_rate, -INFINITY); /* a schedule may end just below 0 */
    TRY(check_beta("options.beta1", options.beta1));
    TRY(check_beta("options.beta2", options.beta2));
    CHECK_FINITE(options.epsilon, 0);
    CHECK_FINITE(options.weight_decay, 0);
    TRY(check_clipping(options.gradient_scale, options.max_norm, options.gradient_norm, problem));
    CHECK_RANGE(options.step, 1, INT64_MAX);
    TRY(dnnb_check_list("means", problem->count, problem->updated[UPDATE_MEAN]));
    TRY(dnnb_check_list("squares", problem->count, problem->updated[UPDATE_SQUARE]));
    CHECK_FLAG(options.coupled_decay);
    problem->rule =
        (step_rule){.method = STEP_ADAMW,
                    .weight_decay = options.coupled_decay ? options.weight_decay : 0,
                    .step_size = options.learning_rate / (1 - pow(options.beta1, (double)options.step)),
                    .mean_kept = options.beta1,
                    .square_kept = options.beta2,
                    .square_added = 1 - options.beta2,
                    .epsilon = options.epsilon,
                    .value_kept = options.coupled_decay ? 1 : 1 - options.learning_rate * options.weight_decay,
                    .root_scale = 1 / sqrt(1 - pow(options.beta2, (double)options.step))};
    problem->key = (random_key){options.seed, (uint64_t)options.step};
    return check_tensors(stream, problem);
}

static dnnb_status check_sgd(dnnb_stream *stream, const dnnb_sgd_options *given, step_problem *problem)
{
    READ_OPTIONS(dnnb_sgd_options, options, given, DNNB_SGD_OPTIONS_INIT);
    CHECK_FINITE(options.learning_rate, -INFINITY); /* a schedule may end just below 0 */
    CHECK_FINITE(options.momentum, 0);
    CHECK_FINITE(options.dampening, -INFINITY);
    CHECK_FINITE(options.weight_decay, 0);
    TRY(check_clipping(options.gradient_scale, options.max_norm, options.gradient_norm, problem));
    CHECK_FLAG(options.nesterov);
    CHECK_RESERVED(options.reserved);
    CHECK_RANGE(options.step, 0, INT64_MAX);
    if (options.momentum != 0)
        TRY(dnnb_check_list("velocities", problem->count, problem->updated[UPDATE_VELOCITY]));
    problem->rule = (step_rule){.method = STEP_SGD,
                                .step_size = options.learning_rate,
                                .momentum = options.momentum,
                                .dampening = options.momentum == 0 ? 0 : options.dampening,
                                .weight_decay = options.weight_decay,
                                .nesterov = options.nesterov};
    problem->key = (random_key){options.seed, (uint64_t)options.step};
    return check_tensors(stream, problem);
}

static dnnb_status check_rmsprop(dnnb_stream *stream, const dnnb_rmsprop_options *given, step_problem *problem)
{
    READ_OPTIONS(dnnb_rmsprop_options, options, given, DNNB_RMSPROP_OPTIONS_INIT);
    CHECK_FINITE(options.learning_rate, -INFINITY);
    TRY(check_beta("options.smoothing", options.smoothing));
    CHECK_FINITE(options.epsilon, 0);
    CHECK_FINITE(options.momentum, 0);
    CHECK_FINITE(options.weight_decay, 0);
    TRY(check_clipping(options.gradient_scale, options.max_norm, options.gradient_norm, problem));
    CHECK_RANGE(options.step, 0, INT64_MAX);
    TRY(dnnb_check_list("squares", problem->count, problem->updated[UPDATE_SQUARE]));
    if (options.momentum != 0)
        TRY(dnnb_check_list("velocities", problem->count, problem->updated[UPDATE_VELOCITY]));
    problem->rule = (step_rule){.method = STEP_RMSPROP,
                                .weight_decay = options.weight_decay,
                                .step_size = options.learning_rate,
                                .mean_kept = options.smoothing,
                                .square_kept = options.smoothing,
                                .square_added = 1 - options.smoothing,
                                .epsilon = options.epsilon,
                                .momentum = options.momentum};
    problem->key = (random_key){options.seed, (uint64_t)options.step};
    return check_tensors(stream, problem);
}

/* Adagrad is RMSprop with squares that do not decay. */
static dnnb_status check_adagrad(dnnb_stream *stream, const dnnb_adagrad_options *given, step_problem *problem)
{
    READ_OPTIONS(dnnb_adagrad_options, options, given, DNNB_ADAGRAD_OPTIONS_INIT);
    CHECK_FINITE(options.learning_rate, -INFINITY);
    CHECK_FINITE(options.rate_decay, 0);
    CHECK_FINITE(options.epsilon, 0);
    CHECK_FINITE(options.weight_decay, 0);
    TRY(check_clipping(options.gradient_scale, options.max_norm, options.gradient_norm, problem));
    CHECK_RANGE(options.step, 1, INT64_MAX);
    TRY(dnnb_check_list("squares", problem->count, problem->updated[UPDATE_SQUARE]));
    problem->rule =
        (step_rule){.method = STEP_RMSPROP,
                    .weight_decay = options.weight_decay,
                    .step_size = options.learning_rate / (1 + (double)(options.step - 1) * options.rate_decay),
                    .square_kept = 1,
                    .square_added = 1,
                    .epsilon = options.epsilon};
    problem->key = (random_key){options.seed, (uint64_t)options.step};
    return check_tensors(stream, problem);
}

dnnb_status dnnb_adamw_step(dnnb_stream *stream, const dnnb_adamw_options *options, int count,
                            const dnnb_input *gradients, const dnnb_output *values, const dnnb_output *means,
                            const dnnb_output *squares, const dnnb_output *max_squares, const dnnb_output *copies)
{
    step_problem problem = {.name = "adamw",
                            .count = count,
                            .gradients = gradients,
                            .updated = {values, means, squares, max_squares},
                            .copies = copies};
    CHECK_THEN_RUN(stream, check_adamw(stream, options, &problem), dnnb_run_step(stream, &problem));
}

dnnb_status dnnb_sgd_step(dnnb_stream *stream, const dnnb_sgd_options *options, int count, const dnnb_input *gradients,
                          const dnnb_output *values, const dnnb_output *velocities, const dnnb_output *copies)
{
    step_problem problem = {.name = "sgd",
                            .count = count,
                            .gradients = gradients,
                            .updated = {values, [UPDATE_VELOCITY] = velocities},
                            .copies = copies};
    CHECK_THEN_RUN(stream, check_sgd(stream, options, &problem), dnnb_run_step(stream, &problem));
}

dnnb_status dnnb_rmsprop_step(dnnb_stream *stream, const dnnb_rmsprop_options *options, int count,
                              const dnnb_input *gradients, const dnnb_output *values, const dnnb_output *squares,
                              const dnnb_output *means, const dnnb_output *velocities, const dnnb_output *copies)
{
    step_problem problem = {.name = "rmsprop",
                            .count = count,
                            .gradients = gradients,
                            .updated = {values, means, squares, [UPDATE_VELOCITY] = velocities},
                            .copies = copies};
    CHECK_THEN_RUN(stream, check_rmsprop(stream, options, &problem), dnnb_run_step(stream, &problem));
}

dnnb_status dnnb_adagrad_step(dnnb_stream *stream, const dnnb_adagrad_options *options, int count,
                              const dnnb_input *gradients, const dnnb_output *values, const dnnb_output *squares,
                              const dnnb_output *copies)
{
    step_problem problem = {.name = "adagrad",
                            .count = count,
                            .gradients = gradients,
                            .updated = {values, [UPDATE_SQUARE] = squares},
                            .copies = copies};
    CHECK_THEN_RUN(stream, check_adagrad(stream, options, &problem), dnnb_run_step(stream, &problem));
}

static dnnb_status check_norm(dnnb_stream *stream, int count, const dnnb_input *tensors, dnnb_output *norm)
{
    TRY(dnnb_check_list("tensors", count, tensors));
    CHECK_ARGUMENTS(stream, {"norm", as_input(*norm), WRITTEN | FLOATING_ONLY});
    for (int place = 0; place < count; place++)
        TRY(dnnb_name_place(dnnb_check_arguments(stream, 1, &(argument){"tensor", tensors[place], FLOATING_ONLY}),
                            place));
    return dnnb_fit_shape(stream, "norm", &norm->desc, 0, norm->desc->dims);
}

static dnnb_status run_norm(dnnb_stream *stream, int count, const dnnb_input *tensors, dnnb_output norm)
{
    double value = 0;
    TRY(dnnb_measure_norm(stream, count, tensors, &value));
    TRY(dnnb_run_fill(stream, norm, value, 0));
    stream->own_kernel = "global_norm";
    return DNNB_OK;
}

dnnb_status dnnb_global_norm(dnnb_stream *stream, int count, const dnnb_input *tensors, dnnb_output norm)
{
    CHECK_THEN_RUN(stream, check_norm(stream, count, tensors, &norm), run_norm(stream, count, tensors, norm));
}
