/* The first question of routing: may oneDNN have this problem? Each function gives the reason why not, or NULL.

   A problem is in the form that oneDNN would get, and the answer depends on nothing but its arguments. What these
   structs cannot say never reaches oneDNN. */
#ifndef DNNB_ONEDNN_FAULTS_H
#define DNNB_ONEDNN_FAULTS_H

#include <dnnb/activation.h>

#include "onednn/platform.h"

enum { IMPLEMENTATION_NAME_BYTES = 48 };

/* A matrix as BLAS describes one. */
typedef struct {
    dnnb_dtype type;
    int64_t rows, columns;
    bool column_major;
    int64_t leading_dimension;
} plain_matrix;

static inline bool is_padded(plain_matrix of)
{
    return of.leading_dimension != (of.column_major ? of.rows : of.columns);
}

/* c = activation(alpha * a * b + bias) + beta * c, with k above 0 and c row-major.

   There is no batch. When oneDNN splits a sum between threads it loses track of one (3.1 to 3.13, in different ways),
   and 3.11 and 3.12 take a padded batch stride for a row's. So dnnb runs the primitive once for each matrix. */
typedef struct {
    plain_matrix a, b, c;
    double alpha, beta;
    bool has_bias;
    dnnb_activation activation;
} plain_matmul;

const char *dnnb_matmul_fault(platform on, const plain_matmul *problem);

/* Whether oneDNN's post-op for this activation gives dnnb's results. */
bool dnnb_post_op_is_faithful(dnnb_activation activation);

/* Softmax or logsoftmax, either way, on packed rows. */
typedef struct {
    dnnb_dtype type;
    int64_t terms;
    bool is_causal;
} plain_softmax;

const char *dnnb_softmax_fault(const plain_softmax *problem);

/* A packed tensor of one group, with three dimensions of space. For weights, count is the output channels. */
typedef struct {
    dnnb_dtype type;
    int64_t count, channels, space[DNNB_MAX_SPATIAL_RANK];
    bool is_channels_last;
} plain_image;

/* Which of y, x and w a pass computes, from the other two. */
typedef enum { PASS_FORWARD, PASS_DATA, PASS_WEIGHTS } convolution_pass_kind;

/* padding_after is as far as the last window reaches past x, and so is negative if it stops short. */
typedef struct {
    convolution_pass_kind kind;
    plain_image x, w, y;
    int64_t stride[DNNB_MAX_SPATIAL_RANK], dilation[DNNB_MAX_SPATIAL_RANK];
    int64_t padding_before[DNNB_MAX_SPATIAL_RANK], padding_after[DNNB_MAX_SPATIAL_RANK];
} plain_convolution;

/* Its kernels have 32-bit offsets, and pad the channels to 16. No primitive's x, w or y is larger than this in f32. */
enum { MAX_CONVOLUTION_BYTES = 1 << 27 };

const char *dnnb_convolution_fault(platform on, const plain_convolution *problem);
/* Whether an infinity or a NaN in either factor may reach results that lack it. Finite values are safe. */
bool dnnb_convolution_spreads_non_finite(const plain_convolution *problem);

/* The code that oneDNN has chosen for a problem, which is known only once it has been asked. */
typedef struct {
    char name[IMPLEMENTATION_NAME_BYTES]; /* such as "brg_matmul:avx2" */
    dnnb_dtype type;                      /* of the first input */
    int threads;
    int64_t scratchpad_bytes;
} implementation;

const char *dnnb_implementation_fault(platform on, const implementation *offered);

#endif
