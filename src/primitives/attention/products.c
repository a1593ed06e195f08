/* The products of both passes, and the packing of their factors. */
#include "kernels/rows.h"
#include "primitives/attention/attention.h"

/* Whether rows are as good where they lie as packing would make them. Rows with gaps may all fall into a few sets of a
   cache, and vectors that cross cache lines take two loads. */
static bool are_as_good_as_packed(const worker *self, const view *from, range rows, plane *out)
{
    const kernel_table *kernels = self->problem->kernels;
    if (!borrow_rows(self, from, rows, out))
        return false;
    const uintptr_t offsets = (uintptr_t)out->data | (uintptr_t)(out->stride * kernels->bytes);
    const bool is_aligned = (offsets & (uintptr_t)(kernels->lanes * kernels->bytes - 1)) == 0;
    return length(rows) <= FEW_ROWS ||
           (out->stride == from->columns.size && (is_aligned || out->stride < kernels->lanes));
}

plane dnnb_attention_pack_rows(const worker *self, const view *from, range rows, plane to)
{
    const attention *problem = self->problem;
    plane in_place;
    if (problem->for_inputs == problem->plain && are_as_good_as_packed(self, from, rows, &in_place))
        return in_place;
    const operand a = operand_for(problem->for_inputs, A_OF_OUTER_PRODUCTS, view_matrix(from, self->head));
    dnnb_pack(&a, rows, (range){0, from->columns.size}, as_panels(problem->kernels, to));
    return to;
}

static packed_factor pack_panels(const worker *self, operand b, range lines, range terms, int buffer)
{
    const microkernel *kernel = b.kernel;
    const panels words =
        packed_panels(kernel->sums, buffer_of(self, buffer, 0).data, packed_words(kernel, length(terms)));
    dnnb_pack(&b, lines, terms, words);
    return (packed_factor){kernel, dnnb_packed_b(&b, words)};
}

/* For few rows. Halves that the microkernel converts are read where they lie. */
static packed_factor unpacked(const worker *self, const view *from, range rows, bool converts_halves, int buffer)
{
    const microkernel *kernel = self->problem->plain;
    plane halves;
    if (converts_halves && converts_terms(kernel, from->type) && find_rows(self, from, rows, &halves))
        return (packed_factor){kernel,
                               {.words = as_panels(kernel->sums, halves), .type = from->type, .layout = B_UNPACKED}};
    return (packed_factor){kernel, b_in_rows(kernel, dnnb_attention_read(self, from, rows, buffer))};
}

packed_factor dnnb_attention_pack(const worker *self, const microkernel *kernel, const view *from, range rows,
                                  int buffer)
{
    if (self->problem->rows <= FEW_ROWS)
        return unpacked(self, from, rows, false, buffer);
    plane in_place;
    const bool is_one_panel = kernel == self->problem->plain && from->columns.size <= kernel->nr;
    if (is_one_panel && are_as_good_as_packed(self, from, rows, &in_place))
        return (packed_factor){kernel, b_in_rows(kernel, in_place)};
    const operand b = operand_for(kernel, B_OF_OUTER_PRODUCTS, transposed(view_matrix(from, self->head)));
    return pack_panels(self, b, (range){0, from->columns.size}, rows, buffer);
}

packed_factor dnnb_attention_pack_transposed(const worker *self, const view *from, range keys, int buffer)
{
    if (self->problem->rows <= FEW_ROWS)
        return unpacked(self, from, keys, true, buffer);
    const operand b = operand_for(self->problem->for_inputs, B_OF_OUTER_PRODUCTS, view_matrix(from, self->head));
    return pack_panels(self, b, keys, (range){0, from->columns.size}, buffer);
}

packed_factor dnnb_attention_pack_keys(const worker *self, const view *from, range keys, int buffer)
{
    if (self->problem->rows <= MAX_ROWS_FOR_UNPACKED_HALVES && !self->is_strict)
        return unpacked(self, from, keys, true, buffer);
    return dnnb_attention_pack(self, kernel_for_weights(self), from, keys, buffer);
}

/* Some rows of q or dout and some keys of k or v, with their packed forms. */
typedef struct {
    const view *of_rows, *of_keys;
    range rows, keys;
    plane a;
    packed_factor b;
} row_products;

static void multiply_packed(const worker *self, const row_products *job, c_block c)
{
    const microkernel *kernel = job->b.kernel;
    const operand a = operand_for(kernel, A_OF_OUTER_PRODUCTS, view_matrix(job->of_rows, self->head));
    const operand b = operand_for(kernel, B_OF_OUTER_PRODUCTS, view_matrix(job->of_keys, self->head));
    dnnb_multiply_packed(
        &(packed_block){.a = &a,
                        .b = &b,
                        .a_words = as_panels(kernel->sums, job->a),
                        .b_words = job->b.block.words,
                        .place = {job->rows.begin, job->keys.begin, length(job->rows), length(job->keys)},
                        .terms = {0, job->of_rows->columns.size}},
        c, NULL);
}

