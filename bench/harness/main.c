/* The command line, and the loop over the groups. harness.h describes the method. */
#include <getopt.h>
#include <omp.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "runner.h"

enum { MAX_GROUPS = 32, MAX_REQUESTS = 256, MAX_SECONDS = 3600, SHAPE_FLAG = 1000 /* plus the group's index */ };

static const group *groups[MAX_GROUPS];
static int group_count;

static struct {
    double seconds;
    const char *csv;
    bool list;
    int pattern_count, shape_count;
    struct {
        const char *text;
        regex_t regex;
    } patterns[MAX_REQUESTS];
    struct {
        const group *owner;
        const char *text;
    } shapes[MAX_REQUESTS];
} settings = {.seconds = 0.15};

static bool filtering;
static int selected_count;

void group_register(const group *added)
{
    if (group_count == MAX_GROUPS)
        fail("more than %d groups", MAX_GROUPS);
    int place = group_count++;
    for (; place > 0 && groups[place - 1]->position > added->position; place--)
        groups[place] = groups[place - 1];
    groups[place] = added;
}

bool is_selected(const char *case_name)
{
    bool matches = !filtering;
    for (int i = 0; i < settings.pattern_count && !matches; i++)
        matches = regexec(&settings.patterns[i].regex, case_name, 0, NULL, 0) == 0;
    selected_count += matches;
    if (matches && settings.list)
        puts(case_name);
    return matches && !settings.list;
}

double seconds_per_contender(void)
{
    return settings.seconds;
}

static void print_usage(void)
{
    printf(
        "usage: dnnb_bench [options] [PATTERN...]\n"
        "Times dnnb against its peers, on the cases whose names match any PATTERN (an extended regular expression).\n\n"
        "  --filter PATTERN  one more pattern\n"
        "  --threads N       for every contender (default: OpenMP's, now %d)\n"
        "  --seconds S       per contender per case (default: %g)\n"
        "  --csv FILE        also write every time there\n"
        "  --list            print the cases' names and run nothing\n\n"
        "Shapes of your own, in place of the built-in cases; each flag may be repeated:\n",
        omp_get_max_threads(), settings.seconds);
    for (int i = 0; i < group_count; i++)
        if (groups[i]->run_shape)
            printf("  --%s %s\n", groups[i]->name, groups[i]->shape_syntax);
    puts("\nGroups:");
    for (int i = 0; i < group_count; i++)
        printf("  %s%s\n", groups[i]->name, groups[i]->on_request ? " (only if a pattern spells its name)" : "");
}

static void add_pattern(const char *text)
{
    if (settings.pattern_count == MAX_REQUESTS)
        fail("more than %d patterns", MAX_REQUESTS);
    settings.patterns[settings.pattern_count].text = text;
    regex_t *regex = &settings.patterns[settings.pattern_count++].regex;
    const int error = regcomp(regex, text, REG_EXTENDED | REG_NOSUB);
    if (error) {
        char reason[NAME_SIZE];
        regerror(error, regex, reason, sizeof reason);
        fail("pattern '%s': %s", text, reason);
    }
}

static void add_shape(const group *owner, const char *text)
{
    if (settings.shape_count == MAX_REQUESTS)
        fail("more than %d shapes", MAX_REQUESTS);
    settings.shapes[settings.shape_count].owner = owner;
    settings.shapes[settings.shape_count++].text = text;
}

static void set_threads(const char *text)
{
    const char *rest = text;
    int64_t threads;
    if (parse_sizes(&rest, 1, &threads) != 1 || *rest || threads > DNNB_MAX_THREADS)
        fail("--threads is '%s', not a count from 1 to %d", text, DNNB_MAX_THREADS);
    omp_set_num_threads((int)threads);
}

static void set_seconds(const char *text)
{
    char *rest;
    settings.seconds = strtod(text, &rest);
    if (*rest || !(settings.seconds > 0 && settings.seconds <= MAX_SECONDS))
        fail("--seconds is '%s', not a time above 0 and up to %d", text, MAX_SECONDS);
}

static void parse_flags(int argc, char **argv)
{
    enum { FIXED_FLAGS = 6 };
    struct option flags[FIXED_FLAGS + MAX_GROUPS + 1] = {
        {"filter", required_argument, NULL, 'f'},  {"threads", required_argument, NULL, 't'},
        {"seconds", required_argument, NULL, 's'}, {"csv", required_argument, NULL, 'c'},
        {"list", no_argument, NULL, 'l'},          {"help", no_argument, NULL, 'h'}};
    for (int i = 0, count = FIXED_FLAGS; i < group_count; i++)
        if (groups[i]->run_shape)
            flags[count++] = (struct option){groups[i]->name, required_argument, NULL, SHAPE_FLAG + i};

    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        switch (flag) {
        case 'f': add_pattern(optarg); break;
        case 't': set_threads(optarg); break;
        case 's': set_seconds(optarg); break;
        case 'c': settings.csv = optarg; break;
        case 'l': settings.list = true; break;
        case 'h': print_usage(); exit(EXIT_SUCCESS);
        case '?': fail("see --help");
        default: add_shape(groups[flag - SHAPE_FLAG], optarg);
        }
    }
    while (optind < argc)
        add_pattern(argv[optind++]);
}

static bool wants_built_in_cases(const group *g)
{
    if (settings.pattern_count == 0)
        return settings.shape_count == 0 && !g->on_request;
    bool wanted = !g->on_request;
    for (int i = 0; i < settings.pattern_count && !wanted; i++)
        wanted = strstr(settings.patterns[i].text, g->name) != NULL;
    return wanted;
}

static void run_group(const group *g)
{
    filtering = false;
    for (int i = 0; i < settings.shape_count; i++)
        if (settings.shapes[i].owner == g && !g->run_shape(settings.shapes[i].text))
            fail("--%s is '%s', not %s", g->name, settings.shapes[i].text, g->shape_syntax);
    filtering = settings.pattern_count > 0;
    if (wants_built_in_cases(g))
        g->run_cases();
    report_group(g);
}

int main(int argc, char **argv)
{
    parse_flags(argc, argv);
    omp_set_dynamic(0);
#ifdef __GLIBC__
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
#endif
    if (!settings.list)
        report_begin(settings.csv);
    for (int i = 0; i < group_count; i++)
        run_group(groups[i]);
    report_end();

    if (selected_count == 0)
        fail("no case matches; --list prints their names");
    if (disagreements() > 0)
        fail("contenders disagree in %d of %d cases", disagreements(), selected_count);
    return EXIT_SUCCESS;
}
