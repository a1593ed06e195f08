/* A program that calls oneDNN too, and must reach the copy that dnnb runs on. */
#include <dnnb/onednn.h>

int main(void)
{
    dnnl_engine_t engine = NULL;
    dnnl_engine_kind_t kind = dnnl_any_engine;
    return !(dnnb_stream_get_onednn_engine(NULL, &engine) == DNNB_OK &&
             dnnl_engine_get_kind(engine, &kind) == dnnl_success && kind == dnnl_cpu &&
             dnnl_version()->minor == DNNL_VERSION_MINOR);
}
