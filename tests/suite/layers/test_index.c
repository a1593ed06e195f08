#include "suite.h"
#include "suite/any_team.h"

Test(index, calls_match_the_reference)
{
    check_operation("dnnb_index_select", SMALL_CALL, 300);
    check_operation("dnnb_index_select", LARGE_CALL, 16);
    check_operation("dnnb_index_add", SMALL_CALL, 300);
    check_operation("dnnb_index_add", LARGE_CALL, 16);
}

Test(index, sums_are_the_same_on_any_team)
{
    check_same_on_any_team("dnnb_index_add", 6);
}

Test(index, the_defaults_select_rows_and_add_to_them)
{
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *whole = tensor_fill_counting(tensor_new("whole", DNNB_F32, SHAPE(3, 2), PACKED), 1);
        const tensor *indices = tensor_of("indices", DNNB_S64, SHAPE(3), VALUES(2, 0, 2));
        const tensor *selected = tensor_fill(tensor_clone(whole), NAN);
        CHECK_OK(dnnb_index_select(t.stream, NULL, input_of(whole), input_of(indices), output_of(selected)));
        CHECK(ran_kernel(t.stream, "index_select"));
        check_values(selected, 0, VALUES(5, 6, 1, 2, 5, 6));
        CHECK_OK(dnnb_index_add(t.stream, NULL, input_of(indices), input_of(selected), output_of(whole)));
        CHECK(ran_kernel(t.stream, "index_add"));
        check_values(whole, 0, VALUES(2, 4, 3, 4, 15, 18));
    }
}

/* Neither a float nor a double holds the first value. */
Test(index, a_selection_of_one_type_copies_bits)
{
    int64_t whole[] = {INT64_MAX - 2, -5}, selected[] = {0, 0};
    const dnnb_desc *desc = desc_new(DNNB_S64, SHAPE(2), NULL);
    const tensor *indices = tensor_of("indices", DNNB_S32, SHAPE(2), VALUES(1, 0));
    CHECK_OK(dnnb_index_select(NULL, NULL, dnnb_in(desc, whole), input_of(indices), dnnb_out(desc, selected)));
    CHECK(selected[0] == whole[1] && selected[1] == whole[0]);
    scratch_release();
}

/* In bf16 a running sum would stop at 256, and in f32 the first term would swallow the ones. */
Test(index, repeated_indices_are_summed_in_f64)
{
    enum { ONES = 1024 };
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *indices = tensor_new("indices", DNNB_S32, SHAPE(ONES + 2), PACKED);
        tensor *selected = tensor_fill(tensor_new("selected", DNNB_BF16, indices->shape, PACKED), 1);
        tensor_set(selected, 0, 0x1p30);
        tensor_set(selected, ONES + 1, -0x1p30);
        const tensor *whole = tensor_of("whole", DNNB_BF16, SHAPE(2), VALUES(8, 8));
        CHECK_OK(dnnb_index_add(t.stream, NULL, input_of(indices), input_of(selected), output_of(whole)));
        check_values(whole, 0, VALUES(ONES + 8, 8));
    }
}

Test(index, alpha_does_not_reach_places_that_are_not_named)
{
    dnnb_index_add_options options = DNNB_INDEX_ADD_OPTIONS_INIT;
    options.alpha = INFINITY;
    options.beta = 0;
    const tensor *indices = tensor_new("indices", DNNB_S32, SHAPE(100), PACKED);
    const tensor *selected = tensor_fill(tensor_new("selected", DNNB_F32, indices->shape, PACKED), 1);
    const tensor *whole = tensor_of("whole", DNNB_F32, SHAPE(3), VALUES(8, 8, 8));
    CHECK_OK(dnnb_index_add(NULL, &options, input_of(indices), input_of(selected), output_of(whole)));
    check_values(whole, 0, VALUES(INFINITY, 0, 0));
    scratch_release();
}

/* Adding 0 to a negative zero would make it positive. */
Test(index, a_beta_of_one_touches_only_the_named_places)
{
    for (trial t = trials(24); trial_next(&t);) {
        const int64_t outer = random_int(1, 3), inner = random_log_int(1, 70), places = 9;
        dnnb_index_add_options options = DNNB_INDEX_ADD_OPTIONS_INIT;
        options.axis = 1;
        const tensor *indices = tensor_of("indices", DNNB_S64, SHAPE(3), VALUES(4, 7, 4));
        const tensor *selected = tensor_fill(random_input("selected", random_float_type(), SHAPE(outer, 3, inner)), 1);
        tensor *whole = tensor_fill(random_output("whole", random_float_type(), SHAPE(outer, places, inner), 0), -0.0);
        tensor *expected = tensor_clone(whole);
        for (int64_t i = 0; i < whole->count; i++)
            if (i / inner % places == 4 || i / inner % places == 7)
                tensor_set(expected, i, i / inner % places == 4 ? 2 : 1);
        CHECK_OK(dnnb_index_add(t.stream, &options, input_of(indices), input_of(selected), output_of(whole)));
        check_same_bits(whole, expected);
    }
}

