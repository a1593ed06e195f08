/* The command line. */
#ifndef GPT_SETTINGS_H
#define GPT_SETTINGS_H

#include "gpt.h"

enum { BYTE_VALUES = 256 };

typedef struct {
    gpt_config model;
    int64_t steps, sample, seed;
    double learning_rate;
    const char *path;
} settings;

/* Exits on --help and on a mistake. */
settings settings_parse(int argc, char **argv);

#endif
