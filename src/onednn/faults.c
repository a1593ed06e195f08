/* Versions and conditions come from running oneDNN where that was possible, and otherwise from its source and the
   commits that mended it. Each rule is wider than its fault, never narrower. */
#include "onednn/faults.h"

#include <string.h>

#include "support/arithmetic.h"
#include "support/dtype.h"

enum {
    /* Code generation fails, or wraps round unnoticed, once 16 rows are 2^31 bytes. This leaves room for 128. */
    MAX_STRIDE_BYTES = 1 << 24,
    /* From here on, oneDNN may split the sum over a column-major a between threads. */
    MIN_SPLIT_TERMS = 2048,
    /* s32 results pass through f32, which holds a sum of this many u8 * s8 exactly. */
    MAX_EXACT_INT8_TERMS = (1 << 24) / (255 * 128),
    /* A row of an AMX tile holds this many halves. */
    AMX_TILE_TERMS = 32,
    /* About twice the most that dnnb's own product takes. A split sum asks for all of c's padding, for each thread. */
    MAX_SCRATCHPAD_BYTES_PER_THREAD = 16 << 20,
    /* Softmax keeps one running sum for each lane, whose error would exceed dnnb's bound on longer rows. */
    MAX_SOFTMAX_TERMS = 4096,
    /* The faults that come with much padding were seen from 15 on, with AVX-512. This is half of that. */
    MAX_SAFE_PADDING = 7
};

static bool is_out_of_reach(plain_matrix of)
{
    const int64_t stride_bytes = of.leading_dimension * dtype_bytes(of.type);
    const int64_t lines = of.column_major ? of.columns : of.rows;
    return stride_bytes > MAX_STRIDE_BYTES || stride_bytes * lines > INT32_MAX;
}

/* Vectors take special paths. One writes a strided c as if it were packed (3.7 on), one reads a strided a so (3.6 to
   3.10), and one overruns its scratchpad (3.11 and 3.12). Odd strides on a dimension of size 1 mislead them all. */
static bool has_vector(const plain_matmul *problem)
{
    return problem->c.rows == 1 || problem->c.columns == 1 || problem->a.columns == 1;
}

static const char *shape_fault(platform on, const plain_matmul *problem)
{
    if (has_vector(problem))
        return "it mishandles vectors";
    if (is_out_of_reach(problem->a) || is_out_of_reach(problem->b) || is_out_of_reach(problem->c))
        return "its 32-bit offsets would overflow";
    if (on.version < ONEDNN_VERSION(3, 4, 0) && problem->a.column_major && problem->a.columns >= MIN_SPLIT_TERMS)
        return "adding up a split sum can run past the end of a row";
    return NULL;
}

/* For the types that run on AMX, if the CPU has it. */
static const char *amx_fault(platform on, const plain_matmul *problem)
{
    if (!platform_has(on, HAS_AMX))
        return NULL;
    if (on.version < ONEDNN_VERSION(3, 11, 1))
        return "on AMX it sizes several buffers wrongly, and can lose the old c";
    if (on.version < ONEDNN_VERSION(3, 13, 1) && is_padded(problem->a))
        return "on AMX it corrupts an a with padded rows";
    if (dtype_is_floating(problem->a.type) && problem->a.columns % AMX_TILE_TERMS != 0)
        return "on AMX a ragged sum runs on into the next row of a, and picks up its NaNs";
    return NULL;
}

static const char *float_fault(platform on, const plain_matmul *problem)
{
    const dnnb_dtype type = problem->a.type;
    if (type != problem->b.type || (problem->c.type != type && problem->c.type != DNNB_F32))
        return "it lacks these mixed types";
    if (type == DNNB_F32)
        return NULL;
    if (type != DNNB_BF16 && type != DNNB_F16)
        return "it lacks this type";
    /* Emulation is up to three times slower than dnnb's kernels, and on Arm f16 is summed in f16 before 3.9. */
    if (!platform_has(on, type == DNNB_BF16 ? HAS_AVX512_BF16 : HAS_AMX_FP16))
        return "it would emulate this type";
    if (on.version < ONEDNN_VERSION(3, 13, 0) && problem->a.columns % 2 != 0)
        return "an odd sum of halves can turn infinity into NaN";
    return amx_fault(on, problem);
}

