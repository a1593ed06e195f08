/* The product on oneDNN's matmul, and the rule for when it goes there.

   oneDNN is given only what it computes correctly and in vector code: plain matrices with a unit stride, a row-major
   result, and at most one batch dimension, outermost. Operands are swapped to get that, and whatever else the indices
   hold becomes repeated runs of the same primitive. */
#include "primitives/product/product.h"

enum { SOURCE, WEIGHTS, DESTINATION, BIAS };

enum {
    /* A run costs about a microsecond, which many runs of fewer multiply-adds than this do not repay. */
    MIN_RUN_WORK = 1 << 15,
    FEW_RUNS = 64,
    /* oneDNN's s32 results pass through f32, which holds a sum of this many u8 * s8 exactly. */
    MAX_EXACT_INT8_TERMS = (1 << 24) / (255 * 128)
};

/* On AVX2, oneDNN's matmul loses by more than 15% over the benchmark's shapes, and takes 0.7 ms to compile each new
   one. docs/performance.md has the figures, and the other ways of driving it that were tried. */
static bool route_wants_onednn(const dnnb_stream *stream, const product *problem)
{
    const bool is_dot = problem->c.rows.size == 1 && problem->c.columns.size == 1; /* oneDNN keeps one running sum */
    return stream->route == DNNB_ROUTE_ONEDNN || (!dnnb_cpu()->kernels_timed && !is_dot);
}

/* Without VNNI, oneDNN's int8 products saturate at 16 bits. */
static bool has_vnni(void)
{
    const unsigned isa = (unsigned)dnnl_get_effective_cpu_isa();
    return (isa & dnnl_cpu_isa_avx512_core_vnni) == dnnl_cpu_isa_avx512_core_vnni ||
           (isa & dnnl_cpu_isa_avx2_vnni) == dnnl_cpu_isa_avx2_vnni;
}

/* Halves are offered too: on a CPU without them oneDNN declines. */
static bool types_are_safe(const product *problem, factors of)
{
    if (dtype_is_byte(of.a.type))
        return of.b.type == DNNB_S8 && dnnb_product_wraps(problem) && problem->beta == 0 &&
               of.a.columns->size <= MAX_EXACT_INT8_TERMS && has_vnni();
    return dnnb_product_arithmetic(problem) == IN_F32 && of.a.type == of.b.type &&
           (of.c.type == DNNB_F32 || of.c.type == of.a.type);
}

