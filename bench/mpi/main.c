/* GPT-2's MLP block, y = gelu(x * w1) * w2, forward and backward: on one process with the core library, and split over
   all of them in two ways. Every process has one thread, and the contenders take turns. */
#include <dnnb/activation.h>
#include <dnnb/mpi.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "../support.h"

enum { WIDTH = 768, HIDDEN = 4 * WIDTH, DEFAULT_TOKENS = 1024, ROUNDS = 21, WHOLE = DNNB_MPI_WHOLE };
enum { ALONE, BY_HIDDEN, BY_TOKENS, CONTENDERS };

/* A process that waits out another's turn sleeps, so that it takes neither a core nor its clock speed. */
static const struct timespec NAP = {.tv_nsec = 1000000};

static int process, processes;
static dnnb_mpi_grid *grid;
static dnnb_stream *stream;

typedef struct {
    dnnb_mpi_sharding *sharding;
    dnnb_desc *desc;
    float *value, *gradient;
    int64_t dims[2], offsets[2];
} matrix;

typedef struct {
    bool sharded;
    matrix x, w1, before, after, w2, y;
} block;

static void release_sharding(void *sharding)
{
    dnnb_mpi_sharding_destroy(sharding);
}

static void release_desc(void *desc)
{
    dnnb_desc_destroy(desc);
}

/* Values follow from the global index, so that every contender works on the same numbers. */
static matrix matrix_new(int64_t rows, int64_t columns, int row_axis, int column_axis, double size)
{
    matrix m;
    must(dnnb_mpi_sharding_create(&m.sharding, 2, (int64_t[]){rows, columns}, (int[]){row_axis, column_axis}, NULL));
    defer(release_sharding, m.sharding);
    must(dnnb_mpi_shard_shape(grid, m.sharding, process, m.dims, m.offsets));
    must(dnnb_desc_create(&m.desc, DNNB_F32, 2, m.dims, NULL));
    defer(release_desc, m.desc);
    m.value = scoped_alloc(dnnb_desc_span(m.desc));
    m.gradient = scoped_alloc(dnnb_desc_span(m.desc));
    for (int64_t i = 0; i < m.dims[0] * m.dims[1]; i++) {
        const int64_t index = (m.offsets[0] + i / m.dims[1]) * columns + m.offsets[1] + i % m.dims[1];
        m.value[i] = m.gradient[i] = (float)(size * sin((double)index * (double)(index % 1009)));
    }
    return m;
}

static block block_new(int contender, int64_t tokens)
{
    const int by_tokens = contender == BY_TOKENS ? 0 : WHOLE, by_hidden = contender == BY_HIDDEN ? 0 : WHOLE;
    return (block){.sharded = contender != ALONE,
                   .x = matrix_new(tokens, WIDTH, by_tokens, WHOLE, 1),
                   .w1 = matrix_new(WIDTH, HIDDEN, WHOLE, by_hidden, 1 / sqrt(WIDTH)),
                   .before = matrix_new(tokens, HIDDEN, by_tokens, by_hidden, 0),
                   .after = matrix_new(tokens, HIDDEN, by_tokens, by_hidden, 0),
                   .w2 = matrix_new(HIDDEN, WIDTH, by_hidden, WHOLE, 1 / sqrt(HIDDEN)),
                   .y = matrix_new(tokens, WIDTH, by_tokens, WHOLE, 1)};
}

static void forward(bool sharded, matrix a, matrix b, matrix c)
{
    if (sharded)
        must(dnnb_mpi_matmul_forward(grid, stream, NULL, dnnb_mpi_in(a.sharding, a.desc, a.value),
                                     dnnb_mpi_in(b.sharding, b.desc, b.value),
                                     dnnb_mpi_out(c.sharding, c.desc, c.value)));
    else
        must(dnnb_matmul_forward(stream, NULL, dnnb_in(a.desc, a.value), dnnb_in(b.desc, b.value),
                                 dnnb_out(c.desc, c.value)));
}

static void backward(bool sharded, matrix a, matrix b, matrix c)
{
    if (sharded)
        must(dnnb_mpi_matmul_backward(
            grid, stream, NULL, dnnb_mpi_in(a.sharding, a.desc, a.value), dnnb_mpi_in(b.sharding, b.desc, b.value),
            dnnb_mpi_in(c.sharding, c.desc, c.gradient), dnnb_mpi_out(a.sharding, a.desc, a.gradient),
            dnnb_mpi_out(b.sharding, b.desc, b.gradient)));
    else
        must(dnnb_matmul_backward(stream, NULL, dnnb_in(a.desc, a.value), dnnb_in(b.desc, b.value),
                                  dnnb_in(c.desc, c.gradient), dnnb_out(a.desc, a.gradient),
                                  dnnb_out(b.desc, b.gradient)));
}

