/* The library prints a line for each call under DNNB_VERBOSE=1, and otherwise nothing. CTest runs this both ways. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/support.h"

enum { LINE_BYTES = 1024, MAX_LINES = 8 };

/* Returns how many lines two products and a refused call print, on either stream. */
static int capture(char lines[MAX_LINES][LINE_BYTES], dnnb_stream *stream)
{
    const dnnb_input a = input_of(tensor_new("a", DNNB_F32, SHAPE(12, 34), PACKED));
    const dnnb_input b = input_of(tensor_new("b", DNNB_F32, SHAPE(34, 56), PACKED));
    const dnnb_output c = output_of(tensor_new("c", DNNB_F32, SHAPE(12, 56), PACKED));
    FILE *log = tmpfile();
    const int errors = dup(STDERR_FILENO);
    CHECK(log && errors >= 0 && dup2(fileno(log), STDERR_FILENO) >= 0 && dup2(fileno(log), STDOUT_FILENO) >= 0);
    const dnnb_status first = dnnb_matmul_forward(stream, NULL, a, b, c);
    const dnnb_status second = dnnb_matmul_forward(stream, NULL, a, b, c);
    const dnnb_status refused = dnnb_matmul_forward(stream, NULL, b, b, c);
    fflush(NULL);
    dup2(errors, STDERR_FILENO);
    CHECK(first == DNNB_OK && second == DNNB_OK && refused == DNNB_BAD_SHAPE);

    rewind(log);
    int count = 0;
    while (count < MAX_LINES && fgets(lines[count], LINE_BYTES, log))
        count++;
    fclose(log);
    return count;
}

int main(void)
{
    const char *setting = getenv("DNNB_VERBOSE");
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 1);
    char lines[MAX_LINES][LINE_BYTES];
    const int count = capture(lines, stream);
    if (setting && strcmp(setting, "1") == 0) {
        CHECK_EQ(count, 3);
        CHECK_HAS(lines[0], "dnnb_matmul_forward", "[12, 34]", "[34, 56]", "onednn:", "miss");
        CHECK_HAS(lines[1], "dnnb_matmul_forward", "[12, 56]", "f32", "onednn:", "hit");
        CHECK_HAS(lines[2], "dnnb_matmul_forward", "[34, 56]", "differ", "DNNB_BAD_SHAPE");
    } else {
        CHECK_EQ(count, 0);
    }
    scratch_release();
    return EXIT_SUCCESS;
}
