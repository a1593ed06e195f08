#include "support/support.h"

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_embedding_bag_forward(stream, options, in[0], in[1], in[2], in[3], out[0], out[1]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_embedding_bag_backward(stream, options, data_if(out[1].desc != NULL, in[0]), in[1], in[2], in[3], in[4],
                                       in[5], out[0], out[1]);
}

typedef struct {
    dnnb_embedding_bag_options options;
    int64_t bags, width;
    int64_t *starts; /* of each bag, and then the end of the last */
    tensor *table, *indices, *offsets, *weights;
} bag_case;

static tensor *index_tensor(const char *name, tensor_shape shape, int layouts)
{
    return tensor_new(name, one_in(2) ? DNNB_S32 : DNNB_S64, shape, random_layout(layouts));
}

/* Returns the shape of the indices. Now and then some of them lie before the first bag, or after the last. */
static tensor_shape choose_bags(bag_case *c, int64_t length)
{
    c->starts = SCRATCH(int64_t, c->bags + 1);
    if (one_in(3)) {
        for (int64_t b = 0; b <= c->bags; b++)
            c->starts[b] = b * length;
        return SHAPE(c->bags, length);
    }
    c->options.has_last_offset = one_in(2);
    c->starts[0] = one_in(8) ? random_int(1, 3) : 0;
    for (int64_t b = 0; b < c->bags; b++)
        c->starts[b + 1] = c->starts[b] + (one_in(5) ? 0 : random_int(0, 2 * length));
    c->offsets = index_tensor("offsets", SHAPE(c->bags + c->options.has_last_offset), OUTPUT_LAYOUTS);
    for (int64_t b = 0; b < c->offsets->count; b++)
        tensor_set(c->offsets, b, (double)c->starts[b]);
    return SHAPE(c->starts[c->bags] + (c->options.has_last_offset && one_in(4) ? random_int(1, 3) : 0));
}

static bag_case random_case(call_size size)
{
    const bool is_small = size == SMALL_CALL, is_wide = one_in(is_small ? 20 : 3);
    bag_case c = {.options = DNNB_EMBEDDING_BAG_OPTIONS_INIT};
    c.width = is_wide ? random_int(300, 1100) : random_int(!is_small, 70);
    const int64_t rows = random_log_int(1, is_wide ? 9 : is_small ? 40 : 500);
    const int64_t lookups = is_small ? (is_wide ? 6 : 40) : 80000 / (c.width + 8);
    const int64_t length = one_in(30) ? 0 : random_log_int(1, lookups / 2);
    c.bags = is_small ? random_int(!one_in(20), lookups / (length + 1)) : lookups / (length + 1);
    c.options.alpha = random_alpha();
    c.options.beta = random_beta();
    c.options.beta_dtable = random_beta();
    c.options.beta_dweights = random_beta();
    c.options.padding_index = one_in(2) ? -1 : random_log_int(1, rows) - 1;
    c.options.mode = (int32_t)random_int(DNNB_EMBEDDING_BAG_SUM, DNNB_EMBEDDING_BAG_MAX);

    const tensor_shape shape = choose_bags(&c, length);
    c.indices = index_tensor("indices", shape, INPUT_LAYOUTS);
    tensor_fill_whole(c.indices, 0, (int)(one_in(2) ? rows : random_log_int(1, rows)) - 1);
    c.table = random_input("table", random_float_type(), SHAPE(rows, c.width));
    if (c.options.mode == DNNB_EMBEDDING_BAG_SUM && !one_in(3))
        c.weights = random_input("weights", random_float_type(), shape);
    note("mode %d, has_last_offset %d, padding_index %" PRId64 ", alpha %g, betas %g %g %g", c.options.mode,
         c.options.has_last_offset, c.options.padding_index, c.options.alpha, c.options.beta, c.options.beta_dtable,
         c.options.beta_dweights);
    return c;
}

/* A bag's lookups, without the padding. */
typedef struct {
    int64_t place, row;
    double weight; /* which includes a mean's division */
} member;

static int64_t list_members(const bag_case *c, int64_t bag, member *members)
{
    int64_t count = 0;
    for (int64_t i = c->starts[bag]; i < c->starts[bag + 1]; i++) {
        const int64_t row = (int64_t)tensor_get(c->indices, i);
        if (row != c->options.padding_index)
            members[count++] = (member){i, row, c->weights ? tensor_get(c->weights, i) : 1};
    }
    for (int64_t m = 0; m < count && c->options.mode == DNNB_EMBEDDING_BAG_MEAN; m++)
        members[m].weight = 1 / (double)count;
    return count;
}

/* column is that of the table's first row. */
static int64_t row_of_maximum(const double *column, int64_t width, const member *members, int64_t count)
{
    int64_t best = members[0].row;
    for (int64_t m = 1; m < count; m++)
        if (column[members[m].row * width] > column[best * width])
            best = members[m].row;
    return best;
}

