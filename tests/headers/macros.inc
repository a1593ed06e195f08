/* Compiled as C11 and as C++11, with every warning an error. */
#include <assert.h>
#include <dnnb/dnnb.h>
#include <dnnb/onednn.h>

static_assert(DNNB_DTYPE_OF(1.0F) == DNNB_F32 && DNNB_DTYPE_OF((uint8_t)1) == DNNB_U8, "types follow expressions");

/* dnnb.h brings in no header that would take these names from a program. */
extern float gamma[1], y1[1];

dnnb_status use_the_macros(dnnb_stream *stream);

dnnb_status use_the_macros(dnnb_stream *stream)
{
    dnnb_stream_stats stats = DNNB_STREAM_STATS_INIT;
    return dnnb_stream_get_stats(stream, &stats) ? DNNB_OK : dnnb_copy(stream, NULL, DNNB_NO_INPUT, DNNB_NO_OUTPUT);
}
