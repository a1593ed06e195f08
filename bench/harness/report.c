/* A line for each case, a Markdown table of each group's summaries, and the CSV file. */
#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <omp.h>
#include <oneapi/dnnl/dnnl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "operands/operations.h"
#include "runner.h"

enum { MAX_CASES = 512, NAME_WIDTH = 52, SUMMARY_WIDTH = 72, RATIO_WIDTH = 11 };

typedef struct {
    int cases;
    double log_sum, worst;
    const char *worst_case;
} tally;

static bench_case cases[MAX_CASES]; /* of the current group; only their names and numbers are still valid */
static int case_count;
static FILE *csv;

static const char *openmp_library(void)
{
    Dl_info library;
    if (!dladdr(dlsym(RTLD_DEFAULT, "omp_get_max_threads"), &library))
        return "unknown";
    const char *path = realpath(library.dli_fname, NULL);
    if (!path)
        return library.dli_fname;
    defer(free, (void *)path);
    return strrchr(path, '/') + 1;
}

static void print_setup(void)
{
    const dnnl_version_t *onednn = dnnl_version();
    printf("dnnb %s (%s), oneDNN %d.%d.%d", dnnb_version_string(), dnnb_isa(), onednn->major, onednn->minor,
           onednn->patch);
    if (WITH_PYTORCH)
        printf(", PyTorch %s", pytorch_version());
    if (WITH_EIGEN)
        printf(", Eigen %s", EIGEN_VERSION);
    printf(", threads: %d (%s)\n", omp_get_max_threads(), openmp_library());
}

void report_begin(const char *csv_path)
{
    if (csv_path) {
        csv = fopen(csv_path, "w");
        if (!csv)
            fail("cannot write %s: %s", csv_path, strerror(errno));
        fputs("case,threads,contender,kernel,seconds,flops,bytes,ratio\n", csv);
    }
    print_setup();
    if (getenv("OMP_WAIT_POLICY"))
        printf("OMP_WAIT_POLICY is %s, which changes the time of short threaded calls.\n", getenv("OMP_WAIT_POLICY"));
    puts("A ratio is dnnb's speed over that column's: above 1, dnnb is faster.");
}

void report_end(void)
{
    if (csv && (ferror(csv) | fclose(csv)))
        fail("cannot finish the CSV file: %s", strerror(errno));
}

static bool same_columns(const bench_case *a, const bench_case *b)
{
    bool same = a->count == b->count && (a->flops > 0) == (b->flops > 0);
    for (int i = 0; i < a->count && same; i++)
        same = strcmp(a->contenders[i].name, b->contenders[i].name) == 0;
    return same;
}

static void print_heading(const bench_case *c)
{
    printf("\n%-*s %10s %8s", NAME_WIDTH, "case", "time", c->flops > 0 ? "GFLOP/s" : "GB/s");
    for (int i = 1; i < c->count; i++)
        printf(" %*s", RATIO_WIDTH, c->contenders[i].name);
    puts("  kernel");
}

static void print_row(const bench_case *c)
{
    const double time = c->seconds[0];
    const bool short_call = time < 1e-3;
    printf("%-*s %7.2f %s %8.1f", NAME_WIDTH, c->name, time * (short_call ? 1e6 : 1e3), short_call ? "us" : "ms",
           (c->flops > 0 ? c->flops : c->bytes) / time * 1e-9);
    for (int i = 1; i < c->count; i++) {
        if (c->contenders[i].yardstick != 0)
            printf(" %*.0f%%", RATIO_WIDTH - 1, 100 * c->seconds[i] / time);
        else
            printf(" %*.2fx", RATIO_WIDTH - 1, c->seconds[i] / time);
    }
    printf("  %s", c->contenders[0].kernel);
    for (int i = 1; i < c->count; i++)
        if (strcmp(c->contenders[i].name, "onednn") == 0)
            printf(" (onednn: %s)", c->contenders[i].kernel);
    putchar('\n');
}

void report_case(const bench_case *c)
{
    if (case_count == MAX_CASES)
        fail("a group has more than %d cases", MAX_CASES);
    if (case_count == 0 || !same_columns(c, &cases[case_count - 1]))
        print_heading(c);
    print_row(c);
    cases[case_count++] = *c;

    for (int i = 0; i < c->count && csv; i++)
        fprintf(csv, "\"%s\",%d,%s,\"%s\",%.6g,%.0f,%.0f,%.4f\n", c->name, omp_get_max_threads(), c->contenders[i].name,
                c->contenders[i].kernel, c->seconds[i], c->flops, c->bytes, c->seconds[i] / c->seconds[0]);
    fflush(NULL); /* so that an interrupted run keeps what it measured */
}

/* Infinite if the case has no such contender. */
static double ratio_to(const bench_case *c, const char *name)
{
    for (int i = 1; i < c->count; i++)
        if (strcmp(c->contenders[i].name, name) == 0)
            return c->seconds[i] / c->seconds[0];
    return INFINITY;
}

static tally summarise(unsigned tags, const char *const *against, size_t count)
{
    tally s = {.worst = INFINITY};
    for (const bench_case *c = cases; c < cases + case_count; c++) {
        double ratio = INFINITY;
        for (size_t i = 0; i < count && against[i]; i++)
            ratio = fmin(ratio, ratio_to(c, against[i]));
        if ((c->tags & tags) != tags || isinf(ratio))
            continue;
        s.cases++;
        s.log_sum += log(ratio);
        if (ratio < s.worst) {
            s.worst = ratio;
            s.worst_case = c->name;
        }
    }
    return s;
}

static void print_summary(const summary *t, tally s)
{
    printf("| %-*s | %5d | %5.2f | %5.2f | `%s`", SUMMARY_WIDTH, t->what, s.cases, exp(s.log_sum / s.cases), s.worst,
           s.worst_case);
    for (size_t i = 0; i < COUNT(t->against) && t->against[i]; i++)
        if (summarise(t->tags, &t->against[i], 1).cases == 0)
            printf(", without %s", t->against[i]);
    puts(" |");
}

void report_group(const group *finished)
{
    int rows = 0;
    for (size_t i = 0; i < finished->summary_count; i++) {
        const summary *t = &finished->summaries[i];
        const tally s = summarise(t->tags, t->against, COUNT(t->against));
        if (s.cases == 0)
            continue;
        if (rows++ == 0)
            printf("\n| %-*s | cases |  mean | worst | worst case |\n| --- | ---: | ---: | ---: | --- |\n",
                   SUMMARY_WIDTH, "work");
        print_summary(t, s);
    }
    case_count = 0;
}
