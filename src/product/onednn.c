/* The product on oneDNN's matmul. */
#include "frame/activation.h"
#include "onednn/primitive.h"
#include "product/matmuls.h"

/* The key's tensors, in order. */
enum { SOURCE, WEIGHTS, DESTINATION, BIAS };

static dnnl_status_t describe(dnnl_primitive_desc_t *out, dnnl_engine_t engine, const primitive_key *key,
                              const dnnl_memory_desc_t *tensors, const_dnnl_primitive_attr_t attributes)
{
    (void)key;
    return dnnl_matmul_primitive_desc_create(out, engine, tensors[SOURCE], tensors[WEIGHTS], tensors[BIAS],
                                             tensors[DESTINATION], attributes);
}

static void add_matrix(primitive_key *key, int name, plain_matrix of)
{
    const int64_t row_stride = of.column_major ? 1 : of.leading_dimension;
    const int64_t column_stride = of.column_major ? of.leading_dimension : 1;
    key_add(key, &(key_tensor){.argument = name,
                               .type = (int32_t)of.type,
                               .rank = 2,
                               .dims = {of.rows, of.columns},
                               .strides = {row_stride, column_stride}});
}

static void make_key(const dnnb_stream *stream, const plain_matmul *each, primitive_key *key)
{
    const int64_t m = each->c.rows, n = each->c.columns, k = each->a.columns;
    const int team = dnnb_stream_team(stream, dnnb_product_cycles(dnnb_microkernel(OPERANDS_F32), 1, m, n, k));
    key_init(key, &(key_settings){.describe = describe,
                                  .threads = dnnb_primitive_threads(stream, team),
                                  .scaled = each->alpha != 1,
                                  .activation = (int32_t)each->activation,
                                  .sum = (float)each->beta});
    add_matrix(key, DNNL_ARG_SRC, each->a);
    add_matrix(key, DNNL_ARG_WEIGHTS, each->b);
    add_matrix(key, DNNL_ARG_DST, each->c);
    if (each->has_bias)
        add_matrix(key, DNNL_ARG_BIAS,
                   (plain_matrix){.type = DNNB_F32, .rows = 1, .columns = n, .leading_dimension = n});
}

static dnnb_status run_matmuls(dnnb_stream *stream, primitive *matmul, const product *problem,
                               const product_matmuls *matmuls, bool *ran)
{
    const void *bias = problem->epilogue ? problem->epilogue->bias.data : NULL;
    for (int64_t batch = 0; batch < problem->c.batch.size; batch++) {
        const factors of = factors_of(problem, batch, matmuls->swapped);
        for (int64_t row = 0; row < of.c.rows->size; row += matmuls->each.c.rows)
            for (int64_t column = 0; column < of.c.columns->size; column += matmuls->each.c.columns) {
                void *const data[] = {[SOURCE] = matrix_at(of.a, row, 0),
                                      [WEIGHTS] = matrix_at(of.b, 0, column),
                                      [DESTINATION] = matrix_at(of.c, row, column),
                                      [BIAS] = advance(bias, column, DNNB_F32)};
                TRY(dnnb_primitive_run(stream, matmul, data, (float)problem->alpha, ran));
                if (!*ran)
                    return DNNB_OK;
            }
    }
    return DNNB_OK;
}

/* For a view of one matrix, each of whose indices is a single run. */
static dnnb_status describe_single(const view *of, dnnb_desc *out)
{
    return dnnb_describe(out, of->type, 2, (int64_t[]){of->rows.size, of->columns.size},
                         (int64_t[]){nest_stride(&of->rows), nest_stride(&of->columns)});
}

static dnnb_status run_and_activate(dnnb_stream *stream, primitive *matmul, const product *problem,
                                    const product_matmuls *matmuls, bool *ran)
{
    product unrounded = *problem;
    if (problem->epilogue->z.data)
        unrounded.c = problem->epilogue->z;
    TRY(run_matmuls(stream, matmul, &unrounded, matmuls, ran));
    if (!*ran)
        return DNNB_OK;

    dnnb_desc from, to;
    TRY(describe_single(&unrounded.c, &from));
    TRY(describe_single(&problem->c, &to));
    TRY(dnnb_run_activation(stream, &(activation_problem){.activation = problem->epilogue->activation,
                                                          .x = dnnb_in(&from, unrounded.c.data),
                                                          .out = dnnb_out(&to, problem->c.data),
                                                          .alpha = 1,
                                                          .beta = problem->beta}));
    stream->own_kernel = NULL; /* the call is known by its product */
    return DNNB_OK;
}

dnnb_status dnnb_product_on_onednn(dnnb_stream *stream, const product *problem, const product_matmuls *matmuls,
                                   bool *done)
{
    primitive_key key;
    make_key(stream, &matmuls->each, &key);
    primitive *matmul = NULL;
    TRY(dnnb_primitive_get(stream, &key, &matmul));
    *done = matmul && dnnb_route_implementation(dnnb_router(stream), &matmul->offered);
    if (!*done)
        return DNNB_OK;
    TRY(matmuls->activates_after ? run_and_activate(stream, matmul, problem, matmuls, done)
                                 : run_matmuls(stream, matmul, problem, matmuls, done));
    /* Unless the old c was needed, a run that failed has lost nothing. */
    if (!*done && matmuls->each.beta != 0)
        return FAIL(DNNB_BACKEND_FAILED, "oneDNN's %s failed while it added to the output", matmul->offered.name);
    return DNNB_OK;
}
