/* How a softmax's rows are dealt to a GPU's threads: the terms that a lane holds, the teams, the rounds and the slices.
   Both functions take a job that has its sizes and its pass, and its first input. */
#ifndef DNNB_CUDA_SOFTMAX_TEAMS_H
#define DNNB_CUDA_SOFTMAX_TEAMS_H

#include "cuda/backend.h"
#include "cuda/kernels/jobs.h"
#include "cuda/operations.h"

/* A row has up to loose_terms outside whole vectors, or that is -1. Returns whether the lanes are to take vectors. */
bool dnnb_plain_softmax_teams(const cuda_engine *engine, const view *input, int loose_terms, gpu_softmax *job);

void dnnb_any_softmax_teams(const cuda_engine *engine, const view *input, gpu_softmax *job);

#endif
