#include "primitives/convolution/direct/staging.h"

#include <string.h>

/* A transfer's loops, from the buffer's contiguous one outwards. */
typedef struct {
    int64_t size, in_tensor, in_buffer;
} transfer_loop;

typedef struct {
    int depth;
    transfer_loop at[IMAGE_AXES + 2];
} transfer_loops;

static transfer_loops sorted_loops(const image *tensor, const image *staged)
{
    transfer_loops loops;
    loops.depth = 0;
    for (int axis = IMAGE_AXES - 1; axis >= 0; axis--) {
        if (tensor->dims[axis] == 1)
            continue;
        int i = loops.depth++;
        for (; i > 0 && loops.at[i - 1].in_buffer > staged->strides[axis]; i--)
            loops.at[i] = loops.at[i - 1];
        loops.at[i] = (transfer_loop){tensor->dims[axis], tensor->strides[axis], staged->strides[axis]};
    }
    return loops;
}

/* The kernels take the first two loops. As the second, they do best with the tensor's contiguous one, which they
   transpose, and otherwise with one that is not short. */
static int best_second_loop(const transfer_loops *loops)
{
    enum { MIN_TRANSPOSED = 4, SHORT = 8 };
    int best = 1;
    for (int i = 1; i < loops->depth; i++) {
        if (loops->at[i].in_tensor == 1 && loops->at[0].in_tensor != 1 && loops->at[i].size >= MIN_TRANSPOSED)
            return i;
        if (loops->at[best].size < min(SHORT, loops->at[i].size))
            best = i;
    }
    return best;
}

/* Channels that are packed into words stay a loop of their own, the first. */
static transfer_loops loops_between(const image *given, const image *staged, bool packs)
{
    image tensor = *given;
    transfer_loops loops = {.depth = 1, .at = {{1, 1, 1}, {1, 0, 0}}};
    if (packs) {
        loops.at[0] = (transfer_loop){tensor.dims[CHANNEL], tensor.strides[CHANNEL], 0};
        tensor.dims[CHANNEL] = 1;
    }
    const transfer_loops sorted = sorted_loops(&tensor, staged);
    for (int i = 0; i < sorted.depth; i++) {
        transfer_loop *last = &loops.at[loops.depth - 1];
        const transfer_loop next = sorted.at[i];
        if (i == 0 && next.in_buffer == 1 && !packs)
            *last = next;
        else if (next.in_tensor == last->size * last->in_tensor && next.in_buffer == last->size * last->in_buffer)
            last->size *= next.size;
        else
            loops.at[loops.depth++] = next;
    }
    const int best = best_second_loop(&loops);
    const transfer_loop second = loops.at[best];
    memmove(&loops.at[2], &loops.at[1], (size_t)(best - 1) * sizeof second);
    loops.at[1] = second;
    return loops;
}

typedef struct {
    const kernel_table *kernels;
    const microkernel *packer; /* NULL unless the channels are to be packed into its words */
    bool is_outward;
    double beta;
} transfer_kind;

static void transfer(const transfer_kind *how, const image *tensor, const image *staged)
{
    const kernel_table *kernels = how->kernels;
    const transfer_loops loops = loops_between(tensor, staged, how->packer);
    strided_block block = {.type = tensor->type,
                           .rows = loops.at[1].size,
                           .columns = loops.at[0].size,
                           .row_stride = loops.at[1].in_tensor,
                           .column_stride = loops.at[0].in_tensor};
    int64_t index[COUNT_OF(loops.at)] = {0}, in_tensor = 0, in_buffer = 0;
    for (int level = 0; level < loops.depth;) {
        block.data = advance(tensor->data, in_tensor, tensor->type);
        const plane rows = {advance(staged->data, in_buffer, kernels->type), loops.at[1].in_buffer};
        if (how->is_outward)
            kernels->store(&block, rows, 1, how->beta);
        else if (how->packer)
            how->packer->pack(&block, TERMS_ALONG, false, as_panels(kernels, rows));
        else
            kernels->load(&block, as_panels(kernels, rows));
        for (level = 2; level < loops.depth; level++) {
            const int64_t steps = index[level] + 1 < loops.at[level].size ? 1 : -index[level];
            index[level] += steps;
            in_tensor += steps * loops.at[level].in_tensor;
            in_buffer += steps * loops.at[level].in_buffer;
            if (steps > 0)
                break;
        }
    }
}

void dnnb_load_block(const kernel_table *kernels, const image *tensor, const image *staged)
{
    transfer(&(transfer_kind){.kernels = kernels}, tensor, staged);
}

void dnnb_store_block(const kernel_table *kernels, const image *tensor, const image *staged, double beta)
{
    transfer(&(transfer_kind){.kernels = kernels, .is_outward = true, .beta = beta}, tensor, staged);
}

/* Where the first copy starts in the image. */
static int64_t first_staged(const staged_axis *along, int64_t output)
{
    const int64_t first = tap_position(along->slide, output, 0);
    return along->omits_padding ? max(first, 0) : first;
}

/* Stages every copy along this axis and the later ones. */
static void stage_copies(const transfer_kind *how, const word_layout *layout, const box *outputs, int axis,
                         const image *tensor, const image *staged)
{
    if (axis == IMAGE_AXES) {
        transfer(how, tensor, staged);
        return;
    }
    const staged_axis *along = &layout->along[axis - SPACE];
    const int64_t count = min(dnnb_staged_length(along, length(outputs->along[axis])), staged->dims[axis]);
    for (int64_t copy = 0; copy < along->copies; copy++) {
        const int64_t first = first_staged(along, outputs->along[axis].begin) + copy * along->slide.dilation;
        const range inside = steps_within(first, along->step, count, (range){0, tensor->dims[axis]});
        if (length(inside) == 0)
            continue;
        const image from = image_steps(*tensor, axis, first + inside.begin * along->step, along->step, length(inside));
        image to = image_slice(*staged, axis, inside);
        to.data = advance(to.data, copy * along->copy_stride, to.type);
        stage_copies(how, layout, outputs, axis + 1, &from, &to);
    }
}

