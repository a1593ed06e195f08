#include "training_mpi.h"

#include "replica.h"
#include "settings.h"

typedef struct {
    int process, processes;
    dnnb_mpi_grid *grid;
    dnnb_mpi_sharding *batch; /* set before each use, which allocates nothing */
    replica copy;
} team;

/* Trains on the examples from first up to end, and reports on them. */
static void train_on(team *t, const dataset *set, int epoch, int first, int end)
{
    classifier *model = t->copy.model;
    const double start = seconds();
    double totals[2] = {0, 0};
    for (int at = first; at < end; at += BATCH) {
        int64_t count = smaller(BATCH, end - at), offset = 0;
        check(dnnb_mpi_sharding_set(t->batch, 1, &count, (int[]){0}, NULL));
        check(dnnb_mpi_shard_shape(t->grid, t->batch, t->process, &count, &offset));
        const score shard = classify(model, set, at + (int)offset, (int)count, true);
        replica_backward(&t->copy);
        learn(model, set, epoch, at);
        totals[0] += shard.loss;
        totals[1] += shard.correct;
    }
    MPI_Allreduce(MPI_IN_PLACE, totals, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (t->process == 0)
        report(model, set, epoch, first, end, (score){totals[0], (int)totals[1]}, seconds() - start);
}

int train_and_test_on_processes(int argc, char **argv, classifier *(*create)(uint64_t *random))
{
    const settings chosen = settings_parse(argc, argv);
    check(dnnb_stream_set_math(NULL, chosen.math));
    dataset train = dataset_load(chosen.folder, "train");
    dataset test = dataset_load(chosen.folder, "t10k");

    int threading = 0;
    team t = {0};
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &t.process);
    MPI_Comm_size(MPI_COMM_WORLD, &t.processes);
    check(dnnb_mpi_grid_create(&t.grid, MPI_COMM_WORLD, 1, NULL));
    check(dnnb_mpi_sharding_create(&t.batch, 0, NULL, NULL, NULL));

    uint64_t random = chosen.seed;
    classifier *model = create(&random);
    replica_start(&t.copy, model, t.grid, t.processes); /* a shard's gradient is over the whole batch, so they add up */
    if (t.process == 0)
        printf("dnnb %s (%s): training %s on %d images, over %d processes\n", dnnb_version_string(), dnnb_isa(),
               model->description, train.count, t.processes);

    const double start = seconds();
    const int per_report = examples_per_report(model, &train);
    for (int epoch = 0; epoch < model->epochs; epoch++) {
        dataset_shuffle(&train, &random);
        for (int first = 0; first < train.count; first += per_report)
            train_on(&t, &train, epoch, first, smaller(first + per_report, train.count));
    }
    if (t.process == 0) {
        printf("trained in %.1f s\n", seconds() - start);
        printf("test accuracy %.1f%%\n", accuracy(model, &test));
    }

    replica_end(&t.copy);
    classifier_destroy(model);
    dataset_free(&train);
    dataset_free(&test);
    dnnb_mpi_sharding_destroy(t.batch);
    dnnb_mpi_grid_destroy(t.grid);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
