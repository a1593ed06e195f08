/* Softmax and logsoftmax, forward and backward, along N in a packed [ROWS, N, INNER]. */
#include <inttypes.h>
#include <string.h>

#include "operands/operations.h"

enum { FORWARD = 1, BACKWARD = 2, SHORT_ROWS = 4, ONEDNN_IS_REF = 8 };
enum { LONGEST_SHORT_ROW = 16 };

typedef struct {
    const char *label;
    int64_t rows, n, inner;
} softmax_shape;

static const softmax_shape shapes[] = {
    {"short", 32768, 2, 1},          {"short", 128, 10, 1},           {"short", 8192, 10, 1},
    {"short", 8192, 16, 1},          {"rows", 2048, 49, 1},           {"rows", 1536, 128, 1},
    {"rows", 2364, 197, 1},          {"rows", 256, 1000, 1},          {"rows", 8, 131072, 1},
    {"beyond-cache", 8192, 1024, 1}, {"beyond-cache", 160, 50257, 1}, {"one-row", 1, 1048576, 1},
    {"channel", 4, 21, 4096},        {"outer-axis", 1, 512, 512},     {"outer-axis", 1, 30000, 8},
};

static tensor new_operand(softmax_shape s)
{
    return s.inner > 1 ? tensor_f32(SHAPE(s.rows, s.n, s.inner)) : tensor_f32(SHAPE(s.rows, s.n));
}

static void compete(softmax_shape shape, bool log, bool backward)
{
    if (!case_begin("softmax/%s%s/%s/%" PRId64 "x%" PRId64 "x%" PRId64, backward ? "bwd" : "fwd", log ? "-log" : "",
                    shape.label, shape.rows, shape.n, shape.inner))
        return;
    softmax s = {.input = new_operand(shape), .output = new_operand(shape), .log = log};
    if (backward) {
        dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
        options.axis = 1;
        options.algorithm = log ? DNNB_SOFTMAX_LOG : DNNB_SOFTMAX_ACCURATE;
        must(dnnb_softmax_forward(NULL, &options, as_input(s.input), as_output(s.input)));
        s.dy = new_operand(shape);
    }
    const double bytes = (backward ? 3 : 2) * tensor_bytes(s.input);
    case_bytes(bytes);
    case_result(s.output, shape.n);
    case_tag(backward ? BACKWARD : FORWARD);
    if (shape.n <= LONGEST_SHORT_ROW)
        case_tag(SHORT_ROWS);

    add_dnnb_softmax("dnnb", s);
    if (strstr(add_onednn_softmax(s)->kernel, "ref"))
        case_tag(ONEDNN_IS_REF);
    if (WITH_PYTORCH)
        add_pytorch_softmax(s);
    case_add_copy(bytes);
    case_run();
}

static void run_all_forms(const softmax_shape *list, size_t count)
{
    for (int backward = 0; backward <= 1; backward++)
        for (int log = 0; log <= 1; log++)
            for (size_t i = 0; i < count; i++)
                compete(list[i], log, backward);
}

static void run_cases(void)
{
    run_all_forms(shapes, COUNT(shapes));
}

static bool run_shape(const char *text)
{
    int64_t sizes[3] = {0, 0, 1};
    if (parse_sizes(&text, 3, sizes) < 2 || *text)
        return false;
    run_all_forms(&(softmax_shape){"custom", sizes[0], sizes[1], sizes[2]}, 1);
    return true;
}

static const summary summaries[] = {
    {"softmax forward against the faster peer", FORWARD, {"onednn", "pytorch"}},
    {"softmax forward on rows of up to 16 against the faster peer", FORWARD | SHORT_ROWS, {"onednn", "pytorch"}},
    {"softmax forward against raw oneDNN", FORWARD, {"onednn"}},
    {"softmax backward against the faster peer", BACKWARD, {"onednn", "pytorch"}},
    {"softmax backward against oneDNN's reference code", BACKWARD | ONEDNN_IS_REF, {"onednn"}},
    {"softmax against the copy bandwidth", 0, {"copy"}},
};

REGISTER_GROUP(.name = "softmax", .position = 40, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries), .shape_syntax = "ROWS,N[,INNER]", .run_shape = run_shape)
