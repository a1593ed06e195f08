#include "turns.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 31, MAX_CONTENDERS = 3 };

/* A process that waits out another's turn sleeps, so that it takes neither a core nor its clock speed. */
static const struct timespec NAP = {.tv_nsec = 1000000};

static void release_sharding(void *sharding)
{
    dnnb_mpi_sharding_destroy(sharding);
}

static void release_desc(void *desc)
{
    dnnb_desc_destroy(desc);
}

/* For the shard's element at a row-major place: where it lies, if the shard were laid out as `in` is. */
static int64_t offset_in(shard in, shard of, int64_t place)
{
    int64_t offset = 0;
    for (int dim = dnnb_desc_rank(of.desc) - 1; dim >= 0; dim--) {
        const int64_t size = dnnb_desc_dims(of.desc)[dim];
        offset += (place % size + of.offsets[dim] - in.offsets[dim]) * dnnb_desc_strides(in.desc)[dim];
        place /= size;
    }
    return offset;
}

shard shard_new(int rank, const int64_t *dims, const int *splits, double size)
{
    shard made = {0}, whole = {0};
    int64_t own[DNNB_MAX_RANK] = {0};
    must(dnnb_mpi_sharding_create(&made.sharding, rank, dims, splits, NULL));
    defer(release_sharding, made.sharding);
    must(dnnb_mpi_shard_shape(grid, made.sharding, process, own, made.offsets));
    const int64_t channels_last[] = {own[1] * own[2] * own[3], 1, own[1] * own[3], own[1]};
    must(dnnb_desc_create(&made.desc, DNNB_F32, rank, own, rank == 4 ? channels_last : NULL));
    defer(release_desc, made.desc);
    must(dnnb_desc_create(&whole.desc, DNNB_F32, rank, dims, NULL));
    defer(release_desc, whole.desc);
    made.value = scoped_alloc(dnnb_desc_span(made.desc));
    made.gradient = scoped_alloc(dnnb_desc_span(made.desc));
    for (int64_t i = 0; i < dnnb_desc_elements(made.desc); i++) {
        const int64_t index = offset_in(whole, made, i), at = offset_in(made, made, i);
        made.value[at] = made.gradient[at] = (float)(size * ((double)(index * (index % 1009) % 2003) / 1001 - 1));
    }
    return made;
}

void compare(const char *name, shard whole, shard part, bool of_gradients, double tolerance)
{
    const float *expected = of_gradients ? whole.gradient : whole.value,
                *actual = of_gradients ? part.gradient : part.value;
    double error = 0, size = 0;
    for (int64_t i = 0; i < dnnb_desc_elements(part.desc) && process == 0; i++) {
        const double wanted = expected[offset_in(whole, part, i)], miss = actual[offset_in(part, part, i)] - wanted;
        error += miss * miss;
        size += wanted * wanted;
    }
    if (!(sqrt(error) <= tolerance * sqrt(size)))
        fail("the sharded %s differs from one process's by %g of its size", name, sqrt(error / size));
}

static void meet_asleep(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int met = 0; MPI_Test(&request, &met, MPI_STATUS_IGNORE) == MPI_SUCCESS && !met;)
        nanosleep(&NAP, NULL);
}

/* The slowest process's time. */
static double take_turn(const contender *of, bool is_alone)
{
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    if (!is_alone || process == 0)
        of->step(of->state);
    double seconds = MPI_Wtime() - start;
    meet_asleep();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

void compete(int count, const contender *contenders)
{
    double seconds[MAX_CONTENDERS][ROUNDS] = {0}, speeds[MAX_CONTENDERS][ROUNDS];
    for (int i = 0; i < count; i++)
        take_turn(&contenders[i], i == 0);
    for (int round = 0; round < ROUNDS; round++) {
        /* Odd rounds go backwards, so that nobody always follows the same contender. */
        for (int place = 0; place < count; place++) {
            const int i = round % 2 ? (count - place) % count : place;
            seconds[i][round] = take_turn(&contenders[i], i == 0);
        }
        for (int i = 0; i < count; i++)
            speeds[i][round] = seconds[0][round] * contenders[i].share / seconds[i][round];
    }
    for (int i = 0; i < count && process == 0; i++) {
        printf("  %-34s %8.1f ms", contenders[i].name, 1e3 * median(seconds[i], ROUNDS));
        if (i > 0)
            printf(" %6.1f%% of %d times one process", 100 * median(speeds[i], ROUNDS), processes);
        putchar('\n');
    }
}