static void stage_excerpt(const transfer_kind *how, const word_layout *layout, const excerpt *from, bool clears,
                          void *buffer)
{
    if (clears)
        memset(buffer, 0, (size_t)buffer_bytes(how->kernels, layout->words));
    image tensor = *from->of, staged = layout->first_copy;
    staged.data = buffer;
    for (int axis = 0; axis < SPACE; axis++) {
        const int64_t terms = how->packer && axis == CHANNEL ? how->packer->terms_per_word : 1;
        const range words = from->outputs.along[axis],
                    part = {words.begin * terms, min(words.end * terms, tensor.dims[axis])};
        if (length(part) <= 0)
            return;
        tensor = image_slice(tensor, axis, part);
    }
    stage_copies(how, layout, &from->outputs, SPACE, &tensor, &staged);
}

word_origin dnnb_read_words(const microkernel *kernel, const word_layout *layout, const word_source *from, bool clears,
                            void *buffer)
{
    const kernel_table *kernels = kernel->sums;
    word_origin origin = {is_borrowed(layout) ? from->first.of->data : buffer, 0};
    for (int axis = 0; axis < IMAGE_AXES; axis++) {
        const int64_t output = from->first.outputs.along[axis].begin;
        const int64_t position = axis < SPACE ? output : tap_position(layout->along[axis - SPACE].slide, output, 0);
        if (is_borrowed(layout))
            origin.offset += position * layout->first_copy.strides[axis];
        else if (axis >= SPACE)
            origin.offset +=
                (position - first_staged(&layout->along[axis - SPACE], output)) * layout->first_copy.strides[axis];
    }
    if (is_borrowed(layout))
        return origin;
    const transfer_kind how = {.kernels = kernels, .packer = from->making == WORDS_PACKED ? kernel : NULL};
    stage_excerpt(&how, layout, &from->first, clears, buffer);
    if (from->making == WORDS_PAIRED) {
        void *second = (char *)buffer + buffer_bytes(kernels, layout->words);
        const bool lacks_a_channel = from->second.outputs.along[CHANNEL].end > from->second.of->dims[CHANNEL];
        stage_excerpt(&how, layout, &from->second, clears || lacks_a_channel, second);
        kernel->pair_up(buffer, second, layout->words);
    }
    return origin;
}

/* The cycles that the staging kernels take on Zen 5, with the data in L2. */
enum { TRANSFER_CYCLES = 150, BLOCK_CYCLES = 40, ROW_CYCLES = 6, CONVERTED_TAIL_CYCLES = 6, VECTOR_CYCLES = 2 };

double dnnb_block_cycles(const kernel_table *kernels, const image *tensor, const image *staged)
{
    const transfer_loops loops = loops_between(tensor, staged, false);
    const transfer_loop columns = loops.at[0], rows = loops.at[1];
    const int64_t vectors = ceil_div(columns.size, kernels->lanes);
    const bool converts = tensor->type != kernels->type;
    const int64_t row = ROW_CYCLES + (columns.size % kernels->lanes != 0 && converts ? CONVERTED_TAIL_CYCLES : 0);
    int64_t block =
        rows.size * (row + (columns.in_tensor == 1 ? vectors * VECTOR_CYCLES : columns.size * (1 + converts)));
    if (columns.in_tensor != 1 && rows.in_tensor == 1) {
        const int64_t squares = vectors * ceil_div(rows.size, kernels->lanes);
        const int64_t rows_converted = !converts ? 0 : columns.in_tensor == rows.size ? 1 : columns.size;
        block = (squares * kernels->lanes + vectors * rows.size) * VECTOR_CYCLES +
                rows_converted * (ROW_CYCLES + CONVERTED_TAIL_CYCLES) + converts * vectors * rows.size * VECTOR_CYCLES;
    }
    const double blocks = (double)image_elements(tensor->dims) / (double)(rows.size * columns.size);
    return TRANSFER_CYCLES + blocks * (double)(BLOCK_CYCLES + block);
}

double dnnb_reading_cycles(const microkernel *kernel, const word_layout *layout, const image *of, word_making making)
{
    const bool pairs_up = making == WORDS_PAIRED;
    if (is_borrowed(layout))
        return 0;
    image tensor = *of;
    int64_t copies = pairs_up ? 2 : 1;
    for (int axis = 0; axis < IMAGE_AXES; axis++) {
        const int64_t step = axis < SPACE ? 1 : layout->along[axis - SPACE].step;
        tensor.dims[axis] =
            min(layout->first_copy.dims[axis], step == 1 ? of->dims[axis] : ceil_div(of->dims[axis], step));
        tensor.strides[axis] *= step;
        copies *= axis < SPACE ? 1 : layout->along[axis - SPACE].copies;
    }
    if (making == WORDS_PACKED)
        return (double)(copies * image_pixels(tensor.dims) *
                        (ROW_CYCLES + CONVERTED_TAIL_CYCLES +
                         VECTOR_CYCLES * ceil_div(tensor.dims[CHANNEL], kernel->sums->lanes)));
    const double pairing = pairs_up ? 2 * VECTOR_CYCLES * (double)layout->words / (double)kernel->sums->lanes : 0;
    return (double)copies * dnnb_block_cycles(kernel->sums, &tensor, &layout->first_copy) + pairing;
}
