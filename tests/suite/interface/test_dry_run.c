/* Streams that make a call's checks and run nothing. */
#include <dnnb/parts.h>
#include <stdio.h>
#include <sys/mman.h>

#include "suite.h"

enum { PLACES = MAX_CALL_INPUTS + MAX_CALL_OUTPUTS, MESSAGE_BYTES = 1024 };

/* A call's inputs, and then its outputs. */
typedef struct {
    const test_call *call;
    const void *options;
    dnnb_input at[PLACES];
} arguments;

/* NULL for a contraction's equation too, which only travels as a tensor. */
static const tensor *tensor_at(const test_call *call, int place)
{
    const tensor *t = place < MAX_CALL_INPUTS ? call->inputs[place] : call->outputs[place - MAX_CALL_INPUTS];
    return t && strcmp(t->name, "case") != 0 ? t : NULL;
}

static arguments arguments_of(const test_call *call)
{
    arguments all = {.call = call, .options = call->options};
    for (int i = 0; i < MAX_CALL_INPUTS; i++)
        all.at[i] = input_of(call->inputs[i]);
    for (int i = 0; i < MAX_CALL_OUTPUTS; i++)
        all.at[MAX_CALL_INPUTS + i] = input_of(call->outputs[i]);
    return all;
}

/* Each tensor loses its data once in so many times. */
static arguments without_data(arguments all, int times)
{
    for (int place = 0; place < PLACES; place++)
        if (tensor_at(all.call, place))
            all.at[place] = data_if(!one_in(times), all.at[place]);
    return all;
}

static dnnb_status run_on(dnnb_stream *stream, arguments all)
{
    dnnb_output outputs[MAX_CALL_OUTPUTS];
    for (int i = 0; i < MAX_CALL_OUTPUTS; i++)
        outputs[i] = dnnb_out(all.at[MAX_CALL_INPUTS + i].desc, (void *)all.at[MAX_CALL_INPUTS + i].data);
    return all.call->run(stream, all.options, all.at, outputs);
}

Test(dry_run, a_stream_is_one_only_if_it_was_made_so)
{
    CHECK_EQ(dnnb_stream_is_dry_run(dry_run_stream()), 1);
    CHECK_EQ(dnnb_stream_is_dry_run(stream_new(DNNB_ROUTE_AUTO, 1)), 0);
    CHECK_EQ(dnnb_stream_is_dry_run(NULL), 0);
    dnnb_stream *stream = dry_run_stream();
    CHECK_REFUSED(dnnb_stream_create_dry_run(&stream, DNNB_GPU, 0), DNNB_NO_DEVICE, "dnnb_stream_create_dry_run: ");
    CHECK(!stream);
    CHECK_REFUSED(dnnb_stream_create_dry_run(NULL, DNNB_CPU, 0), DNNB_BAD_ARGUMENT, "out is NULL");
}

Test(dry_run, every_operation_needs_no_data_and_touches_none)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(30); trial_next(&t);) {
            const test_call call = call_draw(op, SMALL_CALL);
            const arguments all = arguments_of(&call);
            for (int place = 0; place < PLACES; place++) {
                const tensor *each = tensor_at(&call, place);
                if (each && each->pages) /* even a read now ends the test */
                    CHECK_EQ(mprotect(each->pages, each->page_bytes, PROT_NONE), 0);
            }
            dnnb_stream *stream = dry_run_stream();
            CHECK_OK(run_on(stream, all));
            CHECK_OK(run_on(stream, without_data(all, 1)));
            CHECK_OK(run_on(stream, without_data(all, 2)));
            CHECK_HAS(dnnb_stream_last_kernel(stream), "none");
            CHECK_EQ(stats_of(stream).workspace_bytes, 0);
        }
}

/* The last two show only in the pointers. */
typedef enum { ABSENCE, OTHER_TYPE, OTHER_SHAPE, ZERO_STRIDES, BAD_OPTION, MISALIGNMENT, ALIASING, MUTATIONS } mutation;

