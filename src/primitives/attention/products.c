/* The products of both passes, and the packing of their factors. */
#include "primitives/attention/attention.h"

plane dnnb_attention_pack_rows(const worker *self, const view *from, range rows, plane to)
{
    const attention *problem = self->problem;
    dnnb_pack(problem->for_inputs, view_matrix(from, self->head), whole_rows(from, rows), TERMS_ALONG, false,
              as_panels(problem->kernels, to));
    return to;
}

static packed_factor pack_panels(const worker *self, const microkernel *kernel, matrix lines, window part, int buffer)
{
    const panels words = packed_panels(kernel->sums, buffer_of(self, buffer, 0).data, words_for(kernel, part.columns));
    dnnb_pack(kernel, lines, part, TERMS_DOWN, false, words);
    return (packed_factor){.kernel = kernel, .words = words, .type = kernel->b_type};
}

/* For few rows. Halves that the microkernel converts are read where they lie. */
static packed_factor unpacked(const worker *self, const view *from, range rows, bool converts_halves, int buffer)
{
    const attention *problem = self->problem;
    packed_factor factor = {.kernel = problem->plain, .type = from->type};
    plane values;
    if (!(converts_halves && from->data && dots_convert(problem->plain, from->type) &&
          dnnb_find_rows(view_matrix(from, self->head), whole_rows(from, rows), &values))) {
        values = dnnb_attention_read(self, from, rows, buffer);
        factor.type = problem->kernels->type;
    }
    factor.words = as_panels(problem->kernels, values);
    return factor;
}

packed_factor dnnb_attention_pack(const worker *self, const microkernel *kernel, const view *from, range rows,
                                  int buffer)
{
    if (self->problem->rows <= FEW_ROWS)
        return unpacked(self, from, rows, false, buffer);
    return pack_panels(self, kernel, transposed(view_matrix(from, self->head)), flipped(whole_rows(from, rows)),
                       buffer);
}

packed_factor dnnb_attention_pack_transposed(const worker *self, const view *from, range keys, int buffer)
{
    if (self->problem->rows <= FEW_ROWS)
        return unpacked(self, from, keys, true, buffer);
    return pack_panels(self, self->problem->for_inputs, view_matrix(from, self->head), whole_rows(from, keys), buffer);
}

packed_factor dnnb_attention_pack_keys(const worker *self, const view *from, range keys, int buffer)
{
    if (self->problem->rows <= MAX_ROWS_FOR_NARROW_B && !self->is_strict)
        return unpacked(self, from, keys, true, buffer);
    return dnnb_attention_pack(self, kernel_for_weights(self), from, keys, buffer);
}

void dnnb_attention_dots(const attention *problem, int64_t rows, int64_t keys, int64_t depth, plane a, packed_factor b,
                         plane c, double alpha, double beta)
{
    if (problem->rows <= FEW_ROWS)
        b.kernel->multiply_dots(&(block_dots){.m = keys,
                                              .n = rows,
                                              .k = depth,
                                              .a = {b.words.data, b.words.stride},
                                              .a_type = b.type,
                                              .b = a,
                                              .c = c.data,
                                              .c_row_stride = 1,
                                              .c_column_stride = c.stride,
                                              .alpha = alpha,
                                              .beta = beta});
    else
        b.kernel->multiply(&(block_product){.m = rows,
                                            .n = keys,
                                            .k = words_for(b.kernel, depth),
                                            .a = a.data,
                                            .a_row_stride = a.stride,
                                            .a_column_stride = 1,
                                            .b = b.words,
                                            .c = c,
                                            .alpha = alpha,
                                            .beta = beta});
}

void dnnb_attention_scores(const worker *self, range rows, range keys, plane q, packed_factor k, plane to)
{
    const attention *problem = self->problem;
    const bool masked = problem->mask.data && problem->mask.type != DNNB_U8;
    if (masked)
        stage_in(problem->kernels, view_matrix(&problem->mask, self->head),
                 (window){rows.begin, keys.begin, length(rows), length(keys)}, to);
    dnnb_attention_dots(problem, length(rows), length(keys), problem->depth, q, k, to, problem->scale, masked);
    dnnb_attention_hide(self, rows, keys, to);
}

/* A weight's index is its place in [..., heads, queries, keys]. Whole rows follow each other, and are drawn together.
 */
plane dnnb_attention_dropout_factors(const worker *self, range rows, range keys)
{
    const attention *problem = self->problem;
    const plane factors = buffer_of(self, DROPOUT_FACTORS, length(keys));
    const int64_t together = length(keys) == problem->keys ? length(rows) : 1;
    for (int64_t r = 0; r < length(rows); r += together) {
        const uint64_t row = (uint64_t)self->head * (uint64_t)problem->rows + (uint64_t)(rows.begin + r);
        dnnb_dropout_factors(problem->kernels, problem->dropout, row * (uint64_t)problem->keys + (uint64_t)keys.begin,
                             together * length(keys), plane_at(problem->kernels, factors, r, 0).data);
    }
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
    kernel->multiply(&(block_product){.m = rows,
                                      .n = depth,
                                      .k = words_for(kernel, keys),
                                      .a = weights.data,
                                      .a_row_stride = weights.stride,
                                      .a_column_stride = 1,
                                      .b = b.words,
                                      .narrow_b = b.type != kernel->b_type ? b.type : 0,
                                      .c = c,
                                      .alpha = 1,
                                      .beta = 1});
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
        packed_factor rest = b;
        rest.words = packed_from(b.kernel, b.words, TERMS_DOWN, 0, skipped);
        weigh_all(self, 1, length(seen), depth, plane_at(b.kernel->sums, weights, 0, skipped), rest, c);
    }
}
