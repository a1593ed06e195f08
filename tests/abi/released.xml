<abi-corpus version='2.1'>
  <elf-variable-symbols>
    <elf-symbol name='libdnnb__dnnb_activation_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_activation_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_adagrad_step' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_adamw_step' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_attention_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_attention_backward_ex' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_attention_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_attention_forward_ex' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_batch_norm_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_batch_norm_backward_part' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_batch_norm_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_batch_norm_forward_part' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_batch_norm_inference_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_batch_norm_inference_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_batch_norm_measure' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_binary_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_binary_cross_entropy_with_logits_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_binary_cross_entropy_with_logits_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_binary_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_binary_output_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_compare' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_contract_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_contract_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_contract_output_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_convolution_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_convolution_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_convolution_output_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_copy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_cross_entropy_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_cross_entropy_backward_part' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_cross_entropy_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_cross_entropy_forward_part' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_cross_entropy_total_weight' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_allow_unaligned' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_clone' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_destroy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_dims' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_elements' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_equal' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_from_onednn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_rank' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_set' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_span' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_span_offset' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_status' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_strides' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_to_onednn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_describe_failure' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_device_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_dropout_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_dropout_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_dtype_from_onednn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_dtype_in_onednn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_dtype_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_dtype_size' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_dtype_to_onednn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_einsum_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_einsum_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_einsum_output_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_embedding_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_embedding_bag_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_embedding_bag_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_embedding_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_gated_activation_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_gated_activation_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_gemm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_gemv' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_global_norm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_group_norm_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_group_norm_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_in_weights' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_index_add' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_index_select' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_isa' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_last_error' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_layer_norm_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_layer_norm_backward_with_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_layer_norm_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_layer_norm_forward_with_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_linear_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_linear_cross_entropy_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_linear_cross_entropy_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_linear_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_list_text' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_local_response_norm_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_local_response_norm_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_logsoftmax_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_logsoftmax_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_matmul_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_matmul_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_matmul_output_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_mean_squared_error_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_mean_squared_error_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_normal' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_onednn_version' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_packed_strides' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_pooling_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_pooling_backward_part' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_pooling_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_pooling_forward_part' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_pooling_output_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_prelu_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_prelu_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_read_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_recurrent_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_recurrent_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_reduce_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_reduce_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_resample_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_resample_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_rmsprop_step' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_rotary_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_rotary_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_rotary_tables' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_select_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_select_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_set_last_error' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_sgd_step' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_soft_cross_entropy_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_soft_cross_entropy_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_softmax_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_softmax_backward_measure' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_softmax_backward_part' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_softmax_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_softmax_forward_part' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_softmax_measure' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_status_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_create_dry_run' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_destroy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_from_onednn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_get_device' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_get_math' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_get_onednn_engine' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_get_onednn_stream' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_get_route' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_get_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_is_dry_run' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_last_kernel' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_set_allocator' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_set_cache_capacity' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_set_logger' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_set_math' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_set_route' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_set_thread_pool' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_set_threads' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_synchronize' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_trim' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_sum' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_unary_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_unary_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_uniform' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_version' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_version_string' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_weights_borrow_int4' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_weights_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_weights_create_from_codes' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_weights_destroy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_weights_get_codes' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_weights_get_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_averager_add' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_averager_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_averager_destroy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_averager_finish' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_batch_norm_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_batch_norm_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_convolution_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_convolution_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_convolution_output_sharding' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_cross_entropy_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_cross_entropy_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_grid_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_grid_destroy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_grid_set_message_limit' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_logsoftmax_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_logsoftmax_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_matmul_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_matmul_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_matmul_output_sharding' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_pooling_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_pooling_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_pooling_output_sharding' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_shard_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_sharding_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_sharding_destroy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_sharding_dims' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_sharding_grains' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_sharding_rank' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_sharding_set' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_sharding_splits' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_softmax_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_softmax_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_sum' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_activation' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_activation_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_adagrad_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_adamw_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_allocator' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_attention_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_axis_pair' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_batch_norm_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_binary_cross_entropy_with_logits_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_binary_operation' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_binary_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_block' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_compare_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_comparison' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_contract_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_convolution_algorithm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_convolution_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_copy_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_cross_entropy_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_desc' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_desc_storage' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_device_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_dropout_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_dtype' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_embedding_bag_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_embedding_bag_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_embedding_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_gated_activation_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_group_norm_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_image_part' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_index_add_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_index_select_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_input' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_layer_norm_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_linear_cross_entropy_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_linear_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_local_response_norm_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_log_level' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_logger' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_math' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_matmul_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_mean_squared_error_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_moment' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_mpi_averager' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_mpi_averager_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_mpi_grid' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_mpi_input' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_mpi_output' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_mpi_sharding' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_nibbles' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_normal_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_order' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_output' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_pooling_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_pooling_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_prelu_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_recurrent_cell' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_recurrent_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_reduce_operation' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_reduce_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_reduction' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_resample_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_resample_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_rmsprop_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_rotary_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_rotary_pairing' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_rotary_tables_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_route' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_select_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_sgd_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_shape_text' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_soft_cross_entropy_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_softmax_algorithm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_softmax_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_softmax_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_status' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_stream' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_stream_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_sum_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_thread_pool' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_transpose' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_unary_function' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_unary_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_uniform_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_weights' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_weights_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_weights_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='probe.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2208' id='a788118c'>
      <subrange length='276' type-id='f0981eeb' id='4d5adaf4'/>
    </array-type-def>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <array-type-def dimensions='1' type-id='a0eb0f08' size-in-bits='192' id='ea00fd49'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <enum-decl name='dnnb_activation' naming-typedef-id='5bc98027' id='7c56184b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_ACTIVATION_NONE' value='0'/>
      <enumerator name='DNNB_ACTIVATION_RELU' value='1'/>
      <enumerator name='DNNB_ACTIVATION_GELU_ERF' value='2'/>
      <enumerator name='DNNB_ACTIVATION_GELU_TANH' value='3'/>
      <enumerator name='DNNB_ACTIVATION_SILU' value='4'/>
      <enumerator name='DNNB_ACTIVATION_TANH' value='5'/>
      <enumerator name='DNNB_ACTIVATION_SIGMOID' value='6'/>
      <enumerator name='DNNB_ACTIVATION_LEAKY_RELU' value='7'/>
      <enumerator name='DNNB_ACTIVATION_RELU6' value='8'/>
      <enumerator name='DNNB_ACTIVATION_HARD_SWISH' value='9'/>
      <enumerator name='DNNB_ACTIVATION_HARD_SIGMOID' value='10'/>
      <enumerator name='DNNB_ACTIVATION_ELU' value='11'/>
      <enumerator name='DNNB_ACTIVATION_SOFTPLUS' value='12'/>
      <enumerator name='DNNB_ACTIVATION_MISH' value='13'/>
    </enum-decl>
    <enum-decl name='dnnb_binary_operation' naming-typedef-id='e2de9f1c' id='e64f77f0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_BINARY_ADD' value='0'/>
      <enumerator name='DNNB_BINARY_SUBTRACT' value='1'/>
      <enumerator name='DNNB_BINARY_MULTIPLY' value='2'/>
      <enumerator name='DNNB_BINARY_DIVIDE' value='3'/>
      <enumerator name='DNNB_BINARY_MINIMUM' value='4'/>
      <enumerator name='DNNB_BINARY_MAXIMUM' value='5'/>
    </enum-decl>
    <enum-decl name='dnnb_comparison' naming-typedef-id='a4cf61d6' id='4cd19762'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_COMPARISON_EQUAL' value='0'/>
      <enumerator name='DNNB_COMPARISON_NOT_EQUAL' value='1'/>
      <enumerator name='DNNB_COMPARISON_LESS' value='2'/>
      <enumerator name='DNNB_COMPARISON_LESS_EQUAL' value='3'/>
      <enumerator name='DNNB_COMPARISON_GREATER' value='4'/>
      <enumerator name='DNNB_COMPARISON_GREATER_EQUAL' value='5'/>
    </enum-decl>
    <enum-decl name='dnnb_convolution_algorithm' naming-typedef-id='ff00ee1d' id='52be5579'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_CONVOLUTION_AUTO' value='0'/>
      <enumerator name='DNNB_CONVOLUTION_DIRECT' value='1'/>
      <enumerator name='DNNB_CONVOLUTION_WINOGRAD' value='2'/>
    </enum-decl>
    <enum-decl name='dnnb_device_kind' naming-typedef-id='87d8ac08' id='e9a91a94'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_CPU' value='0'/>
      <enumerator name='DNNB_GPU' value='1'/>
    </enum-decl>
    <enum-decl name='dnnb_dtype' naming-typedef-id='90639d61' id='d4c9f88d'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_F32' value='1'/>
      <enumerator name='DNNB_F16' value='2'/>
      <enumerator name='DNNB_BF16' value='3'/>
      <enumerator name='DNNB_F64' value='4'/>
      <enumerator name='DNNB_S32' value='5'/>
      <enumerator name='DNNB_S8' value='6'/>
      <enumerator name='DNNB_U8' value='7'/>
      <enumerator name='DNNB_S64' value='8'/>
      <enumerator name='DNNB_PACKED' value='9'/>
    </enum-decl>
    <enum-decl name='dnnb_embedding_bag_mode' naming-typedef-id='0eab3895' id='8dfac021'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_EMBEDDING_BAG_SUM' value='0'/>
      <enumerator name='DNNB_EMBEDDING_BAG_MEAN' value='1'/>
      <enumerator name='DNNB_EMBEDDING_BAG_MAX' value='2'/>
    </enum-decl>
    <enum-decl name='dnnb_log_level' naming-typedef-id='d62cb1ce' id='78d40bea'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_LOG_ERROR' value='0'/>
      <enumerator name='DNNB_LOG_WARNING' value='1'/>
      <enumerator name='DNNB_LOG_TRACE' value='2'/>
    </enum-decl>
    <enum-decl name='dnnb_math' naming-typedef-id='ca8361b9' id='96307915'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_MATH_DEFAULT' value='0'/>
      <enumerator name='DNNB_MATH_BF16' value='1'/>
      <enumerator name='DNNB_MATH_FAST' value='2'/>
      <enumerator name='DNNB_MATH_INT8' value='3'/>
    </enum-decl>
    <enum-decl name='dnnb_moment' naming-typedef-id='076c7f17' id='a5d47843'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_MOMENT_CENTRE' value='0'/>
      <enumerator name='DNNB_MOMENT_REST' value='1'/>
      <enumerator name='DNNB_MOMENT_SQUARES' value='2'/>
      <enumerator name='DNNB_MOMENT_G' value='3'/>
      <enumerator name='DNNB_MOMENT_G_TIMES_DEVIATIONS' value='4'/>
      <enumerator name='DNNB_MOMENTS' value='5'/>
    </enum-decl>
    <enum-decl name='dnnb_nibbles' naming-typedef-id='403d5422' id='3697a8ae'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_NIBBLES_ADJACENT' value='0'/>
      <enumerator name='DNNB_NIBBLES_SPLIT' value='1'/>
    </enum-decl>
    <enum-decl name='dnnb_order' naming-typedef-id='56a03bc9' id='8a43ee85'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_ROW_MAJOR' value='101'/>
      <enumerator name='DNNB_COL_MAJOR' value='102'/>
    </enum-decl>
    <enum-decl name='dnnb_pooling_mode' naming-typedef-id='490d0177' id='94107343'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_POOLING_MAX' value='0'/>
      <enumerator name='DNNB_POOLING_AVERAGE' value='1'/>
    </enum-decl>
    <enum-decl name='dnnb_recurrent_cell' naming-typedef-id='ade011b4' id='434b2818'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_RECURRENT_LSTM' value='0'/>
      <enumerator name='DNNB_RECURRENT_GRU' value='1'/>
      <enumerator name='DNNB_RECURRENT_TANH' value='2'/>
      <enumerator name='DNNB_RECURRENT_RELU' value='3'/>
      <enumerator name='DNNB_RECURRENT_GRU_RESET_FIRST' value='4'/>
    </enum-decl>
    <enum-decl name='dnnb_reduce_operation' naming-typedef-id='0d014767' id='e62a1b23'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_REDUCE_OPERATION_MEAN' value='0'/>
      <enumerator name='DNNB_REDUCE_OPERATION_MINIMUM' value='1'/>
      <enumerator name='DNNB_REDUCE_OPERATION_MAXIMUM' value='2'/>
      <enumerator name='DNNB_REDUCE_OPERATION_PRODUCT' value='3'/>
      <enumerator name='DNNB_REDUCE_OPERATION_NORM' value='4'/>
    </enum-decl>
    <enum-decl name='dnnb_reduction' naming-typedef-id='c564f888' id='84074bfc'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_REDUCTION_NONE' value='0'/>
      <enumerator name='DNNB_REDUCTION_SUM' value='1'/>
      <enumerator name='DNNB_REDUCTION_MEAN' value='2'/>
    </enum-decl>
    <enum-decl name='dnnb_resample_mode' naming-typedef-id='1eb34936' id='25a10902'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_RESAMPLE_NEAREST' value='0'/>
      <enumerator name='DNNB_RESAMPLE_NEAREST_EXACT' value='1'/>
      <enumerator name='DNNB_RESAMPLE_LINEAR' value='2'/>
    </enum-decl>
    <enum-decl name='dnnb_rotary_pairing' naming-typedef-id='92bdbf01' id='138c1d75'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_ROTARY_HALVES' value='0'/>
      <enumerator name='DNNB_ROTARY_INTERLEAVED' value='1'/>
    </enum-decl>
    <enum-decl name='dnnb_route' naming-typedef-id='2900827c' id='e49e9730'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_ROUTE_AUTO' value='0'/>
      <enumerator name='DNNB_ROUTE_ONEDNN' value='1'/>
      <enumerator name='DNNB_ROUTE_OWN' value='2'/>
    </enum-decl>
    <enum-decl name='dnnb_softmax_algorithm' naming-typedef-id='7bdebf11' id='b39febb5'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_SOFTMAX_ACCURATE' value='0'/>
      <enumerator name='DNNB_SOFTMAX_FAST' value='1'/>
      <enumerator name='DNNB_SOFTMAX_LOG' value='2'/>
    </enum-decl>
    <enum-decl name='dnnb_softmax_mode' naming-typedef-id='5f677427' id='1709accb'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_SOFTMAX_AXIS' value='0'/>
      <enumerator name='DNNB_SOFTMAX_INSTANCE' value='1'/>
      <enumerator name='DNNB_SOFTMAX_CHANNEL' value='2'/>
    </enum-decl>
    <enum-decl name='dnnb_status' naming-typedef-id='2d3ef5e1' id='74a32b95'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_OK' value='0'/>
      <enumerator name='DNNB_BAD_ARGUMENT' value='1'/>
      <enumerator name='DNNB_BAD_SHAPE' value='2'/>
      <enumerator name='DNNB_BAD_TYPE' value='3'/>
      <enumerator name='DNNB_BAD_LAYOUT' value='4'/>
      <enumerator name='DNNB_TOO_LARGE' value='5'/>
      <enumerator name='DNNB_UNSUPPORTED' value='6'/>
      <enumerator name='DNNB_NO_DEVICE' value='7'/>
      <enumerator name='DNNB_NO_MEMORY' value='8'/>
      <enumerator name='DNNB_BACKEND_FAILED' value='9'/>
    </enum-decl>
    <enum-decl name='dnnb_transpose' naming-typedef-id='ae5166da' id='a2fff89e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_NO_TRANS' value='111'/>
      <enumerator name='DNNB_TRANS' value='112'/>
    </enum-decl>
    <enum-decl name='dnnb_unary_function' naming-typedef-id='1557bb2b' id='e3fe154f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_UNARY_EXP' value='0'/>
      <enumerator name='DNNB_UNARY_LOG' value='1'/>
      <enumerator name='DNNB_UNARY_SQRT' value='2'/>
      <enumerator name='DNNB_UNARY_RSQRT' value='3'/>
      <enumerator name='DNNB_UNARY_POW' value='4'/>
      <enumerator name='DNNB_UNARY_ABS' value='5'/>
      <enumerator name='DNNB_UNARY_SIN' value='6'/>
      <enumerator name='DNNB_UNARY_COS' value='7'/>
      <enumerator name='DNNB_UNARY_ERF' value='8'/>
      <enumerator name='DNNB_UNARY_CLAMP' value='9'/>
      <enumerator name='DNNB_UNARY_ROUND' value='10'/>
    </enum-decl>
    <enum-decl name='dnnl_data_type_t' naming-typedef-id='e2f97d75' id='87edd459'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='foreign_data_type' value='0'/>
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='192' id='e9ef7fc0'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='dnnb_activation_options' size-in-bits='576' is-struct='yes' naming-typedef-id='82c4aab6' visibility='default' id='feb8c631'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='activation' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='negative_slope' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='elu_alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='softplus_beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='from_y' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_adagrad_options' size-in-bits='640' is-struct='yes' naming-typedef-id='de2b6ca8' visibility='default' id='0d8129b5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='learning_rate' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='rate_decay' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='epsilon' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='weight_decay' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='gradient_scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='max_norm' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='step' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='gradient_norm' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_adamw_options' size-in-bits='768' is-struct='yes' naming-typedef-id='073a3a14' visibility='default' id='d46f065d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='learning_rate' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta1' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta2' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='epsilon' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='weight_decay' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='gradient_scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='max_norm' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='step' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='gradient_norm' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='coupled_decay' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_allocator' size-in-bits='256' is-struct='yes' naming-typedef-id='f4202c50' visibility='default' id='03b0f3d9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='allocate' type-id='71b26e6e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='deallocate' type-id='1f6ac5aa' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_attention_options' size-in-bits='1408' is-struct='yes' naming-typedef-id='98bcd692' visibility='default' id='946ba38b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta_dq' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dk' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta_dv' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='causal_offset' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='causal' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='window' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='dropout' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='beta_dmask' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='dropout_mask' type-id='6ddba475' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='soft_cap' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='causal_offsets' type-id='6ddba475' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='sinks' type-id='6ddba475' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='dsinks' type-id='5a27707a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='beta_dsinks' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_axis_pair' size-in-bits='64' is-struct='yes' naming-typedef-id='445958e7' visibility='default' id='a5e8628e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='a' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='b' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_batch_norm_options' size-in-bits='640' is-struct='yes' naming-typedef-id='c38b5821' visibility='default' id='fb46e7c2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='epsilon' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='momentum' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='beta_dresidual' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='beta_dweight' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='beta_dbias' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='activation' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='biased' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='negative_slope' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_binary_options' size-in-bits='384' is-struct='yes' naming-typedef-id='614d2b5b' visibility='default' id='c1c78a24'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_da' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta_db' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='operation' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_block' size-in-bits='576' is-struct='yes' naming-typedef-id='b1861ca8' visibility='default' id='e5a60a9d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='batch' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='row' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='column' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='columns' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='row_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='column_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='type' type-id='90639d61' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_compare_options' size-in-bits='128' is-struct='yes' naming-typedef-id='8edbed5f' visibility='default' id='c429cfca'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='comparison' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_contract_options' size-in-bits='640' is-struct='yes' naming-typedef-id='eb561c04' visibility='default' id='0444dd0f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_da' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta_db' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='output_kernel' type-id='32c15b66' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='output_kernel_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='range_begin' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='range_end' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='use_range' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='608'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_convolution_options' size-in-bits='1664' is-struct='yes' naming-typedef-id='1723babe' visibility='default' id='807fce97'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stride' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='dilation' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='padding_before' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='padding_after' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='output_padding' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='groups' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='beta_dw' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='beta_dbias' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='negative_slope' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='activation' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1440'>
        <var-decl name='algorithm' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='transposed' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1504'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='alpha_dw' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='alpha_dbias' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_copy_options' size-in-bits='256' is-struct='yes' naming-typedef-id='2c220d5f' visibility='default' id='a46cd46c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='truncates' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_cross_entropy_options' size-in-bits='448' is-struct='yes' naming-typedef-id='8c9f1616' visibility='default' id='dae0e757'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dlogits' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='label_smoothing' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='ignore_index' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='reduction' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_dropout_options' size-in-bits='384' is-struct='yes' naming-typedef-id='995e1ba3' visibility='default' id='9c5db7a2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='probability' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_embedding_bag_options' size-in-bits='448' is-struct='yes' naming-typedef-id='caa1bac0' visibility='default' id='b69685f9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dtable' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta_dweights' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='padding_index' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='mode' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='has_last_offset' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_embedding_options' size-in-bits='256' is-struct='yes' naming-typedef-id='84285961' visibility='default' id='041da334'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta_dtable' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='padding_index' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_gated_activation_options' size-in-bits='384' is-struct='yes' naming-typedef-id='e787b4cc' visibility='default' id='3c334e1f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta_dgate' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='negative_slope' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='activation' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_group_norm_options' size-in-bits='448' is-struct='yes' naming-typedef-id='8b9f414c' visibility='default' id='84c71f4f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='groups' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='epsilon' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='beta_dweight' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='beta_dbias' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_image_part' size-in-bits='576' is-struct='yes' naming-typedef-id='5227fdc0' visibility='default' id='ab05144b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='x_size' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='x_origin' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='y_origin' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_index_add_options' size-in-bits='256' is-struct='yes' naming-typedef-id='e1c94710' visibility='default' id='9f738071'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='wraps' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_index_select_options' size-in-bits='192' is-struct='yes' naming-typedef-id='82f2e847' visibility='default' id='33da85e0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='wraps' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_input' size-in-bits='128' is-struct='yes' naming-typedef-id='6ddba475' visibility='default' id='ca6ea088'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='desc' type-id='1b880a48' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_layer_norm_options' size-in-bits='448' is-struct='yes' naming-typedef-id='75730aae' visibility='default' id='2b408629'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='epsilon' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta_dweight' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='beta_dbias' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='rms' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_linear_cross_entropy_options' size-in-bits='576' is-struct='yes' naming-typedef-id='812a1e4e' visibility='default' id='1ef5c955'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta_dw' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='beta_dbias' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='label_smoothing' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='ignore_index' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='reduction' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='chunk_tokens' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_linear_options' size-in-bits='448' is-struct='yes' naming-typedef-id='c67cda7b' visibility='default' id='96cd39e0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dw' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta_dbias' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='activation' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='negative_slope' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_local_response_norm_options' size-in-bits='512' is-struct='yes' naming-typedef-id='901027ee' visibility='default' id='c4469fc7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='exponent' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='bias' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='window' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='extra_after' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_logger' size-in-bits='256' is-struct='yes' naming-typedef-id='d6baa367' visibility='default' id='8a0facc0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='write' type-id='a7da01e8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='max_level' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_matmul_options' size-in-bits='512' is-struct='yes' naming-typedef-id='65e33242' visibility='default' id='609244d5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_da' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta_db' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='transpose_a' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='transpose_b' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='flatten' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='axis_a' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='axis_b' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_mean_squared_error_options' size-in-bits='384' is-struct='yes' naming-typedef-id='4a59c220' visibility='default' id='721595a3'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta_dtargets' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reduction' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_mpi_averager_options' size-in-bits='256' is-struct='yes' naming-typedef-id='1c777a1c' visibility='default' id='304fd3b7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='bucket_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='axes' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='sent_as' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_mpi_input' size-in-bits='192' is-struct='yes' naming-typedef-id='1b7cb9c6' visibility='default' id='cd52827b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sharding' type-id='3d280670' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='desc' type-id='1b880a48' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_mpi_output' size-in-bits='192' is-struct='yes' naming-typedef-id='15797f43' visibility='default' id='62d53804'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='sharding' type-id='3d280670' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='desc' type-id='1b880a48' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_normal_options' size-in-bits='320' is-struct='yes' naming-typedef-id='683efb7d' visibility='default' id='c7345996'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='mean' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='deviation' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_output' size-in-bits='128' is-struct='yes' naming-typedef-id='5a27707a' visibility='default' id='86a25449'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='desc' type-id='1b880a48' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_pooling_options' size-in-bits='1536' is-struct='yes' naming-typedef-id='15a0c76a' visibility='default' id='342894df'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='window' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='stride' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='dilation' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='padding_before' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='padding_after' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='output_size' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='divisor' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='mode' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1440'>
        <var-decl name='count_padding' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='ceil_mode' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1504'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_prelu_options' size-in-bits='256' is-struct='yes' naming-typedef-id='4a1e6d7a' visibility='default' id='d7edd4d3'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dslope' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_recurrent_options' size-in-bits='320' is-struct='yes' naming-typedef-id='a93a37b6' visibility='default' id='5cd65adb'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta_dstates' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dweights' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='cell' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='bidirectional' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_reduce_options' size-in-bits='384' is-struct='yes' naming-typedef-id='f7450c8c' visibility='default' id='89097023'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='order' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='operation' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='last_index' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_resample_options' size-in-bits='448' is-struct='yes' naming-typedef-id='7fd68821' visibility='default' id='b7f1d696'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='scale' type-id='ea00fd49' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='mode' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='align_corners' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_rmsprop_options' size-in-bits='704' is-struct='yes' naming-typedef-id='ac5fefc3' visibility='default' id='662af06a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='learning_rate' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='smoothing' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='epsilon' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='momentum' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='weight_decay' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='gradient_scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='max_norm' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='step' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='gradient_norm' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_rotary_options' size-in-bits='256' is-struct='yes' naming-typedef-id='b231d6a3' visibility='default' id='ed353d90'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='pairing' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_rotary_tables_options' size-in-bits='256' is-struct='yes' naming-typedef-id='70f9da57' visibility='default' id='9e6f435a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='base' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='first_position' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_select_options' size-in-bits='256' is-struct='yes' naming-typedef-id='414389c6' visibility='default' id='a088d321'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta_da' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_db' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_sgd_options' size-in-bits='704' is-struct='yes' naming-typedef-id='9909f96e' visibility='default' id='765c2c0f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='learning_rate' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='momentum' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dampening' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='weight_decay' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='gradient_scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='max_norm' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='nesterov' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='step' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='gradient_norm' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_shape_text' size-in-bits='2208' is-struct='yes' naming-typedef-id='d01f9dd6' visibility='default' id='74384cb9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='text' type-id='a788118c' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_soft_cross_entropy_options' size-in-bits='448' is-struct='yes' naming-typedef-id='1df85d2f' visibility='default' id='83206e64'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta_dtargets' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='label_smoothing' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='reduction' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_softmax_options' size-in-bits='576' is-struct='yes' naming-typedef-id='219a6cda' visibility='default' id='1303b923'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='mode' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='algorithm' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='zero_masked_rows' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='causal_offset' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='causal' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_stream_stats' size-in-bits='448' is-struct='yes' naming-typedef-id='30d1ae4b' visibility='default' id='d5a2e0d8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='hits' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='misses' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='evictions' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='entries' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='capacity' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='workspace_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_thread_pool' size-in-bits='256' is-struct='yes' naming-typedef-id='ca4990e6' visibility='default' id='9e36352f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='parallel_for' type-id='21094ba1' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='threads' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_unary_options' size-in-bits='512' is-struct='yes' naming-typedef-id='966d05af' visibility='default' id='d6c1a062'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta_dx' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='exponent' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='low' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='high' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='function' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='from_y' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_uniform_options' size-in-bits='320' is-struct='yes' naming-typedef-id='7d482264' visibility='default' id='c088c6b1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='low' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='high' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_weights_info' size-in-bits='512' is-struct='yes' naming-typedef-id='bae79b5d' visibility='default' id='4b9cdf8e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='out' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='in' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='group' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='groups' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='bits' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='type' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='zero_point_type' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='dnnb_weights_options' size-in-bits='256' is-struct='yes' naming-typedef-id='61f2e07d' visibility='default' id='db9477c0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='group' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='bits' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='asymmetric' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='nibbles' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='MPI_Comm' type-id='3ba18b52' id='0013bf71'/>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='const_dnnl_memory_desc_t' type-id='8fa33540' id='3bbe21d9'/>
    <typedef-decl name='dnnb_activation' type-id='7c56184b' id='5bc98027'/>
    <typedef-decl name='dnnb_activation_options' type-id='feb8c631' id='82c4aab6'/>
    <typedef-decl name='dnnb_adagrad_options' type-id='0d8129b5' id='de2b6ca8'/>
    <typedef-decl name='dnnb_adamw_options' type-id='d46f065d' id='073a3a14'/>
    <typedef-decl name='dnnb_allocator' type-id='03b0f3d9' id='f4202c50'/>
    <typedef-decl name='dnnb_attention_options' type-id='946ba38b' id='98bcd692'/>
    <typedef-decl name='dnnb_axis_pair' type-id='a5e8628e' id='445958e7'/>
    <typedef-decl name='dnnb_batch_norm_options' type-id='fb46e7c2' id='c38b5821'/>
    <typedef-decl name='dnnb_binary_cross_entropy_with_logits_options' type-id='4a59c220' id='4f7e9770'/>
    <typedef-decl name='dnnb_binary_operation' type-id='e64f77f0' id='e2de9f1c'/>
    <typedef-decl name='dnnb_binary_options' type-id='c1c78a24' id='614d2b5b'/>
    <typedef-decl name='dnnb_block' type-id='e5a60a9d' id='b1861ca8'/>
    <typedef-decl name='dnnb_compare_options' type-id='c429cfca' id='8edbed5f'/>
    <typedef-decl name='dnnb_comparison' type-id='4cd19762' id='a4cf61d6'/>
    <typedef-decl name='dnnb_contract_options' type-id='0444dd0f' id='eb561c04'/>
    <typedef-decl name='dnnb_convolution_algorithm' type-id='52be5579' id='ff00ee1d'/>
    <typedef-decl name='dnnb_convolution_options' type-id='807fce97' id='1723babe'/>
    <typedef-decl name='dnnb_copy_options' type-id='a46cd46c' id='2c220d5f'/>
    <typedef-decl name='dnnb_cross_entropy_options' type-id='dae0e757' id='8c9f1616'/>
    <typedef-decl name='dnnb_desc' type-id='7f1ca7a5' id='ab1ac202'/>
    <typedef-decl name='dnnb_desc_storage' type-id='13c2ad4c' id='5393db3c'/>
    <typedef-decl name='dnnb_device_kind' type-id='e9a91a94' id='87d8ac08'/>
    <typedef-decl name='dnnb_dropout_options' type-id='9c5db7a2' id='995e1ba3'/>
    <typedef-decl name='dnnb_dtype' type-id='d4c9f88d' id='90639d61'/>
    <typedef-decl name='dnnb_embedding_bag_mode' type-id='8dfac021' id='0eab3895'/>
    <typedef-decl name='dnnb_embedding_bag_options' type-id='b69685f9' id='caa1bac0'/>
    <typedef-decl name='dnnb_embedding_options' type-id='041da334' id='84285961'/>
    <typedef-decl name='dnnb_gated_activation_options' type-id='3c334e1f' id='e787b4cc'/>
    <typedef-decl name='dnnb_group_norm_options' type-id='84c71f4f' id='8b9f414c'/>
    <typedef-decl name='dnnb_image_part' type-id='ab05144b' id='5227fdc0'/>
    <typedef-decl name='dnnb_index_add_options' type-id='9f738071' id='e1c94710'/>
    <typedef-decl name='dnnb_index_select_options' type-id='33da85e0' id='82f2e847'/>
    <typedef-decl name='dnnb_input' type-id='ca6ea088' id='6ddba475'/>
    <typedef-decl name='dnnb_layer_norm_options' type-id='2b408629' id='75730aae'/>
    <typedef-decl name='dnnb_linear_cross_entropy_options' type-id='1ef5c955' id='812a1e4e'/>
    <typedef-decl name='dnnb_linear_options' type-id='96cd39e0' id='c67cda7b'/>
    <typedef-decl name='dnnb_local_response_norm_options' type-id='c4469fc7' id='901027ee'/>
    <typedef-decl name='dnnb_log_level' type-id='78d40bea' id='d62cb1ce'/>
    <typedef-decl name='dnnb_logger' type-id='8a0facc0' id='d6baa367'/>
    <typedef-decl name='dnnb_math' type-id='96307915' id='ca8361b9'/>
    <typedef-decl name='dnnb_matmul_options' type-id='609244d5' id='65e33242'/>
    <typedef-decl name='dnnb_mean_squared_error_options' type-id='721595a3' id='4a59c220'/>
    <typedef-decl name='dnnb_moment' type-id='a5d47843' id='076c7f17'/>
    <typedef-decl name='dnnb_mpi_averager' type-id='861f54ae' id='e1c4f739'/>
    <typedef-decl name='dnnb_mpi_averager_options' type-id='304fd3b7' id='1c777a1c'/>
    <typedef-decl name='dnnb_mpi_grid' type-id='bb7c9b91' id='1f6a401a'/>
    <typedef-decl name='dnnb_mpi_input' type-id='cd52827b' id='1b7cb9c6'/>
    <typedef-decl name='dnnb_mpi_output' type-id='62d53804' id='15797f43'/>
    <typedef-decl name='dnnb_mpi_sharding' type-id='77113f0d' id='0aaf8dea'/>
    <typedef-decl name='dnnb_nibbles' type-id='3697a8ae' id='403d5422'/>
    <typedef-decl name='dnnb_normal_options' type-id='c7345996' id='683efb7d'/>
    <typedef-decl name='dnnb_order' type-id='8a43ee85' id='56a03bc9'/>
    <typedef-decl name='dnnb_output' type-id='86a25449' id='5a27707a'/>
    <typedef-decl name='dnnb_output_kernel' type-id='ab6f9b45' id='32c15b66'/>
    <typedef-decl name='dnnb_pool_task' type-id='1ed1e4cd' id='c7427a9b'/>
    <typedef-decl name='dnnb_pooling_mode' type-id='94107343' id='490d0177'/>
    <typedef-decl name='dnnb_pooling_options' type-id='342894df' id='15a0c76a'/>
    <typedef-decl name='dnnb_prelu_options' type-id='d7edd4d3' id='4a1e6d7a'/>
    <typedef-decl name='dnnb_recurrent_cell' type-id='434b2818' id='ade011b4'/>
    <typedef-decl name='dnnb_recurrent_options' type-id='5cd65adb' id='a93a37b6'/>
    <typedef-decl name='dnnb_reduce_operation' type-id='e62a1b23' id='0d014767'/>
    <typedef-decl name='dnnb_reduce_options' type-id='89097023' id='f7450c8c'/>
    <typedef-decl name='dnnb_reduction' type-id='84074bfc' id='c564f888'/>
    <typedef-decl name='dnnb_resample_mode' type-id='25a10902' id='1eb34936'/>
    <typedef-decl name='dnnb_resample_options' type-id='b7f1d696' id='7fd68821'/>
    <typedef-decl name='dnnb_rmsprop_options' type-id='662af06a' id='ac5fefc3'/>
    <typedef-decl name='dnnb_rotary_options' type-id='ed353d90' id='b231d6a3'/>
    <typedef-decl name='dnnb_rotary_pairing' type-id='138c1d75' id='92bdbf01'/>
    <typedef-decl name='dnnb_rotary_tables_options' type-id='9e6f435a' id='70f9da57'/>
    <typedef-decl name='dnnb_route' type-id='e49e9730' id='2900827c'/>
    <typedef-decl name='dnnb_select_options' type-id='a088d321' id='414389c6'/>
    <typedef-decl name='dnnb_sgd_options' type-id='765c2c0f' id='9909f96e'/>
    <typedef-decl name='dnnb_shape_text' type-id='74384cb9' id='d01f9dd6'/>
    <typedef-decl name='dnnb_soft_cross_entropy_options' type-id='83206e64' id='1df85d2f'/>
    <typedef-decl name='dnnb_softmax_algorithm' type-id='b39febb5' id='7bdebf11'/>
    <typedef-decl name='dnnb_softmax_mode' type-id='1709accb' id='5f677427'/>
    <typedef-decl name='dnnb_softmax_options' type-id='1303b923' id='219a6cda'/>
    <typedef-decl name='dnnb_status' type-id='74a32b95' id='2d3ef5e1'/>
    <typedef-decl name='dnnb_stream' type-id='a331681c' id='593a6e27'/>
    <typedef-decl name='dnnb_stream_stats' type-id='d5a2e0d8' id='30d1ae4b'/>
    <typedef-decl name='dnnb_sum_options' type-id='2c220d5f' id='a6f25433'/>
    <typedef-decl name='dnnb_thread_pool' type-id='9e36352f' id='ca4990e6'/>
    <typedef-decl name='dnnb_transpose' type-id='a2fff89e' id='ae5166da'/>
    <typedef-decl name='dnnb_unary_function' type-id='e3fe154f' id='1557bb2b'/>
    <typedef-decl name='dnnb_unary_options' type-id='d6c1a062' id='966d05af'/>
    <typedef-decl name='dnnb_uniform_options' type-id='c088c6b1' id='7d482264'/>
    <typedef-decl name='dnnb_weights' type-id='18749b65' id='80b0bd20'/>
    <typedef-decl name='dnnb_weights_info' type-id='4b9cdf8e' id='bae79b5d'/>
    <typedef-decl name='dnnb_weights_options' type-id='db9477c0' id='61f2e07d'/>
    <typedef-decl name='dnnl_data_type_t' type-id='87edd459' id='e2f97d75'/>
    <typedef-decl name='dnnl_engine_t' type-id='6aa3f58c' id='372be588'/>
    <typedef-decl name='dnnl_stream_t' type-id='2b153b42' id='10eaa80e'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <union-decl name='dnnb_desc_storage' size-in-bits='2048' naming-typedef-id='5393db3c' visibility='default' id='13c2ad4c'>
      <data-member access='public'>
        <var-decl name='bytes' type-id='f411cbcf' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='alignment' type-id='9da381c4' visibility='default'/>
      </data-member>
    </union-decl>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <array-type-def dimensions='1' type-id='002ac4a6' size-in-bits='2048' id='f411cbcf'>
      <subrange length='256' type-id='f0981eeb' id='36e5b9fa'/>
    </array-type-def>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' id='80f4b756'/>
    <pointer-type-def type-id='403dbc71' id='e5f872ed'/>
    <pointer-type-def type-id='525ed440' id='551da1e2'/>
    <pointer-type-def type-id='faa4ce2f' id='6055a50b'/>
    <pointer-type-def type-id='4e5d69c9' id='dbdc40ed'/>
    <qualified-type-def type-id='82c4aab6' const='yes' id='2988c4a6'/>
    <pointer-type-def type-id='2988c4a6' id='ee4d6864'/>
    <qualified-type-def type-id='de2b6ca8' const='yes' id='48c996b8'/>
    <pointer-type-def type-id='48c996b8' id='275807d6'/>
    <qualified-type-def type-id='073a3a14' const='yes' id='531c6be4'/>
    <pointer-type-def type-id='531c6be4' id='a3bdb54a'/>
    <qualified-type-def type-id='f4202c50' const='yes' id='1d387800'/>
    <pointer-type-def type-id='1d387800' id='29e52a1e'/>
    <qualified-type-def type-id='98bcd692' const='yes' id='b23c5762'/>
    <pointer-type-def type-id='b23c5762' id='dcfd6658'/>
    <qualified-type-def type-id='445958e7' const='yes' id='bf102ff7'/>
    <pointer-type-def type-id='bf102ff7' id='a37b58e7'/>
    <qualified-type-def type-id='c38b5821' const='yes' id='bfb96191'/>
    <pointer-type-def type-id='bfb96191' id='8bd4d961'/>
    <qualified-type-def type-id='4f7e9770' const='yes' id='f13dc160'/>
    <pointer-type-def type-id='f13dc160' id='0e37477e'/>
    <qualified-type-def type-id='614d2b5b' const='yes' id='b794c7eb'/>
    <pointer-type-def type-id='b794c7eb' id='c03674d3'/>
    <qualified-type-def type-id='b1861ca8' const='yes' id='800a7498'/>
    <pointer-type-def type-id='800a7498' id='4275b436'/>
    <qualified-type-def type-id='8edbed5f' const='yes' id='01c53a0f'/>
    <pointer-type-def type-id='01c53a0f' id='ee7a883f'/>
    <qualified-type-def type-id='eb561c04' const='yes' id='d13453f4'/>
    <pointer-type-def type-id='d13453f4' id='3360067a'/>
    <qualified-type-def type-id='1723babe' const='yes' id='6b214e0e'/>
    <pointer-type-def type-id='6b214e0e' id='c96e02ac'/>
    <qualified-type-def type-id='2c220d5f' const='yes' id='3150532f'/>
    <pointer-type-def type-id='3150532f' id='a672b0df'/>
    <qualified-type-def type-id='8c9f1616' const='yes' id='5d46d706'/>
    <pointer-type-def type-id='5d46d706' id='0284ba44'/>
    <qualified-type-def type-id='ab1ac202' const='yes' id='f9f959b2'/>
    <pointer-type-def type-id='f9f959b2' id='1b880a48'/>
    <qualified-type-def type-id='1b880a48' const='yes' id='c16f369b'/>
    <pointer-type-def type-id='c16f369b' id='331318a3'/>
    <qualified-type-def type-id='995e1ba3' const='yes' id='64c94813'/>
    <pointer-type-def type-id='64c94813' id='e1dcb1bb'/>
    <qualified-type-def type-id='caa1bac0' const='yes' id='a50f7810'/>
    <pointer-type-def type-id='a50f7810' id='115a434e'/>
    <qualified-type-def type-id='84285961' const='yes' id='356a7911'/>
    <pointer-type-def type-id='356a7911' id='519cd7e1'/>
    <qualified-type-def type-id='e787b4cc' const='yes' id='8bcbbfbc'/>
    <pointer-type-def type-id='8bcbbfbc' id='a7be9922'/>
    <qualified-type-def type-id='8b9f414c' const='yes' id='c709123c'/>
    <pointer-type-def type-id='c709123c' id='694778a2'/>
    <qualified-type-def type-id='5227fdc0' const='yes' id='fd168a90'/>
    <pointer-type-def type-id='fd168a90' id='247c62ce'/>
    <qualified-type-def type-id='e1c94710' const='yes' id='a2351940'/>
    <pointer-type-def type-id='a2351940' id='c39701de'/>
    <qualified-type-def type-id='82f2e847' const='yes' id='9ff1f357'/>
    <pointer-type-def type-id='9ff1f357' id='46e24dc7'/>
    <qualified-type-def type-id='6ddba475' const='yes' id='f9de7d85'/>
    <pointer-type-def type-id='f9de7d85' id='083fda7d'/>
    <qualified-type-def type-id='75730aae' const='yes' id='0a9038fe'/>
    <pointer-type-def type-id='0a9038fe' id='750975bc'/>
    <qualified-type-def type-id='812a1e4e' const='yes' id='b5e0721e'/>
    <pointer-type-def type-id='b5e0721e' id='8453c7dc'/>
    <qualified-type-def type-id='c67cda7b' const='yes' id='9700be6b'/>
    <pointer-type-def type-id='9700be6b' id='f72b8053'/>
    <qualified-type-def type-id='901027ee' const='yes' id='a877b07e'/>
    <pointer-type-def type-id='a877b07e' id='886a943c'/>
    <qualified-type-def type-id='d6baa367' const='yes' id='998eca97'/>
    <pointer-type-def type-id='998eca97' id='78c92787'/>
    <qualified-type-def type-id='65e33242' const='yes' id='4bc7e5d2'/>
    <pointer-type-def type-id='4bc7e5d2' id='43af0568'/>
    <qualified-type-def type-id='4a59c220' const='yes' id='0f1d1690'/>
    <pointer-type-def type-id='0f1d1690' id='84cac6ce'/>
    <qualified-type-def type-id='1c777a1c' const='yes' id='897e008c'/>
    <pointer-type-def type-id='897e008c' id='175b0552'/>
    <qualified-type-def type-id='1f6a401a' const='yes' id='67945d8a'/>
    <pointer-type-def type-id='67945d8a' id='ae8f62e0'/>
    <qualified-type-def type-id='0aaf8dea' const='yes' id='c531a5fa'/>
    <pointer-type-def type-id='c531a5fa' id='3d280670'/>
    <qualified-type-def type-id='683efb7d' const='yes' id='7c136c2d'/>
    <pointer-type-def type-id='7c136c2d' id='59930f05'/>
    <qualified-type-def type-id='5a27707a' const='yes' id='e0a86faa'/>
    <pointer-type-def type-id='e0a86faa' id='29278680'/>
    <qualified-type-def type-id='15a0c76a' const='yes' id='9180bb3a'/>
    <pointer-type-def type-id='9180bb3a' id='1da67a30'/>
    <qualified-type-def type-id='4a1e6d7a' const='yes' id='8109a88a'/>
    <pointer-type-def type-id='8109a88a' id='c23473e0'/>
    <qualified-type-def type-id='a93a37b6' const='yes' id='65aa6506'/>
    <pointer-type-def type-id='65aa6506' id='373d4444'/>
    <qualified-type-def type-id='f7450c8c' const='yes' id='9811309c'/>
    <pointer-type-def type-id='9811309c' id='190fae82'/>
    <qualified-type-def type-id='7fd68821' const='yes' id='13167c91'/>
    <pointer-type-def type-id='13167c91' id='c7665a61'/>
    <qualified-type-def type-id='ac5fefc3' const='yes' id='048218d3'/>
    <pointer-type-def type-id='048218d3' id='11cd4ffb'/>
    <qualified-type-def type-id='b231d6a3' const='yes' id='b9e3e533'/>
    <pointer-type-def type-id='b9e3e533' id='bac1a65b'/>
    <qualified-type-def type-id='70f9da57' const='yes' id='81ef6ee7'/>
    <pointer-type-def type-id='81ef6ee7' id='58eb6cb7'/>
    <qualified-type-def type-id='414389c6' const='yes' id='21321f96'/>
    <pointer-type-def type-id='21321f96' id='fde7f4f4'/>
    <qualified-type-def type-id='9909f96e' const='yes' id='4145f3be'/>
    <pointer-type-def type-id='4145f3be' id='551e71fc'/>
    <qualified-type-def type-id='1df85d2f' const='yes' id='cc5da61f'/>
    <pointer-type-def type-id='cc5da61f' id='ec6ca56f'/>
    <qualified-type-def type-id='219a6cda' const='yes' id='fe93b42a'/>
    <pointer-type-def type-id='fe93b42a' id='c2845c00'/>
    <qualified-type-def type-id='593a6e27' const='yes' id='16cd7757'/>
    <pointer-type-def type-id='16cd7757' id='627319c7'/>
    <qualified-type-def type-id='a6f25433' const='yes' id='dda66e23'/>
    <pointer-type-def type-id='dda66e23' id='f5ff382b'/>
    <qualified-type-def type-id='ca4990e6' const='yes' id='16c86616'/>
    <pointer-type-def type-id='16c86616' id='1978f074'/>
    <qualified-type-def type-id='966d05af' const='yes' id='470a763f'/>
    <pointer-type-def type-id='470a763f' id='ea77e30f'/>
    <qualified-type-def type-id='7d482264' const='yes' id='e81abb14'/>
    <pointer-type-def type-id='e81abb14' id='a014c29a'/>
    <qualified-type-def type-id='80b0bd20' const='yes' id='c9274cf0'/>
    <pointer-type-def type-id='c9274cf0' id='82ddfb2e'/>
    <qualified-type-def type-id='61f2e07d' const='yes' id='4760e64d'/>
    <pointer-type-def type-id='4760e64d' id='c48ab425'/>
    <qualified-type-def type-id='2bf4ec21' const='yes' id='04f63dea'/>
    <pointer-type-def type-id='04f63dea' id='8fa33540'/>
    <qualified-type-def type-id='95e97e5e' const='yes' id='2448a865'/>
    <pointer-type-def type-id='2448a865' id='6d60f45d'/>
    <pointer-type-def type-id='d205fc57' id='6d49c9fb'/>
    <qualified-type-def type-id='9da381c4' const='yes' id='f07b7694'/>
    <pointer-type-def type-id='f07b7694' id='505bed1a'/>
    <pointer-type-def type-id='8360817e' id='b9336108'/>
    <pointer-type-def type-id='d8c1f5e2' id='6bb1c40c'/>
    <pointer-type-def type-id='3bbe21d9' id='4ea84062'/>
    <pointer-type-def type-id='5bc98027' id='9eba91ca'/>
    <pointer-type-def type-id='82c4aab6' id='b7f0c229'/>
    <pointer-type-def type-id='de2b6ca8' id='bfd70805'/>
    <pointer-type-def type-id='073a3a14' id='5c483dbd'/>
    <pointer-type-def type-id='f4202c50' id='eac90811'/>
    <pointer-type-def type-id='98bcd692' id='3228cd4b'/>
    <pointer-type-def type-id='445958e7' id='b6193594'/>
    <pointer-type-def type-id='c38b5821' id='d6817c90'/>
    <pointer-type-def type-id='4f7e9770' id='416b6f27'/>
    <pointer-type-def type-id='e2de9f1c' id='e48a4f07'/>
    <pointer-type-def type-id='614d2b5b' id='4fca31e2'/>
    <pointer-type-def type-id='b1861ca8' id='c0e4ac6d'/>
    <pointer-type-def type-id='8edbed5f' id='dc791158'/>
    <pointer-type-def type-id='a4cf61d6' id='c0325e65'/>
    <pointer-type-def type-id='eb561c04' id='bbfee707'/>
    <pointer-type-def type-id='ff00ee1d' id='a602b756'/>
    <pointer-type-def type-id='1723babe' id='0536daef'/>
    <pointer-type-def type-id='2c220d5f' id='28de96da'/>
    <pointer-type-def type-id='8c9f1616' id='fdbb3b4f'/>
    <pointer-type-def type-id='ab1ac202' id='20018275'/>
    <pointer-type-def type-id='7a1e2b1b' id='bc3fbeff'/>
    <pointer-type-def type-id='20018275' id='c1603b8d'/>
    <pointer-type-def type-id='5393db3c' id='afc2bbdb'/>
    <pointer-type-def type-id='87d8ac08' id='27913e11'/>
    <pointer-type-def type-id='995e1ba3' id='c33f3b70'/>
    <pointer-type-def type-id='90639d61' id='774b81de'/>
    <pointer-type-def type-id='0eab3895' id='d3e52f04'/>
    <pointer-type-def type-id='caa1bac0' id='e88ddb41'/>
    <pointer-type-def type-id='84285961' id='cfe14982'/>
    <pointer-type-def type-id='e787b4cc' id='ce21a107'/>
    <pointer-type-def type-id='8b9f414c' id='8c66bf97'/>
    <pointer-type-def type-id='5227fdc0' id='55e7cd1b'/>
    <pointer-type-def type-id='e1c94710' id='5f68c939'/>
    <pointer-type-def type-id='82f2e847' id='6c4cbb56'/>
    <pointer-type-def type-id='6ddba475' id='4f85088e'/>
    <pointer-type-def type-id='75730aae' id='2a0688c1'/>
    <pointer-type-def type-id='812a1e4e' id='b84cc6a5'/>
    <pointer-type-def type-id='c67cda7b' id='66ee85d6'/>
    <pointer-type-def type-id='901027ee' id='a8465e6f'/>
    <pointer-type-def type-id='d62cb1ce' id='6024658b'/>
    <pointer-type-def type-id='d6baa367' id='606708d6'/>
    <pointer-type-def type-id='ca8361b9' id='5cf86450'/>
    <pointer-type-def type-id='65e33242' id='da9aada5'/>
    <pointer-type-def type-id='4a59c220' id='58767d43'/>
    <pointer-type-def type-id='076c7f17' id='0be24a86'/>
    <pointer-type-def type-id='e1c4f739' id='4d395bb4'/>
    <pointer-type-def type-id='4d395bb4' id='2f4b39ba'/>
    <pointer-type-def type-id='1c777a1c' id='d01d61ff'/>
    <pointer-type-def type-id='1f6a401a' id='745e40d9'/>
    <pointer-type-def type-id='745e40d9' id='23603e89'/>
    <pointer-type-def type-id='1b7cb9c6' id='63c24a7b'/>
    <pointer-type-def type-id='15797f43' id='d3d6c662'/>
    <pointer-type-def type-id='0aaf8dea' id='b0abc8dd'/>
    <pointer-type-def type-id='b0abc8dd' id='156d5cd5'/>
    <pointer-type-def type-id='403d5422' id='d882760b'/>
    <pointer-type-def type-id='683efb7d' id='4a53fe3c'/>
    <pointer-type-def type-id='56a03bc9' id='2752ddba'/>
    <pointer-type-def type-id='5a27707a' id='8c2bbaa1'/>
    <pointer-type-def type-id='490d0177' id='6c6d76a2'/>
    <pointer-type-def type-id='15a0c76a' id='d687f917'/>
    <pointer-type-def type-id='4a1e6d7a' id='173634e3'/>
    <pointer-type-def type-id='ade011b4' id='e8bd2c83'/>
    <pointer-type-def type-id='a93a37b6' id='6be4c9cb'/>
    <pointer-type-def type-id='0d014767' id='63bf1852'/>
    <pointer-type-def type-id='f7450c8c' id='ae670573'/>
    <pointer-type-def type-id='c564f888' id='d013a06d'/>
    <pointer-type-def type-id='1eb34936' id='6afeb2bb'/>
    <pointer-type-def type-id='7fd68821' id='62f49b5c'/>
    <pointer-type-def type-id='ac5fefc3' id='c625d9b8'/>
    <pointer-type-def type-id='b231d6a3' id='6874ab56'/>
    <pointer-type-def type-id='92bdbf01' id='886001b0'/>
    <pointer-type-def type-id='70f9da57' id='a08a9268'/>
    <pointer-type-def type-id='2900827c' id='c480f651'/>
    <pointer-type-def type-id='414389c6' id='f6f2d1c9'/>
    <pointer-type-def type-id='9909f96e' id='33285a17'/>
    <pointer-type-def type-id='d01f9dd6' id='9cfeda11'/>
    <pointer-type-def type-id='1df85d2f' id='543e80a2'/>
    <pointer-type-def type-id='7bdebf11' id='fb8a2232'/>
    <pointer-type-def type-id='5f677427' id='966af786'/>
    <pointer-type-def type-id='219a6cda' id='916eb953'/>
    <pointer-type-def type-id='2d3ef5e1' id='fa4bbec4'/>
    <pointer-type-def type-id='593a6e27' id='7eedfe0a'/>
    <pointer-type-def type-id='7eedfe0a' id='f0a70c60'/>
    <pointer-type-def type-id='30d1ae4b' id='d422cdce'/>
    <pointer-type-def type-id='a6f25433' id='2e1b230c'/>
    <pointer-type-def type-id='ca4990e6' id='00426f57'/>
    <pointer-type-def type-id='ae5166da' id='c243181b'/>
    <pointer-type-def type-id='1557bb2b' id='cd336552'/>
    <pointer-type-def type-id='966d05af' id='70b76db0'/>
    <pointer-type-def type-id='7d482264' id='224fe3b9'/>
    <pointer-type-def type-id='80b0bd20' id='05905b85'/>
    <pointer-type-def type-id='05905b85' id='7140547d'/>
    <pointer-type-def type-id='bae79b5d' id='b8cf9f64'/>
    <pointer-type-def type-id='61f2e07d' id='4405c276'/>
    <pointer-type-def type-id='e2f97d75' id='c8841b66'/>
    <pointer-type-def type-id='372be588' id='77f63657'/>
    <pointer-type-def type-id='10eaa80e' id='0db3ba0d'/>
    <pointer-type-def type-id='a0eb0f08' id='7408d286'/>
    <pointer-type-def type-id='66345da4' id='3ba18b52'/>
    <pointer-type-def type-id='188a2b26' id='6aa3f58c'/>
    <pointer-type-def type-id='87d61634' id='2b153b42'/>
    <pointer-type-def type-id='276427e1' id='1db260e5'/>
    <pointer-type-def type-id='2d971f72' id='f8b76e74'/>
    <pointer-type-def type-id='f1392181' id='2250488d'/>
    <pointer-type-def type-id='499292ee' id='794273f0'/>
    <pointer-type-def type-id='7c8c628f' id='1b4cd693'/>
    <pointer-type-def type-id='faecc78c' id='cfa2d596'/>
    <pointer-type-def type-id='0205a5df' id='dd933413'/>
    <pointer-type-def type-id='95e97e5e' id='7292109c'/>
    <pointer-type-def type-id='9da381c4' id='cb785ebf'/>
    <pointer-type-def type-id='f8de79cf' id='ba1cfde3'/>
    <pointer-type-def type-id='b2e4b154' id='91f20846'/>
    <pointer-type-def type-id='ef344b04' id='0a171256'/>
    <pointer-type-def type-id='d1b8b2b0' id='5a4ce822'/>
    <pointer-type-def type-id='55b0c924' id='99d4aa2e'/>
    <pointer-type-def type-id='e660e473' id='910d1a57'/>
    <pointer-type-def type-id='eab51302' id='0915f30c'/>
    <pointer-type-def type-id='f40137c7' id='c173e17b'/>
    <pointer-type-def type-id='defac26f' id='ad53c95b'/>
    <pointer-type-def type-id='86374c84' id='c7e3c4e6'/>
    <pointer-type-def type-id='d5e6958e' id='3f4ccd38'/>
    <pointer-type-def type-id='620f38b3' id='484858d7'/>
    <pointer-type-def type-id='8f4f0b01' id='c040a705'/>
    <pointer-type-def type-id='1bf0997d' id='9692a309'/>
    <pointer-type-def type-id='479d5d04' id='fbc2d286'/>
    <pointer-type-def type-id='a5b254b2' id='81df6564'/>
    <pointer-type-def type-id='e08bd418' id='da4c5c5a'/>
    <pointer-type-def type-id='e01fe153' id='72a1c617'/>
    <pointer-type-def type-id='f946c9ab' id='52fc3ee7'/>
    <pointer-type-def type-id='1b5c09d9' id='7375a17d'/>
    <pointer-type-def type-id='5cc79349' id='0740c1a5'/>
    <pointer-type-def type-id='e8c70171' id='1dea9a6d'/>
    <pointer-type-def type-id='4931b8ca' id='c73d7c94'/>
    <pointer-type-def type-id='0bbc99bb' id='682eaf3f'/>
    <pointer-type-def type-id='a2489d6a' id='bd40cda4'/>
    <pointer-type-def type-id='4a57e309' id='a0884cfd'/>
    <pointer-type-def type-id='b912c8a4' id='b833f9fe'/>
    <pointer-type-def type-id='a5912655' id='f7ce5d19'/>
    <pointer-type-def type-id='1792d88c' id='55545006'/>
    <pointer-type-def type-id='662302bb' id='bc452bc7'/>
    <pointer-type-def type-id='ea854431' id='af3fc19d'/>
    <pointer-type-def type-id='c3bcde8a' id='53b6001c'/>
    <pointer-type-def type-id='e8b05a45' id='0103eec1'/>
    <pointer-type-def type-id='8d6ed75d' id='ed03d1d9'/>
    <pointer-type-def type-id='27c5c000' id='54fdec32'/>
    <pointer-type-def type-id='979c7077' id='d098da8b'/>
    <pointer-type-def type-id='812e2fc5' id='fc0ecf09'/>
    <pointer-type-def type-id='37a9c5ba' id='9afc517c'/>
    <pointer-type-def type-id='575eba91' id='581f7315'/>
    <pointer-type-def type-id='8738db39' id='968d1bad'/>
    <pointer-type-def type-id='4713c629' id='90cbc295'/>
    <pointer-type-def type-id='524cbd95' id='cc3121c9'/>
    <pointer-type-def type-id='46b1a337' id='54dc6763'/>
    <pointer-type-def type-id='80f1c13c' id='037a864e'/>
    <pointer-type-def type-id='9aa79f72' id='1654ec24'/>
    <pointer-type-def type-id='b5210397' id='09be24eb'/>
    <pointer-type-def type-id='1198f1ae' id='cafa4068'/>
    <pointer-type-def type-id='7df57daa' id='0a5f8cec'/>
    <pointer-type-def type-id='bbd0275a' id='81fdbacc'/>
    <pointer-type-def type-id='500d4fd3' id='f6a01107'/>
    <pointer-type-def type-id='1438930d' id='b51d8061'/>
    <pointer-type-def type-id='b6ee1434' id='fa89c24e'/>
    <pointer-type-def type-id='3dc30280' id='e3a87c52'/>
    <pointer-type-def type-id='68b31a2d' id='c404f399'/>
    <pointer-type-def type-id='66b2665b' id='ccec817f'/>
    <pointer-type-def type-id='1ed8dd01' id='7c3ea76d'/>
    <pointer-type-def type-id='be8ee13f' id='ae4d709b'/>
    <pointer-type-def type-id='47948b5a' id='c884b52c'/>
    <pointer-type-def type-id='3562af53' id='4a7d055f'/>
    <pointer-type-def type-id='638d4ba3' id='9ca18b27'/>
    <pointer-type-def type-id='75009be8' id='8177b30a'/>
    <pointer-type-def type-id='6513eaec' id='a2ab57a6'/>
    <pointer-type-def type-id='55ab3481' id='913b275d'/>
    <pointer-type-def type-id='d0403cbb' id='b37660a7'/>
    <pointer-type-def type-id='ab706822' id='864e9c1c'/>
    <pointer-type-def type-id='a43d47a3' id='01e474c7'/>
    <pointer-type-def type-id='825fd5e2' id='8d681bc4'/>
    <pointer-type-def type-id='d75bd763' id='10dabbaf'/>
    <pointer-type-def type-id='62ec51a4' id='03f5b5be'/>
    <pointer-type-def type-id='40f3cffb' id='3febb29f'/>
    <pointer-type-def type-id='44ebe8dc' id='7b07fca6'/>
    <pointer-type-def type-id='9b025b5c' id='7b35eb2e'/>
    <pointer-type-def type-id='76930e79' id='5768fb0d'/>
    <pointer-type-def type-id='c24c10d2' id='1e86d27c'/>
    <pointer-type-def type-id='977d2782' id='4be95c14'/>
    <pointer-type-def type-id='4c264f27' id='09e7cadb'/>
    <pointer-type-def type-id='6e8eb96a' id='03762a8c'/>
    <pointer-type-def type-id='416116aa' id='8cbd4114'/>
    <pointer-type-def type-id='33f87f26' id='d8db42d8'/>
    <pointer-type-def type-id='36cd3b6d' id='d5f30af9'/>
    <pointer-type-def type-id='6b38252b' id='bcd2a6af'/>
    <pointer-type-def type-id='9a8038b0' id='8990f072'/>
    <pointer-type-def type-id='0c252cd9' id='40d6daad'/>
    <pointer-type-def type-id='ff37752d' id='735e5bf9'/>
    <pointer-type-def type-id='5e8693e6' id='71104870'/>
    <pointer-type-def type-id='3180a021' id='da8b8bb5'/>
    <pointer-type-def type-id='87900ecb' id='4907325f'/>
    <pointer-type-def type-id='0bfca3b7' id='21e22c43'/>
    <pointer-type-def type-id='a5aad63f' id='350ea6eb'/>
    <pointer-type-def type-id='942a4c9a' id='6cde65b4'/>
    <pointer-type-def type-id='dbb687e3' id='37d413f7'/>
    <pointer-type-def type-id='b128a2c5' id='2380bae9'/>
    <pointer-type-def type-id='3dc749ac' id='df763ab6'/>
    <pointer-type-def type-id='871dcdcc' id='e510ce0e'/>
    <pointer-type-def type-id='0a601269' id='54174aad'/>
    <pointer-type-def type-id='9f10b013' id='41ba771f'/>
    <pointer-type-def type-id='2a3ffc2d' id='e45dcd19'/>
    <pointer-type-def type-id='55711616' id='d1400e10'/>
    <pointer-type-def type-id='771c8623' id='f663e437'/>
    <pointer-type-def type-id='b8eb8f68' id='6c121f3a'/>
    <pointer-type-def type-id='c9d16c17' id='4174970b'/>
    <pointer-type-def type-id='7ee42696' id='87e733d8'/>
    <pointer-type-def type-id='b8eadc2e' id='9fde8fb0'/>
    <pointer-type-def type-id='6999db85' id='82bb25a9'/>
    <pointer-type-def type-id='ddf34c93' id='b435e6b7'/>
    <pointer-type-def type-id='89ce38c7' id='08bc61f3'/>
    <pointer-type-def type-id='aca24694' id='70c591ce'/>
    <pointer-type-def type-id='1a3e679d' id='b83f4c09'/>
    <pointer-type-def type-id='27ca860b' id='fd14f487'/>
    <pointer-type-def type-id='14c37b75' id='9418b119'/>
    <pointer-type-def type-id='c046fe63' id='2bc02447'/>
    <pointer-type-def type-id='9608ab8e' id='a1559e18'/>
    <pointer-type-def type-id='efd10fa5' id='637e3f41'/>
    <pointer-type-def type-id='b414f520' id='2769c14a'/>
    <pointer-type-def type-id='059fe162' id='ebf7158c'/>
    <pointer-type-def type-id='964fac93' id='a4d95137'/>
    <pointer-type-def type-id='4748076e' id='39b68bd0'/>
    <pointer-type-def type-id='5dff0f70' id='99cb7762'/>
    <pointer-type-def type-id='be73315f' id='81ad3103'/>
    <pointer-type-def type-id='995995ac' id='7317267e'/>
    <pointer-type-def type-id='945bfdf0' id='e8613992'/>
    <pointer-type-def type-id='e5f29ca7' id='a3e11053'/>
    <pointer-type-def type-id='f4cfa1e8' id='be50e672'/>
    <pointer-type-def type-id='393bf65d' id='baf7bb19'/>
    <pointer-type-def type-id='4b8e5c24' id='56ef6586'/>
    <pointer-type-def type-id='031a5ef1' id='d4c71fb5'/>
    <pointer-type-def type-id='5d54bba6' id='01f964f8'/>
    <pointer-type-def type-id='cccfbb4c' id='406438be'/>
    <pointer-type-def type-id='86a3239f' id='aa6c43fb'/>
    <pointer-type-def type-id='6dc84456' id='613af698'/>
    <pointer-type-def type-id='143dbe4a' id='14bae404'/>
    <pointer-type-def type-id='4464d9c6' id='264ec8c8'/>
    <pointer-type-def type-id='28e82a14' id='05380c56'/>
    <pointer-type-def type-id='068d1c5e' id='67113550'/>
    <pointer-type-def type-id='48477413' id='cdfcee37'/>
    <pointer-type-def type-id='5c017248' id='771fca4a'/>
    <pointer-type-def type-id='2151229f' id='6331c693'/>
    <pointer-type-def type-id='58a18e05' id='9d199921'/>
    <pointer-type-def type-id='1d0c08f6' id='0ae64310'/>
    <pointer-type-def type-id='1e6cc54a' id='63f27bfc'/>
    <pointer-type-def type-id='3f7847ed' id='bbecb8f9'/>
    <pointer-type-def type-id='327a42fd' id='f22b9889'/>
    <pointer-type-def type-id='f9c3ba3f' id='d8a10b33'/>
    <pointer-type-def type-id='2b5ec1e4' id='2e3a5616'/>
    <pointer-type-def type-id='e027bc84' id='a1cd6ed6'/>
    <pointer-type-def type-id='62b1b1c3' id='02a976e7'/>
    <pointer-type-def type-id='9bd238f4' id='d9696a1e'/>
    <pointer-type-def type-id='53e8f778' id='6d7b5742'/>
    <pointer-type-def type-id='f38bc62a' id='af279364'/>
    <pointer-type-def type-id='e5eed3d5' id='7faa94a1'/>
    <pointer-type-def type-id='985e9776' id='c70ae830'/>
    <pointer-type-def type-id='defed551' id='46f16725'/>
    <pointer-type-def type-id='2d971f73' id='f8b76e75'/>
    <pointer-type-def type-id='8d3f1965' id='51b5e151'/>
    <pointer-type-def type-id='7d28bafa' id='10950bbc'/>
    <pointer-type-def type-id='4998c419' id='03cdb46d'/>
    <pointer-type-def type-id='80e2aec2' id='67ab350c'/>
    <pointer-type-def type-id='73e9e531' id='d7466cc5'/>
    <pointer-type-def type-id='0e9f5352' id='cb1d02bc'/>
    <pointer-type-def type-id='31d2071e' id='b2602188'/>
    <pointer-type-def type-id='e159885f' id='43575e1b'/>
    <pointer-type-def type-id='d733d8b2' id='75c41c14'/>
    <pointer-type-def type-id='9a6e1259' id='ab6f9b45'/>
    <pointer-type-def type-id='2922fb19' id='1ed1e4cd'/>
    <pointer-type-def type-id='2cbe96ed' id='21094ba1'/>
    <pointer-type-def type-id='930d8216' id='a7da01e8'/>
    <pointer-type-def type-id='65c9a2a8' id='1f6ac5aa'/>
    <pointer-type-def type-id='48b5725f' id='eaa32e2f'/>
    <pointer-type-def type-id='372c10fc' id='71b26e6e'/>
    <class-decl name='dnnb_desc' is-struct='yes' visibility='default' is-declaration-only='yes' id='7f1ca7a5'/>
    <class-decl name='dnnb_mpi_averager' is-struct='yes' visibility='default' is-declaration-only='yes' id='861f54ae'/>
    <class-decl name='dnnb_mpi_grid' is-struct='yes' visibility='default' is-declaration-only='yes' id='bb7c9b91'/>
    <class-decl name='dnnb_mpi_sharding' is-struct='yes' visibility='default' is-declaration-only='yes' id='77113f0d'/>
    <class-decl name='dnnb_stream' is-struct='yes' visibility='default' is-declaration-only='yes' id='a331681c'/>
    <class-decl name='dnnb_weights' is-struct='yes' visibility='default' is-declaration-only='yes' id='18749b65'/>
    <class-decl name='foreign_comm' is-struct='yes' visibility='default' is-declaration-only='yes' id='66345da4'/>
    <class-decl name='foreign_engine' is-struct='yes' visibility='default' is-declaration-only='yes' id='188a2b26'/>
    <class-decl name='foreign_memory_desc' is-struct='yes' visibility='default' is-declaration-only='yes' id='2bf4ec21'/>
    <class-decl name='foreign_stream' is-struct='yes' visibility='default' is-declaration-only='yes' id='87d61634'/>
    <type-decl name='variadic parameter type' id='2c1145c5'/>
    <type-decl name='void' id='48b5725f'/>
    <var-decl name='libdnnb__dnnb_activation_backward' type-id='1654ec24' mangled-name='libdnnb__dnnb_activation_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_activation_backward'/>
    <var-decl name='libdnnb__dnnb_activation_forward' type-id='09be24eb' mangled-name='libdnnb__dnnb_activation_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_activation_forward'/>
    <var-decl name='libdnnb__dnnb_adagrad_step' type-id='cafa4068' mangled-name='libdnnb__dnnb_adagrad_step' visibility='default' elf-symbol-id='libdnnb__dnnb_adagrad_step'/>
    <var-decl name='libdnnb__dnnb_adamw_step' type-id='0a5f8cec' mangled-name='libdnnb__dnnb_adamw_step' visibility='default' elf-symbol-id='libdnnb__dnnb_adamw_step'/>
    <var-decl name='libdnnb__dnnb_attention_backward' type-id='b51d8061' mangled-name='libdnnb__dnnb_attention_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_attention_backward'/>
    <var-decl name='libdnnb__dnnb_attention_backward_ex' type-id='f6a01107' mangled-name='libdnnb__dnnb_attention_backward_ex' visibility='default' elf-symbol-id='libdnnb__dnnb_attention_backward_ex'/>
    <var-decl name='libdnnb__dnnb_attention_forward' type-id='e3a87c52' mangled-name='libdnnb__dnnb_attention_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_attention_forward'/>
    <var-decl name='libdnnb__dnnb_attention_forward_ex' type-id='fa89c24e' mangled-name='libdnnb__dnnb_attention_forward_ex' visibility='default' elf-symbol-id='libdnnb__dnnb_attention_forward_ex'/>
    <var-decl name='libdnnb__dnnb_batch_norm_backward' type-id='7c3ea76d' mangled-name='libdnnb__dnnb_batch_norm_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_batch_norm_backward'/>
    <var-decl name='libdnnb__dnnb_batch_norm_backward_part' type-id='c884b52c' mangled-name='libdnnb__dnnb_batch_norm_backward_part' visibility='default' elf-symbol-id='libdnnb__dnnb_batch_norm_backward_part'/>
    <var-decl name='libdnnb__dnnb_batch_norm_forward' type-id='ae4d709b' mangled-name='libdnnb__dnnb_batch_norm_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_batch_norm_forward'/>
    <var-decl name='libdnnb__dnnb_batch_norm_forward_part' type-id='4a7d055f' mangled-name='libdnnb__dnnb_batch_norm_forward_part' visibility='default' elf-symbol-id='libdnnb__dnnb_batch_norm_forward_part'/>
    <var-decl name='libdnnb__dnnb_batch_norm_inference_backward' type-id='7c3ea76d' mangled-name='libdnnb__dnnb_batch_norm_inference_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_batch_norm_inference_backward'/>
    <var-decl name='libdnnb__dnnb_batch_norm_inference_forward' type-id='ccec817f' mangled-name='libdnnb__dnnb_batch_norm_inference_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_batch_norm_inference_forward'/>
    <var-decl name='libdnnb__dnnb_batch_norm_measure' type-id='c404f399' mangled-name='libdnnb__dnnb_batch_norm_measure' visibility='default' elf-symbol-id='libdnnb__dnnb_batch_norm_measure'/>
    <var-decl name='libdnnb__dnnb_binary_backward' type-id='a2ab57a6' mangled-name='libdnnb__dnnb_binary_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_binary_backward'/>
    <var-decl name='libdnnb__dnnb_binary_cross_entropy_with_logits_backward' type-id='9ca18b27' mangled-name='libdnnb__dnnb_binary_cross_entropy_with_logits_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_binary_cross_entropy_with_logits_backward'/>
    <var-decl name='libdnnb__dnnb_binary_cross_entropy_with_logits_forward' type-id='8177b30a' mangled-name='libdnnb__dnnb_binary_cross_entropy_with_logits_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_binary_cross_entropy_with_logits_forward'/>
    <var-decl name='libdnnb__dnnb_binary_forward' type-id='913b275d' mangled-name='libdnnb__dnnb_binary_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_binary_forward'/>
    <var-decl name='libdnnb__dnnb_binary_output_shape' type-id='910d1a57' mangled-name='libdnnb__dnnb_binary_output_shape' visibility='default' elf-symbol-id='libdnnb__dnnb_binary_output_shape'/>
    <var-decl name='libdnnb__dnnb_compare' type-id='b37660a7' mangled-name='libdnnb__dnnb_compare' visibility='default' elf-symbol-id='libdnnb__dnnb_compare'/>
    <var-decl name='libdnnb__dnnb_contract_backward' type-id='8d681bc4' mangled-name='libdnnb__dnnb_contract_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_contract_backward'/>
    <var-decl name='libdnnb__dnnb_contract_forward' type-id='10dabbaf' mangled-name='libdnnb__dnnb_contract_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_contract_forward'/>
    <var-decl name='libdnnb__dnnb_contract_output_shape' type-id='6d7b5742' mangled-name='libdnnb__dnnb_contract_output_shape' visibility='default' elf-symbol-id='libdnnb__dnnb_contract_output_shape'/>
    <var-decl name='libdnnb__dnnb_convolution_backward' type-id='03f5b5be' mangled-name='libdnnb__dnnb_convolution_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_convolution_backward'/>
    <var-decl name='libdnnb__dnnb_convolution_forward' type-id='3febb29f' mangled-name='libdnnb__dnnb_convolution_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_convolution_forward'/>
    <var-decl name='libdnnb__dnnb_convolution_output_shape' type-id='0915f30c' mangled-name='libdnnb__dnnb_convolution_output_shape' visibility='default' elf-symbol-id='libdnnb__dnnb_convolution_output_shape'/>
    <var-decl name='libdnnb__dnnb_copy' type-id='7b07fca6' mangled-name='libdnnb__dnnb_copy' visibility='default' elf-symbol-id='libdnnb__dnnb_copy'/>
    <var-decl name='libdnnb__dnnb_cross_entropy_backward' type-id='7b35eb2e' mangled-name='libdnnb__dnnb_cross_entropy_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_cross_entropy_backward'/>
    <var-decl name='libdnnb__dnnb_cross_entropy_backward_part' type-id='4be95c14' mangled-name='libdnnb__dnnb_cross_entropy_backward_part' visibility='default' elf-symbol-id='libdnnb__dnnb_cross_entropy_backward_part'/>
    <var-decl name='libdnnb__dnnb_cross_entropy_forward' type-id='5768fb0d' mangled-name='libdnnb__dnnb_cross_entropy_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_cross_entropy_forward'/>
    <var-decl name='libdnnb__dnnb_cross_entropy_forward_part' type-id='09e7cadb' mangled-name='libdnnb__dnnb_cross_entropy_forward_part' visibility='default' elf-symbol-id='libdnnb__dnnb_cross_entropy_forward_part'/>
    <var-decl name='libdnnb__dnnb_cross_entropy_total_weight' type-id='1e86d27c' mangled-name='libdnnb__dnnb_cross_entropy_total_weight' visibility='default' elf-symbol-id='libdnnb__dnnb_cross_entropy_total_weight'/>
    <var-decl name='libdnnb__dnnb_desc_allow_unaligned' type-id='da4c5c5a' mangled-name='libdnnb__dnnb_desc_allow_unaligned' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_allow_unaligned'/>
    <var-decl name='libdnnb__dnnb_desc_clone' type-id='72a1c617' mangled-name='libdnnb__dnnb_desc_clone' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_clone'/>
    <var-decl name='libdnnb__dnnb_desc_create' type-id='7375a17d' mangled-name='libdnnb__dnnb_desc_create' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_create'/>
    <var-decl name='libdnnb__dnnb_desc_destroy' type-id='67ab350c' mangled-name='libdnnb__dnnb_desc_destroy' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_destroy'/>
    <var-decl name='libdnnb__dnnb_desc_dims' type-id='b9336108' mangled-name='libdnnb__dnnb_desc_dims' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_dims'/>
    <var-decl name='libdnnb__dnnb_desc_elements' type-id='f8b76e75' mangled-name='libdnnb__dnnb_desc_elements' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_elements'/>
    <var-decl name='libdnnb__dnnb_desc_equal' type-id='2250488d' mangled-name='libdnnb__dnnb_desc_equal' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_equal'/>
    <var-decl name='libdnnb__dnnb_desc_from_onednn' type-id='52fc3ee7' mangled-name='libdnnb__dnnb_desc_from_onednn' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_from_onednn'/>
    <var-decl name='libdnnb__dnnb_desc_init' type-id='bc3fbeff' mangled-name='libdnnb__dnnb_desc_init' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_init'/>
    <var-decl name='libdnnb__dnnb_desc_rank' type-id='f8b76e74' mangled-name='libdnnb__dnnb_desc_rank' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_rank'/>
    <var-decl name='libdnnb__dnnb_desc_set' type-id='0740c1a5' mangled-name='libdnnb__dnnb_desc_set' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_set'/>
    <var-decl name='libdnnb__dnnb_desc_span' type-id='51b5e151' mangled-name='libdnnb__dnnb_desc_span' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_span'/>
    <var-decl name='libdnnb__dnnb_desc_span_offset' type-id='51b5e151' mangled-name='libdnnb__dnnb_desc_span_offset' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_span_offset'/>
    <var-decl name='libdnnb__dnnb_desc_status' type-id='ad53c95b' mangled-name='libdnnb__dnnb_desc_status' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_status'/>
    <var-decl name='libdnnb__dnnb_desc_strides' type-id='b9336108' mangled-name='libdnnb__dnnb_desc_strides' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_strides'/>
    <var-decl name='libdnnb__dnnb_desc_to_onednn' type-id='c7e3c4e6' mangled-name='libdnnb__dnnb_desc_to_onednn' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_to_onednn'/>
    <var-decl name='libdnnb__dnnb_desc_type' type-id='ba1cfde3' mangled-name='libdnnb__dnnb_desc_type' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_type'/>
    <var-decl name='libdnnb__dnnb_describe_failure' type-id='03cdb46d' mangled-name='libdnnb__dnnb_describe_failure' visibility='default' elf-symbol-id='libdnnb__dnnb_describe_failure'/>
    <var-decl name='libdnnb__dnnb_device_count' type-id='cfa2d596' mangled-name='libdnnb__dnnb_device_count' visibility='default' elf-symbol-id='libdnnb__dnnb_device_count'/>
    <var-decl name='libdnnb__dnnb_dropout_backward' type-id='03762a8c' mangled-name='libdnnb__dnnb_dropout_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_dropout_backward'/>
    <var-decl name='libdnnb__dnnb_dropout_forward' type-id='03762a8c' mangled-name='libdnnb__dnnb_dropout_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_dropout_forward'/>
    <var-decl name='libdnnb__dnnb_dtype_from_onednn' type-id='46f16725' mangled-name='libdnnb__dnnb_dtype_from_onednn' visibility='default' elf-symbol-id='libdnnb__dnnb_dtype_from_onednn'/>
    <var-decl name='libdnnb__dnnb_dtype_in_onednn' type-id='dd933413' mangled-name='libdnnb__dnnb_dtype_in_onednn' visibility='default' elf-symbol-id='libdnnb__dnnb_dtype_in_onednn'/>
    <var-decl name='libdnnb__dnnb_dtype_name' type-id='6055a50b' mangled-name='libdnnb__dnnb_dtype_name' visibility='default' elf-symbol-id='libdnnb__dnnb_dtype_name'/>
    <var-decl name='libdnnb__dnnb_dtype_size' type-id='10950bbc' mangled-name='libdnnb__dnnb_dtype_size' visibility='default' elf-symbol-id='libdnnb__dnnb_dtype_size'/>
    <var-decl name='libdnnb__dnnb_dtype_to_onednn' type-id='7faa94a1' mangled-name='libdnnb__dnnb_dtype_to_onednn' visibility='default' elf-symbol-id='libdnnb__dnnb_dtype_to_onednn'/>
    <var-decl name='libdnnb__dnnb_einsum_backward' type-id='864e9c1c' mangled-name='libdnnb__dnnb_einsum_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_einsum_backward'/>
    <var-decl name='libdnnb__dnnb_einsum_forward' type-id='01e474c7' mangled-name='libdnnb__dnnb_einsum_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_einsum_forward'/>
    <var-decl name='libdnnb__dnnb_einsum_output_shape' type-id='5a4ce822' mangled-name='libdnnb__dnnb_einsum_output_shape' visibility='default' elf-symbol-id='libdnnb__dnnb_einsum_output_shape'/>
    <var-decl name='libdnnb__dnnb_embedding_backward' type-id='d5f30af9' mangled-name='libdnnb__dnnb_embedding_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_embedding_backward'/>
    <var-decl name='libdnnb__dnnb_embedding_bag_backward' type-id='8cbd4114' mangled-name='libdnnb__dnnb_embedding_bag_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_embedding_bag_backward'/>
    <var-decl name='libdnnb__dnnb_embedding_bag_forward' type-id='d8db42d8' mangled-name='libdnnb__dnnb_embedding_bag_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_embedding_bag_forward'/>
    <var-decl name='libdnnb__dnnb_embedding_forward' type-id='d5f30af9' mangled-name='libdnnb__dnnb_embedding_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_embedding_forward'/>
    <var-decl name='libdnnb__dnnb_gated_activation_backward' type-id='bcd2a6af' mangled-name='libdnnb__dnnb_gated_activation_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_gated_activation_backward'/>
    <var-decl name='libdnnb__dnnb_gated_activation_forward' type-id='8990f072' mangled-name='libdnnb__dnnb_gated_activation_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_gated_activation_forward'/>
    <var-decl name='libdnnb__dnnb_gemm' type-id='f22b9889' mangled-name='libdnnb__dnnb_gemm' visibility='default' elf-symbol-id='libdnnb__dnnb_gemm'/>
    <var-decl name='libdnnb__dnnb_gemv' type-id='d8a10b33' mangled-name='libdnnb__dnnb_gemv' visibility='default' elf-symbol-id='libdnnb__dnnb_gemv'/>
    <var-decl name='libdnnb__dnnb_global_norm' type-id='63f27bfc' mangled-name='libdnnb__dnnb_global_norm' visibility='default' elf-symbol-id='libdnnb__dnnb_global_norm'/>
    <var-decl name='libdnnb__dnnb_group_norm_backward' type-id='40d6daad' mangled-name='libdnnb__dnnb_group_norm_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_group_norm_backward'/>
    <var-decl name='libdnnb__dnnb_group_norm_forward' type-id='735e5bf9' mangled-name='libdnnb__dnnb_group_norm_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_group_norm_forward'/>
    <var-decl name='libdnnb__dnnb_in_weights' type-id='91f20846' mangled-name='libdnnb__dnnb_in_weights' visibility='default' elf-symbol-id='libdnnb__dnnb_in_weights'/>
    <var-decl name='libdnnb__dnnb_index_add' type-id='71104870' mangled-name='libdnnb__dnnb_index_add' visibility='default' elf-symbol-id='libdnnb__dnnb_index_add'/>
    <var-decl name='libdnnb__dnnb_index_select' type-id='da8b8bb5' mangled-name='libdnnb__dnnb_index_select' visibility='default' elf-symbol-id='libdnnb__dnnb_index_select'/>
    <var-decl name='libdnnb__dnnb_isa' type-id='e5f872ed' mangled-name='libdnnb__dnnb_isa' visibility='default' elf-symbol-id='libdnnb__dnnb_isa'/>
    <var-decl name='libdnnb__dnnb_last_error' type-id='e5f872ed' mangled-name='libdnnb__dnnb_last_error' visibility='default' elf-symbol-id='libdnnb__dnnb_last_error'/>
    <var-decl name='libdnnb__dnnb_layer_norm_backward' type-id='350ea6eb' mangled-name='libdnnb__dnnb_layer_norm_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_layer_norm_backward'/>
    <var-decl name='libdnnb__dnnb_layer_norm_backward_with_stats' type-id='4907325f' mangled-name='libdnnb__dnnb_layer_norm_backward_with_stats' visibility='default' elf-symbol-id='libdnnb__dnnb_layer_norm_backward_with_stats'/>
    <var-decl name='libdnnb__dnnb_layer_norm_forward' type-id='21e22c43' mangled-name='libdnnb__dnnb_layer_norm_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_layer_norm_forward'/>
    <var-decl name='libdnnb__dnnb_layer_norm_forward_with_stats' type-id='350ea6eb' mangled-name='libdnnb__dnnb_layer_norm_forward_with_stats' visibility='default' elf-symbol-id='libdnnb__dnnb_layer_norm_forward_with_stats'/>
    <var-decl name='libdnnb__dnnb_linear_backward' type-id='2380bae9' mangled-name='libdnnb__dnnb_linear_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_linear_backward'/>
    <var-decl name='libdnnb__dnnb_linear_cross_entropy_backward' type-id='6cde65b4' mangled-name='libdnnb__dnnb_linear_cross_entropy_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_linear_cross_entropy_backward'/>
    <var-decl name='libdnnb__dnnb_linear_cross_entropy_forward' type-id='37d413f7' mangled-name='libdnnb__dnnb_linear_cross_entropy_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_linear_cross_entropy_forward'/>
    <var-decl name='libdnnb__dnnb_linear_forward' type-id='df763ab6' mangled-name='libdnnb__dnnb_linear_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_linear_forward'/>
    <var-decl name='libdnnb__dnnb_list_text' type-id='0a171256' mangled-name='libdnnb__dnnb_list_text' visibility='default' elf-symbol-id='libdnnb__dnnb_list_text'/>
    <var-decl name='libdnnb__dnnb_local_response_norm_backward' type-id='e510ce0e' mangled-name='libdnnb__dnnb_local_response_norm_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_local_response_norm_backward'/>
    <var-decl name='libdnnb__dnnb_local_response_norm_forward' type-id='54174aad' mangled-name='libdnnb__dnnb_local_response_norm_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_local_response_norm_forward'/>
    <var-decl name='libdnnb__dnnb_logsoftmax_backward' type-id='56ef6586' mangled-name='libdnnb__dnnb_logsoftmax_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_logsoftmax_backward'/>
    <var-decl name='libdnnb__dnnb_logsoftmax_forward' type-id='d4c71fb5' mangled-name='libdnnb__dnnb_logsoftmax_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_logsoftmax_forward'/>
    <var-decl name='libdnnb__dnnb_matmul_backward' type-id='e45dcd19' mangled-name='libdnnb__dnnb_matmul_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_matmul_backward'/>
    <var-decl name='libdnnb__dnnb_matmul_forward' type-id='d1400e10' mangled-name='libdnnb__dnnb_matmul_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_matmul_forward'/>
    <var-decl name='libdnnb__dnnb_matmul_output_shape' type-id='3f4ccd38' mangled-name='libdnnb__dnnb_matmul_output_shape' visibility='default' elf-symbol-id='libdnnb__dnnb_matmul_output_shape'/>
    <var-decl name='libdnnb__dnnb_mean_squared_error_backward' type-id='f663e437' mangled-name='libdnnb__dnnb_mean_squared_error_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_mean_squared_error_backward'/>
    <var-decl name='libdnnb__dnnb_mean_squared_error_forward' type-id='6c121f3a' mangled-name='libdnnb__dnnb_mean_squared_error_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_mean_squared_error_forward'/>
    <var-decl name='libdnnb__dnnb_normal' type-id='4174970b' mangled-name='libdnnb__dnnb_normal' visibility='default' elf-symbol-id='libdnnb__dnnb_normal'/>
    <var-decl name='libdnnb__dnnb_onednn_version' type-id='1db260e5' mangled-name='libdnnb__dnnb_onednn_version' visibility='default' elf-symbol-id='libdnnb__dnnb_onednn_version'/>
    <var-decl name='libdnnb__dnnb_packed_strides' type-id='af279364' mangled-name='libdnnb__dnnb_packed_strides' visibility='default' elf-symbol-id='libdnnb__dnnb_packed_strides'/>
    <var-decl name='libdnnb__dnnb_pooling_backward' type-id='82bb25a9' mangled-name='libdnnb__dnnb_pooling_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_pooling_backward'/>
    <var-decl name='libdnnb__dnnb_pooling_backward_part' type-id='87e733d8' mangled-name='libdnnb__dnnb_pooling_backward_part' visibility='default' elf-symbol-id='libdnnb__dnnb_pooling_backward_part'/>
    <var-decl name='libdnnb__dnnb_pooling_forward' type-id='b435e6b7' mangled-name='libdnnb__dnnb_pooling_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_pooling_forward'/>
    <var-decl name='libdnnb__dnnb_pooling_forward_part' type-id='9fde8fb0' mangled-name='libdnnb__dnnb_pooling_forward_part' visibility='default' elf-symbol-id='libdnnb__dnnb_pooling_forward_part'/>
    <var-decl name='libdnnb__dnnb_pooling_output_shape' type-id='9692a309' mangled-name='libdnnb__dnnb_pooling_output_shape' visibility='default' elf-symbol-id='libdnnb__dnnb_pooling_output_shape'/>
    <var-decl name='libdnnb__dnnb_prelu_backward' type-id='08bc61f3' mangled-name='libdnnb__dnnb_prelu_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_prelu_backward'/>
    <var-decl name='libdnnb__dnnb_prelu_forward' type-id='70c591ce' mangled-name='libdnnb__dnnb_prelu_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_prelu_forward'/>
    <var-decl name='libdnnb__dnnb_read_options' type-id='99d4aa2e' mangled-name='libdnnb__dnnb_read_options' visibility='default' elf-symbol-id='libdnnb__dnnb_read_options'/>
    <var-decl name='libdnnb__dnnb_recurrent_backward' type-id='fd14f487' mangled-name='libdnnb__dnnb_recurrent_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_recurrent_backward'/>
    <var-decl name='libdnnb__dnnb_recurrent_forward' type-id='b83f4c09' mangled-name='libdnnb__dnnb_recurrent_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_recurrent_forward'/>
    <var-decl name='libdnnb__dnnb_reduce_backward' type-id='9418b119' mangled-name='libdnnb__dnnb_reduce_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_reduce_backward'/>
    <var-decl name='libdnnb__dnnb_reduce_forward' type-id='2bc02447' mangled-name='libdnnb__dnnb_reduce_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_reduce_forward'/>
    <var-decl name='libdnnb__dnnb_resample_backward' type-id='a1559e18' mangled-name='libdnnb__dnnb_resample_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_resample_backward'/>
    <var-decl name='libdnnb__dnnb_resample_forward' type-id='a1559e18' mangled-name='libdnnb__dnnb_resample_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_resample_forward'/>
    <var-decl name='libdnnb__dnnb_rmsprop_step' type-id='637e3f41' mangled-name='libdnnb__dnnb_rmsprop_step' visibility='default' elf-symbol-id='libdnnb__dnnb_rmsprop_step'/>
    <var-decl name='libdnnb__dnnb_rotary_backward' type-id='2769c14a' mangled-name='libdnnb__dnnb_rotary_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_rotary_backward'/>
    <var-decl name='libdnnb__dnnb_rotary_forward' type-id='2769c14a' mangled-name='libdnnb__dnnb_rotary_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_rotary_forward'/>
    <var-decl name='libdnnb__dnnb_rotary_tables' type-id='ebf7158c' mangled-name='libdnnb__dnnb_rotary_tables' visibility='default' elf-symbol-id='libdnnb__dnnb_rotary_tables'/>
    <var-decl name='libdnnb__dnnb_select_backward' type-id='39b68bd0' mangled-name='libdnnb__dnnb_select_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_select_backward'/>
    <var-decl name='libdnnb__dnnb_select_forward' type-id='a4d95137' mangled-name='libdnnb__dnnb_select_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_select_forward'/>
    <var-decl name='libdnnb__dnnb_set_last_error' type-id='c70ae830' mangled-name='libdnnb__dnnb_set_last_error' visibility='default' elf-symbol-id='libdnnb__dnnb_set_last_error'/>
    <var-decl name='libdnnb__dnnb_sgd_step' type-id='99cb7762' mangled-name='libdnnb__dnnb_sgd_step' visibility='default' elf-symbol-id='libdnnb__dnnb_sgd_step'/>
    <var-decl name='libdnnb__dnnb_soft_cross_entropy_backward' type-id='81ad3103' mangled-name='libdnnb__dnnb_soft_cross_entropy_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_soft_cross_entropy_backward'/>
    <var-decl name='libdnnb__dnnb_soft_cross_entropy_forward' type-id='7317267e' mangled-name='libdnnb__dnnb_soft_cross_entropy_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_soft_cross_entropy_forward'/>
    <var-decl name='libdnnb__dnnb_softmax_backward' type-id='56ef6586' mangled-name='libdnnb__dnnb_softmax_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_softmax_backward'/>
    <var-decl name='libdnnb__dnnb_softmax_backward_measure' type-id='e8613992' mangled-name='libdnnb__dnnb_softmax_backward_measure' visibility='default' elf-symbol-id='libdnnb__dnnb_softmax_backward_measure'/>
    <var-decl name='libdnnb__dnnb_softmax_backward_part' type-id='be50e672' mangled-name='libdnnb__dnnb_softmax_backward_part' visibility='default' elf-symbol-id='libdnnb__dnnb_softmax_backward_part'/>
    <var-decl name='libdnnb__dnnb_softmax_forward' type-id='d4c71fb5' mangled-name='libdnnb__dnnb_softmax_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_softmax_forward'/>
    <var-decl name='libdnnb__dnnb_softmax_forward_part' type-id='baf7bb19' mangled-name='libdnnb__dnnb_softmax_forward_part' visibility='default' elf-symbol-id='libdnnb__dnnb_softmax_forward_part'/>
    <var-decl name='libdnnb__dnnb_softmax_measure' type-id='a3e11053' mangled-name='libdnnb__dnnb_softmax_measure' visibility='default' elf-symbol-id='libdnnb__dnnb_softmax_measure'/>
    <var-decl name='libdnnb__dnnb_status_name' type-id='dbdc40ed' mangled-name='libdnnb__dnnb_status_name' visibility='default' elf-symbol-id='libdnnb__dnnb_status_name'/>
    <var-decl name='libdnnb__dnnb_stream_create' type-id='54dc6763' mangled-name='libdnnb__dnnb_stream_create' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_create'/>
    <var-decl name='libdnnb__dnnb_stream_create_dry_run' type-id='54dc6763' mangled-name='libdnnb__dnnb_stream_create_dry_run' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_create_dry_run'/>
    <var-decl name='libdnnb__dnnb_stream_destroy' type-id='43575e1b' mangled-name='libdnnb__dnnb_stream_destroy' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_destroy'/>
    <var-decl name='libdnnb__dnnb_stream_from_onednn' type-id='037a864e' mangled-name='libdnnb__dnnb_stream_from_onednn' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_from_onednn'/>
    <var-decl name='libdnnb__dnnb_stream_get_device' type-id='05380c56' mangled-name='libdnnb__dnnb_stream_get_device' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_get_device'/>
    <var-decl name='libdnnb__dnnb_stream_get_math' type-id='67113550' mangled-name='libdnnb__dnnb_stream_get_math' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_get_math'/>
    <var-decl name='libdnnb__dnnb_stream_get_onednn_engine' type-id='6331c693' mangled-name='libdnnb__dnnb_stream_get_onednn_engine' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_get_onednn_engine'/>
    <var-decl name='libdnnb__dnnb_stream_get_onednn_stream' type-id='9d199921' mangled-name='libdnnb__dnnb_stream_get_onednn_stream' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_get_onednn_stream'/>
    <var-decl name='libdnnb__dnnb_stream_get_route' type-id='cdfcee37' mangled-name='libdnnb__dnnb_stream_get_route' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_get_route'/>
    <var-decl name='libdnnb__dnnb_stream_get_stats' type-id='771fca4a' mangled-name='libdnnb__dnnb_stream_get_stats' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_get_stats'/>
    <var-decl name='libdnnb__dnnb_stream_is_dry_run' type-id='1b4cd693' mangled-name='libdnnb__dnnb_stream_is_dry_run' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_is_dry_run'/>
    <var-decl name='libdnnb__dnnb_stream_last_kernel' type-id='551da1e2' mangled-name='libdnnb__dnnb_stream_last_kernel' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_last_kernel'/>
    <var-decl name='libdnnb__dnnb_stream_set_allocator' type-id='81fdbacc' mangled-name='libdnnb__dnnb_stream_set_allocator' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_set_allocator'/>
    <var-decl name='libdnnb__dnnb_stream_set_cache_capacity' type-id='0ae64310' mangled-name='libdnnb__dnnb_stream_set_cache_capacity' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_set_cache_capacity'/>
    <var-decl name='libdnnb__dnnb_stream_set_logger' type-id='41ba771f' mangled-name='libdnnb__dnnb_stream_set_logger' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_set_logger'/>
    <var-decl name='libdnnb__dnnb_stream_set_math' type-id='bbecb8f9' mangled-name='libdnnb__dnnb_stream_set_math' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_set_math'/>
    <var-decl name='libdnnb__dnnb_stream_set_route' type-id='2e3a5616' mangled-name='libdnnb__dnnb_stream_set_route' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_set_route'/>
    <var-decl name='libdnnb__dnnb_stream_set_thread_pool' type-id='406438be' mangled-name='libdnnb__dnnb_stream_set_thread_pool' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_set_thread_pool'/>
    <var-decl name='libdnnb__dnnb_stream_set_threads' type-id='0ae64310' mangled-name='libdnnb__dnnb_stream_set_threads' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_set_threads'/>
    <var-decl name='libdnnb__dnnb_stream_synchronize' type-id='cc3121c9' mangled-name='libdnnb__dnnb_stream_synchronize' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_synchronize'/>
    <var-decl name='libdnnb__dnnb_stream_trim' type-id='cc3121c9' mangled-name='libdnnb__dnnb_stream_trim' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_trim'/>
    <var-decl name='libdnnb__dnnb_sum' type-id='01f964f8' mangled-name='libdnnb__dnnb_sum' visibility='default' elf-symbol-id='libdnnb__dnnb_sum'/>
    <var-decl name='libdnnb__dnnb_unary_backward' type-id='aa6c43fb' mangled-name='libdnnb__dnnb_unary_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_unary_backward'/>
    <var-decl name='libdnnb__dnnb_unary_forward' type-id='613af698' mangled-name='libdnnb__dnnb_unary_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_unary_forward'/>
    <var-decl name='libdnnb__dnnb_uniform' type-id='14bae404' mangled-name='libdnnb__dnnb_uniform' visibility='default' elf-symbol-id='libdnnb__dnnb_uniform'/>
    <var-decl name='libdnnb__dnnb_version' type-id='1db260e5' mangled-name='libdnnb__dnnb_version' visibility='default' elf-symbol-id='libdnnb__dnnb_version'/>
    <var-decl name='libdnnb__dnnb_version_string' type-id='e5f872ed' mangled-name='libdnnb__dnnb_version_string' visibility='default' elf-symbol-id='libdnnb__dnnb_version_string'/>
    <var-decl name='libdnnb__dnnb_weights_borrow_int4' type-id='d9696a1e' mangled-name='libdnnb__dnnb_weights_borrow_int4' visibility='default' elf-symbol-id='libdnnb__dnnb_weights_borrow_int4'/>
    <var-decl name='libdnnb__dnnb_weights_create' type-id='a1cd6ed6' mangled-name='libdnnb__dnnb_weights_create' visibility='default' elf-symbol-id='libdnnb__dnnb_weights_create'/>
    <var-decl name='libdnnb__dnnb_weights_create_from_codes' type-id='02a976e7' mangled-name='libdnnb__dnnb_weights_create_from_codes' visibility='default' elf-symbol-id='libdnnb__dnnb_weights_create_from_codes'/>
    <var-decl name='libdnnb__dnnb_weights_destroy' type-id='75c41c14' mangled-name='libdnnb__dnnb_weights_destroy' visibility='default' elf-symbol-id='libdnnb__dnnb_weights_destroy'/>
    <var-decl name='libdnnb__dnnb_weights_get_codes' type-id='264ec8c8' mangled-name='libdnnb__dnnb_weights_get_codes' visibility='default' elf-symbol-id='libdnnb__dnnb_weights_get_codes'/>
    <var-decl name='libdnnb__dnnb_weights_get_info' type-id='81df6564' mangled-name='libdnnb__dnnb_weights_get_info' visibility='default' elf-symbol-id='libdnnb__dnnb_weights_get_info'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_averager_add' type-id='682eaf3f' mangled-name='libdnnb_mpi__dnnb_mpi_averager_add' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_averager_add'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_averager_create' type-id='1dea9a6d' mangled-name='libdnnb_mpi__dnnb_mpi_averager_create' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_averager_create'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_averager_destroy' type-id='d7466cc5' mangled-name='libdnnb_mpi__dnnb_mpi_averager_destroy' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_averager_destroy'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_averager_finish' type-id='c73d7c94' mangled-name='libdnnb_mpi__dnnb_mpi_averager_finish' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_averager_finish'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_batch_norm_backward' type-id='a0884cfd' mangled-name='libdnnb_mpi__dnnb_mpi_batch_norm_backward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_batch_norm_backward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_batch_norm_forward' type-id='b833f9fe' mangled-name='libdnnb_mpi__dnnb_mpi_batch_norm_forward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_batch_norm_forward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_convolution_backward' type-id='f7ce5d19' mangled-name='libdnnb_mpi__dnnb_mpi_convolution_backward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_convolution_backward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_convolution_forward' type-id='55545006' mangled-name='libdnnb_mpi__dnnb_mpi_convolution_forward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_convolution_forward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_convolution_output_sharding' type-id='c173e17b' mangled-name='libdnnb_mpi__dnnb_mpi_convolution_output_sharding' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_convolution_output_sharding'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_cross_entropy_backward' type-id='bc452bc7' mangled-name='libdnnb_mpi__dnnb_mpi_cross_entropy_backward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_cross_entropy_backward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_cross_entropy_forward' type-id='af3fc19d' mangled-name='libdnnb_mpi__dnnb_mpi_cross_entropy_forward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_cross_entropy_forward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_grid_create' type-id='bd40cda4' mangled-name='libdnnb_mpi__dnnb_mpi_grid_create' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_grid_create'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_grid_destroy' type-id='cb1d02bc' mangled-name='libdnnb_mpi__dnnb_mpi_grid_destroy' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_grid_destroy'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_grid_set_message_limit' type-id='581f7315' mangled-name='libdnnb_mpi__dnnb_mpi_grid_set_message_limit' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_grid_set_message_limit'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_logsoftmax_backward' type-id='d098da8b' mangled-name='libdnnb_mpi__dnnb_mpi_logsoftmax_backward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_logsoftmax_backward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_logsoftmax_forward' type-id='fc0ecf09' mangled-name='libdnnb_mpi__dnnb_mpi_logsoftmax_forward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_logsoftmax_forward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_matmul_backward' type-id='53b6001c' mangled-name='libdnnb_mpi__dnnb_mpi_matmul_backward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_matmul_backward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_matmul_forward' type-id='0103eec1' mangled-name='libdnnb_mpi__dnnb_mpi_matmul_forward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_matmul_forward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_matmul_output_sharding' type-id='484858d7' mangled-name='libdnnb_mpi__dnnb_mpi_matmul_output_sharding' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_matmul_output_sharding'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_pooling_backward' type-id='ed03d1d9' mangled-name='libdnnb_mpi__dnnb_mpi_pooling_backward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_pooling_backward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_pooling_forward' type-id='54fdec32' mangled-name='libdnnb_mpi__dnnb_mpi_pooling_forward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_pooling_forward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_pooling_output_sharding' type-id='fbc2d286' mangled-name='libdnnb_mpi__dnnb_mpi_pooling_output_sharding' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_pooling_output_sharding'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_shard_shape' type-id='c040a705' mangled-name='libdnnb_mpi__dnnb_mpi_shard_shape' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_shard_shape'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_sharding_create' type-id='968d1bad' mangled-name='libdnnb_mpi__dnnb_mpi_sharding_create' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_sharding_create'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_sharding_destroy' type-id='b2602188' mangled-name='libdnnb_mpi__dnnb_mpi_sharding_destroy' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_sharding_destroy'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_sharding_dims' type-id='6bb1c40c' mangled-name='libdnnb_mpi__dnnb_mpi_sharding_dims' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_sharding_dims'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_sharding_grains' type-id='6bb1c40c' mangled-name='libdnnb_mpi__dnnb_mpi_sharding_grains' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_sharding_grains'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_sharding_rank' type-id='794273f0' mangled-name='libdnnb_mpi__dnnb_mpi_sharding_rank' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_sharding_rank'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_sharding_set' type-id='90cbc295' mangled-name='libdnnb_mpi__dnnb_mpi_sharding_set' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_sharding_set'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_sharding_splits' type-id='6d49c9fb' mangled-name='libdnnb_mpi__dnnb_mpi_sharding_splits' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_sharding_splits'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_softmax_backward' type-id='d098da8b' mangled-name='libdnnb_mpi__dnnb_mpi_softmax_backward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_softmax_backward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_softmax_forward' type-id='fc0ecf09' mangled-name='libdnnb_mpi__dnnb_mpi_softmax_forward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_softmax_forward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_sum' type-id='9afc517c' mangled-name='libdnnb_mpi__dnnb_mpi_sum' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_sum'/>
    <var-decl name='type__dnnb_activation' type-id='9eba91ca' mangled-name='type__dnnb_activation' visibility='default' elf-symbol-id='type__dnnb_activation'/>
    <var-decl name='type__dnnb_activation_options' type-id='b7f0c229' mangled-name='type__dnnb_activation_options' visibility='default' elf-symbol-id='type__dnnb_activation_options'/>
    <var-decl name='type__dnnb_attention_options' type-id='3228cd4b' mangled-name='type__dnnb_attention_options' visibility='default' elf-symbol-id='type__dnnb_attention_options'/>
    <var-decl name='type__dnnb_status' type-id='fa4bbec4' mangled-name='type__dnnb_status' visibility='default' elf-symbol-id='type__dnnb_status'/>
    <var-decl name='type__dnnb_batch_norm_options' type-id='d6817c90' mangled-name='type__dnnb_batch_norm_options' visibility='default' elf-symbol-id='type__dnnb_batch_norm_options'/>
    <var-decl name='type__dnnb_binary_operation' type-id='e48a4f07' mangled-name='type__dnnb_binary_operation' visibility='default' elf-symbol-id='type__dnnb_binary_operation'/>
    <var-decl name='type__dnnb_binary_options' type-id='4fca31e2' mangled-name='type__dnnb_binary_options' visibility='default' elf-symbol-id='type__dnnb_binary_options'/>
    <var-decl name='type__dnnb_order' type-id='2752ddba' mangled-name='type__dnnb_order' visibility='default' elf-symbol-id='type__dnnb_order'/>
    <var-decl name='type__dnnb_transpose' type-id='c243181b' mangled-name='type__dnnb_transpose' visibility='default' elf-symbol-id='type__dnnb_transpose'/>
    <var-decl name='type__dnnb_comparison' type-id='c0325e65' mangled-name='type__dnnb_comparison' visibility='default' elf-symbol-id='type__dnnb_comparison'/>
    <var-decl name='type__dnnb_compare_options' type-id='dc791158' mangled-name='type__dnnb_compare_options' visibility='default' elf-symbol-id='type__dnnb_compare_options'/>
    <var-decl name='type__dnnb_select_options' type-id='f6f2d1c9' mangled-name='type__dnnb_select_options' visibility='default' elf-symbol-id='type__dnnb_select_options'/>
    <var-decl name='type__dnnb_axis_pair' type-id='b6193594' mangled-name='type__dnnb_axis_pair' visibility='default' elf-symbol-id='type__dnnb_axis_pair'/>
    <var-decl name='type__dnnb_contract_options' type-id='bbfee707' mangled-name='type__dnnb_contract_options' visibility='default' elf-symbol-id='type__dnnb_contract_options'/>
    <var-decl name='type__dnnb_convolution_algorithm' type-id='a602b756' mangled-name='type__dnnb_convolution_algorithm' visibility='default' elf-symbol-id='type__dnnb_convolution_algorithm'/>
    <var-decl name='type__dnnb_convolution_options' type-id='0536daef' mangled-name='type__dnnb_convolution_options' visibility='default' elf-symbol-id='type__dnnb_convolution_options'/>
    <var-decl name='type__dnnb_copy_options' type-id='28de96da' mangled-name='type__dnnb_copy_options' visibility='default' elf-symbol-id='type__dnnb_copy_options'/>
    <var-decl name='type__dnnb_sum_options' type-id='2e1b230c' mangled-name='type__dnnb_sum_options' visibility='default' elf-symbol-id='type__dnnb_sum_options'/>
    <var-decl name='type__dnnb_reduction' type-id='d013a06d' mangled-name='type__dnnb_reduction' visibility='default' elf-symbol-id='type__dnnb_reduction'/>
    <var-decl name='type__dnnb_cross_entropy_options' type-id='fdbb3b4f' mangled-name='type__dnnb_cross_entropy_options' visibility='default' elf-symbol-id='type__dnnb_cross_entropy_options'/>
    <var-decl name='type__dnnb_dropout_options' type-id='c33f3b70' mangled-name='type__dnnb_dropout_options' visibility='default' elf-symbol-id='type__dnnb_dropout_options'/>
    <var-decl name='type__dnnb_embedding_options' type-id='cfe14982' mangled-name='type__dnnb_embedding_options' visibility='default' elf-symbol-id='type__dnnb_embedding_options'/>
    <var-decl name='type__dnnb_embedding_bag_mode' type-id='d3e52f04' mangled-name='type__dnnb_embedding_bag_mode' visibility='default' elf-symbol-id='type__dnnb_embedding_bag_mode'/>
    <var-decl name='type__dnnb_embedding_bag_options' type-id='e88ddb41' mangled-name='type__dnnb_embedding_bag_options' visibility='default' elf-symbol-id='type__dnnb_embedding_bag_options'/>
    <var-decl name='type__dnnb_shape_text' type-id='9cfeda11' mangled-name='type__dnnb_shape_text' visibility='default' elf-symbol-id='type__dnnb_shape_text'/>
    <var-decl name='type__dnnb_gated_activation_options' type-id='ce21a107' mangled-name='type__dnnb_gated_activation_options' visibility='default' elf-symbol-id='type__dnnb_gated_activation_options'/>
    <var-decl name='type__dnnb_group_norm_options' type-id='8c66bf97' mangled-name='type__dnnb_group_norm_options' visibility='default' elf-symbol-id='type__dnnb_group_norm_options'/>
    <var-decl name='type__dnnb_allocator' type-id='eac90811' mangled-name='type__dnnb_allocator' visibility='default' elf-symbol-id='type__dnnb_allocator'/>
    <var-decl name='type__dnnb_thread_pool' type-id='00426f57' mangled-name='type__dnnb_thread_pool' visibility='default' elf-symbol-id='type__dnnb_thread_pool'/>
    <var-decl name='type__dnnb_log_level' type-id='6024658b' mangled-name='type__dnnb_log_level' visibility='default' elf-symbol-id='type__dnnb_log_level'/>
    <var-decl name='type__dnnb_logger' type-id='606708d6' mangled-name='type__dnnb_logger' visibility='default' elf-symbol-id='type__dnnb_logger'/>
    <var-decl name='type__dnnb_index_select_options' type-id='6c4cbb56' mangled-name='type__dnnb_index_select_options' visibility='default' elf-symbol-id='type__dnnb_index_select_options'/>
    <var-decl name='type__dnnb_index_add_options' type-id='5f68c939' mangled-name='type__dnnb_index_add_options' visibility='default' elf-symbol-id='type__dnnb_index_add_options'/>
    <var-decl name='type__dnnb_layer_norm_options' type-id='2a0688c1' mangled-name='type__dnnb_layer_norm_options' visibility='default' elf-symbol-id='type__dnnb_layer_norm_options'/>
    <var-decl name='type__dnnb_linear_options' type-id='66ee85d6' mangled-name='type__dnnb_linear_options' visibility='default' elf-symbol-id='type__dnnb_linear_options'/>
    <var-decl name='type__dnnb_linear_cross_entropy_options' type-id='b84cc6a5' mangled-name='type__dnnb_linear_cross_entropy_options' visibility='default' elf-symbol-id='type__dnnb_linear_cross_entropy_options'/>
    <var-decl name='type__dnnb_local_response_norm_options' type-id='a8465e6f' mangled-name='type__dnnb_local_response_norm_options' visibility='default' elf-symbol-id='type__dnnb_local_response_norm_options'/>
    <var-decl name='type__dnnb_mean_squared_error_options' type-id='58767d43' mangled-name='type__dnnb_mean_squared_error_options' visibility='default' elf-symbol-id='type__dnnb_mean_squared_error_options'/>
    <var-decl name='type__dnnb_binary_cross_entropy_with_logits_options' type-id='416b6f27' mangled-name='type__dnnb_binary_cross_entropy_with_logits_options' visibility='default' elf-symbol-id='type__dnnb_binary_cross_entropy_with_logits_options'/>
    <var-decl name='type__dnnb_soft_cross_entropy_options' type-id='543e80a2' mangled-name='type__dnnb_soft_cross_entropy_options' visibility='default' elf-symbol-id='type__dnnb_soft_cross_entropy_options'/>
    <var-decl name='type__dnnb_matmul_options' type-id='da9aada5' mangled-name='type__dnnb_matmul_options' visibility='default' elf-symbol-id='type__dnnb_matmul_options'/>
    <var-decl name='type__dnnb_mpi_grid' type-id='745e40d9' mangled-name='type__dnnb_mpi_grid' visibility='default' elf-symbol-id='type__dnnb_mpi_grid'/>
    <var-decl name='type__dnnb_mpi_sharding' type-id='b0abc8dd' mangled-name='type__dnnb_mpi_sharding' visibility='default' elf-symbol-id='type__dnnb_mpi_sharding'/>
    <var-decl name='type__dnnb_mpi_input' type-id='63c24a7b' mangled-name='type__dnnb_mpi_input' visibility='default' elf-symbol-id='type__dnnb_mpi_input'/>
    <var-decl name='type__dnnb_mpi_output' type-id='d3d6c662' mangled-name='type__dnnb_mpi_output' visibility='default' elf-symbol-id='type__dnnb_mpi_output'/>
    <var-decl name='type__dnnb_mpi_averager' type-id='4d395bb4' mangled-name='type__dnnb_mpi_averager' visibility='default' elf-symbol-id='type__dnnb_mpi_averager'/>
    <var-decl name='type__dnnb_mpi_averager_options' type-id='d01d61ff' mangled-name='type__dnnb_mpi_averager_options' visibility='default' elf-symbol-id='type__dnnb_mpi_averager_options'/>
    <var-decl name='type__dnnb_adamw_options' type-id='5c483dbd' mangled-name='type__dnnb_adamw_options' visibility='default' elf-symbol-id='type__dnnb_adamw_options'/>
    <var-decl name='type__dnnb_sgd_options' type-id='33285a17' mangled-name='type__dnnb_sgd_options' visibility='default' elf-symbol-id='type__dnnb_sgd_options'/>
    <var-decl name='type__dnnb_rmsprop_options' type-id='c625d9b8' mangled-name='type__dnnb_rmsprop_options' visibility='default' elf-symbol-id='type__dnnb_rmsprop_options'/>
    <var-decl name='type__dnnb_adagrad_options' type-id='bfd70805' mangled-name='type__dnnb_adagrad_options' visibility='default' elf-symbol-id='type__dnnb_adagrad_options'/>
    <var-decl name='type__dnnb_block' type-id='c0e4ac6d' mangled-name='type__dnnb_block' visibility='default' elf-symbol-id='type__dnnb_block'/>
    <var-decl name='type__dnnb_moment' type-id='0be24a86' mangled-name='type__dnnb_moment' visibility='default' elf-symbol-id='type__dnnb_moment'/>
    <var-decl name='type__dnnb_image_part' type-id='55e7cd1b' mangled-name='type__dnnb_image_part' visibility='default' elf-symbol-id='type__dnnb_image_part'/>
    <var-decl name='type__dnnb_pooling_mode' type-id='6c6d76a2' mangled-name='type__dnnb_pooling_mode' visibility='default' elf-symbol-id='type__dnnb_pooling_mode'/>
    <var-decl name='type__dnnb_pooling_options' type-id='d687f917' mangled-name='type__dnnb_pooling_options' visibility='default' elf-symbol-id='type__dnnb_pooling_options'/>
    <var-decl name='type__dnnb_prelu_options' type-id='173634e3' mangled-name='type__dnnb_prelu_options' visibility='default' elf-symbol-id='type__dnnb_prelu_options'/>
    <var-decl name='type__dnnb_uniform_options' type-id='224fe3b9' mangled-name='type__dnnb_uniform_options' visibility='default' elf-symbol-id='type__dnnb_uniform_options'/>
    <var-decl name='type__dnnb_normal_options' type-id='4a53fe3c' mangled-name='type__dnnb_normal_options' visibility='default' elf-symbol-id='type__dnnb_normal_options'/>
    <var-decl name='type__dnnb_recurrent_cell' type-id='e8bd2c83' mangled-name='type__dnnb_recurrent_cell' visibility='default' elf-symbol-id='type__dnnb_recurrent_cell'/>
    <var-decl name='type__dnnb_recurrent_options' type-id='6be4c9cb' mangled-name='type__dnnb_recurrent_options' visibility='default' elf-symbol-id='type__dnnb_recurrent_options'/>
    <var-decl name='type__dnnb_reduce_operation' type-id='63bf1852' mangled-name='type__dnnb_reduce_operation' visibility='default' elf-symbol-id='type__dnnb_reduce_operation'/>
    <var-decl name='type__dnnb_reduce_options' type-id='ae670573' mangled-name='type__dnnb_reduce_options' visibility='default' elf-symbol-id='type__dnnb_reduce_options'/>
    <var-decl name='type__dnnb_resample_mode' type-id='6afeb2bb' mangled-name='type__dnnb_resample_mode' visibility='default' elf-symbol-id='type__dnnb_resample_mode'/>
    <var-decl name='type__dnnb_resample_options' type-id='62f49b5c' mangled-name='type__dnnb_resample_options' visibility='default' elf-symbol-id='type__dnnb_resample_options'/>
    <var-decl name='type__dnnb_rotary_pairing' type-id='886001b0' mangled-name='type__dnnb_rotary_pairing' visibility='default' elf-symbol-id='type__dnnb_rotary_pairing'/>
    <var-decl name='type__dnnb_rotary_options' type-id='6874ab56' mangled-name='type__dnnb_rotary_options' visibility='default' elf-symbol-id='type__dnnb_rotary_options'/>
    <var-decl name='type__dnnb_rotary_tables_options' type-id='a08a9268' mangled-name='type__dnnb_rotary_tables_options' visibility='default' elf-symbol-id='type__dnnb_rotary_tables_options'/>
    <var-decl name='type__dnnb_softmax_mode' type-id='966af786' mangled-name='type__dnnb_softmax_mode' visibility='default' elf-symbol-id='type__dnnb_softmax_mode'/>
    <var-decl name='type__dnnb_softmax_algorithm' type-id='fb8a2232' mangled-name='type__dnnb_softmax_algorithm' visibility='default' elf-symbol-id='type__dnnb_softmax_algorithm'/>
    <var-decl name='type__dnnb_softmax_options' type-id='916eb953' mangled-name='type__dnnb_softmax_options' visibility='default' elf-symbol-id='type__dnnb_softmax_options'/>
    <var-decl name='type__dnnb_device_kind' type-id='27913e11' mangled-name='type__dnnb_device_kind' visibility='default' elf-symbol-id='type__dnnb_device_kind'/>
    <var-decl name='type__dnnb_route' type-id='c480f651' mangled-name='type__dnnb_route' visibility='default' elf-symbol-id='type__dnnb_route'/>
    <var-decl name='type__dnnb_math' type-id='5cf86450' mangled-name='type__dnnb_math' visibility='default' elf-symbol-id='type__dnnb_math'/>
    <var-decl name='type__dnnb_stream' type-id='7eedfe0a' mangled-name='type__dnnb_stream' visibility='default' elf-symbol-id='type__dnnb_stream'/>
    <var-decl name='type__dnnb_stream_stats' type-id='d422cdce' mangled-name='type__dnnb_stream_stats' visibility='default' elf-symbol-id='type__dnnb_stream_stats'/>
    <var-decl name='type__dnnb_dtype' type-id='774b81de' mangled-name='type__dnnb_dtype' visibility='default' elf-symbol-id='type__dnnb_dtype'/>
    <var-decl name='type__dnnb_desc' type-id='20018275' mangled-name='type__dnnb_desc' visibility='default' elf-symbol-id='type__dnnb_desc'/>
    <var-decl name='type__dnnb_desc_storage' type-id='afc2bbdb' mangled-name='type__dnnb_desc_storage' visibility='default' elf-symbol-id='type__dnnb_desc_storage'/>
    <var-decl name='type__dnnb_input' type-id='4f85088e' mangled-name='type__dnnb_input' visibility='default' elf-symbol-id='type__dnnb_input'/>
    <var-decl name='type__dnnb_output' type-id='8c2bbaa1' mangled-name='type__dnnb_output' visibility='default' elf-symbol-id='type__dnnb_output'/>
    <var-decl name='type__dnnb_unary_function' type-id='cd336552' mangled-name='type__dnnb_unary_function' visibility='default' elf-symbol-id='type__dnnb_unary_function'/>
    <var-decl name='type__dnnb_unary_options' type-id='70b76db0' mangled-name='type__dnnb_unary_options' visibility='default' elf-symbol-id='type__dnnb_unary_options'/>
    <var-decl name='type__dnnb_weights' type-id='05905b85' mangled-name='type__dnnb_weights' visibility='default' elf-symbol-id='type__dnnb_weights'/>
    <var-decl name='type__dnnb_nibbles' type-id='d882760b' mangled-name='type__dnnb_nibbles' visibility='default' elf-symbol-id='type__dnnb_nibbles'/>
    <var-decl name='type__dnnb_weights_options' type-id='4405c276' mangled-name='type__dnnb_weights_options' visibility='default' elf-symbol-id='type__dnnb_weights_options'/>
    <var-decl name='type__dnnb_weights_info' type-id='b8cf9f64' mangled-name='type__dnnb_weights_info' visibility='default' elf-symbol-id='type__dnnb_weights_info'/>
    <function-type id='b2e4b154'>
      <parameter type-id='82ddfb2e'/>
      <return type-id='6ddba475'/>
    </function-type>
    <function-type id='ef344b04'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <return type-id='d01f9dd6'/>
    </function-type>
    <function-type id='403dbc71'>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type id='525ed440'>
      <parameter type-id='7eedfe0a'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type id='faa4ce2f'>
      <parameter type-id='90639d61'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type id='4e5d69c9'>
      <parameter type-id='2d3ef5e1'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type id='d205fc57'>
      <parameter type-id='3d280670'/>
      <return type-id='6d60f45d'/>
    </function-type>
    <function-type id='8360817e'>
      <parameter type-id='1b880a48'/>
      <return type-id='505bed1a'/>
    </function-type>
    <function-type id='d8c1f5e2'>
      <parameter type-id='3d280670'/>
      <return type-id='505bed1a'/>
    </function-type>
    <function-type id='7a1e2b1b'>
      <parameter type-id='afc2bbdb'/>
      <parameter type-id='90639d61'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='505bed1a'/>
      <return type-id='20018275'/>
    </function-type>
    <function-type id='f8de79cf'>
      <parameter type-id='1b880a48'/>
      <return type-id='90639d61'/>
    </function-type>
    <function-type id='d1b8b2b0'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='1b880a48'/>
      <parameter type-id='1b880a48'/>
      <parameter type-id='7292109c'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='55b0c924'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='80f4b756'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='e660e473'>
      <parameter type-id='c03674d3'/>
      <parameter type-id='1b880a48'/>
      <parameter type-id='1b880a48'/>
      <parameter type-id='7292109c'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='eab51302'>
      <parameter type-id='c96e02ac'/>
      <parameter type-id='1b880a48'/>
      <parameter type-id='1b880a48'/>
      <parameter type-id='7292109c'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='f40137c7'>
      <parameter type-id='c96e02ac'/>
      <parameter type-id='3d280670'/>
      <parameter type-id='3d280670'/>
      <parameter type-id='b0abc8dd'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='defac26f'>
      <parameter type-id='1b880a48'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='86374c84'>
      <parameter type-id='1b880a48'/>
      <parameter type-id='4ea84062'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='d5e6958e'>
      <parameter type-id='43af0568'/>
      <parameter type-id='1b880a48'/>
      <parameter type-id='1b880a48'/>
      <parameter type-id='7292109c'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='620f38b3'>
      <parameter type-id='43af0568'/>
      <parameter type-id='3d280670'/>
      <parameter type-id='3d280670'/>
      <parameter type-id='b0abc8dd'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='8f4f0b01'>
      <parameter type-id='ae8f62e0'/>
      <parameter type-id='3d280670'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='cb785ebf'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='1bf0997d'>
      <parameter type-id='1da67a30'/>
      <parameter type-id='1b880a48'/>
      <parameter type-id='7292109c'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='479d5d04'>
      <parameter type-id='1da67a30'/>
      <parameter type-id='3d280670'/>
      <parameter type-id='b0abc8dd'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='a5b254b2'>
      <parameter type-id='82ddfb2e'/>
      <parameter type-id='b8cf9f64'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='e08bd418'>
      <parameter type-id='20018275'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='e01fe153'>
      <parameter type-id='c1603b8d'/>
      <parameter type-id='1b880a48'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='f946c9ab'>
      <parameter type-id='c1603b8d'/>
      <parameter type-id='3bbe21d9'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='1b5c09d9'>
      <parameter type-id='c1603b8d'/>
      <parameter type-id='90639d61'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='505bed1a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='5cc79349'>
      <parameter type-id='20018275'/>
      <parameter type-id='90639d61'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='505bed1a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='e8c70171'>
      <parameter type-id='2f4b39ba'/>
      <parameter type-id='745e40d9'/>
      <parameter type-id='175b0552'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='331318a3'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='4931b8ca'>
      <parameter type-id='4d395bb4'/>
      <parameter type-id='7eedfe0a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='0bbc99bb'>
      <parameter type-id='4d395bb4'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='a2489d6a'>
      <parameter type-id='23603e89'/>
      <parameter type-id='0013bf71'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='6d60f45d'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='4a57e309'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='8bd4d961'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='15797f43'/>
      <parameter type-id='15797f43'/>
      <parameter type-id='15797f43'/>
      <parameter type-id='15797f43'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='b912c8a4'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='8bd4d961'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='15797f43'/>
      <parameter type-id='15797f43'/>
      <parameter type-id='15797f43'/>
      <parameter type-id='15797f43'/>
      <parameter type-id='15797f43'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='a5912655'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c96e02ac'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='15797f43'/>
      <parameter type-id='15797f43'/>
      <parameter type-id='15797f43'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='1792d88c'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c96e02ac'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='15797f43'/>
      <parameter type-id='15797f43'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='662302bb'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='0284ba44'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='15797f43'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='ea854431'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='0284ba44'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='15797f43'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='c3bcde8a'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='43af0568'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='15797f43'/>
      <parameter type-id='15797f43'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='e8b05a45'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='43af0568'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='15797f43'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='8d6ed75d'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='1da67a30'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='15797f43'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='27c5c000'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='1da67a30'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='15797f43'/>
      <parameter type-id='15797f43'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='979c7077'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c2845c00'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='15797f43'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='812e2fc5'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c2845c00'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='15797f43'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='37a9c5ba'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='f5ff382b'/>
      <parameter type-id='1b7cb9c6'/>
      <parameter type-id='15797f43'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='575eba91'>
      <parameter type-id='745e40d9'/>
      <parameter type-id='9da381c4'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='8738db39'>
      <parameter type-id='156d5cd5'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='505bed1a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='4713c629'>
      <parameter type-id='b0abc8dd'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='505bed1a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='524cbd95'>
      <parameter type-id='7eedfe0a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='46b1a337'>
      <parameter type-id='f0a70c60'/>
      <parameter type-id='87d8ac08'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='80f1c13c'>
      <parameter type-id='f0a70c60'/>
      <parameter type-id='10eaa80e'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='9aa79f72'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='ee4d6864'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='b5210397'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='ee4d6864'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='1198f1ae'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='275807d6'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='083fda7d'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='7df57daa'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='a3bdb54a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='083fda7d'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='bbd0275a'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='29e52a1e'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='500d4fd3'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='dcfd6658'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='1438930d'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='dcfd6658'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='b6ee1434'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='dcfd6658'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='3dc30280'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='dcfd6658'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='66b2665b'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='8bd4d961'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='1ed8dd01'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='8bd4d961'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='be8ee13f'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='8bd4d961'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='68b31a2d'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='8bd4d961'/>
      <parameter type-id='90639d61'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='47948b5a'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='8bd4d961'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='3562af53'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='8bd4d961'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='638d4ba3'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='0e37477e'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='75009be8'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='0e37477e'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='6513eaec'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c03674d3'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='55ab3481'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c03674d3'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='d0403cbb'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='ee7a883f'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='ab706822'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='3360067a'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='a43d47a3'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='3360067a'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='825fd5e2'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='3360067a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='a37b58e7'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='d75bd763'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='3360067a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='a37b58e7'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='62ec51a4'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c96e02ac'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='40f3cffb'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c96e02ac'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='44ebe8dc'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='a672b0df'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='9b025b5c'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='0284ba44'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='76930e79'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='0284ba44'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='c24c10d2'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='0284ba44'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='7408d286'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='977d2782'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='0284ba44'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='4c264f27'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='0284ba44'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='6e8eb96a'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='e1dcb1bb'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='416116aa'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='115a434e'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='33f87f26'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='115a434e'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='36cd3b6d'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='519cd7e1'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='6b38252b'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='a7be9922'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='9a8038b0'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='a7be9922'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='0c252cd9'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='694778a2'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='ff37752d'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='694778a2'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='5e8693e6'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c39701de'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='3180a021'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='46e24dc7'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='87900ecb'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='750975bc'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='0bfca3b7'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='750975bc'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='a5aad63f'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='750975bc'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='942a4c9a'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='8453c7dc'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='dbb687e3'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='8453c7dc'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='b128a2c5'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='f72b8053'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='3dc749ac'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='f72b8053'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='871dcdcc'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='886a943c'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='0a601269'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='886a943c'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='9f10b013'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='78c92787'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='2a3ffc2d'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='43af0568'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='55711616'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='43af0568'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='771c8623'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='84cac6ce'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='b8eb8f68'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='84cac6ce'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='c9d16c17'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='59930f05'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='6999db85'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='1da67a30'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='ddf34c93'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='1da67a30'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='7ee42696'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='1da67a30'/>
      <parameter type-id='247c62ce'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='b8eadc2e'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='1da67a30'/>
      <parameter type-id='247c62ce'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='89ce38c7'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c23473e0'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='aca24694'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c23473e0'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='27ca860b'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='373d4444'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='083fda7d'/>
      <parameter type-id='083fda7d'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='1a3e679d'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='373d4444'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='083fda7d'/>
      <parameter type-id='083fda7d'/>
      <parameter type-id='083fda7d'/>
      <parameter type-id='083fda7d'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='14c37b75'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='190fae82'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='c046fe63'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='190fae82'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='9608ab8e'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c7665a61'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='efd10fa5'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='11cd4ffb'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='083fda7d'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='b414f520'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='bac1a65b'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='059fe162'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='58eb6cb7'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='964fac93'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='fde7f4f4'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='4748076e'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='fde7f4f4'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='5dff0f70'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='551e71fc'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='083fda7d'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <parameter type-id='29278680'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='be73315f'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='ec6ca56f'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='995995ac'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='ec6ca56f'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='f4cfa1e8'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c2845c00'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='393bf65d'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c2845c00'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='4b8e5c24'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c2845c00'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='031a5ef1'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c2845c00'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='945bfdf0'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c2845c00'/>
      <parameter type-id='90639d61'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='e5f29ca7'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c2845c00'/>
      <parameter type-id='90639d61'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='5d54bba6'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='f5ff382b'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='cccfbb4c'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='1978f074'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='86a3239f'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='ea77e30f'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='6dc84456'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='ea77e30f'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='143dbe4a'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='a014c29a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='4464d9c6'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='82ddfb2e'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='28e82a14'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='27913e11'/>
      <parameter type-id='7292109c'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='068d1c5e'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='5cf86450'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='48477413'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c480f651'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='5c017248'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='d422cdce'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='2151229f'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='77f63657'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='58a18e05'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='0db3ba0d'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='3f7847ed'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='ca8361b9'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='327a42fd'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='56a03bc9'/>
      <parameter type-id='ae5166da'/>
      <parameter type-id='ae5166da'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='90639d61'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='90639d61'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='90639d61'/>
      <parameter type-id='9da381c4'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='f9c3ba3f'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='56a03bc9'/>
      <parameter type-id='ae5166da'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='90639d61'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='90639d61'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='90639d61'/>
      <parameter type-id='9da381c4'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='2b5ec1e4'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='2900827c'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='1d0c08f6'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='1e6cc54a'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='083fda7d'/>
      <parameter type-id='5a27707a'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='9bd238f4'>
      <parameter type-id='7140547d'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='e027bc84'>
      <parameter type-id='7140547d'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c48ab425'/>
      <parameter type-id='6ddba475'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='62b1b1c3'>
      <parameter type-id='7140547d'/>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='c48ab425'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='6ddba475'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='e5eed3d5'>
      <parameter type-id='90639d61'/>
      <parameter type-id='c8841b66'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='985e9776'>
      <parameter type-id='2d3ef5e1'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='defed551'>
      <parameter type-id='e2f97d75'/>
      <parameter type-id='774b81de'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='53e8f778'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='a37b58e7'/>
      <parameter type-id='1b880a48'/>
      <parameter type-id='1b880a48'/>
      <parameter type-id='7292109c'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='f38bc62a'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='2d3ef5e1'/>
    </function-type>
    <function-type id='276427e1'>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type id='2d971f72'>
      <parameter type-id='1b880a48'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type id='2d971f73'>
      <parameter type-id='1b880a48'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type id='f1392181'>
      <parameter type-id='1b880a48'/>
      <parameter type-id='1b880a48'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type id='499292ee'>
      <parameter type-id='3d280670'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type id='7c8c628f'>
      <parameter type-id='627319c7'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type id='faecc78c'>
      <parameter type-id='87d8ac08'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type id='0205a5df'>
      <parameter type-id='90639d61'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type id='8d3f1965'>
      <parameter type-id='1b880a48'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type id='7d28bafa'>
      <parameter type-id='90639d61'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type id='4998c419'>
      <parameter type-id='80f4b756'/>
      <parameter is-variadic='yes'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='80e2aec2'>
      <parameter type-id='20018275'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='73e9e531'>
      <parameter type-id='4d395bb4'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='0e9f5352'>
      <parameter type-id='745e40d9'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='31d2071e'>
      <parameter type-id='b0abc8dd'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='e159885f'>
      <parameter type-id='7eedfe0a'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='d733d8b2'>
      <parameter type-id='05905b85'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='9a6e1259'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='4275b436'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='930d8216'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='d62cb1ce'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='2922fb19'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='2cbe96ed'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='c7427a9b'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='65c9a2a8'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='372c10fc'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-type>
  </abi-instr>
</abi-corpus>
