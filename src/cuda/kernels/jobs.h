/* dnnb's own GPU kernels, as C sees them. They know nothing of streams or descriptors. A job goes to its kernel by
   value, and each function here only queues it on the current GPU.

   All work on rows. The threads of a block form a team for each of its rows, and a team's lanes go through the
   row in rounds. In each round a lane holds a few of the row's terms in registers:

       term       0 1 2 3 4 5 6 7 | 8 9 ...       4 lanes that hold 2 terms each
       lane       0 1 2 3 0 1 2 3 | 0 1 ...
       round      0               | 1                                                                              */
#ifndef DNNB_CUDA_KERNELS_JOBS_H
#define DNNB_CUDA_KERNELS_JOBS_H

#include <stdbool.h>

#include <cuda_runtime_api.h>

#include <dnnb/tensor.h>

DNNB_BEGIN_DECLS

enum { WARP_LOG2 = 5, SMALL_BLOCK_LOG2 = 8, MAX_BLOCK_LOG2 = 10, VECTOR_BYTES = 16 };

enum { INDEX_BATCH, INDEX_ROW, INDEX_COLUMN, INDICES };

/* Two operands' dimensions, and a loop for each of two indices that have none. */
enum { MAX_GPU_LOOPS = 2 * DNNB_MAX_RANK + 2 };

typedef struct {
    int64_t size, stride;
} gpu_loop;

/* A batch of matrices, like a view but a third of its size, which shows in the time of a launch. Index i is the loops
   from first_loop[i] up to first_loop[i + 1], innermost first. */
typedef struct {
    void *data;
    dnnb_dtype type;
    uint8_t first_loop[INDICES + 1];
    gpu_loop loops[MAX_GPU_LOOPS];
} gpu_view;

/* A block has 2^rows_log2 teams of 2^lanes_log2 lanes, and at least a warp in all. Neighbouring threads should touch
   neighbouring memory, so they are lanes of one team, or with across, the same lane of neighbouring teams. */
typedef struct {
    int lanes_log2, rows_log2;
    bool across;
} gpu_teams;

/* to = alpha * from + beta * to, on a box of each that starts at its origin. */
typedef struct {
    gpu_view from, to;
    int64_t from_origin[INDICES], to_origin[INDICES], sizes[INDICES];
    double alpha, beta;
    bool in_f64;
    gpu_teams teams;
} gpu_stage;

enum { STAGE_TERMS = 16 }; /* that a lane holds */

cudaError_t dnnb_gpu_stage(const gpu_stage *job, cudaStream_t stream);

/* c = alpha * a * b' + beta * c, where a is [batch, m, k] and b is [batch, n, k]. With k = 0 neither is read. */
typedef struct {
    gpu_view a, b, c;
    int64_t batch, m, n, k;
    double alpha, beta;
    bool in_f64;
    bool a_across, b_across; /* its rows are closer together than its terms */
} gpu_gemm;

enum { GEMM_TILE_LOG2 = 5, GEMM_TILE = 1 << GEMM_TILE_LOG2 };

cudaError_t dnnb_gpu_gemm(const gpu_gemm *job, cudaStream_t stream);

/* What softmax knows of a slice of a row. */
typedef struct {
    double peak, sum;
} gpu_measure;

/* Rows that are too few to fill the GPU are cut into slices, which are measured in one launch and finished in a second.
 */
typedef enum { WHOLE_ROWS, MEASURE_SLICES, FINISH_SLICES } gpu_softmax_step;

/* The tensors of a softmax: x or dy, then y in the backward pass, and the result. */
enum { SOFTMAX_IN, SOFTMAX_Y, SOFTMAX_OUT, SOFTMAX_TENSORS };

typedef struct {
    int64_t rows, terms;
    int64_t queries, causal_offset; /* as in cuda_softmax */
    double scale;
    bool backward, log, zero_masked_rows;

    int held_terms; /* by a lane in a round */
    gpu_teams teams;
    int64_t rounds, rounds_per_slice;
    int slices;
    gpu_softmax_step step;
    gpu_measure *measures; /* [rows, slices] */
} gpu_softmax;

/* Any softmax, in small blocks. The views hold one matrix each. */
typedef struct {
    gpu_softmax softmax;
    gpu_view tensors[SOFTMAX_TENSORS];
    double alpha, beta;
    bool in_f64;
} gpu_any_softmax;

enum { ANY_SOFTMAX_TERMS = 16 }; /* that a lane holds */

cudaError_t dnnb_gpu_any_softmax(const gpu_any_softmax *job, cudaStream_t stream);

/* Term t of row r is element r / run * run_stride + r % run * row_stride + t * term_stride. */
typedef struct {
    void *data;
    int64_t run_stride, row_stride, term_stride;
} gpu_rows;

/* The usual softmax, in a fraction of the instructions: there is no blend, and the tensors have one type, which sets
   the arithmetic and which they are aligned to. A lane holds a power of two of terms, within the limits below. */
typedef struct {
    gpu_softmax softmax;
    gpu_rows tensors[SOFTMAX_TENSORS];
    int64_t run;
    dnnb_dtype type;
    /* Whether lanes take their terms in vectors, two or more. Then there is no causal mask, and a row is contiguous and
       starts at the same place within a vector in each tensor. Its terms outside whole vectors need a lane each. */
    bool in_vectors;
} gpu_plain_softmax;

enum { LEAST_HELD_TERMS = 4 };

/* What fits in 64 registers. The backward pass holds two tensors, but halves that come in vectors stay packed. A lane
   that holds fewer has a row of one round, in a small block. */
#define MOST_HELD_TERMS(element_bytes, backward, in_vectors) \
    (((element_bytes) == 8 ? 16 : 32) / ((backward) && !((element_bytes) == 2 && (in_vectors)) ? 2 : 1))

cudaError_t dnnb_gpu_plain_softmax(const gpu_plain_softmax *job, cudaStream_t stream);

DNNB_END_DECLS
#endif
