/* A step reads and writes each tensor once, on the element-wise frame. */
#include <float.h>

#include "frame/elementwise.h"
#include "frame/random.h"
#include "kernels/updates.h"
#include "primitives/optimizer/optimizer.h"

/* As in PyTorch's clip_grad_norm_. */
static const double NORM_EPSILON = 1e-6;

/* The step at one place of the lists. Its job's inputs are the updated tensors and then the gradient, and its outputs
   those tensors and then any copy. */
typedef struct {
    step_rule rule;
    int roles[UPDATED_TENSORS]; /* of the updated tensors that it has */
    dnnb_dtype rounded_type;    /* the values' type if that is f16 or bf16, or else 0 */
    random_key key;             /* of that rounding */
} tensor_step;

static dnnb_dtype input_type(const elementwise_job *job, const elementwise_tile *tile, int input)
{
    return tile->half_inputs & 1U << input ? job->in[input].desc->type : job->kernels->type;
}

static const void *input_row(const elementwise_job *job, const elementwise_tile *tile, int input, int64_t row)
{
    return advance(tile->in[input].data, row * tile->in[input].stride, input_type(job, tile, input));
}

static update_row row_of(const elementwise_job *job, const elementwise_tile *tile, int64_t first)
{
    const kernel_table *kernels = job->kernels;
    const tensor_step *step = job->context;
    const int updated = job->inputs - 1;
    update_row row = {.count = tile->place.columns,
                      .gradient = input_row(job, tile, updated, first),
                      .gradient_type = input_type(job, tile, updated),
                      .value_type = input_type(job, tile, UPDATE_VALUE),
                      .wants_checksum = step->rounded_type != 0};
    for (int i = 0; i < updated; i++) {
        row.before[step->roles[i]] = input_row(job, tile, i, first);
        row.after[step->roles[i]] = plane_at(kernels, tile->out[i], first, 0).data;
    }
    if (job->outputs > updated)
        row.copy = plane_at(kernels, tile->out[updated], first, 0).data;
    return row;
}

/* A tile is the header's block: how the frame cuts them depends on the layouts, but not on the team.

   The step's number alone would repeat the bits whenever a count starts again. An element's own data would not do
   either: under a steady gradient, a value that once stayed put would stay for ever. A sample of the tensor can miss
   all the rows of an embedding that change, and a checksum of all of it takes another pass. */
static void round_values(const elementwise_job *job, const elementwise_tile *tile, uint32_t checksum)
{
    const tensor_step *step = job->context;
    const window place = tile->place;
    const random_key key = dnnb_derived_key(step->key, (uint64_t)(place.row + place.column) << 32 | checksum);
    /* The values are staged, so their rows continue each other. */
    job->kernels->updates->round_stochastically(key.seed, place.rows * place.columns, step->rounded_type,
                                                tile->out[UPDATE_VALUE].data);
}

static void apply(const elementwise_job *job, const elementwise_tile *tile)
{
    const tensor_step *step = job->context;
    uint32_t checksum = 0;
    for (int64_t first = 0; first < tile->place.rows; first++) {
        const update_row row = row_of(job, tile, first);
        checksum += job->kernels->updates->step(&row, &step->rule);
    }
    if (step->rounded_type)
        round_values(job, tile, checksum);
}

static bool is_stored_as_f32(const step_problem *problem, int which, int place)
{
    return problem->updated[which] && problem->updated[which][place].desc->type == DNNB_F32;
}

static bool keeps_subnormals(void)
{
    volatile float tiny = FLT_MIN;
    tiny /= 2;
    return tiny * 2 == FLT_MIN;
}

/* Flushing takes less than twice the least normal number from a square in each step, and so less than that over
   square_added from a corrected square in all. It is harmless if the root of that is lost in rounding epsilon. */
static void limit_squares(step_rule *rule, bool is_f32)
{
    const double least = is_f32 ? FLT_MIN : DBL_MIN, precision = is_f32 ? FLT_EPSILON : DBL_EPSILON;
    rule->least[UPDATE_SQUARE] = least;
    if (sqrt(2 * least / rule->square_added) > rule->epsilon * precision)
        rule->square_slack = 2 * least * (keeps_subnormals() ? precision : 1);
}

static tensor_step step_at(const step_problem *problem, int place, double scale)
{
    const dnnb_dtype type = problem->updated[UPDATE_VALUE][place].desc->type;
    tensor_step step = {.rule = problem->rule, .rounded_type = dtype_is_half(type) ? type : 0, .key = problem->key};
    step.rule.gradient_scale = scale;
    for (int role = 0, count = 0; role < UPDATED_TENSORS; role++) {
        step.rule.least[role] = is_stored_as_f32(problem, role, place) ? FLT_MIN : DBL_MIN;
        if (problem->updated[role])
            step.roles[count++] = role;
    }
    if (problem->updated[UPDATE_SQUARE])
        limit_squares(&step.rule, is_stored_as_f32(problem, UPDATE_SQUARE, place) ||
                                      is_stored_as_f32(problem, UPDATE_MAX_SQUARE, place));
    return step;
}

static dnnb_status update(dnnb_stream *stream, const step_problem *problem, int place, double scale)
{
    const tensor_step step = step_at(problem, place, scale);
    dnnb_input in[UPDATED_TENSORS + 1];
    elementwise_output out[UPDATED_TENSORS + 1];
    elementwise_job job = {.name = problem->name,
                           .cycles_per_element = 2,
                           .reads_halves = true,
                           .has_one_pass = true,
                           .has_fixed_tiles = true,
                           .in = in,
                           .out = out,
                           .apply = apply,
                           .context = &step};
    for (int i = 0; i < UPDATED_TENSORS; i++) {
        if (!problem->updated[i])
            continue;
        in[job.inputs++] = as_input(problem->updated[i][place]);
        out[job.outputs++] = (elementwise_output){problem->updated[i][place], .alpha = 1};
    }
    in[job.inputs++] = problem->gradients[place];
    if (problem->copies && problem->copies[place].desc)
        out[job.outputs++] = (elementwise_output){problem->copies[place], .alpha = 1};

    bool needs_f64 = !fits_f32(step.rule.epsilon) || !fits_f32(step.rule.step_size) || !fits_f32(scale);
    for (int i = 0; i < job.inputs; i++)
        needs_f64 |= in[i].desc->type == DNNB_F64;
    job.kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
    return dnnb_run_elementwise(stream, &job);
}

dnnb_status dnnb_run_step(dnnb_stream *stream, const step_problem *problem)
{
    double scale = problem->gradient_scale;
    if (problem->max_norm > 0 && problem->count > 0) {
        double norm = problem->gradient_norm;
        if (norm == 0)
            TRY(dnnb_measure_norm(stream, problem->count, problem->gradients, &norm));
        const double share = problem->max_norm / (fabs(scale) * norm + NORM_EPSILON);
        scale *= share >= 1 ? 1 : share; /* which keeps NaN */
    }
    for (int place = 0; place < problem->count; place++)
        TRY(update(stream, problem, place, scale));
    return DNNB_OK;
}
