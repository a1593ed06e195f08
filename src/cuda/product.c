/* The product on a GPU: who computes it, and in which type. */
#include <string.h>

#include "cuda/backend.h"
#include "cuda/blocks.h"
#include "cuda/cublas.h"
#include "cuda/views.h"

/* On an H200, dnnb's kernel is queued in half the time of cuBLAS's. Up to this many terms it also ends before cuBLAS's
   would be queued, if each multiprocessor has one tile at most. */
enum { MAX_SMALL_TERMS = 64 };
/* A staged element then takes part in so many multiply-adds that the copy costs less than a slower kernel would. */
enum { MIN_SIDE_TO_STAGE = 256 };

static int64_t terms_of(const cuda_product *problem)
{
    return problem->alpha == 0 ? 0 : problem->a->columns.size;
}

/* The kernel takes both factors as rows of terms, and writes c along its rows. So a c that lies by columns is computed
   as c' = b' * a'. */
static dnnb_status run_own_kernel(dnnb_stream *stream, const cuda_product *problem)
{
    const view *a = problem->a, *b = problem->b, *c = problem->c;
    const bool swap = is_column_major(c), a_across = is_column_major(a), b_across = !is_column_major(b);
    gpu_gemm job = {.batch = c->batch.size,
                    .m = swap ? c->columns.size : c->rows.size,
                    .n = swap ? c->rows.size : c->columns.size,
                    .k = terms_of(problem),
                    .alpha = terms_of(problem) > 0 ? problem->alpha : 1,
                    .beta = problem->beta,
                    .in_f64 = problem->in_f64,
                    .a_across = swap ? b_across : a_across,
                    .b_across = swap ? a_across : b_across};
    dnnb_gpu_view(swap ? &job.b : &job.a, a, false);
    dnnb_gpu_view(swap ? &job.a : &job.b, b, true);
    dnnb_gpu_view(&job.c, c, swap);
    stream->own_kernel = "gemm";
    return dnnb_cuda_status(dnnb_gpu_gemm(&job, cuda_of(stream)->stream), "launch a product");
}

static dnnb_status multiply_block(dnnb_stream *stream, const cuda_product *block)
{
    bool done = false;
    TRY(dnnb_cublas_product(stream, block, &done));
    stream->own_kernel = NULL;
    return done ? DNNB_OK : run_own_kernel(stream, block);
}

static bool is_small(const cuda_engine *engine, const cuda_product *problem)
{
    const view *c = problem->c;
    const int64_t tiles = c->batch.size * ceil_div(c->rows.size, GEMM_TILE) * ceil_div(c->columns.size, GEMM_TILE);
    return terms_of(problem) <= MAX_SMALL_TERMS && tiles <= engine->multiprocessors;
}

static bool repays_staging(const cuda_product *problem)
{
    return min(min(problem->c->rows.size, problem->c->columns.size), terms_of(problem)) >= MIN_SIDE_TO_STAGE;
}

static dnnb_dtype type_of_factors(const cuda_product *problem, dnnb_math math)
{
    const dnnb_dtype a = problem->a->type, b = problem->b->type;
    if (problem->in_f64)
        return DNNB_F64;
    if (math == DNNB_MATH_BF16 && a != DNNB_F16 && b != DNNB_F16 && repays_staging(problem))
        return DNNB_BF16;
    return a == b ? a : DNNB_F32;
}

static dnnb_status run(dnnb_stream *stream, const cuda_product *problem)
{
    if (stream->route == DNNB_ROUTE_OWN || terms_of(problem) == 0 ||
        (stream->route == DNNB_ROUTE_AUTO && is_small(cuda_of(stream)->engine, problem)))
        return run_own_kernel(stream, problem);

    const dnnb_dtype factors = type_of_factors(problem, stream->math);
    const block_method method = {
        .factors = factors, .realigns = dtype_is_half(factors) && repays_staging(problem), .multiply = multiply_block};
    bool staged = false;
    TRY(dnnb_cuda_product_in_blocks(stream, problem, method, &staged));
    static const char names[][BACKEND_KERNEL_BYTES] = {"matmul", "staged_matmul"};
    memcpy(stream->backend_kernel, names[staged], BACKEND_KERNEL_BYTES);
    return DNNB_OK;
}

dnnb_status dnnb_cuda_product(dnnb_stream *stream, const cuda_product *problem)
{
    RETURN_ON_GPU_OF(stream, run(stream, problem));
}
