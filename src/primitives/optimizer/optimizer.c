/* The optimizers' calls and their checks. */
#include <dnnb/optimizer.h>

#include "frame/elementwise.h"
#include "primitives/optimizer/optimizer.h"

ASSERT_NO_PADDING(dnnb_adamw_options, 11, 0);
ASSERT_NO_PADDING(dnnb_sgd_options, 10, 2);

static dnnb_status name_place(dnnb_status status, int place)
{
    return status == DNNB_OK ? DNNB_OK : FAIL(status, "at place %d of the lists, %s", place, dnnb_last_error());
}

static dnnb_status check_list(const char *name, int count, const void *list)
{
    CHECK_RANGE(count, 0, INT32_MAX);
    return list || count == 0 ? DNNB_OK : FAIL(DNNB_BAD_ARGUMENT, "%s is NULL, but count is %d", name, count);
}

static dnnb_status check_place(dnnb_stream *stream, const step_problem *problem, int place)
{
    const char *const names[] = {"value", problem->is_adamw ? "mean" : "velocity", "square", "max_square"};
    const dnnb_input gradient = problem->gradients[place];
    const dnnb_output copy = problem->copies ? problem->copies[place] : DNNB_NO_OUTPUT;
    argument all[UPDATED_TENSORS + 2] = {ARGUMENT(gradient, FLOATING_ONLY),
                                         ARGUMENT(copy, WRITTEN | FLOATING_ONLY | OPTIONAL)};
    int count = 2;
    const argument *value = &all[count];
    for (int i = 0; i < UPDATED_TENSORS && problem->updated[i]; i++)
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
    TRY(check_list("gradients", problem->count, problem->gradients));
    TRY(check_list("values", problem->count, problem->updated[UPDATE_VALUE]));
    for (int place = 0; place < problem->count; place++)
        TRY(name_place(check_place(stream, problem, place), place));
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
    TRY(check_list("means", problem->count, problem->updated[UPDATE_MEAN]));
    TRY(check_list("squares", problem->count, problem->updated[UPDATE_SQUARE]));
    problem->adamw = (adamw_rule){.beta1 = options.beta1,
                                  .beta2 = options.beta2,
                                  .kept = 1 - options.learning_rate * options.weight_decay,
                                  .step_size = options.learning_rate / (1 - pow(options.beta1, (double)options.step)),
                                  .root_scale = 1 / sqrt(1 - pow(options.beta2, (double)options.step)),
                                  .epsilon = options.epsilon};
    problem->key = (random_key){options.seed, (uint64_t)options.step};
    problem->needs_f64 = !fits_f32(options.epsilon) || !fits_f32(problem->adamw.step_size);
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
        TRY(check_list("velocities", problem->count, problem->updated[UPDATE_MEAN]));
    problem->sgd = (sgd_rule){.learning_rate = options.learning_rate,
                              .momentum = options.momentum,
                              .dampening = options.momentum == 0 ? 0 : options.dampening,
                              .weight_decay = options.weight_decay,
                              .nesterov = options.nesterov};
    problem->key = (random_key){options.seed, (uint64_t)options.step};
    problem->needs_f64 = !fits_f32(options.learning_rate);
    return check_tensors(stream, problem);
}

dnnb_status dnnb_adamw_step(dnnb_stream *stream, const dnnb_adamw_options *options, int count,
                            const dnnb_input *gradients, const dnnb_output *values, const dnnb_output *means,
                            const dnnb_output *squares, const dnnb_output *max_squares, const dnnb_output *copies)
{
    step_problem problem = {.is_adamw = true,
                            .count = count,
                            .gradients = gradients,
                            .updated = {values, means, squares, max_squares},
                            .copies = copies};
    CHECK_THEN_RUN(stream, check_adamw(stream, options, &problem), dnnb_run_step(stream, &problem));
}

dnnb_status dnnb_sgd_step(dnnb_stream *stream, const dnnb_sgd_options *options, int count, const dnnb_input *gradients,
                          const dnnb_output *values, const dnnb_output *velocities, const dnnb_output *copies)
{
    step_problem problem = {.count = count, .gradients = gradients, .updated = {values, velocities}, .copies = copies};
    CHECK_THEN_RUN(stream, check_sgd(stream, options, &problem), dnnb_run_step(stream, &problem));
}

static dnnb_status check_norm(dnnb_stream *stream, int count, const dnnb_input *tensors, dnnb_output norm)
{
    TRY(check_list("tensors", count, tensors));
    CHECK_ARGUMENTS(stream, ARGUMENT(norm, WRITTEN | FLOATING_ONLY));
    for (int place = 0; place < count; place++)
        TRY(name_place(dnnb_check_arguments(stream, 1, &(argument){"tensor", tensors[place], FLOATING_ONLY}), place));
    return dnnb_check_shape("norm", norm.desc, 0, norm.desc->dims);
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
    CHECK_THEN_RUN(stream, check_norm(stream, count, tensors, norm), run_norm(stream, count, tensors, norm));
}
