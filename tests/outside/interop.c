/* A program that calls oneDNN too, and must reach the one that dnnb runs on. With an argument, it expects to have been
   given another, and so to be refused. */
#include <stdbool.h>
#include <string.h>

#include <dnnb/dnnb.h>
#include <dnnb/onednn.h>

static const int64_t dims[] = {2, 2}, strides[] = {2, 1};

/* dnnb runs a primitive on the program's stream, and the program reads dnnb's engine and descriptor. */
static bool shares_objects(const dnnb_desc *square)
{
    const float a[] = {1, 2, 3, 4};
    float c[] = {0, 0, 0, 0};
    dnnl_engine_t engine = NULL, own_engine = NULL;
    dnnl_engine_kind_t kind = dnnl_any_engine;
    dnnl_stream_t own_stream = NULL;
    dnnb_stream *stream = NULL;
    const_dnnl_memory_desc_t memory_desc = NULL;
    return dnnb_stream_get_onednn_engine(NULL, &engine) == DNNB_OK &&
           dnnl_engine_get_kind(engine, &kind) == dnnl_success && kind == dnnl_cpu &&
           dnnl_version()->minor == DNNL_VERSION_MINOR && dnnb_desc_to_onednn(square, &memory_desc) == DNNB_OK &&
           dnnl_memory_desc_get_size(memory_desc) == sizeof a &&
           dnnl_engine_create(&own_engine, dnnl_cpu, 0) == dnnl_success &&
           dnnl_stream_create(&own_stream, own_engine, dnnl_stream_in_order) == dnnl_success &&
           dnnb_stream_from_onednn(&stream, own_stream) == DNNB_OK &&
           dnnb_stream_set_route(stream, DNNB_ROUTE_ONEDNN) == DNNB_OK &&
           dnnb_matmul_forward(stream, NULL, dnnb_in(square, a), dnnb_in(square, a), dnnb_out(square, c)) == DNNB_OK &&
           strstr(dnnb_stream_last_kernel(stream), "onednn:") && c[0] == 7 && c[3] == 22;
}

static bool is_refusal(dnnb_status status)
{
    return status == DNNB_UNSUPPORTED && strstr(dnnb_last_error(), "calls another oneDNN");
}

static bool is_refused(const dnnb_desc *square)
{
    char foreign = 0; /* dnnb must not look into the other's objects */
    dnnl_engine_t engine = NULL;
    dnnl_stream_t onednn_stream = NULL;
    const_dnnl_memory_desc_t memory_desc = NULL;
    dnnb_stream *stream = NULL;
    dnnb_desc *desc = NULL;
    return is_refusal(dnnb_stream_get_onednn_engine(NULL, &engine)) &&
           is_refusal(dnnb_stream_get_onednn_stream(NULL, &onednn_stream)) &&
           is_refusal(dnnb_stream_from_onednn(&stream, (dnnl_stream_t)&foreign)) &&
           is_refusal(dnnb_desc_to_onednn(square, &memory_desc)) &&
           is_refusal(dnnb_desc_from_onednn(&desc, (const_dnnl_memory_desc_t)&foreign));
}

int main(int argc, char **argv)
{
    (void)argv;
    dnnb_desc *square = NULL;
    if (dnnb_desc_create(&square, DNNB_F32, 2, dims, strides) != DNNB_OK)
        return 1;
    return !(argc > 1 ? is_refused(square) : shares_objects(square));
}
