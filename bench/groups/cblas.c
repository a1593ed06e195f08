/* libdnnb_cblas against OpenBLAS, through the same row-major calls. A name ends in MxNxK. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "operands/operations.h"

enum { OF_F32 = 1, OF_F64 = 2, CUBE = 4, OBLONG = 8, VECTOR = 16, BATCH = 32 };

typedef struct {
    void (*sgemm)(int, int, int, int, int, int, float, const float *, int, const float *, int, float, float *, int);
    void (*dgemm)(int, int, int, int, int, int, double, const double *, int, const double *, int, double, double *,
                  int);
    void (*sgemv)(int, int, int, int, float, const float *, int, const float *, int, float, float *, int);
    void (*dgemv)(int, int, int, int, double, const double *, int, const double *, int, double, double *, int);
    void (*sgemm_batch)(int, int, int, int, int, int, float, const float *, int, int, const float *, int, int, float,
                        float *, int, int, int);
    void (*dgemm_batch)(int, int, int, int, int, int, double, const double *, int, int, const double *, int, int,
                        double, double *, int, int, int);
} blas_library;

static blas_library ours, openblas;

static void *load(blas_library *out, const char *path)
{
    /* Each library's routines may call each other, and must not reach the other's. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
    if (!library)
        fail("%s; make bench-cblas installs what this group needs", dlerror());
    *out = (blas_library){dlsym(library, "cblas_sgemm"),
                          dlsym(library, "cblas_dgemm"),
                          dlsym(library, "cblas_sgemv"),
                          dlsym(library, "cblas_dgemv"),
                          dlsym(library, "cblas_sgemm_batch_strided"),
                          dlsym(library, "cblas_dgemm_batch_strided")};
    return library;
}

static void load_libraries(void)
{
    if (ours.sgemm)
        return;
    /* OpenBLAS takes older kernels on a CPU whose model it does not know, as in many virtual machines. */
    if (strncmp(dnnb_isa(), "avx", 3) == 0)
        setenv("OPENBLAS_CORETYPE", strcmp(dnnb_isa(), "avx512") == 0 ? "SkylakeX" : "Haswell", 1);
    load(&ours, DNNB_CBLAS_PATH);
    const char *(*describe)(void) = dlsym(load(&openblas, OPENBLAS_PATH), "openblas_get_config");
    printf("peer: %s\n", describe());
}

typedef struct {
    const blas_library *library;
    bool is_f64;
    int trans_a, trans_b, m, n, k, lda, ldb, count;
    void *a, *b, *c;
} blas_call;

static inline void call_gemm(const blas_call *x)
{
    if (x->is_f64)
        x->library->dgemm(DNNB_ROW_MAJOR, x->trans_a, x->trans_b, x->m, x->n, x->k, 1, x->a, x->lda, x->b, x->ldb, 0,
                          x->c, x->n);
    else
        x->library->sgemm(DNNB_ROW_MAJOR, x->trans_a, x->trans_b, x->m, x->n, x->k, 1, x->a, x->lda, x->b, x->ldb, 0,
                          x->c, x->n);
}

static void run_gemm(const contender *self)
{
    call_gemm(self->state);
}

/* OpenBLAS 0.3.34's own strided batch crashes on small matrices. */
static void run_gemms_in_turn(const contender *self)
{
    blas_call x = *(const blas_call *)self->state;
    const size_t bytes = x.is_f64 ? sizeof(double) : sizeof(float);
    for (int i = 0; i < x.count; i++) {
        call_gemm(&x);
        x.a = (char *)x.a + bytes * x.m * x.k;
        x.b = (char *)x.b + bytes * x.k * x.n;
        x.c = (char *)x.c + bytes * x.m * x.n;
    }
}

static void run_gemv(const contender *self)
{
    const blas_call *x = self->state;
    const int lines = x->trans_a == DNNB_TRANS ? x->k : x->m;
    if (x->is_f64)
        x->library->dgemv(DNNB_ROW_MAJOR, x->trans_a, lines, x->lda, 1, x->a, x->lda, x->b, 1, 0, x->c, 1);
    else
        x->library->sgemv(DNNB_ROW_MAJOR, x->trans_a, lines, x->lda, 1, x->a, x->lda, x->b, 1, 0, x->c, 1);
}

static void run_batch(const contender *self)
{
    const blas_call *x = self->state;
    if (x->is_f64)
        x->library->dgemm_batch(DNNB_ROW_MAJOR, x->trans_a, x->trans_b, x->m, x->n, x->k, 1, x->a, x->lda, x->m * x->k,
                                x->b, x->ldb, x->k * x->n, 0, x->c, x->n, x->m * x->n, x->count);
    else
        x->library->sgemm_batch(DNNB_ROW_MAJOR, x->trans_a, x->trans_b, x->m, x->n, x->k, 1, x->a, x->lda, x->m * x->k,
                                x->b, x->ldb, x->k * x->n, 0, x->c, x->n, x->m * x->n, x->count);
}