static const char *integer_fault(platform on, const plain_matmul *problem)
{
    if (problem->b.type != DNNB_S8 || problem->c.type != DNNB_S32)
        return "it lacks these integer types";
    if (!platform_has(on, HAS_AVX512_VNNI) && !platform_has(on, HAS_AVX2_VNNI))
        return "without VNNI its sums saturate at 16 bits";
    if (problem->a.columns > MAX_EXACT_INT8_TERMS || problem->alpha != 1 || problem->beta != 0 || problem->has_bias)
        return "it rounds integer results through f32";
    return amx_fault(on, problem);
}

const char *dnnb_matmul_fault(platform on, const plain_matmul *problem)
{
    if (!dnnb_post_op_is_faithful(problem->activation))
        return "its post-op mistreats special values";
    const char *fault = dtype_is_byte(problem->a.type) ? integer_fault(on, problem) : float_fault(on, problem);
    return fault ? fault : shape_fault(on, problem);
}

/* oneDNN's ReLU turns NaN into 0, and so does its scalar sigmoid. Its GELUs and SiLU turn -inf into NaN, and its GELUs
   lose their negative tails. */
bool dnnb_post_op_is_faithful(dnnb_activation activation)
{
    return activation == DNNB_ACTIVATION_NONE || activation == DNNB_ACTIVATION_TANH;
}

const char *dnnb_softmax_fault(const plain_softmax *problem)
{
    if (problem->type != DNNB_F32)
        return "it lacks this type";
    if (problem->is_causal)
        return "it has no causal mask";
    if (problem->terms > MAX_SOFTMAX_TERMS)
        return "it loses accuracy on long rows";
    return NULL;
}

static int64_t pixels_in(const plain_image *of)
{
    return of->space[0] * of->space[1] * of->space[2];
}

static const char *convolution_type_fault(platform on, const plain_convolution *problem)
{
    const plain_image *const results[] = {
        [PASS_FORWARD] = &problem->y, [PASS_DATA] = &problem->x, [PASS_WEIGHTS] = &problem->w};
    const dnnb_dtype type = problem->kind == PASS_FORWARD ? problem->x.type : problem->y.type;
    const dnnb_dtype other = problem->kind == PASS_WEIGHTS ? problem->x.type : problem->w.type;
    const dnnb_dtype result = results[problem->kind]->type;
    if (type != other || (result != type && result != DNNB_F32))
        return "it lacks these mixed types";
    if (type == DNNB_F32)
        return NULL;
    if (type != DNNB_BF16)
        return "it lacks this type";
    if (!platform_has(on, HAS_AVX512_BF16))
        return "it would emulate this type";
    if (platform_has(on, HAS_AMX) && on.version < ONEDNN_VERSION(3, 11, 1))
        return "on AMX it sizes several buffers wrongly";
    return NULL;
}

static const char *window_fault(platform on, const plain_convolution *problem, int i)
{
    const int64_t span = (problem->w.space[i] - 1) * problem->dilation[i] + 1;
    if (problem->padding_after[i] <= -problem->stride[i])
        return "it has no way to say that x goes on for another window";
    if (problem->padding_before[i] >= span || problem->padding_after[i] >= span || span > problem->x.space[i])
        return "its kernels assume that every window and every tap meets x";
    /* Seen in bf16, along the width. */
    if (problem->padding_before[i] > 0 && problem->padding_before[i] + problem->padding_after[i] <= 0)
        return "it runs out of bounds if the windows leave as much of x unread as they have padding";
    /* Seen with AVX-512, along the depth. */
    const int64_t first_past_padding = round_up(problem->padding_before[i], problem->stride[i]);
    if (problem->kind == PASS_WEIGHTS && first_past_padding - problem->padding_before[i] + span > problem->x.space[i])
        return "it runs out of bounds if a stride goes from one side's padding straight to the other's";
    if (problem->kind == PASS_WEIGHTS && problem->stride[i] > 1 && problem->padding_before[i] > MAX_SAFE_PADDING)
        return "its dw is wrong with a stride and much padding";
    /* Seen in dx. */
    if (on.version < ONEDNN_VERSION(3, 2, 0) && problem->w.space[i] - 1 > 2L * MAX_SAFE_PADDING)
        return "it crashes on a long window";
    return NULL;
}

