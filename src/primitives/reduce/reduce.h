/* Reductions as jobs for the row frame. A row is all the terms of one result. */
#ifndef DNNB_REDUCE_REDUCE_H
#define DNNB_REDUCE_REDUCE_H

#include <dnnb/reduce.h>

#include "frame/rows.h"

/* The measures that every operation has: its result, which conclude leaves; the place of a minimum or a maximum; and
   dy. Each operation numbers its others from OWN_MEASURES. */
enum { RESULT, PLACE, DY, OWN_MEASURES };

/* The job's context. */
typedef struct {
    dnnb_reduce_options options;
    bool is_backward, has_indices;
    matrix y, indices; /* forward's outputs, with a column for each row; NULL data if absent */
} reduce_rows;

/* Sets the job's measure, merge and conclude, and for a backward pass its finish, which writes dx. */
void dnnb_reduce_steps(row_job *job);

#endif
