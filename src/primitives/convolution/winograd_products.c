/* The 36 products between Winograd's transforms. */
#include "primitives/convolution/winograd.h"

/* With fewer channels in or out, scaling the points of x costs what it saves. Measured on Zen 5, as is the other. */
enum { MIN_SCALED_CHANNELS = 64 };
/* What the tiles together must save on each weight, which several threads may scale. */
static const double MIN_CYCLES_SAVED = 0.7;

/* The transforms would magnify a rounding to bf16 too much, so the products have none. */
const microkernel *dnnb_winograd_microkernel(const convolution_pass *pass)
{
    const bool scales = pass->math == DNNB_MATH_FAST &&
                        min(stacked_channels(pass), pass->w.dims[SAMPLE]) >= MIN_SCALED_CHANNELS &&
                        (double)total_tiles(pass) * cycles_saved_by_scaling() >= MIN_CYCLES_SAVED;
    return dnnb_microkernel(scales ? OPERANDS_SCALED : OPERANDS_F32);
}

static void *point_at(const points *of, int64_t point)
{
    return advance(of->data, point * of->point_stride, DNNB_F32);
}

static prefetch_rows rows_at(const points *of, int64_t point)
{
    const int64_t bytes = dtype_bytes(DNNB_F32);
    return (prefetch_rows){(uintptr_t)point_at(of, point), of->rows, of->channels * bytes, of->tile_stride * bytes};
}

static block_shape shape_of(const point_products *job)
{
    return (block_shape){job->c.rows, job->c.channels, job->b.rows};
}

static c_block sums_at(const point_products *job, int64_t point)
{
    return c_in_rows((plane){point_at(&job->c, point), job->c.tile_stride}, 1, job->adds);
}

static void multiply_in_place(const point_products *job, int64_t point, const prefetch_hints *prefetch)
{
    const microkernel *kernel = job->kernel;
    const plane a = {point_at(&job->a, point), job->a.tile_stride}, b = {point_at(&job->b, point), job->b.tile_stride};
    dnnb_multiply_blocks(kernel, shape_of(job), job->is_forward ? a_in_rows(kernel, a) : a_in_columns(kernel, a),
                         b_in_rows(kernel, b), sums_at(job, point), prefetch);
}

static int64_t stride_of_packed_a(const microkernel *kernel, block_shape shape)
{
    return staggered_stride(kernel->sums, packed_words(kernel, shape.k));
}

static int64_t bytes_of_packed_b(const microkernel *kernel, block_shape shape)
{
    return buffer_bytes(kernel->sums, round_up(shape.n, kernel->nr) * panel_rows(packed_words(kernel, shape.k)));
}

/* The room has each b that is kept, or one, and then a. */
int64_t dnnb_packed_points_bytes(const microkernel *kernel, block_shape largest, bool keeps_b)
{
    if (kernel->words == PLAIN_WORDS)
        return 0;
    return (keeps_b ? WINOGRAD_POINTS : 1) * bytes_of_packed_b(kernel, largest) +
           buffer_bytes(kernel->sums, largest.m * stride_of_packed_a(kernel, largest));
}

static void pack_and_multiply(const point_products *job, int64_t point, prefetch_hints prefetch)
{
    const microkernel *kernel = job->kernel;
    const block_shape shape = shape_of(job);
    nest rows, terms_of_a, columns, terms_of_b;
    nest_init_single(&rows, shape.m, job->is_forward ? job->a.tile_stride : 1);
    nest_init_single(&terms_of_a, shape.k, job->is_forward ? 1 : job->a.tile_stride);
    nest_init_single(&columns, shape.n, 1);
    nest_init_single(&terms_of_b, shape.k, job->b.tile_stride);
    const operand a =
        operand_for(kernel, A_OF_OUTER_PRODUCTS, (matrix){point_at(&job->a, point), DNNB_F32, &rows, &terms_of_a});
    const operand b =
        operand_for(kernel, B_OF_OUTER_PRODUCTS, (matrix){point_at(&job->b, point), DNNB_F32, &columns, &terms_of_b});

    const int64_t b_bytes = bytes_of_packed_b(kernel, shape);
    char *for_b = job->room + (job->keeps_b ? point : 0) * b_bytes;
    char *for_a = job->room + (job->keeps_b ? WINOGRAD_POINTS : 1) * b_bytes;
    const packed_block block = {.a = &a,
                                .b = &b,
                                .a_words = as_panels(kernel->sums, (plane){for_a, stride_of_packed_a(kernel, shape)}),
                                .b_words = packed_panels(kernel->sums, for_b, packed_words(kernel, shape.k)),
                                .place = {0, 0, shape.m, shape.n},
                                .terms = {0, shape.k}};
    dnnb_pack(&a, (range){0, shape.m}, block.terms, block.a_words);
    if (job->has_b_already)
        prefetch.next_b = (prefetch_rows){.first = (uintptr_t)(for_b + b_bytes), .rows = 1, .row_bytes = b_bytes};
    else
        dnnb_pack(&b, (range){0, shape.n}, block.terms, block.b_words);
    dnnb_multiply_packed(&block, sums_at(job, point), &prefetch);
}

void dnnb_multiply_points(const point_products *job)
{
    for (int64_t point = 0; point < WINOGRAD_POINTS; point++) {
        const int64_t next = min(point + 1, WINOGRAD_POINTS - 1);
        const prefetch_hints prefetch = {.next_a = rows_at(&job->a, next),
                                         .next_b = rows_at(job->is_forward ? &job->b : &job->c, next)};
        if (job->kernel->words == PLAIN_WORDS)
            multiply_in_place(job, point, &prefetch);
        else
            pack_and_multiply(job, point, prefetch);
    }
}