/* The layers of the usual networks. They have no ragged channels, which a kernel might fill up from the next pixel. */
static bool is_everyday(const plain_convolution *problem)
{
    enum { BLOCK = 16, COLOURS = 3, MAX_STRIDE = 2 };
    const bool is_f32 = problem->x.type == DNNB_F32 && problem->y.type == DNNB_F32;
    const int64_t block = is_f32 ? BLOCK : AMX_TILE_TERMS;
    bool is = problem->x.space[0] == 1 && (is_f32 || problem->kind != PASS_WEIGHTS) &&
              problem->y.channels % block == 0 &&
              (problem->x.channels % block == 0 || (is_f32 && problem->x.channels == COLOURS));
    for (int i = 1; i < DNNB_MAX_SPATIAL_RANK; i++)
        is &= problem->x.space[i] > 1 && problem->w.space[i] == problem->w.space[1] && problem->dilation[i] == 1 &&
              problem->stride[i] <= MAX_STRIDE && problem->padding_before[i] <= problem->w.space[i] / 2;
    return is;
}

const char *dnnb_convolution_fault(platform on, const plain_convolution *problem)
{
    const int64_t most_elements = MAX_CONVOLUTION_BYTES / (int64_t)sizeof(float);
    const plain_image *x = &problem->x, *w = &problem->w, *y = &problem->y;
    if (pixels_in(x) * x->channels > most_elements || pixels_in(y) * y->channels > most_elements ||
        pixels_in(w) * w->channels * w->count > most_elements)
        return "its 32-bit offsets would overflow";
    if ((!platform_has(on, HAS_SSE41) || platform_has(on, HAS_AMX)) && !is_everyday(problem))
        return "the campaign has not tried its convolutions on this instruction set";
    /* Seen in channels-last bf16, with 8 channels of x. */
    if (problem->kind == PASS_WEIGHTS && pixels_in(w) == 1 && pixels_in(x) > pixels_in(y))
        return "its dw writes out of bounds if a single tap has a stride";
    const char *fault = convolution_type_fault(on, problem);
    for (int i = 0; i < DNNB_MAX_SPATIAL_RANK && !fault; i++)
        fault = window_fault(on, problem, i);
    return fault;
}

/* bf16 terms are multiplied in pairs: of channels, or in the weights pass of pixels. It fills up an odd one with a
   neighbouring value times 0. */
bool dnnb_convolution_spreads_non_finite(const plain_convolution *problem)
{
    const plain_image *source = problem->kind == PASS_FORWARD ? &problem->x : &problem->y;
    return source->type == DNNB_BF16 && (problem->kind == PASS_WEIGHTS || source->channels % 2 != 0);
}

/* As against brgemm, which has kernels of its own. */
static bool is_gemm(const char *name)
{
    return strncmp(name, "gemm:", strlen("gemm:")) == 0 || strstr(name, ":gemm:");
}

const char *dnnb_implementation_fault(platform on, const implementation *offered)
{
    /* It pads an odd block of the sum with a copy of the last term times 0, and cuts even sums into odd blocks. */
    if (offered->type == DNNB_BF16 && is_gemm(offered->name))
        return "its bf16 GEMM turns infinity into NaN";
    if (on.version < ONEDNN_VERSION(3, 2, 0) && strstr(offered->name, "brgconv") && strstr(offered->name, ":avx2"))
        return "its AVX2 convolution gives NaN in outputs that have no such term";
    if (offered->scratchpad_bytes > (int64_t)offered->threads * MAX_SCRATCHPAD_BYTES_PER_THREAD)
        return "its scratchpad is out of proportion";
    return NULL;
}