static void compete(dnnb_dtype type, product_shape shape)
{
    if (!product_case_begin("cblas", dnnb_dtype_name(type), shape))
        return;
    load_libraries();
    const product p = product_of_types(shape, type, type);
    product_declare(p);
    const bool is_cube = shape.m == shape.n && shape.n == shape.k;
    const unsigned kind = shape.batch > 1 ? BATCH : shape.n == 1 ? VECTOR : is_cube ? CUBE : OBLONG;
    case_tag(kind | (type == DNNB_F64 ? OF_F64 : OF_F32));
    const bool turns_a = shape.layout[0] == 't', turns_b = shape.layout[1] == 't';
    blas_call call = {.library = &ours,
                      .is_f64 = type == DNNB_F64,
                      .trans_a = turns_a ? DNNB_TRANS : DNNB_NO_TRANS,
                      .trans_b = turns_b ? DNNB_TRANS : DNNB_NO_TRANS,
                      .m = (int)shape.m,
                      .n = (int)shape.n,
                      .k = (int)shape.k,
                      .lda = (int)(turns_a ? shape.m : shape.k),
                      .ldb = (int)(turns_b ? shape.k : shape.n),
                      .count = (int)shape.batch,
                      .a = p.a.data,
                      .b = p.b.data,
                      .c = p.c.data};
    contender_call *run = kind == BATCH ? run_batch : kind == VECTOR ? run_gemv : run_gemm;
    case_add("dnnb", run, scoped_copy(&call, sizeof call));
    call.library = &openblas;
    case_add("openblas", kind == BATCH ? run_gemms_in_turn : run, scoped_copy(&call, sizeof call));
    case_run();
}

static void run_type(dnnb_dtype type)
{
    static const int64_t cubes[] = {4, 8, 13, 16, 32, 50, 64, 100, 128, 256, 500, 1024, 2048};
    static const int64_t vectors[] = {4, 16, 64, 250, 1024, 4096};
    static const char *const layouts[] = {"nn", "nt", "tn", "tt"};
    static const product_shape others[] = {
        {4096, 4096, 4096, 1, "nn"}, {8, 1024, 1024, 1, "nt"}, {1000, 1000, 32, 1, "nt"}, {64, 64, 10000, 1, "tn"},
        {5000, 10, 300, 1, "nn"},    {32, 3136, 288, 1, "nn"}, {512, 3072, 768, 1, "nt"}, {20, 7, 150, 1, "nt"},
        {4, 4, 4, 1000, "nn"},       {32, 32, 32, 100, "nn"},  {197, 197, 64, 48, "nt"}};
    for (size_t i = 0; i < COUNT(cubes); i++)
        for (size_t j = 0; j < COUNT(layouts); j++)
            compete(type, (product_shape){cubes[i], cubes[i], cubes[i], 1, layouts[j]});
    for (size_t i = 0; i < COUNT(others); i++)
        compete(type, others[i]);
    for (size_t i = 0; i < COUNT(vectors); i++) {
        compete(type, (product_shape){vectors[i], 1, vectors[i], 1, "nn"});
        compete(type, (product_shape){vectors[i], 1, vectors[i], 1, "tn"});
    }
}

static void run_cases(void)
{
    run_type(DNNB_F32);
    run_type(DNNB_F64);
}

static bool run_shape(const char *text)
{
    product_shape shape;
    if (!product_parse(text, &shape))
        return false;
    compete(DNNB_F32, shape);
    compete(DNNB_F64, shape);
    return true;
}

static const summary summaries[] = {
    {"sgemm from 4x4x4 to 4096x4096x4096 against OpenBLAS", OF_F32 | CUBE, {"openblas"}},
    {"dgemm from 4x4x4 to 4096x4096x4096 against OpenBLAS", OF_F64 | CUBE, {"openblas"}},
    {"both on other shapes against OpenBLAS", OBLONG, {"openblas"}},
    {"both GEMVs against OpenBLAS", VECTOR, {"openblas"}},
    {"strided batches against a loop over OpenBLAS", BATCH, {"openblas"}},
};

REGISTER_GROUP(.name = "cblas", .position = 12, .on_request = true, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries), .shape_syntax = "M,N,K[,BATCH][,nn|nt|tn|tt]", .run_shape = run_shape)
