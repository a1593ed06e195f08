/* The kinds of copy that have a path of their own, between every two types. */
#include "operations/copy.h"
#include "suite.h"

static const dnnb_copy_options plain = DNNB_COPY_OPTIONS_INIT;

typedef struct {
    tensor *x, *y;
} copy_pair;

typedef copy_pair copy_kind(dnnb_dtype from, dnnb_dtype to);

static copy_pair into_packed(tensor *x, dnnb_dtype to, tensor_shape shape)
{
    return (copy_pair){x, tensor_new("y", to, shape, PACKED)};
}

static copy_pair move_of_rows(dnnb_dtype from, dnnb_dtype to)
{
    const tensor_shape shape = SHAPE(random_int(1, 12), random_int(30, 700));
    return (copy_pair){tensor_new("x", from, shape, ONE_OF(int, PACKED, PADDED)),
                       tensor_new("y", to, shape, ONE_OF(int, PACKED, PADDED))};
}

static copy_pair fill(dnnb_dtype from, dnnb_dtype to)
{
    const tensor_shape shape = SHAPE(random_int(1, 12), random_int(30, 700));
    return (copy_pair){tensor_new("x", from, SCALAR, PACKED), tensor_new("y", to, shape, ONE_OF(int, PACKED, PADDED))};
}

/* x's span ends at its last element, so a load of the whole last pair meets the guard page. */
static copy_pair every_other_element(dnnb_dtype from, dnnb_dtype to)
{
    const int64_t columns = one_in(2) ? 64 * random_int(1, 9) : random_int(30, 700);
    const tensor_shape shape = SHAPE(random_int(1, 5), columns);
    return into_packed(tensor_strided("x", from, shape, INTS(2 * columns + random_int(0, 1), 2)), to, shape);
}

/* [batch, groups, channels, pixels], read with the groups and the channels changing places. */
static copy_pair channel_shuffle(dnnb_dtype from, dnnb_dtype to)
{
    const int64_t groups = random_int(2, 4), channels = random_int(2, 9), pixels = ONE_OF(int64_t, 1, 9, 49, 196);
    const tensor_shape shape = SHAPE(2, channels, groups, pixels);
    const int64_t strides[] = {groups * channels * pixels, pixels, channels * pixels, 1};
    return into_packed(tensor_strided("x", from, shape, strides), to, shape);
}

static copy_pair bias_of_rows(dnnb_dtype from, dnnb_dtype to)
{
    const int64_t columns = random_int(32, 300);
    return into_packed(tensor_new("x", from, SHAPE(columns), PACKED), to, SHAPE(random_int(2, 20), columns));
}

static copy_pair bias_of_narrow_rows(dnnb_dtype from, dnnb_dtype to)
{
    const int64_t columns = random_int(2, 31), rows = random_int(1100, 6000) / columns;
    return into_packed(tensor_new("x", from, SHAPE(columns), PACKED), to, SHAPE(rows, columns));
}

static copy_pair bias_of_channels(dnnb_dtype from, dnnb_dtype to)
{
    const int64_t channels = random_int(2, 9), side = random_int(5, 15);
    return into_packed(tensor_new("x", from, SHAPE(channels, 1, 1), PACKED), to, SHAPE(3, channels, side, side));
}

static copy_kind *const kinds[] = {
    move_of_rows, fill, every_other_element, channel_shuffle, bias_of_rows, bias_of_narrow_rows, bias_of_channels};

static void check_copy(dnnb_stream *stream, dnnb_copy_options options, copy_pair pair)
{
    const test_call call = copy_call(options, pair.x, pair.y);
    check_call(&call, stream);
    CHECK(ran_kernel(stream, "copy"));
}

/* Halves and whole numbers from -300 to 300, so that integers meet ties and both their limits. */
static tensor *fill_with_ties(tensor *t)
{
    for (int64_t i = 0; i < t->count; i++)
        tensor_set(t, i, (double)random_int(-600, 600) / 2);
    return t;
}

