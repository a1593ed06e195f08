/* Ways to drive oneDNN's matmul better than by one call on plain layouts: the evidence for where dnnb leaves it. */
#include <omp.h>

#include "peers/onednn.h"

/* A block of the weights is 1 MiB: about one core's L2 cache, and far inside L3. */
enum { BLOCK_K = 512, BLOCK_N = 512 };

static const struct {
    const char *label;
    product_shape shape;
} products[] = {
    {"mlp-y", {128, 256, 784, 1, "nt"}},         {"bert-qkv-y", {512, 2304, 768, 1, "nt"}},
    {"bert-down-dw", {768, 3072, 512, 1, "tn"}}, {"gpt2-up-y", {256, 3072, 768, 1, "nt"}},
    {"gpt2-up-dx", {256, 768, 3072, 1, "nn"}},   {"llama-up-dx", {128, 2048, 5632, 1, "nn"}},
    {"dlrm-top-dw", {256, 479, 2048, 1, "tn"}},  {"vector", {1, 4096, 4096, 1, "nt"}},
    {"small-batch", {16, 3072, 768, 1, "nt"}},   {"square", {128, 128, 128, 1, "nn"}},
    {"square", {1024, 1024, 1024, 1, "nn"}},     {"odd", {1001, 1003, 999, 1, "nn"}},
};

typedef struct {
    int count;
    bound_primitive *steps[];
} sequence;

static sequence *new_sequence(int64_t capacity)
{
    return scoped_alloc(sizeof(sequence) + (size_t)capacity * sizeof(bound_primitive *));
}

static void run_in_order(const contender *self)
{
    const sequence *s = self->state;
    for (int i = 0; i < s->count; i++)
        onednn_run(s->steps[i]);
}

static void run_side_by_side(const contender *self)
{
    const sequence *s = self->state;
#pragma omp parallel for schedule(static, 1)
    for (int i = 0; i < s->count; i++)
        onednn_run(s->steps[i]);
}

static void add_sequence(const char *name, contender_call *run, sequence *s)
{
    case_add(name, run, s)->kernel = s->steps[s->count - 1]->implementation;
}

/* The reorder is timed, because training changes the weights at every step. */
static void add_reordered(product p)
{
    sequence *s = new_sequence(2);
    s->steps[1] = onednn_matmul_reordered(p, &s->steps[0]);
    s->count = 2;
    add_sequence("reordered", run_in_order, s);
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void add_blocked(product p)
{
    const int64_t n = tensor_dim(p.b, 1), k = tensor_dim(p.b, 0);
    sequence *s = new_sequence((n / BLOCK_N + 1) * (k / BLOCK_K + 1));
    for (int64_t column = 0; column < n; column += BLOCK_N)
        for (int64_t term = 0; term < k; term += BLOCK_K) {
            const int64_t columns = least(BLOCK_N, n - column), terms = least(BLOCK_K, k - term);
            const product block = {tensor_slice(p.a, 1, term, terms),
                                   tensor_slice(tensor_slice(p.b, 0, term, terms), 1, column, columns),
                                   tensor_slice(p.c, 1, column, columns)};
            s->steps[s->count++] = onednn_matmul(block, term > 0);
        }
    add_sequence("blocked", run_in_order, s);
}

/* Each thread gets a single-threaded primitive for its share of the result's longer side. */
static void add_per_thread(product p)
{
    const int threads = omp_get_max_threads(), axis = tensor_dim(p.c, 1) >= tensor_dim(p.c, 0);
    const int64_t length = tensor_dim(p.c, axis), share = (length + threads - 1) / threads;
    sequence *s = new_sequence(threads);
    omp_set_num_threads(1);
    for (int64_t begin = 0; begin < length; begin += share) {
        const int64_t size = least(share, length - begin);
        const product part = {axis == 0 ? tensor_slice(p.a, 0, begin, size) : p.a,
                              axis == 1 ? tensor_slice(p.b, 1, begin, size) : p.b,
                              tensor_slice(p.c, axis, begin, size)};
        s->steps[s->count++] = onednn_matmul(part, false);
    }
    omp_set_num_threads(threads);
    add_sequence("per-thread", run_side_by_side, s);
}

typedef struct {
    const bound_primitive *bound;
    tensor transposed_result, result;
} swapped_job;

static void run_swapped(const contender *self)
{
    onednn_run(((const swapped_job *)self->state)->bound);
}

static void transpose_back(const contender *self)
{
    const swapped_job *job = self->state;
    must(dnnb_copy(NULL, NULL, as_input(job->transposed_result), as_output(job->result)));
}

/* c' = b' * a'. Transposing the result back is not timed, so this is the most that swapping could give. */
static void add_swapped(product p)
{
    const tensor c = tensor_f32(SHAPE(tensor_dim(p.c, 1), tensor_dim(p.c, 0)));
    const swapped_job job = {onednn_matmul((product){tensor_transposed(p.b), tensor_transposed(p.a), c}, false),
                             tensor_transposed(c), p.c};
    contender *added = case_add("swapped", run_swapped, scoped_copy(&job, sizeof job));
    added->collect = transpose_back;
    added->kernel = job.bound->implementation;
}

typedef struct {
    product p;
    product_shape shape;
} sgemm_job;

static void run_sgemm(const contender *self)
{
    const sgemm_job *job = self->state;
    const product_shape s = job->shape;
    must_onednn(dnnl_sgemm(s.layout[0], s.layout[1], s.m, s.n, s.k, 1, job->p.a.data, s.layout[0] == 't' ? s.m : s.k,
                           job->p.b.data, s.layout[1] == 't' ? s.k : s.n, 0, job->p.c.data, s.n));
}

static void run_product(const char *label, product_shape shape)
{
    if (!product_case_begin("drive", label, shape))
        return;
    const product p = product_new(shape);
    const sgemm_job sgemm = {p, shape};
    product_declare(p);
    add_dnnb_matmul("dnnb", DNNB_ROUTE_AUTO, p);
    add_onednn_matmul(p);
    add_reordered(p);
    add_swapped(p);
    case_add("sgemm", run_sgemm, scoped_copy(&sgemm, sizeof sgemm));
    add_blocked(p);
    add_per_thread(p);
    case_add_peak(product_flops(p));
    case_run();
}

static void run_cases(void)
{
    for (size_t i = 0; i < COUNT(products); i++)
        run_product(products[i].label, products[i].shape);
}

static bool run_shape(const char *text)
{
    product_shape shape;
    if (!product_parse(text, &shape) || shape.batch > 1)
        return false;
    run_product("custom", shape);
    return true;
}

static const summary summaries[] = {
    {"against plain layouts", 0, {"onednn"}},
    {"against reordered weights", 0, {"reordered"}},
    {"against swapped operands", 0, {"swapped"}},
    {"against dnnl_sgemm", 0, {"sgemm"}},
    {"against blocks of K and N", 0, {"blocked"}},
    {"against a primitive per thread", 0, {"per-thread"}},
    {"against the best way for each case", 0, {"onednn", "reordered", "swapped", "sgemm", "blocked", "per-thread"}},
};

REGISTER_GROUP(.name = "drive", .position = 20, .on_request = true, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries), .shape_syntax = "M,N,K[,nn|nt|tn|tt]", .run_shape = run_shape)
