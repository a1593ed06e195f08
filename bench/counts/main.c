/* How calls divide between more threads than the machine has. These are counts, not timings: meter.h says of what. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness/tensor.h"
#include "meter.h"

static const int TEAMS[] = {16, 64, 128};

/* The meter runs every task itself, so the pool only gives the team its size. */
static void unused_pool(void *context, int count, dnnb_pool_task task, void *data)
{
    (void)context, (void)task, (void)data;
    fail("a region of %d threads went past the meter", count);
}

static dnnb_stream *start_counting(int threads)
{
    dnnb_stream *stream = scoped_stream();
    dnnb_thread_pool pool = DNNB_THREAD_POOL_INIT;
    pool.parallel_for = unused_pool;
    pool.threads = threads;
    must(dnnb_stream_set_thread_pool(stream, &pool));
    meter_take();
    return stream;
}

static void report(const char *name, int threads, dnnb_stream *stream, double input_bytes)
{
    const counts call = meter_take();
    dnnb_stream_stats stats = DNNB_STREAM_STATS_INIT;
    must(dnnb_stream_get_stats(stream, &stats));
    printf("| %-42s | %4d | %5d | %7lld | %14.1f |", name, threads, call.threads, (long long)call.regions,
           (double)stats.workspace_bytes / (1 << 20));
    if (call.multiply_adds > 0) {
        const double share = (double)call.longest_multiply_adds / (double)call.multiply_adds;
        printf(" %6.2f | %5.1f | %6.2f%% | %7.2f |\n", (double)call.packed_bytes / input_bytes,
               (double)call.read_bytes / input_bytes, 100 * share, share * threads);
    } else {
        printf(" %6s | %5s | %7s | %7s |\n", "", "", "", "");
    }
    release_all();
}

static tensor zeros(int rank, const int64_t *dims)
{
    return tensor_zeros(DNNB_F32, rank, dims, NULL);
}

static void count_product(int64_t m, int64_t k, int64_t n)
{
    char name[64];
    snprintf(name, sizeof name, "matmul %lldx%lldx%lld", (long long)m, (long long)k, (long long)n);
    for (size_t i = 0; i < COUNT(TEAMS); i++) {
        const tensor a = zeros(SHAPE(m, k)), b = zeros(SHAPE(k, n)), c = zeros(SHAPE(m, n));
        dnnb_stream *stream = start_counting(TEAMS[i]);
        must(dnnb_matmul_forward(stream, NULL, as_input(a), as_input(b), as_output(c)));
        report(name, TEAMS[i], stream, tensor_bytes(a) + tensor_bytes(b));
    }
}

typedef struct {
    const char *name;
    int64_t heads, key_heads, queries, keys, depth;
    bool is_backward;
} attention_case;

static void count_attention(attention_case of)
{
    const dnnb_input no_mask = {0};
    dnnb_attention_options options = DNNB_ATTENTION_OPTIONS_INIT;
    options.causal = of.queries > 1;
    for (size_t i = 0; i < COUNT(TEAMS); i++) {
        const int64_t of_queries[] = {1, of.heads, of.queries, of.depth};
        const int64_t of_keys[] = {1, of.key_heads, of.keys, of.depth};
        const tensor q = zeros(4, of_queries), k = zeros(4, of_keys), v = zeros(4, of_keys);
        const tensor out = zeros(4, of_queries), lse = zeros(3, of_queries), dout = zeros(4, of_queries);
        dnnb_stream *stream = start_counting(TEAMS[i]);
        if (of.is_backward)
            must(dnnb_attention_backward(stream, &options, as_input(q), as_input(k), as_input(v), no_mask,
                                         as_input(out), as_input(lse), as_input(dout), as_output(zeros(4, of_queries)),
                                         as_output(zeros(4, of_keys)), as_output(zeros(4, of_keys))));
        else
            must(dnnb_attention_forward(stream, &options, as_input(q), as_input(k), as_input(v), no_mask,
                                        as_output(out), as_output(lse)));
        const double bytes = tensor_bytes(q) + tensor_bytes(k) + tensor_bytes(v);
        report(of.name, TEAMS[i], stream, bytes + (of.is_backward ? tensor_bytes(dout) : 0));
    }
}

static void count_layer_norm_backward(int64_t rows, int64_t columns)
{
    char name[64];
    snprintf(name, sizeof name, "layer norm backward %lldx%lld", (long long)rows, (long long)columns);
    for (size_t i = 0; i < COUNT(TEAMS); i++) {
        const tensor x = zeros(SHAPE(rows, columns)), dy = zeros(SHAPE(rows, columns)), weight = zeros(SHAPE(columns));
        dnnb_stream *stream = start_counting(TEAMS[i]);
        must(dnnb_layer_norm_backward(stream, NULL, as_input(x), as_input(weight), as_input(dy), as_output(dy),
                                      as_output(zeros(SHAPE(columns))), as_output(zeros(SHAPE(columns)))));
        report(name, TEAMS[i], stream, tensor_bytes(x) + tensor_bytes(dy));
    }
}

int main(void)
{
    printf("dnnb %s (%s)\n", dnnb_version_string(), dnnb_isa());
    puts("Counts, not timings, in f32. Packed and read are multiples of the inputs' bytes. Longest is the busiest\n"
         "thread's share of the multiply-adds, and then that over an even share of the whole team.\n");
    printf("| %-42s | team | woken | regions | workspace, MiB | packed |  read | longest | of even |\n", "call");
    puts("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    count_product(80, 80, 80);
    count_product(128, 784, 256);
    count_product(8, 4096, 4096);
    count_product(256, 65536, 256);
    count_product(257, 65536, 256);
    count_product(1024, 768, 3072);
    count_product(4096, 4096, 4096);
    count_attention((attention_case){"decoding, 8/1 heads, 32768 keys", 8, 1, 1, 32768, 128, false});
    count_attention((attention_case){"attention forward, 32/8 heads, 2048 tokens", 32, 8, 2048, 2048, 64, false});
    count_attention((attention_case){"attention backward, the same", 32, 8, 2048, 2048, 64, true});
    count_layer_norm_backward(64, 802816);
    return EXIT_SUCCESS;
}
