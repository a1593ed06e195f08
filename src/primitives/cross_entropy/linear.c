/* A linear layer and its cross-entropy, a chunk of tokens at a time:

       logits = x * w' + bias      the losses      dlogits, in place      dx = dlogits * w      dw += dlogits' * x

   So each product is made once, as in the separate calls. The price is that every chunk reads all of w, and adds to all
   of dw. */
#include <dnnb/linear_cross_entropy.h>

#include "frame/check.h"
#include "frame/elementwise.h"
#include "primitives/cross_entropy/cross_entropy.h"
#include "product/indices.h"

ASSERT_NO_PADDING(dnnb_linear_cross_entropy_options, 8, 2);

/* A usual chunk has this many tokens, which keeps that price near a tenth, or more if its logits are small. */
enum { MIN_CHUNK_TOKENS = 192, CHUNK_BYTES = 1 << 24 };

/* A call of either pass. The tensors that it does not have are absent. */
typedef struct {
    loss_problem of_loss;
    dnnb_input x, w, bias;
    dnnb_output dx, dw, dbias;
    double beta_dx, beta_dw, beta_dbias;
    int64_t chunk_tokens;
} fused_problem;

/* A gradient that is summed over the chunks. */
typedef struct {
    dnnb_output sums; /* the gradient itself, unless that would round it after each chunk */
    double beta;      /* for the next chunk */
    dnnb_desc of_buffer;
} total;

typedef struct {
    const fused_problem *problem;
    loss_state state;
    view all_x, all_dx;
    dnnb_dtype logits_type;
    void *x, *dx, *logits; /* a chunk's buffers */
    total dw, dbias;
} fused_run;

static dnnb_status describe_matrix(dnnb_desc *out, dnnb_dtype type, int64_t rows, int64_t columns)
{
    return dnnb_describe(out, type, 2, (int64_t[]){rows, columns}, NULL);
}

static matrix as_matrix(const dnnb_desc *desc, void *data, view *out)
{
    view_rows(out, dnnb_in(desc, data));
    return view_matrix(out, 0);
}

/* Evenly spaced tokens are a matrix that the products can use where it lies. */
static bool is_used_in_place(const view *all)
{
    return all->rows.depth == 1;
}

/* Some tokens of x or dx, or else the buffer of that type through which they pass. */
typedef struct {
    dnnb_desc desc;
    void *data;
} chunk_rows;

static dnnb_status find_rows(const view *all, range tokens, void *buffer, dnnb_dtype buffer_type, chunk_rows *out)
{
    const int64_t dims[] = {length(tokens), all->columns.size};
    const int64_t strides[] = {nest_stride(&all->rows), nest_stride(&all->columns)};
    if (!is_used_in_place(all)) {
        out->data = buffer;
        return dnnb_describe(&out->desc, buffer_type, 2, dims, NULL);
    }
    out->data = advance(all->data, tokens.begin * strides[0], all->type);
    return dnnb_describe(&out->desc, all->type, 2, dims, strides);
}

static dnnb_status find_logits(dnnb_stream *stream, const fused_problem *problem, const index_map *map, dnnb_input x,
                               dnnb_output logits)
{
    product layer;
    epilogue steps;
    dnnb_product_views(&layer, map, x, problem->w, logits, KEEP_RESULT_ORDER);
    product_blend(&layer, 1, 0);
    steps.activation = NO_ACTIVATION;
    view_rows(&steps.bias, problem->bias);
    view_rows(&steps.z, DNNB_NO_INPUT);
    layer.epilogue = problem->bias.desc ? &steps : NULL;
    return dnnb_run_product(stream, &layer);
}

