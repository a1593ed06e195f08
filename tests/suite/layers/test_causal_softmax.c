/* A causal softmax is a plain one whose masked elements are -inf, so the plain reference gives the expected results. */
#include <sys/mman.h>
#include <unistd.h>

#include "operations/softmax.h"
#include "suite.h"

static bool is_masked(const tensor *t, int64_t index, int64_t offset)
{
    const int64_t keys = t->shape.dims[t->shape.rank - 1], queries = t->shape.dims[t->shape.rank - 2];
    return index % keys - index / keys % queries > offset;
}

static tensor *masked_copy(const tensor *t, int64_t offset, double mask)
{
    tensor *copy = tensor_new("masked copy", t->type == DNNB_F64 ? DNNB_F64 : DNNB_F32, t->shape, PACKED);
    for (int64_t i = 0; i < t->count; i++)
        tensor_set(copy, i, is_masked(t, i, offset) ? mask : tensor_get(t, i));
    return copy;
}

static dnnb_softmax_options causal_options(int64_t offset)
{
    dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
    options.causal = 1;
    options.causal_offset = offset;
    note("causal_offset %" PRId64, offset);
    return options;
}

static dnnb_softmax_options random_options(int64_t offset)
{
    dnnb_softmax_options options = causal_options(offset);
    options.alpha = random_alpha();
    options.beta = options.beta_dx = random_beta();
    options.scale = fabs(random_alpha());
    options.algorithm = one_in(3) ? DNNB_SOFTMAX_LOG : DNNB_SOFTMAX_ACCURATE;
    options.zero_masked_rows = one_in(2);
    return options;
}

static test_call forward_call(dnnb_softmax_options options, tensor *x, tensor *y)
{
    test_call call = softmax_forward_call(options, masked_copy(x, options.causal_offset, -INFINITY), y);
    call.inputs[0] = x;
    return call_ready(call);
}

static test_call backward_call(dnnb_softmax_options options, tensor *y, tensor *dy, tensor *dx)
{
    const double mask = options.algorithm == DNNB_SOFTMAX_LOG ? -INFINITY : 0;
    test_call call = softmax_backward_call(options, masked_copy(y, options.causal_offset, mask),
                                           masked_copy(dy, options.causal_offset, 0), dx);
    call.inputs[0] = y;
    call.inputs[1] = dy;
    return call_ready(call);
}

/* NaN in the masked half would show in the result if it were used. */
static tensor *poisoned(const char *name, dnnb_dtype type, tensor_shape shape, int64_t offset, double low, double high)
{
    tensor *t = tensor_fill_uniform(tensor_new(name, type, shape, random_layout(OUTPUT_LAYOUTS)), low, high);
    for (int64_t i = 0; i < t->count; i++)
        if (is_masked(t, i, offset))
            tensor_set(t, i, NAN);
    return t;
}

static void check_both_passes(dnnb_stream *stream, tensor_shape shape, int64_t offset)
{
    const dnnb_softmax_options options = random_options(offset);
    tensor *x = poisoned("x", random_type(), shape, offset, -8, 8);
    const test_call forward =
        forward_call(options, x, one_in(4) ? x : random_output("y", random_type(), shape, options.beta));
    check_call(&forward, stream);

    const bool logarithm = options.algorithm == DNNB_SOFTMAX_LOG;
    tensor *y = poisoned("y", random_float_type(), shape, offset, logarithm ? -8 : 0.01, logarithm ? 0 : 1);
    tensor *dy = poisoned("dy", random_float_type(), shape, offset, -1, 1);
    const test_call backward = backward_call(
        options, y, dy, one_in(4) ? dy : random_output("dx", random_float_type(), shape, options.beta_dx));
    check_call(&backward, stream);
}

Test(causal_softmax, matches_the_reference_for_offsets_of_both_signs)
{
    for (trial t = trials(300); trial_next(&t);) {
        const tensor_shape shape = random_shape((int)random_int(2, 4), 2000);
        const int64_t queries = shape.dims[shape.rank - 2], keys = shape.dims[shape.rank - 1];
        const int64_t special = ONE_OF(int64_t, 0, 0, keys - queries, keys - queries, INT64_MIN, INT64_MAX);
        check_both_passes(t.stream, shape, one_in(2) ? special : random_int(-queries - 1, keys + 1));
    }
}

Test(causal_softmax, many_rows)
{
    for (trial t = trials(6); trial_next(&t);)
        check_both_passes(t.stream, SHAPE(2, random_int(150, 600), random_int(30, 150)), random_int(-100, 40));
}

/* Rows that are cut into pieces or shared between threads, where a piece may be wholly masked. */
Test(causal_softmax, long_rows)
{
    for (trial t = trials(4); trial_next(&t);) {
        const tensor_shape shape = t.threads == 1 ? SHAPE(1, 270000) : SHAPE(1, 100000);
        check_both_passes(t.stream, shape, t.seed % 2 ? random_int(0, 100) : random_int(50000, 90000));
    }
}

/* Rows are one element short of three pages apart, so the masked part of every row starts on a page. */
static tensor *paged_rows(const char *name, dnnb_dtype type, int64_t rows, int64_t page)
{
    const int64_t keys = 3 * page / (int64_t)dnnb_dtype_size(type) - 1;
    return tensor_fill_uniform(tensor_new(name, type, SHAPE(rows, keys), PACKED), 0.01, 1);
}

static void protect_masked_pages(const tensor *t, int64_t offset, int64_t page)
{
    for (int64_t row = 0; row < t->shape.dims[0]; row++) {
        char *first_masked = (char *)t->data + t->offsets[row * t->shape.dims[1] + row + offset + 1];
        CHECK_EQ(mprotect(first_masked, (size_t)page, PROT_NONE), 0);
    }
}

Test(causal_softmax, the_masked_half_is_never_read)
{
    const int64_t page = sysconf(_SC_PAGESIZE);
    for (trial t = trials(2 * TYPE_COUNT); trial_next(&t);) {
        tensor *x = paged_rows("x", all_types[t.seed % TYPE_COUNT], 19, page);
        const int64_t to_next_page = page - (int64_t)((uintptr_t)x->data % (uintptr_t)page);
        const dnnb_softmax_options options = random_options(to_next_page / (int64_t)dnnb_dtype_size(x->type) - 1);
        const test_call forward = forward_call(options, x, random_output("y", DNNB_F32, x->shape, options.beta));
        const test_call backward =
            backward_call(options, x, x, random_output("dx", DNNB_F32, x->shape, options.beta_dx));
        protect_masked_pages(x, options.causal_offset, page);
        check_call(&forward, t.stream);
        check_call(&backward, t.stream);
    }
}

Test(causal_softmax, bad_options_are_refused)
{
    const tensor *vector = tensor_new("vector", DNNB_F32, SHAPE(3), PACKED),
                 *square = tensor_new("square", DNNB_F32, SHAPE(3, 3), PACKED);
    dnnb_softmax_options options = causal_options(0);
    CHECK_REFUSED(dnnb_softmax_forward(NULL, &options, input_of(vector), output_of(vector)), DNNB_BAD_ARGUMENT,
                  "options.causal", "[3]");
    options.axis = 0;
    CHECK_REFUSED(dnnb_softmax_forward(NULL, &options, input_of(square), output_of(square)), DNNB_BAD_ARGUMENT,
                  "options.causal", "axis 0");
    options.causal = 2;
    CHECK_REFUSED(dnnb_softmax_forward(NULL, &options, input_of(square), output_of(square)), DNNB_BAD_ARGUMENT,
                  "options.causal is 2");
    scratch_release();
}
