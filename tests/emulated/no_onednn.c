/* A stand-in for oneDNN that has an engine and a stream, and implements nothing. No caller here uses an output of these
   functions, and the ABIs in question ignore extra arguments, so they need none of their parameters. */
enum { SUCCESS = 0, UNIMPLEMENTED = 3 };

static int succeed(void)
{
    return SUCCESS;
}

static int decline(void)
{
    return UNIMPLEMENTED;
}

const int *dnnl_version(void)
{
    static const int major_minor_patch[] = {3, 1, 0};
    return major_minor_patch;
}

#define SUCCEEDS(name) int name(void) __attribute__((alias("succeed")))
#define DECLINES(name) int name(void) __attribute__((alias("decline")))

SUCCEEDS(dnnl_engine_create);
SUCCEEDS(dnnl_engine_destroy);
SUCCEEDS(dnnl_get_effective_cpu_isa);
SUCCEEDS(dnnl_memory_desc_destroy);
SUCCEEDS(dnnl_memory_destroy);
SUCCEEDS(dnnl_post_ops_destroy);
SUCCEEDS(dnnl_primitive_attr_destroy);
SUCCEEDS(dnnl_primitive_desc_destroy);
SUCCEEDS(dnnl_primitive_destroy);
SUCCEEDS(dnnl_stream_create);
SUCCEEDS(dnnl_stream_destroy);
DECLINES(dnnl_convolution_backward_data_primitive_desc_create);
DECLINES(dnnl_convolution_backward_weights_primitive_desc_create);
DECLINES(dnnl_convolution_forward_primitive_desc_create);
DECLINES(dnnl_engine_get_kind);
DECLINES(dnnl_matmul_primitive_desc_create);
DECLINES(dnnl_memory_create);
DECLINES(dnnl_memory_desc_create_with_strides);
DECLINES(dnnl_memory_desc_create_with_tag);
DECLINES(dnnl_memory_desc_equal);
DECLINES(dnnl_memory_desc_get_size);
DECLINES(dnnl_memory_desc_query);
DECLINES(dnnl_memory_set_data_handle);
DECLINES(dnnl_post_ops_append_eltwise);
DECLINES(dnnl_post_ops_append_sum);
DECLINES(dnnl_post_ops_create);
DECLINES(dnnl_primitive_attr_create);
DECLINES(dnnl_primitive_attr_set_fpmath_mode);
DECLINES(dnnl_primitive_attr_set_post_ops);
DECLINES(dnnl_primitive_attr_set_scales_mask);
DECLINES(dnnl_primitive_attr_set_scratchpad_mode);
DECLINES(dnnl_primitive_create);
DECLINES(dnnl_primitive_desc_query);
DECLINES(dnnl_primitive_desc_query_md);
DECLINES(dnnl_primitive_execute);
DECLINES(dnnl_reorder_primitive_desc_create);
DECLINES(dnnl_softmax_backward_primitive_desc_create);
DECLINES(dnnl_softmax_forward_primitive_desc_create);
DECLINES(dnnl_status2str);
DECLINES(dnnl_stream_get_engine);