static void step(const block *b)
{
    dnnb_activation_options gelu = DNNB_ACTIVATION_OPTIONS_INIT;
    gelu.activation = DNNB_ACTIVATION_GELU_TANH;
    const dnnb_desc *hidden = b->before.desc;
    forward(b->sharded, b->x, b->w1, b->before);
    must(dnnb_activation_forward(stream, &gelu, dnnb_in(hidden, b->before.value), dnnb_out(hidden, b->after.value)));
    forward(b->sharded, b->after, b->w2, b->y);
    backward(b->sharded, b->after, b->w2, b->y);
    must(dnnb_activation_backward(stream, &gelu, dnnb_in(hidden, b->before.value), dnnb_in(hidden, b->after.gradient),
                                  dnnb_out(hidden, b->before.gradient)));
    backward(b->sharded, b->x, b->w1, b->before);
}

static void meet_asleep(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int met = 0; MPI_Test(&request, &met, MPI_STATUS_IGNORE) == MPI_SUCCESS && !met;)
        nanosleep(&NAP, NULL);
}

/* A sharded step ends with an agreement, so the first process's clock covers them all. */
static double take_turn(const block *b)
{
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    if (b->sharded || process == 0)
        step(b);
    const double seconds = MPI_Wtime() - start;
    meet_asleep();
    return seconds;
}

/* Three products lie behind each result, and each sum's error grows as the square root of its length. */
static void compare(const char *name, matrix whole, const float *expected, matrix shard, const float *actual)
{
    double error = 0, size = 0;
    for (int64_t i = 0; i < shard.dims[0] * shard.dims[1]; i++) {
        const double wanted = expected[i / shard.dims[1] * whole.dims[1] + i % shard.dims[1]];
        error += (actual[i] - wanted) * (actual[i] - wanted);
        size += wanted * wanted;
    }
    if (!(sqrt(error) <= 3 * sqrt(fmax(HIDDEN, (double)whole.dims[0])) * 0x1p-23 * sqrt(size)))
        fail("the sharded %s differs from one process's by %g of its size", name, sqrt(error / size));
}

/* On the first process, whose shards start at [0, 0]. */
static void compare_blocks(const block *alone, const block *b)
{
    compare("y", alone->y, alone->y.value, b->y, b->y.value);
    compare("dx", alone->x, alone->x.gradient, b->x, b->x.gradient);
    compare("dw1", alone->w1, alone->w1.gradient, b->w1, b->w1.gradient);
    compare("dw2", alone->w2, alone->w2.gradient, b->w2, b->w2.gradient);
}

static void report(int64_t tokens, const block *blocks, double seconds[CONTENDERS][ROUNDS])
{
    static const char *const names[CONTENDERS] = {"one process", "split by hidden units", "split by tokens"};
    const double operations = 6 * 2.0 * (double)tokens * WIDTH * HIDDEN, alone = median(seconds[ALONE], ROUNDS);
    printf("GPT-2 MLP block, %lld tokens, f32, forward and backward; %d processes of 1 thread (%s); medians of %d\n",
           (long long)tokens, processes, dnnb_isa(), ROUNDS);
    for (int i = 0; i < CONTENDERS; i++) {
        compare_blocks(&blocks[ALONE], &blocks[i]);
        const double time = median(seconds[i], ROUNDS);
        printf("%-22s %8.1f ms %7.1f GFLOP/s", names[i], 1e3 * time, 1e-9 * operations / time);
        if (i != ALONE)
            printf(" %6.1f%% of %d times one process", 100 * alone / (time * processes), processes);
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    int64_t tokens = DEFAULT_TOKENS;
    const char *text = argc == 2 ? argv[1] : "";
    if (argc > 2 || (argc == 2 && (parse_sizes(&text, 1, &tokens) != 1 || *text)))
        fail("usage: mpiexec -n 2 %s [tokens, by default %d]", argv[0], DEFAULT_TOKENS);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &process);
    MPI_Comm_size(MPI_COMM_WORLD, &processes);
    must(dnnb_mpi_grid_create(&grid, MPI_COMM_WORLD, 1, NULL));
    stream = scoped_stream();
    must(dnnb_stream_set_threads(stream, 1));

    block blocks[CONTENDERS];
    double seconds[CONTENDERS][ROUNDS];
    for (int i = 0; i < CONTENDERS; i++) {
        blocks[i] = block_new(i, tokens);
        take_turn(&blocks[i]);
    }
    /* Odd rounds go backwards, so that nobody always follows the same contender. */
    for (int round = 0; round < ROUNDS; round++)
        for (int place = 0; place < CONTENDERS; place++) {
            const int i = round % 2 ? (CONTENDERS - place) % CONTENDERS : place;
            seconds[i][round] = take_turn(&blocks[i]);
        }
    if (process == 0)
        report(tokens, blocks, seconds);

    release_all();
    dnnb_mpi_grid_destroy(grid);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