typedef struct {
    dnnb_index_select_options options;
    tensor *whole, *indices, *selected;
} selection;

static void select_again(const void *context)
{
    const selection *s = context;
    CHECK_OK(dnnb_index_select(NULL, &s->options, input_of(s->whole), input_of(s->indices), output_of(s->selected)));
}

Test(index, adding_is_the_gradient_of_selecting)
{
    const selection s = {{sizeof s.options, 0, 1, 1},
                         tensor_fill_uniform(tensor_new("whole", DNNB_F64, SHAPE(2, 4, 3), PACKED), -1, 1),
                         tensor_of("indices", DNNB_S32, SHAPE(2, 2), VALUES(3, 0, -1, -3)),
                         tensor_new("selected", DNNB_F64, SHAPE(2, 2, 2, 3), PACKED)};
    const tensor *dselected = tensor_fill_uniform(tensor_clone(s.selected), -1, 1), *dwhole = tensor_clone(s.whole);
    const dnnb_index_add_options options = {sizeof options, 1, 0, 1, 1};
    CHECK_OK(dnnb_index_add(NULL, &options, input_of(s.indices), input_of(dselected), output_of(dwhole)));
    check_gradient(select_again, &s, s.whole, s.selected, dselected, dwhole);
    scratch_release();
}

static void check_both_refuse(int32_t axis, int32_t wraps, const tensor *whole, const tensor *indices,
                              const tensor *selected, dnnb_status status, const char *word)
{
    const dnnb_index_select_options selecting = {sizeof selecting, 0, axis, wraps};
    const dnnb_index_add_options adding = {sizeof adding, 1, 0, axis, wraps};
    CHECK_REFUSED(dnnb_index_select(NULL, &selecting, input_of(whole), input_of(indices), output_of(selected)), status,
                  "dnnb_index_select", word);
    CHECK_REFUSED(dnnb_index_add(NULL, &adding, input_of(indices), input_of(selected), output_of(whole)), status,
                  "dnnb_index_add", word);
}

Test(index, a_bad_index_at_any_place_writes_nothing)
{
    enum { INDICES = 19 };
    for (int32_t wraps = 0; wraps <= 1; wraps++)
        for (int place = 0; place < INDICES; place++) {
            const double bad[] = {wraps ? -5 : -1, 4, INT32_MIN, INT32_MAX, 0x1p32};
            const double index = bad[place % COUNT(bad)];
            const dnnb_dtype type = place % 2 && index <= INT32_MAX ? DNNB_S32 : DNNB_S64;
            tensor *indices = tensor_fill_whole(tensor_new("indices", type, SHAPE(INDICES), PACKED), 0, 3);
            tensor_set(indices, place, index);
            const tensor *whole = tensor_fill(tensor_new("whole", DNNB_F32, SHAPE(2, 4), PACKED), 1);
            const tensor *selected = tensor_fill(tensor_new("selected", DNNB_F32, SHAPE(2, INDICES), PACKED), 2);
            check_both_refuse(1, wraps, whole, indices, selected, DNNB_BAD_ARGUMENT, "indices");
            scratch_release();
        }
}

Test(index, bad_axes_shapes_types_and_overlaps_are_refused)
{
    const tensor *whole = tensor_fill(tensor_new("whole", DNNB_F32, SHAPE(2, 3), PACKED), 1);
    const tensor *indices = tensor_new("indices", DNNB_S32, SHAPE(2), PACKED);
    const tensor *selected = tensor_new("selected", DNNB_F32, SHAPE(2, 3), PACKED);
    check_both_refuse(2, 0, whole, indices, selected, DNNB_BAD_ARGUMENT, "axis");
    check_both_refuse(-3, 0, whole, indices, selected, DNNB_BAD_ARGUMENT, "axis");
    check_both_refuse(1, 0, whole, indices, selected, DNNB_BAD_SHAPE, "selected");
    check_both_refuse(0, 0, whole, tensor_new("indices", DNNB_F32, SHAPE(2), PACKED), selected, DNNB_BAD_TYPE,
                      "indices");
    check_both_refuse(0, 0, whole, indices, tensor_new("selected", DNNB_S8, SHAPE(2, 3), PACKED), DNNB_BAD_TYPE, "s8");
    check_both_refuse(0, 0, whole, indices, whole, DNNB_BAD_LAYOUT, "overlaps");
    check_both_refuse(0, 1, tensor_new("whole", DNNB_F32, SHAPE(0, 3), PACKED), indices, selected, DNNB_BAD_ARGUMENT,
                      "indices");
    scratch_release();
}