static tensor_shape other_shape(tensor_shape shape)
{
    if (shape.rank == 0 || (shape.rank < DNNB_MAX_RANK && one_in(4)))
        return shape_append(shape, random_int(1, 2));
    if (one_in(4)) {
        shape.rank--;
        return shape;
    }
    int64_t *size = &shape.dims[random_int(0, shape.rank - 1)];
    *size = *size > 0 && one_in(3) ? 0 : *size + 1;
    return shape;
}

static const void *with_a_bad_word(const void *options)
{
    const size_t size = *(const size_t *)options, word = sizeof(int32_t);
    unsigned char *copy = scratch_copy(options, size);
    const int64_t words = (int64_t)((size - sizeof size) / word);
    memset(copy + sizeof size + word * (size_t)random_int(0, words - 1), 0xff, word);
    return copy;
}

/* A place from first on that has a tensor, or -1. */
static int random_place(const test_call *call, int first, int end)
{
    int chosen = -1;
    for (int place = first, count = 0; place < end; place++)
        if (tensor_at(call, place) && one_in(++count))
            chosen = place;
    return chosen;
}

/* The memory always fits its descriptor, since a changed call may still be a good one, and run. */
static arguments mutated(arguments all, mutation kind)
{
    const int place = random_place(all.call, 0, kind == ALIASING ? MAX_CALL_INPUTS : PLACES);
    const int output = random_place(all.call, MAX_CALL_INPUTS, PLACES);
    if (place < 0)
        return all;
    const tensor *old = tensor_at(all.call, place);
    dnnb_input *changed = &all.at[place];
    note("mutation %d of %s", kind, old->name);
    switch (kind) {
    case ABSENCE: *changed = DNNB_NO_INPUT; break;
    case OTHER_TYPE:
        *changed = input_of(tensor_new("other", (dnnb_dtype)random_int(DNNB_F32, DNNB_S64), old->shape, PACKED));
        break;
    case OTHER_SHAPE: *changed = input_of(tensor_new("other", old->type, other_shape(old->shape), PACKED)); break;
    case ZERO_STRIDES:
        *changed = dnnb_in(desc_new(old->type, old->shape, (int64_t[DNNB_MAX_RANK]){0}), old->data);
        break;
    case BAD_OPTION: all.options = with_a_bad_word(all.options); break;
    case MISALIGNMENT:
        if (old->data && dnnb_dtype_size(old->type) > 1)
            *changed = dnnb_in(old->desc, (char *)old->data + 1);
        break;
    default: *changed = output < 0 ? *changed : all.at[output];
    }
    return all;
}

/* A changed call may come to read an input that its runner gives no data. */
static bool is_about_data(const char *message)
{
    static const char *const signs[] = {"indices[",       "of indices is", "labels[",      "lengths[",
                                        "lengths add up", "offsets[",      ".data is NULL"};
    for (int i = 0; i < COUNT(signs); i++)
        if (strstr(message, signs[i]))
            return true;
    return false;
}

static void check_refuses_alike(dnnb_stream *stream, arguments all, dnnb_status status, const char *message)
{
    CHECK_STATUS(run_on(stream, all), status);
    CHECK_THAT(strcmp(dnnb_last_error(), message) == 0, "'%s', but '%s' in a dry run", dnnb_last_error(), message);
}

