/* Trains the classifier of main.c on several MPI processes. Each keeps the whole model and takes its shard of every
   batch. They start from one seed and apply the same summed gradient, so their models stay equal. */
#include <dnnb/mpi.h>

#include "mlp.h"

typedef struct {
    int process, processes;
    dnnb_mpi_grid *grid;
    dnnb_mpi_sharding *batch, *terms, *total; /* set before each use, which allocates nothing */
    dnnb_desc *row;
} team;

static team team_join(void)
{
    team t = {0};
    MPI_Comm_rank(MPI_COMM_WORLD, &t.process);
    MPI_Comm_size(MPI_COMM_WORLD, &t.processes);
    check(dnnb_mpi_grid_create(&t.grid, MPI_COMM_WORLD, 1, NULL));
    check(dnnb_mpi_sharding_create(&t.batch, 0, NULL, NULL, NULL));
    check(dnnb_mpi_sharding_create(&t.terms, 0, NULL, NULL, NULL));
    check(dnnb_mpi_sharding_create(&t.total, 0, NULL, NULL, NULL));
    check(dnnb_desc_create(&t.row, DNNB_F32, 0, NULL, NULL));
    return t;
}

static void team_leave(team *t)
{
    dnnb_desc_destroy(t->row);
    dnnb_mpi_sharding_destroy(t->total);
    dnnb_mpi_sharding_destroy(t->terms);
    dnnb_mpi_sharding_destroy(t->batch);
    dnnb_mpi_grid_destroy(t->grid);
}

/* Each process's values are one row of a matrix that is split by rows. All get the sum of the rows, in place. */
static void add_up(const team *t, int64_t count, float *values)
{
    check(dnnb_mpi_sharding_set(t->terms, 2, (int64_t[]){t->processes, count}, (int[]){0, DNNB_MPI_WHOLE}, NULL));
    check(dnnb_mpi_sharding_set(t->total, 2, (int64_t[]){1, count}, NULL, NULL));
    check(dnnb_desc_set(t->row, DNNB_F32, 2, (int64_t[]){1, count}, NULL));
    check(dnnb_mpi_sum(t->grid, NULL, NULL, dnnb_mpi_in(t->terms, t->row, values),
                       dnnb_mpi_out(t->total, t->row, values)));
}

static score train_epoch(const team *t, classifier *model, const dataset *set, int epoch)
{
    float totals[2] = {0, 0};
    for (int first = 0; first < set->count; first += BATCH) {
        int64_t count = smaller(BATCH, set->count - first), offset = 0;
        check(dnnb_mpi_sharding_set(t->batch, 1, &count, (int[]){0}, NULL));
        check(dnnb_mpi_shard_shape(t->grid, t->batch, t->process, &count, &offset));

        const score shard = classify(model, set, first + (int)offset, (int)count, true);
        model->backward(model);
        add_up(t, model->parameters.used, model->parameters.gradients);
        learn(model, set, epoch, first);

        totals[0] += (float)shard.loss;
        totals[1] += (float)shard.correct;
    }
    add_up(t, 2, totals);
    return (score){totals[0], (int)totals[1]};
}

int main(int argc, char **argv)
{
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        fprintf(stderr, "usage: mpiexec -n 2 %s [folder of IDX files, by default %s]\n", argv[0], DEFAULT_DATA_FOLDER);
        return EXIT_FAILURE;
    }
    const char *folder = argc == 2 ? argv[1] : DEFAULT_DATA_FOLDER;
    dataset train = dataset_load(folder, "train");
    dataset test = dataset_load(folder, "t10k");

    int threading = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    team t = team_join();
    const int speaks = t.process == 0;

    uint64_t random = 1;
    classifier *model = mlp_create(&random);
    if (speaks)
        printf("dnnb %s (%s): training %s on %d images, over %d processes\n", dnnb_version_string(), dnnb_isa(),
               model->description, train.count, t.processes);

    for (int epoch = 0; epoch < model->epochs; epoch++) {
        const double start = seconds();
        dataset_shuffle(&train, &random);
        const score total = train_epoch(&t, model, &train, epoch);
        if (speaks)
            printf("epoch %d/%d   loss %.3f   right %.1f%%   %.2f s\n", epoch + 1, model->epochs,
                   total.loss / train.count, 100.0 * total.correct / train.count, seconds() - start);
        fflush(stdout);
    }
    if (speaks)
        printf("test accuracy %.1f%%\n", accuracy(model, &test));

    classifier_destroy(model);
    dataset_free(&train);
    dataset_free(&test);
    team_leave(&t);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
