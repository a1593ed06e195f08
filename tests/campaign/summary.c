/* The tables at the end of a run, and its verdict. */
#include "campaign.h"

/* A fifth of an operation's cases or more reach oneDNN, so this many calls do not all miss it by chance. */
enum { MIN_CALLS_TO_JUDGE = 80 * CALLS_PER_CASE };
/* Likewise for the scaled and int8 kernels, which one case in 30 or so reaches with AVX2. */
enum { MIN_CALLS_TO_JUDGE_MATH = 500 * CALLS_PER_CASE };

void tally_add(tally *sum, tally part)
{
    sum->calls += part.calls;
    sum->on_onednn += part.on_onednn;
    sum->automatic_on_onednn += part.automatic_on_onednn;
    sum->on_own += part.on_own;
    sum->scaled += part.scaled;
    sum->int8 += part.int8;
    sum->failures += part.failures;
}

static void print_heading(const char *name)
{
    printf("\n%-42s %10s %10s %10s %10s %10s %10s %8s\n", name, "calls", "on dnnb", "scaled", "int8", "on oneDNN",
           "by AUTO", "failed");
}

/* Returns false if the calls missed a side: a run that checks nothing must not pass. */
static bool print_row(const char *name, tally sum, bool reaches_onednn)
{
    printf("%-42s %10" PRId64 " %10" PRId64 " %10" PRId64 " %10" PRId64 " %10" PRId64 " %10" PRId64 " %8" PRId64, name,
           sum.calls, sum.on_own, sum.scaled, sum.int8, sum.on_onednn, sum.automatic_on_onednn, sum.failures);
    const char *missed = sum.on_own == 0 ? "dnnb's kernels" : reaches_onednn && sum.on_onednn == 0 ? "oneDNN" : NULL;
    const bool passed = !missed || sum.calls < MIN_CALLS_TO_JUDGE;
    if (!passed)
        printf("  never reached %s", missed);
    printf("\n");
    return passed;
}

static bool print_operations(const results *all)
{
    print_heading("operation");
    bool reached = true;
    int index = 0;
    for (const operation *op = operations(); op; op = op->next, index++) {
        tally sum = {0};
        for (int i = 0; i < all->count; i++)
            tally_add(&sum, all->tallies[i][index]);
        char name[2 * NAME_BYTES];
        snprintf(name, sizeof name, "%s%s", op->name, op->has_packed_weights ? ", packed" : "");
        reached = print_row(name, sum, op->campaign.reaches_onednn) && reached;
    }
    return reached;
}

static const char *version_of(const results *all, int index)
{
    return all->configurations[index].found.onednn_version;
}

static int first_with_version(const results *all, const char *version)
{
    int index = 0;
    while (strcmp(version_of(all, index), version) != 0)
        index++;
    return index;
}

static bool print_versions(const results *all, tally *total)
{
    tally *sums = SCRATCH(tally, all->count);
    for (int i = 0; i < all->count; i++)
        for (int op = 0; op < MAX_OPERATIONS; op++)
            tally_add(&sums[first_with_version(all, version_of(all, i))], all->tallies[i][op]);

    print_heading("oneDNN");
    bool reached = true;
    for (int i = 0; i < all->count; i++) {
        if (first_with_version(all, version_of(all, i)) == i)
            reached = print_row(version_of(all, i), sums[i], true) && reached;
        tally_add(total, sums[i]);
    }
    return reached;
}

/* Every CPU gains from scaling and from int8 with dnnb's AVX2 kernels. */
static bool judge_math(const results *all)
{
    tally sum = {0}, packed = {0};
    for (int i = 0; i < all->count; i++) {
        if (strcmp(all->configurations[i].dnnb_level, "avx2") != 0)
            continue;
        int index = 0;
        for (const operation *op = operations(); op; op = op->next, index++) {
            tally_add(&sum, all->tallies[i][index]);
            if (op->has_packed_weights)
                tally_add(&packed, all->tallies[i][index]);
        }
    }
    const bool has_scaled = sum.scaled > 0 || sum.calls < MIN_CALLS_TO_JUDGE_MATH;
    const bool has_int8 = packed.int8 > 0 || packed.calls < MIN_CALLS_TO_JUDGE_MATH;
    if (!has_scaled)
        printf("\nDNNB_MATH_FAST never reached a scaled kernel.\n");
    if (!has_int8)
        printf("\nDNNB_MATH_INT8 never reached an int8 kernel.\n");
    return has_scaled && has_int8;
}

bool print_summary(const results *all)
{
    tally total = {0};
    const bool by_operation = print_operations(all), by_version = print_versions(all, &total);
    const bool passed = judge_math(all) && by_operation && by_version && total.failures == 0;
    printf("\nThe campaign %s: %" PRId64 " calls, of which %" PRId64 " failed.\n", passed ? "passed" : "FAILED",
           total.calls, total.failures);
    return passed;
}
