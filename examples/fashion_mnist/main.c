/* Trains a classifier on Fashion-MNIST. The model, and with it every call to dnnb, is in mlp.c. */
#include "common.h"
#include "dataset.h"
#include "mlp.h"

enum { EPOCHS = 6, BATCH = MAX_BATCH };

static const float first_learning_rate = 0.05f; /* it falls in a straight line to 0 */

static score train_epoch(mlp *model, const dataset *set, int epoch)
{
    score total = {0, 0};
    for (int first = 0; first < set->count; first += BATCH) {
        const int count = smaller(BATCH, set->count - first);
        const float progress = ((float)epoch + (float)first / (float)set->count) / EPOCHS;

        const score batch = mlp_forward(model, set, first, count);
        const float *gradient = mlp_backward(model, BATCH);
        mlp_update(model, gradient, first_learning_rate * (1 - progress));

        total.loss += batch.loss;
        total.correct += batch.correct;
    }
    return total;
}

int main(int argc, char **argv)
{
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        fprintf(stderr, "usage: %s [folder of IDX files, by default %s]\n", argv[0], DEFAULT_DATA_FOLDER);
        return EXIT_FAILURE;
    }
    const char *folder = argc == 2 ? argv[1] : DEFAULT_DATA_FOLDER;
    dataset train = dataset_load(folder, "train");
    dataset test = dataset_load(folder, "t10k");

    uint64_t random = 1;
    mlp *model = mlp_create(&random);
    printf("dnnb %s (%s): training a %d-%d-%d network on %d images\n", dnnb_version_string(), dnnb_isa(), PIXELS,
           HIDDEN, CLASSES, train.count);

    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        const double start = seconds();
        dataset_shuffle(&train, &random);
        const score total = train_epoch(model, &train, epoch);
        printf("epoch %d/%d   loss %.3f   right %.1f%%   %.2f s\n", epoch + 1, EPOCHS, total.loss / train.count,
               100.0 * total.correct / train.count, seconds() - start);
        fflush(stdout);
    }
    printf("test accuracy %.1f%%\n", mlp_accuracy(model, &test));

    mlp_destroy(model);
    dataset_free(&train);
    dataset_free(&test);
    return EXIT_SUCCESS;
}