static dnnb_status run_chunk(dnnb_stream *stream, fused_run *run, range tokens)
{
    const fused_problem *problem = run->problem;
    const kernel_table *kernels = run->state.kernels;
    const int64_t count = length(tokens), classes = problem->w.desc->dims[0], width = problem->w.desc->dims[1];
    const window in_all = {tokens.begin, 0, count, width}, in_chunk = {0, 0, count, width};
    chunk_rows x_rows, dx_rows;
    dnnb_desc of_logits;
    view rows, logits_rows;
    TRY(find_rows(&run->all_x, tokens, run->x, run->all_x.type, &x_rows));
    TRY(describe_matrix(&of_logits, run->logits_type, count, classes));
    index_map map = {0};
    index_append(&map, count, axis_bit(0), 0, axis_bit(0));
    index_append(&map, classes, 0, axis_bit(0), axis_bit(1));
    index_append(&map, width, axis_bit(1), axis_bit(1), 0);

    const dnnb_input x = dnnb_in(&x_rows.desc, x_rows.data), dlogits = dnnb_in(&of_logits, run->logits);
    const matrix logits = as_matrix(&of_logits, run->logits, &logits_rows);
    if (!is_used_in_place(&run->all_x))
        dnnb_stage_across(kernels, view_matrix(&run->all_x, 0), in_all, as_matrix(x.desc, run->x, &rows), in_chunk, 0);
    TRY(find_logits(stream, problem, &map, x, dnnb_out(&of_logits, run->logits)));
    if (problem->of_loss.loss.desc)
        TRY(dnnb_run_loss_rows(stream, &run->state, tokens.begin, logits, (matrix){0}, 0));
    if (!problem->dx.desc && !problem->dw.desc && !problem->dbias.desc)
        return DNNB_OK;

    TRY(dnnb_run_loss_rows(stream, &run->state, tokens.begin, logits, logits, 0));
    if (problem->dbias.desc)
        TRY(dnnb_run_sum(stream, dlogits, run->dbias.sums, 1, run->dbias.beta));
    if (problem->dx.desc)
        TRY(find_rows(&run->all_dx, tokens, run->dx, kernels->type, &dx_rows));
    const dnnb_output dx = problem->dx.desc ? dnnb_out(&dx_rows.desc, dx_rows.data) : DNNB_NO_OUTPUT;
    const bool stages_dx = dx.desc && !is_used_in_place(&run->all_dx);
    TRY(dnnb_contract_gradients(stream, &map, x, problem->w, dlogits, dx, run->dw.sums, 1,
                                stages_dx ? 0 : problem->beta_dx, run->dw.beta));
    if (stages_dx)
        dnnb_stage_across(kernels, as_matrix(dx.desc, run->dx, &rows), in_chunk, view_matrix(&run->all_dx, 0), in_all,
                          problem->beta_dx);
    run->dw.beta = run->dbias.beta = 1;
    return DNNB_OK;
}

/* As for the dz of a linear layer, only an x of bf16 makes it worth keeping the logits so. */
static dnnb_dtype type_of_logits(const dnnb_stream *stream, const fused_problem *problem, dnnb_dtype work)
{
    const bool rounds =
        work == DNNB_F32 && problem->x.desc->type == DNNB_BF16 && dnnb_product_gains_from_bf16(stream, problem->w);
    return rounds ? DNNB_BF16 : work;
}

/* of_buffer has no span if the gradient can hold its own sums. */
static dnnb_status plan_total(dnnb_output gradient, double beta, dnnb_dtype work, bool has_chunks, total *out)
{
    *out = (total){.sums = gradient, .beta = beta};
    if (!gradient.desc || gradient.desc->type == work || !has_chunks)
        return DNNB_OK;
    out->sums.desc = &out->of_buffer;
    out->beta = 0;
    return dnnb_describe(&out->of_buffer, work, gradient.desc->rank, gradient.desc->dims, NULL);
}

static dnnb_status finish_total(dnnb_stream *stream, const total *of, dnnb_output gradient, double beta)
{
    return of->sums.desc == gradient.desc ? DNNB_OK : dnnb_run_copy(stream, as_input(of->sums), gradient, 1, beta);
}

static dnnb_status take_workspace(dnnb_stream *stream, fused_run *run, int64_t chunk)
{
    const int64_t *dims = run->problem->w.desc->dims;
    dnnb_desc of_x, of_logits;
    TRY(describe_matrix(&of_x, run->state.kernels->type, chunk, dims[1]));
    TRY(describe_matrix(&of_logits, run->logits_type, chunk, dims[0]));
    const int64_t x_span = is_used_in_place(&run->all_x) ? 0 : of_x.span;
    const int64_t dx_span = run->problem->dx.desc && !is_used_in_place(&run->all_dx) ? of_x.span : 0;
    const int64_t spans[] = {x_span, dx_span, of_logits.span, run->dw.of_buffer.span, run->dbias.of_buffer.span};
    int64_t starts[COUNT_OF(spans) + 1] = {0};
    for (int i = 0; i < COUNT_OF(spans); i++)
        if (!checked_add(starts[i], align_up(spans[i] + 1, CACHE_LINE), &starts[i + 1]))
            return FAIL(DNNB_TOO_LARGE, "the workspace would overflow");
    char *buffer = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_METHOD, starts[COUNT_OF(spans)], (void **)&buffer));
    run->x = buffer + starts[0];
    run->dx = buffer + starts[1];
    run->logits = buffer + starts[2];
    if (run->dw.of_buffer.span > 0)
        run->dw.sums.data = buffer + starts[3];
    if (run->dbias.of_buffer.span > 0)
        run->dbias.sums.data = buffer + starts[4];
    return DNNB_OK;
}

