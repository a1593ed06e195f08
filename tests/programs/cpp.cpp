/* dnnb.hpp. What must not compile is checked through type traits. */
#include <dnnb/dnnb.hpp>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <new>
#include <vector>

#define CHECK(...) require(__VA_ARGS__, #__VA_ARGS__, __LINE__)
#define CHECK_THROWS(expression, status, words) \
    require(throws([&] { (void)(expression); }, status, words), #expression, __LINE__)

using floats = std::vector<float>;
using std::is_convertible;

static_assert(std::is_trivially_copyable<dnnb::desc>::value, "a descriptor is a plain value");
static_assert(is_convertible<const dnnb::desc &, const dnnb_desc *>::value, "named owners convert");
static_assert(!is_convertible<const dnnb::desc &, dnnb_desc *>::value, "a const descriptor cannot be set");
static_assert(!is_convertible<dnnb::desc, const dnnb_desc *>::value, "a temporary would dangle");
static_assert(!is_convertible<dnnb::stream, dnnb_stream *>::value, "a temporary would dangle");
static_assert(!is_convertible<dnnb::weights, dnnb_input>::value, "a temporary would dangle");
static_assert(!is_convertible<dnnb_stream *, dnnb::stream>::value, "adopting is explicit");
static_assert(!is_convertible<dnnb::input, dnnb_output>::value, "an input is never written");
static_assert(!is_convertible<floats, dnnb::sizes>::value && !is_convertible<int, dnnb::sizes>::value,
              "sizes are lists of integers");
static_assert(!std::is_copy_constructible<dnnb::stream>::value && !std::is_copy_assignable<dnnb::weights>::value,
              "there is one owner");
static_assert(std::is_nothrow_move_constructible<dnnb::stream>::value &&
                  std::is_nothrow_move_assignable<dnnb::weights>::value,
              "containers can move owners");

static void require(bool holds, const char *text, int line)
{
    if (holds)
        return;
    std::fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, line, text);
    std::exit(EXIT_FAILURE);
}

template <typename Work> static bool throws(Work work, dnnb_status status, const char *words)
{
    try {
        work();
    } catch (const dnnb::error &error) {
        return error.status() == status && std::strstr(error.what(), words);
    }
    return false;
}

static void a_call_is_one_statement()
{
    const float a[2][3] = {{1, 2, 3}, {4, 5, 6}};
    const std::vector<int8_t> b = {1, 0, -1};
    double c[2][1] = {};
    const int64_t rows = 2;
    dnnb::check(dnnb_matmul_forward(nullptr, nullptr, dnnb::in(a, {rows, b.size()}), dnnb::in(b.data(), {b.size(), 1}),
                                    dnnb::out(c, {rows, 1})));
    CHECK(c[0][0] == -2 && c[1][0] == -2);

    floats transposed(6);
    dnnb::check(dnnb_copy(nullptr, nullptr, dnnb::in(a, {2, 3}), dnnb::out(transposed.data(), {2, 3}, {1, 2})));
    CHECK(transposed == floats{1, 4, 2, 5, 3, 6});

    uint16_t half = 0;
    float sum = 0;
    dnnb::check(dnnb_sum(nullptr, nullptr, dnnb::in(a[1] + 2, {2}, {-1}), dnnb::out(DNNB_BF16, &half, {})));
    dnnb::check(dnnb_copy(nullptr, nullptr, dnnb::in(DNNB_BF16, &half, {}), dnnb::out(&sum, {})));
    CHECK(half == 0x4130 && sum == 11);
}

static void sizes_come_from_any_integers()
{
    enum { TWO = 2 };
    const dnnb::desc expected(DNNB_F32, {2, 3}, {3, 1});
    const short plain[] = {2, 3};
    CHECK(dnnb_desc_rank(expected) == 2 && dnnb_desc_dims(expected)[1] == 3);
    CHECK(expected == dnnb::desc(DNNB_F32, {TWO, 3U}));
    CHECK(expected == dnnb::desc(DNNB_F32, plain));
    CHECK(expected == dnnb::desc(DNNB_F32, std::vector<size_t>{2, 3}, std::array<int, 2>{{3, 1}}));
    CHECK(expected == dnnb::desc(DNNB_F32, std::list<long long>{2, 3}));
    CHECK(expected != dnnb::desc(DNNB_F32, {2, 3}, {1, 2}));

    const dnnb::desc scalar(DNNB_F32, {}), empty(DNNB_F32, {0}), deepest(DNNB_U8, std::vector<int>(DNNB_MAX_RANK, 2));
    CHECK(dnnb_desc_rank(scalar) == 0 && dnnb_desc_elements(scalar) == 1);
    CHECK(dnnb_desc_rank(empty) == 1 && dnnb_desc_elements(empty) == 0);
    CHECK(dnnb_desc_elements(deepest) == 1 << DNNB_MAX_RANK);
}

