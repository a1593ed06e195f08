#include "cuda/cublas.h"

#include "cuda/backend.h"
#include "cuda/views.h"
#include "support/options.h"

/* What NVIDIA recommends for its largest GPUs. A stream takes only what its plans ask for. */
static const uint64_t MAX_WORKSPACE_BYTES = 32 << 20;

/* With lines gigabytes apart, some of cuBLAS 13.1's kernels fault. Up to this, 256 lines are within 31 bits. */
enum { MAX_LINE_BYTES = 1 << 23 };

/* A batch of matrices as cuBLAS stores them, which is by columns: so many lines, each of some contiguous elements. */
typedef struct {
    int64_t line_length, lines, leading_dimension, batch_stride;
    int32_t type;          /* a cudaDataType */
    int32_t alignment;     /* of the data, in bytes, up to a vector's */
    int32_t is_transposed; /* the product wants its lines as rows */
    int32_t batch;
} stored_matrix;

typedef struct {
    stored_matrix a, b, c;
} plan_key;

ASSERT_NO_PADDING(stored_matrix, 4, 4);

/* cuBLAS's descriptors lie in the plan itself, so it needs no releasing. */
typedef struct {
    plan_key key;
    bool has_algorithm;
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t a, b, c;
    cublasLtMatmulHeuristicResult_t choice;
} plan;

/* A side of 1 has a stride of 0, and may count as contiguous. */
static bool lines_are_rows(const view *of)
{
    return nest_stride(&of->columns) == 1 || (nest_stride(&of->rows) != 1 && of->columns.size == 1);
}

static const nest *along_lines(const view *of)
{
    return lines_are_rows(of) ? &of->columns : &of->rows;
}

static const nest *across_lines(const view *of)
{
    return lines_are_rows(of) ? &of->rows : &of->columns;
}

static int64_t leading_dimension(const view *of)
{
    return across_lines(of)->size == 1 ? along_lines(of)->size : nest_stride(across_lines(of));
}

bool dnnb_cublas_can_address(const view *of)
{
    if (of->batch.depth > 1 || of->rows.depth > 1 || of->columns.depth > 1 || nest_stride(&of->batch) < 0)
        return false;
    return nest_is_contiguous(along_lines(of)) && leading_dimension(of) >= along_lines(of)->size &&
           leading_dimension(of) * dtype_bytes(of->type) <= MAX_LINE_BYTES && is_aligned_for(of->data, of->type);
}

bool dnnb_cublas_is_aligned(const view *of)
{
    const int64_t strides = leading_dimension(of) | nest_stride(&of->batch);
    return ((uintptr_t)of->data | (uintptr_t)(strides * dtype_bytes(of->type))) % VECTOR_BYTES == 0;
}

static cudaDataType cuda_type(dnnb_dtype type)
{
    static const cudaDataType types[] = {
        [DNNB_F32] = CUDA_R_32F, [DNNB_F16] = CUDA_R_16F, [DNNB_BF16] = CUDA_R_16BF, [DNNB_F64] = CUDA_R_64F};
    return types[type];
}

/* With transpose, the product wants the view's transpose. */
static stored_matrix as_stored(const view *of, bool transpose)
{
    const uintptr_t batch_bytes = (uintptr_t)(nest_stride(&of->batch) * dtype_bytes(of->type));
    return (stored_matrix){.line_length = along_lines(of)->size,
                           .lines = across_lines(of)->size,
                           .leading_dimension = leading_dimension(of),
                           .batch_stride = nest_stride(&of->batch),
                           .type = (int32_t)cuda_type(of->type),
                           .alignment = 1 << __builtin_ctzll((uintptr_t)of->data | batch_bytes | VECTOR_BYTES),
                           .is_transposed = lines_are_rows(of) != transpose,
                           .batch = (int32_t)of->batch.size};
}

static dnnb_status describe_matrix(const stored_matrix *of, cublasLtMatrixLayout_t out)
{
    const char *doing = "describe a matrix";
    TRY_CUBLAS(cublasLtMatrixLayoutInit(out, (cudaDataType)of->type, of->line_length, of->lines, of->leading_dimension),
               doing);
    TRY_CUBLAS(cublasLtMatrixLayoutSetAttribute(out, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &of->batch, sizeof of->batch),
               doing);
    TRY_CUBLAS(cublasLtMatrixLayoutSetAttribute(out, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &of->batch_stride,
                                                sizeof of->batch_stride),
               doing);
    return DNNB_OK;
}

/* CUBLAS_COMPUTE_32F rounds no factor: TF32 has a compute type of its own. */
static dnnb_status describe_operation(const plan_key *key, cublasLtMatmulDesc_t out)
{
    const char *doing = "describe a product";
    const bool in_f64 = key->c.type == CUDA_R_64F;
    const int32_t of_a = key->a.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    const int32_t of_b = key->b.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    TRY_CUBLAS(
        cublasLtMatmulDescInit(out, in_f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, in_f64 ? CUDA_R_64F : CUDA_R_32F),
        doing);
    TRY_CUBLAS(cublasLtMatmulDescSetAttribute(out, CUBLASLT_MATMUL_DESC_TRANSA, &of_a, sizeof of_a), doing);
    TRY_CUBLAS(cublasLtMatmulDescSetAttribute(out, CUBLASLT_MATMUL_DESC_TRANSB, &of_b, sizeof of_b), doing);
    return DNNB_OK;
}