static dnnb_status run_chunks(dnnb_stream *stream, const fused_problem *problem)
{
    const loss_problem *of_loss = &problem->of_loss;
    const bool needs_f64 =
        ANY_IS_F64(problem->x.desc, problem->w.desc, problem->bias.desc, of_loss->weights.desc, of_loss->dloss.desc,
                   of_loss->loss.desc, problem->dx.desc, problem->dw.desc, problem->dbias.desc) ||
        !fits_f32(problem->beta_dx);
    const kernel_table *kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
    fused_run run = {.problem = problem, .logits_type = type_of_logits(stream, problem, kernels->type)};
    TRY(dnnb_begin_loss(stream, of_loss, kernels, &run.state));
    view_rows(&run.all_x, problem->x);
    view_rows(&run.all_dx, as_input(problem->dx));

    const int64_t tokens = of_loss->labels.desc->elements;
    const int64_t longest_row = max(max(of_loss->classes, problem->w.desc->dims[1]), 1);
    const int64_t fitting = CHUNK_BYTES / dtype_bytes(run.logits_type) / longest_row;
    const int64_t most = problem->chunk_tokens ? problem->chunk_tokens : max(fitting, MIN_CHUNK_TOKENS);
    const int64_t chunk = even_piece(max(tokens, 1), most, 1);
    TRY(plan_total(problem->dw, problem->beta_dw, kernels->type, chunk < tokens, &run.dw));
    TRY(plan_total(problem->dbias, problem->beta_dbias, kernels->type, chunk < tokens, &run.dbias));
    TRY(take_workspace(stream, &run, chunk));
    for (int64_t number = 0; number == 0 || number * chunk < tokens; number++) /* even no tokens have a dw */
        TRY(run_chunk(stream, &run, piece(tokens, chunk, number)));
    if (of_loss->loss.desc)
        dnnb_finish_loss(of_loss, &run.state);
    TRY(finish_total(stream, &run.dbias, problem->dbias, problem->beta_dbias));
    return finish_total(stream, &run.dw, problem->dw, problem->beta_dw);
}

/* The problem comes with its tensors. */
static dnnb_status check(dnnb_stream *stream, const dnnb_linear_cross_entropy_options *given, bool needs_loss,
                         fused_problem *problem)
{
    loss_problem *of_loss = &problem->of_loss;
    const dnnb_input x = problem->x, w = problem->w, bias = problem->bias;
    const dnnb_input labels = of_loss->labels, weights = of_loss->weights, dloss = of_loss->dloss;
    const dnnb_output loss = of_loss->loss, dx = problem->dx, dw = problem->dw, dbias = problem->dbias;
    READ_OPTIONS(dnnb_linear_cross_entropy_options, options, given, DNNB_LINEAR_CROSS_ENTROPY_OPTIONS_INIT);
    CHECK_RANGE(options.chunk_tokens, 0, INT32_MAX);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, FLOATING_ONLY), ARGUMENT(w, FLOATING_ONLY | MAY_BE_PACKED),
                    ARGUMENT(bias, FLOATING_ONLY | OPTIONAL), ARGUMENT(labels, LABELS), ARGUMENT(weights, OPTIONAL),
                    ARGUMENT(dloss, OPTIONAL), ARGUMENT(dx, GRADIENT | OPTIONAL), ARGUMENT(dw, GRADIENT | OPTIONAL),
                    ARGUMENT(dbias, GRADIENT | OPTIONAL), ARGUMENT(loss, WRITTEN | (needs_loss ? 0 : OPTIONAL)));
    TRY(dnnb_fit_weights(stream, x.desc, "classes", &problem->w.desc));
    const int last = x.desc->rank - 1;
    of_loss->classes = problem->w.desc->dims[0];
    FIT_SHAPE(stream, problem, bias, 1, &of_loss->classes);
    CHECK_SAME_SHAPE(dx, x);
    TRY(dnnb_fit_weight_gradient(stream, problem->w.desc, &problem->dw.desc));
    FIT_SHAPE(stream, problem, dbias, 1, &of_loss->classes);
    problem->chunk_tokens = options.chunk_tokens;
    problem->beta_dx = options.beta_dx;
    problem->beta_dw = options.beta_dw;
    problem->beta_dbias = options.beta_dbias;
    of_loss->order = axes_between(0, last);
    TAKE_LOSS_OPTIONS(of_loss, options);
    return dnnb_check_loss(stream, of_loss, last, x.desc->dims);
}

dnnb_status dnnb_linear_cross_entropy_forward(dnnb_stream *stream, const dnnb_linear_cross_entropy_options *options,
                                              dnnb_input x, dnnb_input w, dnnb_input bias, dnnb_input labels,
                                              dnnb_input weights, dnnb_output loss)
{
    fused_problem problem = {
        .of_loss = {.labels = labels, .weights = weights, .loss = loss}, .x = x, .w = w, .bias = bias};
    CHECK_THEN_RUN(stream, check(stream, options, true, &problem), run_chunks(stream, &problem));
}

dnnb_status dnnb_linear_cross_entropy_backward(dnnb_stream *stream, const dnnb_linear_cross_entropy_options *options,
                                               dnnb_input x, dnnb_input w, dnnb_input bias, dnnb_input labels,
                                               dnnb_input weights, dnnb_input dloss, dnnb_output dx, dnnb_output dw,
                                               dnnb_output dbias, dnnb_output loss)
{
    fused_problem problem = {.of_loss = {.labels = labels, .weights = weights, .dloss = dloss, .loss = loss},
                             .x = x,
                             .w = w,
                             .bias = bias,
                             .dx = dx,
                             .dw = dw,
                             .dbias = dbias};
    CHECK_THEN_RUN(stream, check(stream, options, false, &problem), run_chunks(stream, &problem));
}