Test(copy_kinds, each_kind_between_every_two_types_plain_and_blended)
{
    for (trial t = trials(COUNT(kinds) * TYPE_COUNT * TYPE_COUNT); trial_next(&t);) {
        const int64_t types = t.seed / COUNT(kinds);
        const copy_pair pair =
            kinds[t.seed % COUNT(kinds)](all_types[types % TYPE_COUNT], all_types[types / TYPE_COUNT % TYPE_COUNT]);
        fill_with_ties(pair.x);
        tensor_fill(pair.y, NAN);
        check_copy(t.stream, plain, pair);

        dnnb_copy_options blended = plain;
        blended.alpha = ONE_OF(double, 1, 1, -0.5);
        blended.beta = ONE_OF(double, 1, 1, 0.25);
        tensor_fill_uniform(pair.y, -100, 100);
        check_copy(t.stream, blended, pair);
    }
}

/* On a tie, or so near one that rounding to f32 first would land on it. */
Test(copy_kinds, each_kind_rounds_f64_to_a_half_once)
{
    for (trial t = trials(12 * COUNT(kinds)); trial_next(&t);) {
        const dnnb_dtype half = t.seed % 2 ? DNNB_F16 : DNNB_BF16;
        const double step = half == DNNB_F16 ? 0x1p-10 : 0x1p-7;
        const copy_pair pair = kinds[t.seed / 2 % COUNT(kinds)](DNNB_F64, half);
        for (int64_t i = 0; i < pair.x->count; i++) {
            const double tie = 1 + ((double)random_int(0, 127) + 0.5) * step;
            const double value = tie + (double)random_int(-1, 1) * 0x1p-50;
            tensor_set(pair.x, i, ldexp(one_in(2) ? value : -value, (int)random_int(-14, 15)));
        }
        check_copy(t.stream, plain, pair);
    }
}

/* A vector with no tie and no NaN may go through f32, so here those stand alone among ordinary numbers. */
Test(copy_kinds, a_lone_tie_or_nan_in_f64_reaches_bf16_right)
{
    const uint64_t all_ones = INT64_MAX;
    double full_nan = 0;
    memcpy(&full_nan, &all_ones, sizeof full_nan);
    const double rare[] = {0x1.01p0,   0x1.03p0, 0x1.0100000001p0, 0x1.02ffffffffp0, 0x1.feffffffffp127,
                           0x1.ffp127, 0x1p-134, 0x1.3p-130,       0x1.0000001p-134, 0x1p-200,
                           0x1p200,    INFINITY, full_nan};
    enum { SPACING = 17, LENGTH = SPACING * SPACING }; /* so that each lane has its turn */
    for (trial t = trials(2 * COUNT(rare)); trial_next(&t);) {
        tensor *x = tensor_fill_uniform(tensor_new("x", DNNB_F64, SHAPE(LENGTH), PACKED), -4, 4);
        for (int64_t i = 0; i < x->count; i += SPACING)
            tensor_set(x, i, (t.seed % 2 ? -1 : 1) * rare[t.seed / 2 % COUNT(rare)]);
        check_copy(t.stream, plain, into_packed(x, DNNB_BF16, x->shape));
    }
}

/* Tiles that a team shares out start anywhere in a row, and anywhere in a bias's cycle. */
Test(copy_kinds, large_ones_on_a_team)
{
    const struct {
        tensor_shape x, y;
    } cases[] = {{SHAPE(400003), SHAPE(400003)},
                 {SCALAR, SHAPE(400003)},
                 {SHAPE(3), SHAPE(130001, 3)},
                 {SHAPE(777), SHAPE(501, 777)},
                 {SHAPE(5001, 1), SHAPE(2, 5001, 37)}};
    for (trial t = trials(COUNT(cases)); trial_next(&t);) {
        const int64_t i = t.seed % COUNT(cases);
        dnnb_copy_options options = plain;
        options.beta = i >= 2;
        tensor *x = tensor_fill_whole(tensor_new("x", DNNB_F32, cases[i].x, PACKED), -1000, 1000);
        tensor *y = tensor_fill_whole(tensor_new("y", DNNB_F32, cases[i].y, PACKED), -1000, 1000);
        check_copy(stream_new(DNNB_ROUTE_AUTO, 3), options, (copy_pair){x, y});
    }
}
