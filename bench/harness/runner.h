/* What the parts of the harness say to each other. Groups and peers need only harness.h. */
#ifndef BENCH_RUNNER_H
#define BENCH_RUNNER_H

#include "harness.h"

enum { NAME_SIZE = 80 };

typedef struct {
    char name[NAME_SIZE];
    double flops, bytes;
    unsigned tags;
    int count;
    contender contenders[MAX_CONTENDERS];
    double seconds[MAX_CONTENDERS];
} bench_case;

/* main.c */
bool is_selected(const char *case_name);
double seconds_per_contender(void);

/* case.c */
int disagreements(void);

/* report.c */
void report_begin(const char *csv_path);
void report_case(const bench_case *c);
void report_group(const group *finished);
void report_end(void);

#endif
