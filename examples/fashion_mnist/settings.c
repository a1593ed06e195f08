#include "settings.h"

#include <getopt.h>

#include "dataset.h"
#include "flags.h"

enum { MATH, SEED, HELP };

static const struct option flags[] = {{"math", required_argument, NULL, MATH},
                                      {"seed", required_argument, NULL, SEED},
                                      {"help", no_argument, NULL, HELP},
                                      {0}};

static _Noreturn void exit_with_usage(const char *program, int status)
{
    fprintf(status == EXIT_SUCCESS ? stdout : stderr,
            "usage: %s [--math default|bf16|fast] [--seed N] [folder of IDX files, by default %s]\n", program,
            DEFAULT_DATA_FOLDER);
    exit(status);
}

settings settings_parse(int argc, char **argv)
{
    settings chosen = {.folder = DEFAULT_DATA_FOLDER, .math = DNNB_MATH_DEFAULT, .seed = 1};
    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (flag == MATH)
            chosen.math = parse_math(optarg);
        else if (flag == SEED)
            chosen.seed = (uint64_t)parse_count("seed", optarg, 0, INT64_MAX);
        else
            exit_with_usage(argv[0], flag == HELP ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    if (argc - optind > 1)
        exit_with_usage(argv[0], EXIT_FAILURE);
    if (optind < argc)
        chosen.folder = argv[optind];
    return chosen;
}