static int64_t gcd(int64_t a, int64_t b)
{
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The sizes of one run of the primitive. */
typedef struct {
    int64_t batch, m, n, k;
} run_size;

/* The stride of a size-1 dimension is made up, as the packed one, since oneDNN miscomputes with others. */
static bool describe_matrix(key_tensor *out, int argument, matrix of, int64_t rows, int64_t columns)
{
    const int64_t row_stride = nest_stride(of.rows), column_stride = nest_stride(of.columns);
    *out = (key_tensor){argument, (int16_t)of.type, 2, {rows, columns}, {rows == 1 ? columns : row_stride, 1}};
    if ((columns == 1 || column_stride == 1) && out->strides[0] >= columns)
        return true;
    out->strides[0] = 1;
    out->strides[1] = column_stride;
    return argument != DNNL_ARG_DST && (rows == 1 || row_stride == 1) && column_stride >= rows;
}

static int64_t extent_of(const key_tensor *tensor)
{
    return max(tensor->dims[0] * tensor->strides[0], tensor->dims[1] * tensor->strides[1]);
}

static void add_batch(primitive_key *key, const product *problem, bool swapped, run_size *run)
{
    const nest *batches[] = {swapped ? &problem->b.batch : &problem->a.batch,
                             swapped ? &problem->a.batch : &problem->b.batch, &problem->c.batch};
    run->batch = gcd(gcd(nest_run(batches[0]), nest_run(batches[1])), nest_run(batches[2]));
    for (int i = SOURCE; i <= DESTINATION; i++)
        if (nest_stride(batches[i]) < extent_of(&key->tensors[i]))
            run->batch = 1;
    for (int i = SOURCE; i <= DESTINATION && run->batch > 1; i++) {
        const key_tensor flat = key->tensors[i];
        key->tensors[i] = (key_tensor){flat.argument,
                                       flat.type,
                                       3,
                                       {run->batch, flat.dims[0], flat.dims[1]},
                                       {nest_stride(batches[i]), flat.strides[0], flat.strides[1]}};
    }
}

static dnnl_status_t describe(dnnl_primitive_desc_t *out, dnnl_engine_t engine, const primitive_key *key,
                              const dnnl_memory_desc_t *tensors, const_dnnl_primitive_attr_t attributes)
{
    (void)key;
    return dnnl_matmul_primitive_desc_create(out, engine, tensors[SOURCE], tensors[WEIGHTS], tensors[BIAS],
                                             tensors[DESTINATION], attributes);
}

static bool make_key(const dnnb_stream *stream, const product *problem, bool swapped, primitive_key *key, run_size *run)
{
    const factors of = factors_of(problem, 0, swapped);
    *run = (run_size){1, gcd(nest_run(of.a.rows), nest_run(of.c.rows)),
                      gcd(nest_run(of.b.columns), nest_run(of.c.columns)),
                      gcd(nest_run(of.a.columns), nest_run(of.b.rows))};
    *key = (primitive_key){.describe = describe, .scaled = problem->alpha != 1, .sum = (float)problem->beta};
    if (!types_are_safe(problem, of) || !describe_matrix(&key->tensors[SOURCE], DNNL_ARG_SRC, of.a, run->m, run->k) ||
        !describe_matrix(&key->tensors[WEIGHTS], DNNL_ARG_WEIGHTS, of.b, run->k, run->n) ||
        !describe_matrix(&key->tensors[DESTINATION], DNNL_ARG_DST, of.c, run->m, run->n))
        return false;
    add_batch(key, problem, swapped, run);
    for (int i = SOURCE; i <= DESTINATION; i++) /* oneDNN's generated code has 32-bit byte offsets */
        if (extent_of(&key->tensors[i]) > INT32_MAX / (int64_t)sizeof(float))
            return false;

    const double work = (double)run->batch * (double)run->m * (double)run->n * (double)run->k;
    const double all_work = (double)problem->c.batch.size * (double)of.c.rows->size * (double)of.c.columns->size *
                            (double)of.a.columns->size;
    const double cycles = dnnb_product_cycles(dnnb_kernels(IN_F32), run->batch, run->m, run->n, run->k);
    key->threads = dnnb_primitive_threads(stream, dnnb_stream_team(stream, cycles));
    const bool rounds_once = run->k == of.a.columns->size || of.c.type == DNNB_F32;
    if (stream->route == DNNB_ROUTE_AUTO) /* several runs would each pack the weights again, and wait for each other */
        return work == all_work;
    return rounds_once && (work >= MIN_RUN_WORK || all_work <= FEW_RUNS * work);
}

/* Runs the primitive wherever terms begin at the given one. */
static dnnb_status run_all(dnnb_stream *stream, const primitive *matmul, const product *problem, bool swapped,
                           run_size run, int64_t term, const float *bias)
{
    for (int64_t batch = 0; batch < problem->c.batch.size; batch += run.batch) {
        const factors of = factors_of(problem, batch, swapped);
        for (int64_t row = 0; row < of.c.rows->size; row += run.m)
            for (int64_t column = 0; column < of.c.columns->size; column += run.n) {
                void *const data[] = {matrix_at(of.a, row, term), matrix_at(of.b, term, column),
                                      matrix_at(of.c, row, column), advance(bias, column, DNNB_F32)};
                TRY(dnnb_primitive_run(stream, matmul, data, (float)problem->alpha));
            }
    }
    return DNNB_OK;
}

dnnb_status dnnb_product_on_onednn(dnnb_stream *stream, const product *problem, const fusion *fused, bool *done)
{
    *done = false;
    if (!route_wants_onednn(stream, problem))
        return DNNB_OK;
    const bool swapped = !nest_is_contiguous(&problem->c.columns) && !fused;
    const int64_t terms = problem->a.columns.size;
    primitive_key key;
    run_size run;
    if (terms == 0 || !make_key(stream, problem, swapped, &key, &run) || (fused && (run.k < terms || run.batch > 1)))
        return DNNB_OK;
    if (fused && fused->bias)
        key.tensors[BIAS] = (key_tensor){DNNL_ARG_BIAS, DNNB_F32, 2, {1, run.n}, {run.n, 1}};
    key.eltwise = fused ? (int32_t)fused->eltwise : 0;

    /* Later terms add to the first ones. Their primitive must be known to exist before anything is written. */
    primitive_key adding = key;
    adding.sum = 1;
    const primitive *matmul = NULL;
    if (run.k < terms) {
        TRY(dnnb_primitive_get(stream, &adding, &matmul));
        if (!matmul)
            return DNNB_OK;
    }
    for (int64_t term = 0; term < terms; term += run.k) {
        if (term <= run.k)
            TRY(dnnb_primitive_get(stream, term == 0 ? &key : &adding, &matmul));
        if (!matmul)
            return term == 0 ? DNNB_OK : FAIL(DNNB_BACKEND_FAILED, "oneDNN withdrew a primitive during the call");
        TRY(run_all(stream, matmul, problem, swapped, run, term, fused ? fused->bias : NULL));
    }
    *done = true;
    return DNNB_OK;
}