/* Returns whether the dry run refused the call. */
static bool compare_with_real_call(dnnb_stream *real, arguments all, mutation kind)
{
    dnnb_stream *dry_run = dry_run_stream();
    const dnnb_status status = run_on(dry_run, all);
    if (status == DNNB_OK) {
        if (kind != BAD_OPTION && run_on(real, all) != DNNB_OK) /* an accepted option may be a function's address */
            CHECK_THAT(is_about_data(dnnb_last_error()), "a dry run missed '%s'", dnnb_last_error());
        return false;
    }
    char message[MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s", dnnb_last_error());
    check_refuses_alike(real, all, status, message);
    if (kind < MISALIGNMENT && !strstr(message, " overlaps "))
        check_refuses_alike(dry_run, without_data(all, 1), status, message);
    return true;
}

Test(dry_run, every_operation_refuses_as_the_real_call_does)
{
    for (const operation *op = operations(); op; op = op->next) {
        int refusals = 0;
        for (trial t = counted_trials(30, DNNB_MATH_DEFAULT); trial_next(&t);) {
            const test_call call = call_draw(op, SMALL_CALL);
            for (mutation kind = 0; kind < MUTATIONS; kind++)
                refusals += compare_with_real_call(t.stream, mutated(arguments_of(&call), kind), kind);
        }
        CHECK_THAT(refusals >= 30, "%s refused only %d calls", op->name, refusals);
    }
}

#define IN(type, ...) dnnb_in(DNNB_DESC(type, __VA_ARGS__), NULL)
#define OUT(type, ...) dnnb_out(DNNB_DESC(type, __VA_ARGS__), NULL)

Test(dry_run, blas_and_the_global_norm)
{
    dnnb_stream *stream = dry_run_stream();
    CHECK_OK(dnnb_gemm(stream, DNNB_ROW_MAJOR, DNNB_NO_TRANS, DNNB_NO_TRANS, 2, 3, 4, 1, NULL, DNNB_F32, 4, NULL,
                       DNNB_F32, 3, 0, NULL, DNNB_F32, 3));
    CHECK_REFUSED(dnnb_gemm(stream, DNNB_ROW_MAJOR, DNNB_NO_TRANS, DNNB_NO_TRANS, 2, 3, 4, 1, NULL, DNNB_F32, 3, NULL,
                            DNNB_F32, 3, 0, NULL, DNNB_F32, 3),
                  DNNB_BAD_ARGUMENT, "dnnb_gemm: lda is 3");
    CHECK_OK(dnnb_gemv(stream, DNNB_COL_MAJOR, DNNB_TRANS, 2, 3, 1, NULL, DNNB_F32, 2, NULL, DNNB_F32, -2, 0, NULL,
                       DNNB_F32, -1));
    const dnnb_input tensors[] = {IN(DNNB_F32, 5), IN(DNNB_BF16, 2, 3), IN(DNNB_S32, 2)};
    CHECK_OK(dnnb_global_norm(stream, 2, tensors, OUT(DNNB_F32, 1)));
    CHECK_REFUSED(dnnb_global_norm(stream, 3, tensors, OUT(DNNB_F32, 1)), DNNB_BAD_TYPE, "place 2");
}

Test(dry_run, parts)
{
    dnnb_stream *stream = dry_run_stream();
    const dnnb_input x = IN(DNNB_F32, 2, 3), measure = IN(DNNB_F64, 2, 1), labels = IN(DNNB_S32, 2);
    const dnnb_input moments = IN(DNNB_F64, 3, DNNB_MOMENTS), none = DNNB_NO_INPUT;
    const dnnb_output y = OUT(DNNB_F32, 2, 3), measured = OUT(DNNB_F64, 2, 1), channels = OUT(DNNB_F32, 3);
    CHECK_OK(dnnb_softmax_measure(stream, NULL, DNNB_F32, x, measured, measured));
    CHECK_OK(dnnb_softmax_forward_part(stream, NULL, x, measure, measure, y));
    CHECK_OK(dnnb_softmax_backward_measure(stream, NULL, DNNB_F32, x, x, measured, measured));
    CHECK_OK(dnnb_softmax_backward_part(stream, NULL, x, x, measure, measure, y));
    CHECK_OK(dnnb_cross_entropy_forward_part(stream, NULL, 9, 3, x, labels, none, measure, measure, OUT(DNNB_F32, 1)));
    CHECK_OK(dnnb_cross_entropy_backward_part(stream, NULL, 9, 3, x, labels, none, measure, measure, none, y));
    double total = 7;
    CHECK_OK(dnnb_cross_entropy_total_weight(stream, NULL, 9, labels, IN(DNNB_F32, 9), &total));
    CHECK(total == 7);
    CHECK_OK(dnnb_batch_norm_measure(stream, NULL, DNNB_F32, x, none, none, x, dnnb_out(moments.desc, NULL)));
    CHECK_OK(dnnb_batch_norm_forward_part(stream, NULL, 4, moments, x, none, none, x, y, channels, channels, channels,
                                          channels));
    CHECK_OK(dnnb_batch_norm_backward_part(stream, NULL, 4, moments, x, none, none, none, x, y, channels, channels, y));

    dnnb_pooling_options pooling = DNNB_POOLING_OPTIONS_INIT;
    pooling.window[0] = 2;
    const dnnb_image_part part = {.x_size = {8}, .x_origin = {4}, .y_origin = {2}};
    CHECK_OK(dnnb_pooling_forward_part(stream, &pooling, &part, IN(DNNB_F32, 1, 1, 4), OUT(DNNB_F32, 1, 1, 2),
                                       OUT(DNNB_S64, 1, 1, 2)));
    CHECK_OK(dnnb_pooling_backward_part(stream, &pooling, &part, IN(DNNB_F32, 1, 1, 4), IN(DNNB_S64, 1, 1, 2),
                                        IN(DNNB_F32, 1, 1, 2), OUT(DNNB_F32, 1, 1, 4)));
}

Test(dry_run, makes_no_weights_and_takes_real_ones)
{
    dnnb_stream *stream = dry_run_stream();
    dnnb_weights_options options = DNNB_WEIGHTS_OPTIONS_INIT;
    options.bits = 8;
    dnnb_weights *real = NULL;
    CHECK_OK(dnnb_weights_create(&real, NULL, &options, input_of(tensor_new("w", DNNB_F32, SHAPE(4, 32), PACKED))));

    dnnb_weights *made = real;
    CHECK_OK(dnnb_weights_create(&made, stream, &options, IN(DNNB_F32, 4, 32)));
    CHECK(!made);
    made = real;
    CHECK_OK(dnnb_weights_create_from_codes(&made, stream, &options, 32, IN(DNNB_U8, 4, 32), IN(DNNB_F32, 4, 1),
                                            IN(DNNB_F32, 4, 1)));
    CHECK(!made);
    CHECK_REFUSED(dnnb_weights_create(&made, stream, &options, IN(DNNB_F64, 4, 32)), DNNB_BAD_TYPE, "w is f64");
    CHECK_OK(dnnb_weights_get_codes(stream, real, OUT(DNNB_U8, 4, 32), OUT(DNNB_F32, 4, 1), OUT(DNNB_U8, 4, 1)));
    CHECK_REFUSED(dnnb_copy(stream, NULL, dnnb_in(dnnb_in_weights(real).desc, NULL), OUT(DNNB_F32, 4, 32)),
                  DNNB_BAD_ARGUMENT, "dnnb_in_weights");
    dnnb_weights_destroy(real);
}

Test(dry_run, knows_that_no_lengths_cannot_cover_packed_rows)
{
    const dnnb_input w = IN(DNNB_F32, 8, 2), none = DNNB_NO_INPUT;
    CHECK_REFUSED(dnnb_recurrent_forward(dry_run_stream(), NULL, 1, &w, &w, NULL, NULL, IN(DNNB_F32, 3, 2),
                                         IN(DNNB_S32, 0), none, none, OUT(DNNB_F32, 3, 2), DNNB_NO_OUTPUT,
                                         DNNB_NO_OUTPUT, DNNB_NO_OUTPUT),
                  DNNB_BAD_ARGUMENT, "lengths add up to 0, but x is [3, 2]");
}
