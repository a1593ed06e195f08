#include "division.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "harness/timing.h"

/* Ten turns or more for each way, at about 250 ms a step. */
static const double SECONDS_FOR_EACH_WAY = 2.5;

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

static void start_together(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static double slowest(double seconds)
{
    meet_asleep();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static void run_everywhere(const contender *self)
{
    const division *way = self->state;
    way->step(way->state);
}

static void run_alone(const contender *self)
{
    if (process == 0)
        run_everywhere(self);
}

void compete(const char *work, int count, const division *ways)
{
    contender contenders[MAX_CONTENDERS] = {0};
    double seconds[MAX_CONTENDERS];
    for (int i = 0; i < count; i++)
        contenders[i] = (contender){.run = i == 0 ? run_alone : run_everywhere, .state = (void *)&ways[i]};
    time_in_turns(contenders, count, SECONDS_FOR_EACH_WAY, &(lockstep){start_together, slowest}, seconds);
    for (int i = 0; i < count && process == 0; i++)
        printf("| %-44s | %-34s | %8.1f | %9.0f%% |\n", i == 0 ? work : "", ways[i].name, 1e3 * seconds[i],
               100 * seconds[0] * ways[i].share / seconds[i]);
}