/* c = alpha * a * b' */
static void multiply_rows(const worker *self, const row_products *job, plane c, double alpha)
{
    const microkernel *kernel = job->b.kernel;
    const b_block b = job->b.block;
    const int64_t rows = length(job->rows), keys = length(job->keys), depth = job->of_rows->columns.size;
    if (kernel != self->problem->plain) {
        multiply_packed(self, job, c_in_rows(c, alpha, 0));
        return;
    }
    if (self->problem->rows > FEW_ROWS) {
        dnnb_multiply_blocks(kernel, (block_shape){rows, keys, depth}, a_in_rows(kernel, job->a), b,
                             c_in_rows(c, alpha, 0), NULL);
        return;
    }
    /* c' = b * a', as dots of the keys where they lie. */
    const a_block of_keys = {b.words.data, b.type, b.words.stride, 1};
    const c_block by_key = {.data = c.data, .row_stride = 1, .column_stride = c.stride, .alpha = alpha};
    dnnb_multiply_blocks(kernel, (block_shape){keys, rows, depth}, of_keys, b_in_columns(kernel, job->a), by_key, NULL);
}

void dnnb_attention_scores(const worker *self, range rows, range keys, plane q, packed_factor k, plane to, plane slopes)
{
    const attention *problem = self->problem;
    multiply_rows(self, &(row_products){&problem->q, &problem->k, rows, keys, q, k}, to,
                  problem->soft_cap > 0 ? problem->scale / problem->soft_cap : problem->scale);
    if (problem->soft_cap > 0)
        problem->kernels->rows->soft_cap(&(score_strip){to, length(rows), length(keys), length(keys)},
                                         problem->soft_cap, slopes);
    dnnb_attention_mask(self, rows, keys, to);
}

void dnnb_attention_dp(const worker *self, range rows, range keys, plane dout, packed_factor v, plane to)
{
    multiply_rows(self, &(row_products){&self->problem->dout, &self->problem->v, rows, keys, dout, v}, to, 1);
}

/* A weight's index is its place in [..., heads, queries, keys]. Whole rows follow each other, and are drawn together.
 */
static void draw_factors(const worker *self, range rows, range keys, plane factors)
{
    const attention *problem = self->problem;
    const int64_t together = length(keys) == problem->keys ? length(rows) : 1;
    for (int64_t r = 0; r < length(rows); r += together) {
        const uint64_t row = (uint64_t)self->head * (uint64_t)problem->rows + (uint64_t)(rows.begin + r);
        dnnb_dropout_factors(problem->kernels, problem->dropout, row * (uint64_t)problem->keys + (uint64_t)keys.begin,
                             together * length(keys), plane_at(problem->kernels, factors, r, 0).data);
    }
}

static void read_factors(const worker *self, range rows, range keys, plane factors)
{
    const attention *problem = self->problem;
    for (range rest = rows; length(rest) > 0;) {
        const strided_block mask = even_rows(self, &problem->dropout_mask, rest, keys);
        problem->kernels->rows->mask_factors(&mask, dropout_scale(problem->dropout),
                                             plane_at(problem->kernels, factors, rest.begin - rows.begin, 0));
        rest.begin += mask.rows;
    }
}

plane dnnb_attention_dropout_factors(const worker *self, range rows, range keys)
{
    const plane factors = buffer_of(self, DROPOUT_FACTORS, length(keys));
    if (self->problem->dropout_mask.data)
        read_factors(self, rows, keys, factors);
    else
        draw_factors(self, rows, keys, factors);
    return factors;
}

static void weigh_all(const worker *self, int64_t rows, int64_t keys, int64_t depth, plane weights, packed_factor b,
                      plane c)
{
    const microkernel *kernel = b.kernel;
    if (kernel->pack) {
        const strided_block exact = as_strided_block(kernel->sums, weights, rows, keys);
        weights = buffer_of(self, ROUNDED_WEIGHTS, staggered_stride(kernel->sums, words_for(kernel, keys)));
        kernel->pack(&exact, TERMS_ALONG, false, as_panels(kernel->sums, weights));
    }
    dnnb_multiply_blocks(kernel, (block_shape){rows, depth, keys}, a_in_rows(kernel, weights), b.block,
                         c_in_rows(c, 1, 1), NULL);
}

void dnnb_attention_weigh(const worker *self, range rows, range keys, int64_t depth, plane weights, packed_factor b,
                          plane c)
{
    if (!self->is_strict || length(rows) > 1) {
        weigh_all(self, length(rows), length(keys), depth, weights, b, c);
        return;
    }
    for (range seen = dnnb_attention_next_seen(self, rows.begin, keys); length(seen) > 0;
         seen = dnnb_attention_next_seen(self, rows.begin, (range){seen.end, keys.end})) {
        const int64_t skipped = seen.begin - keys.begin;
        const packed_factor rest = {b.kernel, b_from_word(b.kernel, b.block, skipped)};
        weigh_all(self, 1, length(seen), depth, plane_at(b.kernel->sums, weights, 0, skipped), rest, c);
    }
}
