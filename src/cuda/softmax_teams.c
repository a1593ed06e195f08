#include "cuda/softmax_teams.h"

#include "cuda/views.h"

/* These come from timing every choice of terms, lanes and block on an H200, on rows of 3 to 128,256 terms. The kernels
   then had a longer set-up, so time them again before relying on the last few percent. */
enum {
    LEAST_BLOCK_LOG2 = 7,       /* smaller blocks leave a multiprocessor short of threads */
    LARGEST_BLOCK_LOG2 = 9,     /* two fit on a multiprocessor, so that one loads while the other reduces */
    LANES_FOR_VECTORS_LOG2 = 3, /* a team's load then fills a cache line */
    LANES_FOR_TERMS_LOG2 = 5,
    BLOCKS_TO_FILL = 2,     /* for each multiprocessor */
    MIN_ROUNDS_TO_SLICE = 4 /* fewer take less time than a second launch */
};

static int lanes_log2_for(const gpu_softmax *job, int held_terms)
{
    return ceil_log2(ceil_div(job->terms, held_terms));
}

/* As many terms as leave the row so many lanes, within the limits. */
static int terms_to_hold(const gpu_softmax *job, int lanes_log2, int least, int most)
{
    return (int)clamp((INT64_C(1) << ceil_log2(job->terms)) >> lanes_log2, least, most);
}

/* Across rows, a block takes a warp's width of neighbours if they are there. */
static void form_teams(const view *input, bool across, int largest_block_log2, gpu_softmax *job)
{
    const int least_rows_log2 = across ? (int)min(ceil_log2(nest_run(&input->rows)), WARP_LOG2) : 0;
    const int lanes_log2 = (int)min(lanes_log2_for(job, job->held_terms), largest_block_log2 - least_rows_log2);
    job->teams = (gpu_teams){.lanes_log2 = lanes_log2,
                             .rows_log2 = (int)max(LEAST_BLOCK_LOG2 - lanes_log2, least_rows_log2),
                             .across = across};
}

static void cut_into_slices(const cuda_engine *engine, gpu_softmax *job)
{
    job->rounds = job->rounds_per_slice = ceil_div(job->terms, (int64_t)job->held_terms << job->teams.lanes_log2);
    job->slices = 1;
    if (job->rounds < MIN_ROUNDS_TO_SLICE)
        return;
    const int64_t blocks = ceil_div(job->rows, INT64_C(1) << job->teams.rows_log2);
    const int64_t wanted = max((int64_t)BLOCKS_TO_FILL * engine->multiprocessors / blocks, 1);
    job->rounds_per_slice = ceil_div(job->rounds, wanted);
    job->slices = (int)ceil_div(job->rounds, job->rounds_per_slice);
}

/* The terms that a lane holds in vectors, or 0 if the row is too short to have a lane for each loose term. A lane holds
   at least two vectors, to have enough bytes in flight. */
static int terms_in_vectors(const gpu_softmax *job, dnnb_dtype type, int loose_terms)
{
    const int loose_lanes_log2 = ceil_log2(loose_terms);
    const int held = terms_to_hold(job, (int)max(LANES_FOR_VECTORS_LOG2, loose_lanes_log2), 2 * vector_terms(type),
                                   MOST_HELD_TERMS(dtype_bytes(type), job->backward, true));
    return lanes_log2_for(job, held) >= loose_lanes_log2 ? held : 0;
}

static int single_terms(const gpu_softmax *job, dnnb_dtype type, bool across)
{
    const int least = job->terms <= LEAST_HELD_TERMS ? LEAST_HELD_TERMS : 2 * LEAST_HELD_TERMS;
    return terms_to_hold(job, across ? 0 : LANES_FOR_TERMS_LOG2, least,
                         MOST_HELD_TERMS(dtype_bytes(type), job->backward, false));
}

bool dnnb_plain_softmax_teams(const cuda_engine *engine, const view *input, int loose_terms, gpu_softmax *job)
{
    const int in_vectors = loose_terms < 0 ? 0 : terms_in_vectors(job, input->type, loose_terms);
    const bool across = !in_vectors && is_column_major(input);
    job->held_terms = in_vectors ? in_vectors : single_terms(job, input->type, across);
    form_teams(input, across, LARGEST_BLOCK_LOG2, job);
    cut_into_slices(engine, job);
    return in_vectors > 0;
}

void dnnb_any_softmax_teams(const cuda_engine *engine, const view *input, gpu_softmax *job)
{
    job->held_terms = ANY_SOFTMAX_TERMS;
    form_teams(input, is_column_major(input), SMALL_BLOCK_LOG2, job);
    cut_into_slices(engine, job);
}
