#include "primitives/convolution/direct/tiling.h"

const microkernel *dnnb_plain_microkernel(const convolution_pass *pass)
{
    return dnnb_microkernel(pass->kernels->type == DNNB_F32 ? OPERANDS_F32 : OPERANDS_F64);
}

const microkernel *dnnb_pairing_microkernel(const convolution_pass *pass)
{
    return pass->kernels->type == DNNB_F32 && pass->math == DNNB_MATH_BF16 ? dnnb_microkernel(OPERANDS_BF16) : NULL;
}

/* Staging moves about four elements in a cycle. */
int dnnb_direct_team(const dnnb_stream *stream, const convolution_pass *pass)
{
    const int64_t elements = image_elements(pass->x.dims) + image_elements(pass->y.dims) + image_elements(pass->w.dims);
    return dnnb_stream_team(stream,
                            multiply_adds(pass) / dnnb_plain_microkernel(pass)->peak_rate + (double)elements / 4);
}

/* Samples have no halo, so they are cut first. Rows are cut last, and into whole vectors. */
bool dnnb_halve_pixels(int64_t *dims)
{
    enum { MAX_WIDTH_OVER_HEIGHT = 64 };
    int axis = dims[DEPTH] > dims[HEIGHT] ? DEPTH : HEIGHT;
    if (dims[axis] == 1 || dims[WIDTH] > MAX_WIDTH_OVER_HEIGHT * dims[axis])
        axis = WIDTH;
    if (dims[SAMPLE] > 1)
        axis = SAMPLE;
    if (dims[axis] == 1)
        return false;
    dims[axis] = ceil_div(dims[axis], 2);
    if (axis == WIDTH && dims[axis] > MAX_LANES)
        dims[axis] = align_up(dims[axis], MAX_LANES);
    return true;
}

bool dnnb_shares_evenly(const box_tiling *boxes, int64_t threads)
{
    enum { ENOUGH_FOR_A_THREAD = 8 };
    const double least_share_of_work = 0.85;
    const int64_t count = dnnb_box_count(boxes);
    return threads == 1 || count >= ENOUGH_FOR_A_THREAD * threads ||
           whole_boxes(boxes) >= least_share_of_work * (double)round_up(count, threads);
}

/* A core has two multipliers, and makes three loads in two cycles. A step waits for those, or for the last step's sums.
 */
static double tile_cycles(const microkernel *kernel, tile_loads loads, int64_t rows, int64_t vectors, int64_t k)
{
    enum { START_CYCLES = 20, CYCLES_TO_FINISH_A_VECTOR = 2 };
    const int64_t latency = 2 + 2 * kernel->terms_per_word, sums = rows * vectors;
    const int64_t count = (loads == UNALIGNED_A ? 2 : 1) * rows + (loads == UNALIGNED_B ? 2 : 1) * vectors;
    const double step = (double)max(max(3 * sums, 4 * count), 6 * latency) / 6;
    return (double)k * step + (double)(START_CYCLES + CYCLES_TO_FINISH_A_VECTOR * sums);
}

static double panel_cycles(const microkernel *kernel, tile_loads loads, int64_t m, int64_t vectors, int64_t k)
{
    const int64_t height = vectors == 1 && loads != UNALIGNED_A ? INDIRECT_TALL : kernel->mr;
    const int64_t whole = m / height, rest = m - whole * height;
    return (double)whole * tile_cycles(kernel, loads, height, vectors, k) +
           (rest ? tile_cycles(kernel, loads, rest, vectors, k) : 0);
}

double dnnb_indirect_cycles(const microkernel *kernel, tile_loads loads, int64_t m, int64_t vectors, int64_t k)
{
    const int64_t width = kernel->nr / kernel->sums->lanes, whole = vectors / width, rest = vectors - whole * width;
    return (whole ? (double)whole * panel_cycles(kernel, loads, m, width, k) : 0) +
           (rest ? panel_cycles(kernel, loads, m, rest, k) : 0);
}