/* An algorithm that splits the sum may add the parts up in c's type, which must then be the sum's own. */
static dnnb_status describe_preference(const plan_key *key, cublasLtMatmulPreference_t out)
{
    const char *doing = "describe the algorithms that fit";
    const bool c_is_narrow = key->c.type == CUDA_R_16F || key->c.type == CUDA_R_16BF;
    const uint32_t schemes = c_is_narrow ? CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE : CUBLASLT_REDUCTION_SCHEME_MASK;
    const struct {
        cublasLtMatmulPreferenceAttributes_t name;
        uint32_t value;
    } settings[] = {{CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, schemes},
                    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, key->a.alignment},
                    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, key->b.alignment},
                    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, key->c.alignment},
                    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, key->c.alignment}};
    TRY_CUBLAS(cublasLtMatmulPreferenceInit(out), doing);
    TRY_CUBLAS(cublasLtMatmulPreferenceSetAttribute(out, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &MAX_WORKSPACE_BYTES,
                                                    sizeof MAX_WORKSPACE_BYTES),
               doing);
    const uint64_t without_tf32 = ~(uint64_t)CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_TF32;
    TRY_CUBLAS(
        cublasLtMatmulPreferenceSetAttribute(out, CUBLASLT_MATMUL_PREF_IMPL_MASK, &without_tf32, sizeof without_tf32),
        doing);
    for (int i = 0; i < COUNT_OF(settings); i++)
        TRY_CUBLAS(cublasLtMatmulPreferenceSetAttribute(out, settings[i].name, &settings[i].value, sizeof(uint32_t)),
                   doing);
    return DNNB_OK;
}

/* The choice is cuBLAS's first guess, never a timing, so it is the same in every run. */
static dnnb_status choose_algorithm(const cuda_engine *engine, plan *out)
{
    cublasLtMatmulPreferenceOpaque_t preference;
    TRY(describe_matrix(&out->key.a, &out->a));
    TRY(describe_matrix(&out->key.b, &out->b));
    TRY(describe_matrix(&out->key.c, &out->c));
    TRY(describe_operation(&out->key, &out->operation));
    TRY(describe_preference(&out->key, &preference));
    int count = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        engine->cublas, &out->operation, &out->a, &out->b, &out->c, &out->c, &preference, 1, &out->choice, &count);
    out->has_algorithm = status == CUBLAS_STATUS_SUCCESS && count > 0;
    return status == CUBLAS_STATUS_NOT_SUPPORTED ? DNNB_OK : dnnb_cublas_status(status, "choose an algorithm");
}

static cache_key as_cache_key(const plan_key *key)
{
    uint64_t hash = hash_with(0, key->c.batch);
    const stored_matrix *matrices[] = {&key->a, &key->b, &key->c};
    for (int i = 0; i < COUNT_OF(matrices); i++)
        hash = hash_with(hash_with(hash, matrices[i]->lines), matrices[i]->leading_dimension);
    return (cache_key){key, sizeof *key, hash};
}

/* A failure stays in the cache, as a plan without an algorithm, so that it is paid for once. */
static dnnb_status find_plan(dnnb_stream *stream, const plan_key *key, plan **out)
{
    const cache_key wanted = as_cache_key(key);
    *out = dnnb_cache_find(&stream->cache, wanted);
    if (*out)
        return DNNB_OK;
    *out = dnnb_cache_add(&stream->cache, wanted, sizeof **out, NULL);
    if (!*out)
        return DNNB_NO_MEMORY;
    if (choose_algorithm(cuda_of(stream)->engine, *out) != DNNB_OK)
        dnnb_log_line(stream, DNNB_LOG_WARNING, "%s: %s", stream->function, dnnb_last_error());
    return DNNB_OK;
}

dnnb_status dnnb_cublas_product(dnnb_stream *stream, const cuda_product *problem, bool *done)
{
    /* cuBLAS writes by columns, so a c that lies by rows is computed as c' = b' * a'. */
    const bool swap = lines_are_rows(problem->c);
    const view *a = swap ? problem->b : problem->a, *b = swap ? problem->a : problem->b, *c = problem->c;
    plan *found = NULL;
    TRY(find_plan(stream, &(plan_key){as_stored(a, swap), as_stored(b, swap), as_stored(c, swap)}, &found));
    *done = found->has_algorithm;
    if (!*done)
        return DNNB_OK;

    void *workspace = NULL;
    const size_t workspace_bytes = found->choice.workspaceSize;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, (int64_t)workspace_bytes, &workspace));
    const float narrow_alpha = (float)problem->alpha, narrow_beta = (float)problem->beta;
    const void *alpha = problem->in_f64 ? (const void *)&problem->alpha : &narrow_alpha;
    const void *beta = problem->in_f64 ? (const void *)&problem->beta : &narrow_beta;
    const cuda_backend *cuda = cuda_of(stream);
    return dnnb_cublas_status(cublasLtMatmul(cuda->engine->cublas, &found->operation, alpha, a->data, &found->a,
                                             b->data, &found->b, beta, c->data, &found->c, c->data, &found->c,
                                             &found->choice.algo, workspace, workspace_bytes, cuda->stream),
                              "run a product");
}