static estimate weighted_sum(dnnb_dtype work, const double *column, int64_t width, const member *members, int64_t count)
{
    double sum = 0, magnitude = 0;
    for (int64_t m = 0; m < count; m++) {
        const double term = members[m].weight * column[members[m].row * width];
        sum += term;
        magnitude += fabs(term);
    }
    return (estimate){sum, sum_roundoff(work, count + 3) * magnitude};
}

static const estimate *blended(dnnb_dtype work, double alpha, estimate *results, double beta, const tensor *output)
{
    for (int64_t i = 0; output && i < output->count; i++)
        results[i] = blend(work, alpha, results[i], beta, tensor_get(output, i));
    return results;
}

static test_call draw_forward(call_size size)
{
    const bag_case c = random_case(size);
    const bool is_max = c.options.mode == DNNB_EMBEDDING_BAG_MAX;
    tensor *y = random_output("y", random_float_type(), SHAPE(c.bags, c.width), c.options.beta);
    tensor *max_indices =
        is_max && !one_in(3) ? tensor_fill(index_tensor("max_indices", y->shape, OUTPUT_LAYOUTS), -7) : NULL;
    const dnnb_dtype work = WORK_TYPE_OF(c.table, c.weights, y);
    const double *table = tensor_values(c.table);
    estimate *results = SCRATCH(estimate, y->count), *rows = SCRATCH(estimate, y->count);
    member *members = SCRATCH(member, c.indices->count);
    for (int64_t b = 0; b < c.bags; b++) {
        const int64_t count = list_members(&c, b, members);
        for (int64_t j = 0; j < c.width && count > 0; j++) {
            if (is_max) {
                const int64_t row = row_of_maximum(table + j, c.width, members, count);
                rows[b * c.width + j].value = (double)row;
                results[b * c.width + j].value = table[row * c.width + j];
            } else {
                results[b * c.width + j] = weighted_sum(work, table + j, c.width, members, count);
            }
        }
    }
    return (test_call){run_forward,
                       scratch_copy(&c.options, sizeof c.options),
                       {c.table, c.indices, c.offsets, c.weights},
                       {y, max_indices},
                       {blended(work, c.options.alpha, results, c.options.beta, y), rows}};
}

/* A term may be rounded in the work type, but its sum is f64. */
static void add_term(estimate *sum, double term, double term_roundoff)
{
    sum->value += term;
    sum->error += term_roundoff * fabs(term) + roundoff(DNNB_F64) * fabs(sum->value);
}

/* Fills max_indices, if there is one, as forward would. */
static void add_gradients(const bag_case *c, dnnb_dtype work, const double *dy, tensor *max_indices, estimate *dtable,
                          estimate *dweights)
{
    const double *table = tensor_values(c->table);
    const double of_term = 2 * roundoff(work), of_dot = sum_roundoff(work, c->width + 2);
    member *members = SCRATCH(member, c->indices->count);
    for (int64_t b = 0; b < c->bags; b++) {
        const int64_t count = list_members(c, b, members);
        for (int64_t j = 0; j < c->width && count > 0; j++) {
            const double gradient = dy[b * c->width + j];
            if (max_indices) {
                const int64_t row = row_of_maximum(table + j, c->width, members, count);
                tensor_set(max_indices, b * c->width + j, (double)row);
                add_term(&dtable[row * c->width + j], gradient, 0);
                continue;
            }
            for (const member *m = members; m < members + count; m++) {
                add_term(&dtable[m->row * c->width + j], m->weight * gradient, m->weight == 1 ? 0 : of_term);
                add_term(&dweights[m->place], table[m->row * c->width + j] * gradient, of_dot);
            }
        }
    }
}

static test_call draw_backward(call_size size)
{
    const bag_case c = random_case(size);
    tensor *dy = random_input("dy", random_float_type(), SHAPE(c.bags, c.width));
    tensor *max_indices =
        c.options.mode == DNNB_EMBEDDING_BAG_MAX ? index_tensor("max_indices", dy->shape, OUTPUT_LAYOUTS) : NULL;
    tensor *dtable = c.weights ? random_gradient("dtable", c.table->shape, c.options.beta_dtable)
                               : random_output("dtable", random_float_type(), c.table->shape, c.options.beta_dtable);
    tensor *dweights = c.weights ? random_gradient("dweights", c.weights->shape, c.options.beta_dweights) : NULL;
    const dnnb_dtype work = WORK_TYPE_OF(dweights ? c.table : NULL, c.weights, dy, dtable, dweights);
    estimate *of_table = SCRATCH(estimate, c.table->count), *of_weights = SCRATCH(estimate, c.indices->count);
    add_gradients(&c, work, tensor_values(dy), max_indices, of_table, of_weights);
    return (test_call){run_backward,
                       scratch_copy(&c.options, sizeof c.options),
                       {c.table, c.indices, c.offsets, c.weights, max_indices, dy},
                       {dtable, dweights},
                       {blended(work, c.options.alpha, of_table, c.options.beta_dtable, dtable),
                        blended(work, c.options.alpha, of_weights, c.options.beta_dweights, dweights)}};
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_embedding_bag_forward", .draw = draw_forward},
                               {.name = "dnnb_embedding_bag_backward", .draw = draw_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
