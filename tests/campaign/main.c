/* The campaign's command line. */
#define _GNU_SOURCE
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>

#include "campaign.h"

enum { DEFAULT_CALLS = 100000, DEFAULT_TIMEOUT = 120, MAX_JOBS = 512, EXIT_USAGE = 2 };
static const int64_t MAX_COUNT = INT64_C(1) << 48;

static void print_usage(FILE *to, const char *program)
{
    fprintf(to,
            "usage: %s [OPTION...] [LIBDNNL...]\n"
            "Checks random calls on the oneDNN that dnnb was linked with, and on each libdnnl.so.3 named.\n"
            "  --calls N     how many calls to make (%d)\n"
            "  --seed N      the first seed (0); each seed makes %d calls\n"
            "  --jobs N      how many processes run at a time (one for each core)\n"
            "  --timeout N   the seconds after which a case counts as hung (%d)\n"
            "  --case SEED   runs just this case, in this process\n",
            program, DEFAULT_CALLS, CALLS_PER_CASE, DEFAULT_TIMEOUT);
}

static int64_t number(const char *name, const char *text, int64_t low, int64_t high)
{
    char *end = NULL;
    const int64_t value = strtoll(text, &end, 10);
    if (end == text || *end || value < low || value > high) {
        fprintf(stderr, "%s is \"%s\", not a whole number from %" PRId64 " to %" PRId64 "\n", name, text, low, high);
        exit(EXIT_USAGE);
    }
    return value;
}

static int core_count(void)
{
    cpu_set_t cores;
    CHECK_EQ(sched_getaffinity(0, sizeof cores, &cores), 0);
    return CPU_COUNT(&cores);
}

int main(int argc, char **argv)
{
    static const struct option known[] = {
        {"calls", required_argument, NULL, 'n'}, {"seed", required_argument, NULL, 's'},
        {"jobs", required_argument, NULL, 'j'},  {"timeout", required_argument, NULL, 't'},
        {"case", required_argument, NULL, 'c'},  {"worker", required_argument, NULL, 'w'},
        {"help", no_argument, NULL, 'h'},        {0}};
    campaign_options options = {
        .program = argv[0], .calls = DEFAULT_CALLS, .jobs = core_count(), .timeout = DEFAULT_TIMEOUT};
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        switch (letter) {
        case 'n': options.calls = number("--calls", optarg, 1, MAX_COUNT); break;
        case 's': options.first_seed = number("--seed", optarg, 0, MAX_COUNT); break;
        case 'j': options.jobs = (int)number("--jobs", optarg, 1, MAX_JOBS); break;
        case 't': options.timeout = (int)number("--timeout", optarg, 1, INT32_MAX); break;
        case 'c': repeat_case(number("--case", optarg, 0, 2 * MAX_COUNT)); return EXIT_SUCCESS;
        case 'w': run_batch((int)number("--worker", optarg, 0, INT32_MAX)); return EXIT_SUCCESS;
        case 'h': print_usage(stdout, argv[0]); return EXIT_SUCCESS;
        default: print_usage(stderr, argv[0]); return EXIT_USAGE;
        }
    }
    options.libraries = (const char *const *)argv + optind;
    options.library_count = argc - optind;
    return supervise(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
}