static void descriptors_are_values()
{
    dnnb::desc first;
    CHECK(dnnb_desc_status(first) == DNNB_BAD_ARGUMENT);
    first = dnnb::desc(DNNB_S32, {4});
    dnnb::desc second = first;
    CHECK(first == second);
    dnnb::check(dnnb_desc_set(first, DNNB_F64, 0, nullptr, nullptr));
    CHECK(first == dnnb::desc(DNNB_F64, {}) && second == dnnb::desc(DNNB_S32, {4}));
}

static void failures_are_thrown()
{
    float x[6] = {}, y[4] = {};
    CHECK_THROWS(dnnb::check(dnnb_matmul_forward(nullptr, nullptr, dnnb::in(x, {2, 3}), dnnb::in(x, {2, 3}),
                                                 dnnb::out(y, {2, 2}))),
                 DNNB_BAD_SHAPE, "dnnb_matmul_forward: a is [2, 3]");
    CHECK_THROWS(dnnb::in(x, {2, -3}), DNNB_BAD_SHAPE, "[2, -3]");
    CHECK_THROWS(dnnb::in(x, {SIZE_MAX}), DNNB_BAD_SHAPE, "negative");
    CHECK_THROWS(dnnb::out(x, {2, 3}, {1}), DNNB_BAD_SHAPE, "2 dims, but 1 strides");
    CHECK_THROWS(dnnb::in(x, std::vector<int>(DNNB_MAX_RANK + 1, 1)), DNNB_BAD_SHAPE, "more than 12");
    CHECK_THROWS(dnnb::desc(DNNB_PACKED, {1}), DNNB_BAD_TYPE, "type");
    CHECK_THROWS(dnnb::stream(dnnb_stream_create, DNNB_GPU, 0), DNNB_NO_DEVICE, "dnnb_stream_create");
}

/* The vector moves its elements as it grows. */
static void kept_arguments_own_their_descriptors()
{
    float ones[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1}, norm = 0;
    std::vector<dnnb::output> kept;
    for (int size = 1; size <= 8; size++)
        kept.push_back(dnnb::out(ones, {size})); // NOLINT(performance-inefficient-vector-operation)
    const std::vector<dnnb_input> list(kept.begin(), kept.end());
    dnnb::check(dnnb_global_norm(nullptr, 8, list.data(), dnnb::out(&norm, {})));
    CHECK(norm == 6);
}

static void a_dangling_argument_is_refused()
{
    float x = 1, y = 0;
    alignas(dnnb::input) unsigned char memory[sizeof(dnnb::input)];
    const dnnb::input *gone = new (memory) dnnb::input(dnnb::in(&x, {}));
    const dnnb_input dangling = *gone;
    gone->~input();
    CHECK_THROWS(dnnb::check(dnnb_copy(nullptr, nullptr, dangling, dnnb::out(&y, {}))), DNNB_BAD_ARGUMENT,
                 "x is invalid");
}

static void count_destroy(int *count)
{
    ++*count;
}

static void an_object_is_destroyed_once()
{
    using counted = dnnb::owner<int, count_destroy>;
    int replaced = 0, moved = 0, released = 0;
    {
        counted first(&replaced), second(&moved), third(&released);
        first = std::move(second);
        CHECK(replaced == 1 && moved == 0 && first.get() == &moved && third.release() == &released);
    }
    CHECK(replaced == 1 && moved == 1 && released == 0);
}

static void streams_are_made_or_adopted()
{
    const dnnb::stream fresh;
    dnnb_math math = DNNB_MATH_INT8;
    dnnb::check(dnnb_stream_set_math(fresh, DNNB_MATH_FAST));
    dnnb::check(dnnb_stream_get_math(nullptr, &math));
    CHECK(math == DNNB_MATH_DEFAULT);

    dnnb_stream *plain = nullptr;
    dnnb::check(dnnb_stream_create(&plain, DNNB_CPU, 0));
    dnnb::stream adopted(plain);
    const dnnb::stream moved = std::move(adopted), empty(nullptr);
    CHECK(moved == plain && !empty);
}

static void weights_are_an_input()
{
    const float w[2][2] = {{1, 2}, {3, 4}}, x[2] = {1, 10};
    float y[2] = {};
    const dnnb::stream stream;
    const dnnb::weights packed(dnnb_weights_create, stream, nullptr, dnnb::in(w, {2, 2})), absent{};
    dnnb::check(
        dnnb_linear_forward(stream, nullptr, dnnb::in(x, {2}), packed, absent, dnnb::out(y, {2}), DNNB_NO_OUTPUT));
    CHECK(y[0] == 21 && y[1] == 43);
    dnnb_weights_info info = DNNB_WEIGHTS_INFO_INIT;
    dnnb::check(dnnb_weights_get_info(packed, &info));
    CHECK(info.out == 2);
}

int main()
try {
    a_call_is_one_statement();
    sizes_come_from_any_integers();
    descriptors_are_values();
    failures_are_thrown();
    kept_arguments_own_their_descriptors();
    a_dangling_argument_is_refused();
    an_object_is_destroyed_once();
    streams_are_made_or_adopted();
    weights_are_an_input();
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
