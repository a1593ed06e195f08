#include "training.h"

#include <math.h>

#include "settings.h"

score classify(classifier *model, const dataset *set, int first, int count, bool is_training)
{
    arena_set_batch(&model->activations, count);
    dataset_batch(set, first, count, model->images.value, model->labels);
    score total = {.loss = model->forward(model, is_training)};
    for (int64_t row = 0; row < count; row++) {
        const float *scores = model->scores.value + row * CLASSES;
        int best = 0;
        for (int c = 1; c < CLASSES; c++)
            best = scores[c] > scores[best] ? c : best;
        total.correct += best == model->labels[row];
    }
    return total;
}

void learn(const classifier *model, const dataset *set, int epoch, int first)
{
    const float progress = ((float)epoch + (float)first / (float)set->count) / (float)model->epochs;
    const float share = progress < model->warm_up ? progress / model->warm_up : (1 - progress) / (1 - model->warm_up);
    arena_descend(&model->parameters, model->learning_rate * share, model->weight_decay);
}

double accuracy(classifier *model, const dataset *set)
{
    int correct = 0;
    for (int first = 0; first < set->count; first += BATCH)
        correct += classify(model, set, first, smaller(BATCH, set->count - first), false).correct;
    return 100.0 * correct / set->count;
}

int examples_per_report(const classifier *model, const dataset *set)
{
    return BATCH * (int)ceil((double)set->count / BATCH / model->reports_per_epoch);
}

void report(const classifier *model, const dataset *set, int epoch, int first, int end, score total, double time)
{
    printf("epoch %d/%d", epoch + 1, model->epochs);
    if (model->reports_per_epoch > 1)
        printf(" %4.0f%%", 100.0 * end / set->count);
    printf("   loss %.3f   right %.1f%%   %.2f s\n", total.loss / (end - first), 100.0 * total.correct / (end - first),
           time);
    fflush(stdout);
}

/* Trains on the examples from first up to end, and reports on them. */
static void train_on(classifier *model, const dataset *set, int epoch, int first, int end)
{
    const double start = seconds();
    score total = {0, 0};
    for (int at = first; at < end; at += BATCH) {
        const score batch = classify(model, set, at, smaller(BATCH, end - at), true);
        model->backward(model);
        learn(model, set, epoch, at);
        total.loss += batch.loss;
        total.correct += batch.correct;
    }
    report(model, set, epoch, first, end, total, seconds() - start);
}

int train_and_test(int argc, char **argv, classifier *(*create)(uint64_t *random))
{
    const settings chosen = settings_parse(argc, argv);
    check(dnnb_stream_set_math(NULL, chosen.math));
    dataset train = dataset_load(chosen.folder, "train");
    dataset test = dataset_load(chosen.folder, "t10k");

    uint64_t random = chosen.seed;
    classifier *model = create(&random);
    printf("dnnb %s (%s): training %s on %d images\n", dnnb_version_string(), dnnb_isa(), model->description,
           train.count);

    const double start = seconds();
    const int per_report = examples_per_report(model, &train);
    for (int epoch = 0; epoch < model->epochs; epoch++) {
        dataset_shuffle(&train, &random);
        for (int first = 0; first < train.count; first += per_report)
            train_on(model, &train, epoch, first, smaller(first + per_report, train.count));
    }
    printf("trained in %.1f s\n", seconds() - start);
    printf("test accuracy %.1f%%\n", accuracy(model, &test));

    classifier_destroy(model);
    dataset_free(&train);
    dataset_free(&test);
    return EXIT_SUCCESS;
}
