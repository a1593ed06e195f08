<abi-corpus version='2.1'>
  <elf-variable-symbols>
    <elf-symbol name='libdnnb__dnnb_activation_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_activation_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_attention_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_attention_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_contract_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_contract_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_contract_output_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_copy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_cross_entropy_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_cross_entropy_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_clone' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_destroy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_dims' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_elements' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_equal' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_from_onednn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_rank' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_set' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_span' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_span_offset' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_strides' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_to_onednn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_desc_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_device_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_dtype_from_onednn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_dtype_in_onednn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_dtype_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_dtype_size' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_dtype_to_onednn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_einsum_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_einsum_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_einsum_output_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_gemm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_gemv' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_isa' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_last_error' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_layer_norm_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_layer_norm_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_linear_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_linear_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_logsoftmax_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_logsoftmax_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_matmul_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_matmul_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_matmul_output_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_packed_strides' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_set_last_error' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_softmax_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_softmax_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_status_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_destroy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_from_onednn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_get_onednn_engine' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_get_onednn_stream' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_get_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_last_kernel' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_set_cache_capacity' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_set_route' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_set_threads' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_synchronize' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_stream_trim' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_sum' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_version' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb__dnnb_version_string' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_grid_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_grid_destroy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_grid_set_message_limit' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_logsoftmax_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_logsoftmax_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_matmul_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_matmul_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='libdnnb_mpi__dnnb_mpi_matmul_output_sharding' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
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
    <elf-symbol name='type__dnnb_attention_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_axis_pair' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_block' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_contract_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_copy_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_cross_entropy_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_desc' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_device_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_dtype' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_input' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_layer_norm_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_linear_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_matmul_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_mpi_grid' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_mpi_input' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_mpi_output' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_mpi_sharding' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_order' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_output' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_reduction' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_route' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_softmax_algorithm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_softmax_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_softmax_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_status' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_stream' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_stream_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_sum_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type__dnnb_transpose' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='probe.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <enum-decl name='dnnb_activation' naming-typedef-id='5bc98027' id='7c56184b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_ACTIVATION_NONE' value='0'/>
      <enumerator name='DNNB_ACTIVATION_RELU' value='1'/>
      <enumerator name='DNNB_ACTIVATION_GELU_ERF' value='2'/>
      <enumerator name='DNNB_ACTIVATION_GELU_TANH' value='3'/>
      <enumerator name='DNNB_ACTIVATION_SILU' value='4'/>
      <enumerator name='DNNB_ACTIVATION_TANH' value='5'/>
      <enumerator name='DNNB_ACTIVATION_SIGMOID' value='6'/>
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
    </enum-decl>
    <enum-decl name='dnnb_order' naming-typedef-id='56a03bc9' id='8a43ee85'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_ROW_MAJOR' value='101'/>
      <enumerator name='DNNB_COL_MAJOR' value='102'/>
    </enum-decl>
    <enum-decl name='dnnb_reduction' naming-typedef-id='c564f888' id='84074bfc'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_REDUCTION_NONE' value='0'/>
      <enumerator name='DNNB_REDUCTION_SUM' value='1'/>
      <enumerator name='DNNB_REDUCTION_MEAN' value='2'/>
    </enum-decl>
    <enum-decl name='dnnb_route' naming-typedef-id='2900827c' id='e49e9730'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='DNNB_ROUTE_AUTO' value='0'/>
      <enumerator name='DNNB_ROUTE_ONEDNN' value='1'/>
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
    <enum-decl name='dnnl_data_type_t' naming-typedef-id='e2f97d75' id='87edd459'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='foreign_data_type' value='0'/>
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='dnnb_activation_options' size-in-bits='320' is-struct='yes' naming-typedef-id='82c4aab6' visibility='default' id='feb8c631'>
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
    </class-decl>
    <class-decl name='dnnb_attention_options' size-in-bits='448' is-struct='yes' naming-typedef-id='98bcd692' visibility='default' id='946ba38b'>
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
    </class-decl>
    <class-decl name='dnnb_axis_pair' size-in-bits='64' is-struct='yes' naming-typedef-id='445958e7' visibility='default' id='a5e8628e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='a' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='b' type-id='3ff5601b' visibility='default'/>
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
    <class-decl name='dnnb_copy_options' size-in-bits='192' is-struct='yes' naming-typedef-id='2c220d5f' visibility='default' id='a46cd46c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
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
    <class-decl name='dnnb_linear_options' size-in-bits='384' is-struct='yes' naming-typedef-id='c67cda7b' visibility='default' id='96cd39e0'>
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
    <class-decl name='dnnb_output' size-in-bits='128' is-struct='yes' naming-typedef-id='5a27707a' visibility='default' id='86a25449'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='desc' type-id='1b880a48' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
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
    <typedef-decl name='MPI_Comm' type-id='3ba18b52' id='0013bf71'/>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='const_dnnl_memory_desc_t' type-id='8fa33540' id='3bbe21d9'/>
    <typedef-decl name='dnnb_activation' type-id='7c56184b' id='5bc98027'/>
    <typedef-decl name='dnnb_activation_options' type-id='feb8c631' id='82c4aab6'/>
    <typedef-decl name='dnnb_attention_options' type-id='946ba38b' id='98bcd692'/>
    <typedef-decl name='dnnb_axis_pair' type-id='a5e8628e' id='445958e7'/>
    <typedef-decl name='dnnb_block' type-id='e5a60a9d' id='b1861ca8'/>
    <typedef-decl name='dnnb_contract_options' type-id='0444dd0f' id='eb561c04'/>
    <typedef-decl name='dnnb_copy_options' type-id='a46cd46c' id='2c220d5f'/>
    <typedef-decl name='dnnb_cross_entropy_options' type-id='dae0e757' id='8c9f1616'/>
    <typedef-decl name='dnnb_desc' type-id='7f1ca7a5' id='ab1ac202'/>
    <typedef-decl name='dnnb_device_kind' type-id='e9a91a94' id='87d8ac08'/>
    <typedef-decl name='dnnb_dtype' type-id='d4c9f88d' id='90639d61'/>
    <typedef-decl name='dnnb_input' type-id='ca6ea088' id='6ddba475'/>
    <typedef-decl name='dnnb_layer_norm_options' type-id='2b408629' id='75730aae'/>
    <typedef-decl name='dnnb_linear_options' type-id='96cd39e0' id='c67cda7b'/>
    <typedef-decl name='dnnb_matmul_options' type-id='609244d5' id='65e33242'/>
    <typedef-decl name='dnnb_mpi_grid' type-id='bb7c9b91' id='1f6a401a'/>
    <typedef-decl name='dnnb_mpi_input' type-id='cd52827b' id='1b7cb9c6'/>
    <typedef-decl name='dnnb_mpi_output' type-id='62d53804' id='15797f43'/>
    <typedef-decl name='dnnb_mpi_sharding' type-id='77113f0d' id='0aaf8dea'/>
    <typedef-decl name='dnnb_order' type-id='8a43ee85' id='56a03bc9'/>
    <typedef-decl name='dnnb_output' type-id='86a25449' id='5a27707a'/>
    <typedef-decl name='dnnb_output_kernel' type-id='ab6f9b45' id='32c15b66'/>
    <typedef-decl name='dnnb_reduction' type-id='84074bfc' id='c564f888'/>
    <typedef-decl name='dnnb_route' type-id='e49e9730' id='2900827c'/>
    <typedef-decl name='dnnb_softmax_algorithm' type-id='b39febb5' id='7bdebf11'/>
    <typedef-decl name='dnnb_softmax_mode' type-id='1709accb' id='5f677427'/>
    <typedef-decl name='dnnb_softmax_options' type-id='1303b923' id='219a6cda'/>
    <typedef-decl name='dnnb_status' type-id='74a32b95' id='2d3ef5e1'/>
    <typedef-decl name='dnnb_stream' type-id='a331681c' id='593a6e27'/>
    <typedef-decl name='dnnb_stream_stats' type-id='d5a2e0d8' id='30d1ae4b'/>
    <typedef-decl name='dnnb_sum_options' type-id='2c220d5f' id='a6f25433'/>
    <typedef-decl name='dnnb_transpose' type-id='a2fff89e' id='ae5166da'/>
    <typedef-decl name='dnnl_data_type_t' type-id='87edd459' id='e2f97d75'/>
    <typedef-decl name='dnnl_engine_t' type-id='6aa3f58c' id='372be588'/>
    <typedef-decl name='dnnl_stream_t' type-id='2b153b42' id='10eaa80e'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' id='80f4b756'/>
    <pointer-type-def type-id='403dbc71' id='e5f872ed'/>
    <pointer-type-def type-id='525ed440' id='551da1e2'/>
    <pointer-type-def type-id='faa4ce2f' id='6055a50b'/>
    <pointer-type-def type-id='4e5d69c9' id='dbdc40ed'/>
    <qualified-type-def type-id='82c4aab6' const='yes' id='2988c4a6'/>
    <pointer-type-def type-id='2988c4a6' id='ee4d6864'/>
    <qualified-type-def type-id='98bcd692' const='yes' id='b23c5762'/>
    <pointer-type-def type-id='b23c5762' id='dcfd6658'/>
    <qualified-type-def type-id='445958e7' const='yes' id='bf102ff7'/>
    <pointer-type-def type-id='bf102ff7' id='a37b58e7'/>
    <qualified-type-def type-id='b1861ca8' const='yes' id='800a7498'/>
    <pointer-type-def type-id='800a7498' id='4275b436'/>
    <qualified-type-def type-id='eb561c04' const='yes' id='d13453f4'/>
    <pointer-type-def type-id='d13453f4' id='3360067a'/>
    <qualified-type-def type-id='2c220d5f' const='yes' id='3150532f'/>
    <pointer-type-def type-id='3150532f' id='a672b0df'/>
    <qualified-type-def type-id='8c9f1616' const='yes' id='5d46d706'/>
    <pointer-type-def type-id='5d46d706' id='0284ba44'/>
    <qualified-type-def type-id='ab1ac202' const='yes' id='f9f959b2'/>
    <pointer-type-def type-id='f9f959b2' id='1b880a48'/>
    <qualified-type-def type-id='75730aae' const='yes' id='0a9038fe'/>
    <pointer-type-def type-id='0a9038fe' id='750975bc'/>
    <qualified-type-def type-id='c67cda7b' const='yes' id='9700be6b'/>
    <pointer-type-def type-id='9700be6b' id='f72b8053'/>
    <qualified-type-def type-id='65e33242' const='yes' id='4bc7e5d2'/>
    <pointer-type-def type-id='4bc7e5d2' id='43af0568'/>
    <qualified-type-def type-id='1f6a401a' const='yes' id='67945d8a'/>
    <pointer-type-def type-id='67945d8a' id='ae8f62e0'/>
    <qualified-type-def type-id='0aaf8dea' const='yes' id='c531a5fa'/>
    <pointer-type-def type-id='c531a5fa' id='3d280670'/>
    <qualified-type-def type-id='219a6cda' const='yes' id='fe93b42a'/>
    <pointer-type-def type-id='fe93b42a' id='c2845c00'/>
    <qualified-type-def type-id='a6f25433' const='yes' id='dda66e23'/>
    <pointer-type-def type-id='dda66e23' id='f5ff382b'/>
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
    <pointer-type-def type-id='98bcd692' id='3228cd4b'/>
    <pointer-type-def type-id='445958e7' id='b6193594'/>
    <pointer-type-def type-id='b1861ca8' id='c0e4ac6d'/>
    <pointer-type-def type-id='eb561c04' id='bbfee707'/>
    <pointer-type-def type-id='2c220d5f' id='28de96da'/>
    <pointer-type-def type-id='8c9f1616' id='fdbb3b4f'/>
    <pointer-type-def type-id='ab1ac202' id='20018275'/>
    <pointer-type-def type-id='20018275' id='c1603b8d'/>
    <pointer-type-def type-id='87d8ac08' id='27913e11'/>
    <pointer-type-def type-id='90639d61' id='774b81de'/>
    <pointer-type-def type-id='6ddba475' id='4f85088e'/>
    <pointer-type-def type-id='75730aae' id='2a0688c1'/>
    <pointer-type-def type-id='c67cda7b' id='66ee85d6'/>
    <pointer-type-def type-id='65e33242' id='da9aada5'/>
    <pointer-type-def type-id='1f6a401a' id='745e40d9'/>
    <pointer-type-def type-id='745e40d9' id='23603e89'/>
    <pointer-type-def type-id='1b7cb9c6' id='63c24a7b'/>
    <pointer-type-def type-id='15797f43' id='d3d6c662'/>
    <pointer-type-def type-id='0aaf8dea' id='b0abc8dd'/>
    <pointer-type-def type-id='b0abc8dd' id='156d5cd5'/>
    <pointer-type-def type-id='56a03bc9' id='2752ddba'/>
    <pointer-type-def type-id='5a27707a' id='8c2bbaa1'/>
    <pointer-type-def type-id='c564f888' id='d013a06d'/>
    <pointer-type-def type-id='2900827c' id='c480f651'/>
    <pointer-type-def type-id='7bdebf11' id='fb8a2232'/>
    <pointer-type-def type-id='5f677427' id='966af786'/>
    <pointer-type-def type-id='219a6cda' id='916eb953'/>
    <pointer-type-def type-id='2d3ef5e1' id='fa4bbec4'/>
    <pointer-type-def type-id='593a6e27' id='7eedfe0a'/>
    <pointer-type-def type-id='7eedfe0a' id='f0a70c60'/>
    <pointer-type-def type-id='30d1ae4b' id='d422cdce'/>
    <pointer-type-def type-id='a6f25433' id='2e1b230c'/>
    <pointer-type-def type-id='ae5166da' id='c243181b'/>
    <pointer-type-def type-id='e2f97d75' id='c8841b66'/>
    <pointer-type-def type-id='372be588' id='77f63657'/>
    <pointer-type-def type-id='10eaa80e' id='0db3ba0d'/>
    <pointer-type-def type-id='66345da4' id='3ba18b52'/>
    <pointer-type-def type-id='188a2b26' id='6aa3f58c'/>
    <pointer-type-def type-id='87d61634' id='2b153b42'/>
    <pointer-type-def type-id='276427e1' id='1db260e5'/>
    <pointer-type-def type-id='2d971f72' id='f8b76e74'/>
    <pointer-type-def type-id='f1392181' id='2250488d'/>
    <pointer-type-def type-id='499292ee' id='794273f0'/>
    <pointer-type-def type-id='faecc78c' id='cfa2d596'/>
    <pointer-type-def type-id='0205a5df' id='dd933413'/>
    <pointer-type-def type-id='95e97e5e' id='7292109c'/>
    <pointer-type-def type-id='9da381c4' id='cb785ebf'/>
    <pointer-type-def type-id='f8de79cf' id='ba1cfde3'/>
    <pointer-type-def type-id='d1b8b2b0' id='5a4ce822'/>
    <pointer-type-def type-id='86374c84' id='c7e3c4e6'/>
    <pointer-type-def type-id='d5e6958e' id='3f4ccd38'/>
    <pointer-type-def type-id='620f38b3' id='484858d7'/>
    <pointer-type-def type-id='8f4f0b01' id='c040a705'/>
    <pointer-type-def type-id='e01fe153' id='72a1c617'/>
    <pointer-type-def type-id='f946c9ab' id='52fc3ee7'/>
    <pointer-type-def type-id='1b5c09d9' id='7375a17d'/>
    <pointer-type-def type-id='5cc79349' id='0740c1a5'/>
    <pointer-type-def type-id='a2489d6a' id='bd40cda4'/>
    <pointer-type-def type-id='c3bcde8a' id='53b6001c'/>
    <pointer-type-def type-id='e8b05a45' id='0103eec1'/>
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
    <pointer-type-def type-id='1438930d' id='b51d8061'/>
    <pointer-type-def type-id='3dc30280' id='e3a87c52'/>
    <pointer-type-def type-id='ab706822' id='864e9c1c'/>
    <pointer-type-def type-id='a43d47a3' id='01e474c7'/>
    <pointer-type-def type-id='825fd5e2' id='8d681bc4'/>
    <pointer-type-def type-id='d75bd763' id='10dabbaf'/>
    <pointer-type-def type-id='44ebe8dc' id='7b07fca6'/>
    <pointer-type-def type-id='9b025b5c' id='7b35eb2e'/>
    <pointer-type-def type-id='76930e79' id='5768fb0d'/>
    <pointer-type-def type-id='0bfca3b7' id='21e22c43'/>
    <pointer-type-def type-id='a5aad63f' id='350ea6eb'/>
    <pointer-type-def type-id='b128a2c5' id='2380bae9'/>
    <pointer-type-def type-id='3dc749ac' id='df763ab6'/>
    <pointer-type-def type-id='2a3ffc2d' id='e45dcd19'/>
    <pointer-type-def type-id='55711616' id='d1400e10'/>
    <pointer-type-def type-id='4b8e5c24' id='56ef6586'/>
    <pointer-type-def type-id='031a5ef1' id='d4c71fb5'/>
    <pointer-type-def type-id='5d54bba6' id='01f964f8'/>
    <pointer-type-def type-id='5c017248' id='771fca4a'/>
    <pointer-type-def type-id='2151229f' id='6331c693'/>
    <pointer-type-def type-id='58a18e05' id='9d199921'/>
    <pointer-type-def type-id='1d0c08f6' id='0ae64310'/>
    <pointer-type-def type-id='327a42fd' id='f22b9889'/>
    <pointer-type-def type-id='f9c3ba3f' id='d8a10b33'/>
    <pointer-type-def type-id='2b5ec1e4' id='2e3a5616'/>
    <pointer-type-def type-id='53e8f778' id='6d7b5742'/>
    <pointer-type-def type-id='f38bc62a' id='af279364'/>
    <pointer-type-def type-id='e5eed3d5' id='7faa94a1'/>
    <pointer-type-def type-id='985e9776' id='c70ae830'/>
    <pointer-type-def type-id='defed551' id='46f16725'/>
    <pointer-type-def type-id='2d971f73' id='f8b76e75'/>
    <pointer-type-def type-id='8d3f1965' id='51b5e151'/>
    <pointer-type-def type-id='7d28bafa' id='10950bbc'/>
    <pointer-type-def type-id='80e2aec2' id='67ab350c'/>
    <pointer-type-def type-id='0e9f5352' id='cb1d02bc'/>
    <pointer-type-def type-id='31d2071e' id='b2602188'/>
    <pointer-type-def type-id='e159885f' id='43575e1b'/>
    <pointer-type-def type-id='9a6e1259' id='ab6f9b45'/>
    <pointer-type-def type-id='48b5725f' id='eaa32e2f'/>
    <class-decl name='dnnb_desc' is-struct='yes' visibility='default' is-declaration-only='yes' id='7f1ca7a5'/>
    <class-decl name='dnnb_mpi_grid' is-struct='yes' visibility='default' is-declaration-only='yes' id='bb7c9b91'/>
    <class-decl name='dnnb_mpi_sharding' is-struct='yes' visibility='default' is-declaration-only='yes' id='77113f0d'/>
    <class-decl name='dnnb_stream' is-struct='yes' visibility='default' is-declaration-only='yes' id='a331681c'/>
    <class-decl name='foreign_comm' is-struct='yes' visibility='default' is-declaration-only='yes' id='66345da4'/>
    <class-decl name='foreign_engine' is-struct='yes' visibility='default' is-declaration-only='yes' id='188a2b26'/>
    <class-decl name='foreign_memory_desc' is-struct='yes' visibility='default' is-declaration-only='yes' id='2bf4ec21'/>
    <class-decl name='foreign_stream' is-struct='yes' visibility='default' is-declaration-only='yes' id='87d61634'/>
    <type-decl name='void' id='48b5725f'/>
    <var-decl name='libdnnb__dnnb_activation_backward' type-id='1654ec24' mangled-name='libdnnb__dnnb_activation_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_activation_backward'/>
    <var-decl name='libdnnb__dnnb_activation_forward' type-id='09be24eb' mangled-name='libdnnb__dnnb_activation_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_activation_forward'/>
    <var-decl name='libdnnb__dnnb_attention_backward' type-id='b51d8061' mangled-name='libdnnb__dnnb_attention_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_attention_backward'/>
    <var-decl name='libdnnb__dnnb_attention_forward' type-id='e3a87c52' mangled-name='libdnnb__dnnb_attention_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_attention_forward'/>
    <var-decl name='libdnnb__dnnb_contract_backward' type-id='8d681bc4' mangled-name='libdnnb__dnnb_contract_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_contract_backward'/>
    <var-decl name='libdnnb__dnnb_contract_forward' type-id='10dabbaf' mangled-name='libdnnb__dnnb_contract_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_contract_forward'/>
    <var-decl name='libdnnb__dnnb_contract_output_shape' type-id='6d7b5742' mangled-name='libdnnb__dnnb_contract_output_shape' visibility='default' elf-symbol-id='libdnnb__dnnb_contract_output_shape'/>
    <var-decl name='libdnnb__dnnb_copy' type-id='7b07fca6' mangled-name='libdnnb__dnnb_copy' visibility='default' elf-symbol-id='libdnnb__dnnb_copy'/>
    <var-decl name='libdnnb__dnnb_cross_entropy_backward' type-id='7b35eb2e' mangled-name='libdnnb__dnnb_cross_entropy_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_cross_entropy_backward'/>
    <var-decl name='libdnnb__dnnb_cross_entropy_forward' type-id='5768fb0d' mangled-name='libdnnb__dnnb_cross_entropy_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_cross_entropy_forward'/>
    <var-decl name='libdnnb__dnnb_desc_clone' type-id='72a1c617' mangled-name='libdnnb__dnnb_desc_clone' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_clone'/>
    <var-decl name='libdnnb__dnnb_desc_create' type-id='7375a17d' mangled-name='libdnnb__dnnb_desc_create' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_create'/>
    <var-decl name='libdnnb__dnnb_desc_destroy' type-id='67ab350c' mangled-name='libdnnb__dnnb_desc_destroy' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_destroy'/>
    <var-decl name='libdnnb__dnnb_desc_dims' type-id='b9336108' mangled-name='libdnnb__dnnb_desc_dims' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_dims'/>
    <var-decl name='libdnnb__dnnb_desc_elements' type-id='f8b76e75' mangled-name='libdnnb__dnnb_desc_elements' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_elements'/>
    <var-decl name='libdnnb__dnnb_desc_equal' type-id='2250488d' mangled-name='libdnnb__dnnb_desc_equal' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_equal'/>
    <var-decl name='libdnnb__dnnb_desc_from_onednn' type-id='52fc3ee7' mangled-name='libdnnb__dnnb_desc_from_onednn' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_from_onednn'/>
    <var-decl name='libdnnb__dnnb_desc_rank' type-id='f8b76e74' mangled-name='libdnnb__dnnb_desc_rank' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_rank'/>
    <var-decl name='libdnnb__dnnb_desc_set' type-id='0740c1a5' mangled-name='libdnnb__dnnb_desc_set' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_set'/>
    <var-decl name='libdnnb__dnnb_desc_span' type-id='51b5e151' mangled-name='libdnnb__dnnb_desc_span' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_span'/>
    <var-decl name='libdnnb__dnnb_desc_span_offset' type-id='51b5e151' mangled-name='libdnnb__dnnb_desc_span_offset' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_span_offset'/>
    <var-decl name='libdnnb__dnnb_desc_strides' type-id='b9336108' mangled-name='libdnnb__dnnb_desc_strides' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_strides'/>
    <var-decl name='libdnnb__dnnb_desc_to_onednn' type-id='c7e3c4e6' mangled-name='libdnnb__dnnb_desc_to_onednn' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_to_onednn'/>
    <var-decl name='libdnnb__dnnb_desc_type' type-id='ba1cfde3' mangled-name='libdnnb__dnnb_desc_type' visibility='default' elf-symbol-id='libdnnb__dnnb_desc_type'/>
    <var-decl name='libdnnb__dnnb_device_count' type-id='cfa2d596' mangled-name='libdnnb__dnnb_device_count' visibility='default' elf-symbol-id='libdnnb__dnnb_device_count'/>
    <var-decl name='libdnnb__dnnb_dtype_from_onednn' type-id='46f16725' mangled-name='libdnnb__dnnb_dtype_from_onednn' visibility='default' elf-symbol-id='libdnnb__dnnb_dtype_from_onednn'/>
    <var-decl name='libdnnb__dnnb_dtype_in_onednn' type-id='dd933413' mangled-name='libdnnb__dnnb_dtype_in_onednn' visibility='default' elf-symbol-id='libdnnb__dnnb_dtype_in_onednn'/>
    <var-decl name='libdnnb__dnnb_dtype_name' type-id='6055a50b' mangled-name='libdnnb__dnnb_dtype_name' visibility='default' elf-symbol-id='libdnnb__dnnb_dtype_name'/>
    <var-decl name='libdnnb__dnnb_dtype_size' type-id='10950bbc' mangled-name='libdnnb__dnnb_dtype_size' visibility='default' elf-symbol-id='libdnnb__dnnb_dtype_size'/>
    <var-decl name='libdnnb__dnnb_dtype_to_onednn' type-id='7faa94a1' mangled-name='libdnnb__dnnb_dtype_to_onednn' visibility='default' elf-symbol-id='libdnnb__dnnb_dtype_to_onednn'/>
    <var-decl name='libdnnb__dnnb_einsum_backward' type-id='864e9c1c' mangled-name='libdnnb__dnnb_einsum_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_einsum_backward'/>
    <var-decl name='libdnnb__dnnb_einsum_forward' type-id='01e474c7' mangled-name='libdnnb__dnnb_einsum_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_einsum_forward'/>
    <var-decl name='libdnnb__dnnb_einsum_output_shape' type-id='5a4ce822' mangled-name='libdnnb__dnnb_einsum_output_shape' visibility='default' elf-symbol-id='libdnnb__dnnb_einsum_output_shape'/>
    <var-decl name='libdnnb__dnnb_gemm' type-id='f22b9889' mangled-name='libdnnb__dnnb_gemm' visibility='default' elf-symbol-id='libdnnb__dnnb_gemm'/>
    <var-decl name='libdnnb__dnnb_gemv' type-id='d8a10b33' mangled-name='libdnnb__dnnb_gemv' visibility='default' elf-symbol-id='libdnnb__dnnb_gemv'/>
    <var-decl name='libdnnb__dnnb_isa' type-id='e5f872ed' mangled-name='libdnnb__dnnb_isa' visibility='default' elf-symbol-id='libdnnb__dnnb_isa'/>
    <var-decl name='libdnnb__dnnb_last_error' type-id='e5f872ed' mangled-name='libdnnb__dnnb_last_error' visibility='default' elf-symbol-id='libdnnb__dnnb_last_error'/>
    <var-decl name='libdnnb__dnnb_layer_norm_backward' type-id='350ea6eb' mangled-name='libdnnb__dnnb_layer_norm_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_layer_norm_backward'/>
    <var-decl name='libdnnb__dnnb_layer_norm_forward' type-id='21e22c43' mangled-name='libdnnb__dnnb_layer_norm_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_layer_norm_forward'/>
    <var-decl name='libdnnb__dnnb_linear_backward' type-id='2380bae9' mangled-name='libdnnb__dnnb_linear_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_linear_backward'/>
    <var-decl name='libdnnb__dnnb_linear_forward' type-id='df763ab6' mangled-name='libdnnb__dnnb_linear_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_linear_forward'/>
    <var-decl name='libdnnb__dnnb_logsoftmax_backward' type-id='56ef6586' mangled-name='libdnnb__dnnb_logsoftmax_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_logsoftmax_backward'/>
    <var-decl name='libdnnb__dnnb_logsoftmax_forward' type-id='d4c71fb5' mangled-name='libdnnb__dnnb_logsoftmax_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_logsoftmax_forward'/>
    <var-decl name='libdnnb__dnnb_matmul_backward' type-id='e45dcd19' mangled-name='libdnnb__dnnb_matmul_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_matmul_backward'/>
    <var-decl name='libdnnb__dnnb_matmul_forward' type-id='d1400e10' mangled-name='libdnnb__dnnb_matmul_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_matmul_forward'/>
    <var-decl name='libdnnb__dnnb_matmul_output_shape' type-id='3f4ccd38' mangled-name='libdnnb__dnnb_matmul_output_shape' visibility='default' elf-symbol-id='libdnnb__dnnb_matmul_output_shape'/>
    <var-decl name='libdnnb__dnnb_packed_strides' type-id='af279364' mangled-name='libdnnb__dnnb_packed_strides' visibility='default' elf-symbol-id='libdnnb__dnnb_packed_strides'/>
    <var-decl name='libdnnb__dnnb_set_last_error' type-id='c70ae830' mangled-name='libdnnb__dnnb_set_last_error' visibility='default' elf-symbol-id='libdnnb__dnnb_set_last_error'/>
    <var-decl name='libdnnb__dnnb_softmax_backward' type-id='56ef6586' mangled-name='libdnnb__dnnb_softmax_backward' visibility='default' elf-symbol-id='libdnnb__dnnb_softmax_backward'/>
    <var-decl name='libdnnb__dnnb_softmax_forward' type-id='d4c71fb5' mangled-name='libdnnb__dnnb_softmax_forward' visibility='default' elf-symbol-id='libdnnb__dnnb_softmax_forward'/>
    <var-decl name='libdnnb__dnnb_status_name' type-id='dbdc40ed' mangled-name='libdnnb__dnnb_status_name' visibility='default' elf-symbol-id='libdnnb__dnnb_status_name'/>
    <var-decl name='libdnnb__dnnb_stream_create' type-id='54dc6763' mangled-name='libdnnb__dnnb_stream_create' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_create'/>
    <var-decl name='libdnnb__dnnb_stream_destroy' type-id='43575e1b' mangled-name='libdnnb__dnnb_stream_destroy' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_destroy'/>
    <var-decl name='libdnnb__dnnb_stream_from_onednn' type-id='037a864e' mangled-name='libdnnb__dnnb_stream_from_onednn' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_from_onednn'/>
    <var-decl name='libdnnb__dnnb_stream_get_onednn_engine' type-id='6331c693' mangled-name='libdnnb__dnnb_stream_get_onednn_engine' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_get_onednn_engine'/>
    <var-decl name='libdnnb__dnnb_stream_get_onednn_stream' type-id='9d199921' mangled-name='libdnnb__dnnb_stream_get_onednn_stream' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_get_onednn_stream'/>
    <var-decl name='libdnnb__dnnb_stream_get_stats' type-id='771fca4a' mangled-name='libdnnb__dnnb_stream_get_stats' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_get_stats'/>
    <var-decl name='libdnnb__dnnb_stream_last_kernel' type-id='551da1e2' mangled-name='libdnnb__dnnb_stream_last_kernel' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_last_kernel'/>
    <var-decl name='libdnnb__dnnb_stream_set_cache_capacity' type-id='0ae64310' mangled-name='libdnnb__dnnb_stream_set_cache_capacity' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_set_cache_capacity'/>
    <var-decl name='libdnnb__dnnb_stream_set_route' type-id='2e3a5616' mangled-name='libdnnb__dnnb_stream_set_route' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_set_route'/>
    <var-decl name='libdnnb__dnnb_stream_set_threads' type-id='0ae64310' mangled-name='libdnnb__dnnb_stream_set_threads' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_set_threads'/>
    <var-decl name='libdnnb__dnnb_stream_synchronize' type-id='cc3121c9' mangled-name='libdnnb__dnnb_stream_synchronize' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_synchronize'/>
    <var-decl name='libdnnb__dnnb_stream_trim' type-id='cc3121c9' mangled-name='libdnnb__dnnb_stream_trim' visibility='default' elf-symbol-id='libdnnb__dnnb_stream_trim'/>
    <var-decl name='libdnnb__dnnb_sum' type-id='01f964f8' mangled-name='libdnnb__dnnb_sum' visibility='default' elf-symbol-id='libdnnb__dnnb_sum'/>
    <var-decl name='libdnnb__dnnb_version' type-id='1db260e5' mangled-name='libdnnb__dnnb_version' visibility='default' elf-symbol-id='libdnnb__dnnb_version'/>
    <var-decl name='libdnnb__dnnb_version_string' type-id='e5f872ed' mangled-name='libdnnb__dnnb_version_string' visibility='default' elf-symbol-id='libdnnb__dnnb_version_string'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_grid_create' type-id='bd40cda4' mangled-name='libdnnb_mpi__dnnb_mpi_grid_create' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_grid_create'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_grid_destroy' type-id='cb1d02bc' mangled-name='libdnnb_mpi__dnnb_mpi_grid_destroy' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_grid_destroy'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_grid_set_message_limit' type-id='581f7315' mangled-name='libdnnb_mpi__dnnb_mpi_grid_set_message_limit' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_grid_set_message_limit'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_logsoftmax_backward' type-id='d098da8b' mangled-name='libdnnb_mpi__dnnb_mpi_logsoftmax_backward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_logsoftmax_backward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_logsoftmax_forward' type-id='fc0ecf09' mangled-name='libdnnb_mpi__dnnb_mpi_logsoftmax_forward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_logsoftmax_forward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_matmul_backward' type-id='53b6001c' mangled-name='libdnnb_mpi__dnnb_mpi_matmul_backward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_matmul_backward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_matmul_forward' type-id='0103eec1' mangled-name='libdnnb_mpi__dnnb_mpi_matmul_forward' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_matmul_forward'/>
    <var-decl name='libdnnb_mpi__dnnb_mpi_matmul_output_sharding' type-id='484858d7' mangled-name='libdnnb_mpi__dnnb_mpi_matmul_output_sharding' visibility='default' elf-symbol-id='libdnnb_mpi__dnnb_mpi_matmul_output_sharding'/>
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
    <var-decl name='type__dnnb_order' type-id='2752ddba' mangled-name='type__dnnb_order' visibility='default' elf-symbol-id='type__dnnb_order'/>
    <var-decl name='type__dnnb_transpose' type-id='c243181b' mangled-name='type__dnnb_transpose' visibility='default' elf-symbol-id='type__dnnb_transpose'/>
    <var-decl name='type__dnnb_axis_pair' type-id='b6193594' mangled-name='type__dnnb_axis_pair' visibility='default' elf-symbol-id='type__dnnb_axis_pair'/>
    <var-decl name='type__dnnb_contract_options' type-id='bbfee707' mangled-name='type__dnnb_contract_options' visibility='default' elf-symbol-id='type__dnnb_contract_options'/>
    <var-decl name='type__dnnb_copy_options' type-id='28de96da' mangled-name='type__dnnb_copy_options' visibility='default' elf-symbol-id='type__dnnb_copy_options'/>
    <var-decl name='type__dnnb_sum_options' type-id='2e1b230c' mangled-name='type__dnnb_sum_options' visibility='default' elf-symbol-id='type__dnnb_sum_options'/>
    <var-decl name='type__dnnb_reduction' type-id='d013a06d' mangled-name='type__dnnb_reduction' visibility='default' elf-symbol-id='type__dnnb_reduction'/>
    <var-decl name='type__dnnb_cross_entropy_options' type-id='fdbb3b4f' mangled-name='type__dnnb_cross_entropy_options' visibility='default' elf-symbol-id='type__dnnb_cross_entropy_options'/>
    <var-decl name='type__dnnb_layer_norm_options' type-id='2a0688c1' mangled-name='type__dnnb_layer_norm_options' visibility='default' elf-symbol-id='type__dnnb_layer_norm_options'/>
    <var-decl name='type__dnnb_linear_options' type-id='66ee85d6' mangled-name='type__dnnb_linear_options' visibility='default' elf-symbol-id='type__dnnb_linear_options'/>
    <var-decl name='type__dnnb_matmul_options' type-id='da9aada5' mangled-name='type__dnnb_matmul_options' visibility='default' elf-symbol-id='type__dnnb_matmul_options'/>
    <var-decl name='type__dnnb_mpi_grid' type-id='745e40d9' mangled-name='type__dnnb_mpi_grid' visibility='default' elf-symbol-id='type__dnnb_mpi_grid'/>
    <var-decl name='type__dnnb_mpi_sharding' type-id='b0abc8dd' mangled-name='type__dnnb_mpi_sharding' visibility='default' elf-symbol-id='type__dnnb_mpi_sharding'/>
    <var-decl name='type__dnnb_mpi_input' type-id='63c24a7b' mangled-name='type__dnnb_mpi_input' visibility='default' elf-symbol-id='type__dnnb_mpi_input'/>
    <var-decl name='type__dnnb_mpi_output' type-id='d3d6c662' mangled-name='type__dnnb_mpi_output' visibility='default' elf-symbol-id='type__dnnb_mpi_output'/>
    <var-decl name='type__dnnb_block' type-id='c0e4ac6d' mangled-name='type__dnnb_block' visibility='default' elf-symbol-id='type__dnnb_block'/>
    <var-decl name='type__dnnb_softmax_mode' type-id='966af786' mangled-name='type__dnnb_softmax_mode' visibility='default' elf-symbol-id='type__dnnb_softmax_mode'/>
    <var-decl name='type__dnnb_softmax_algorithm' type-id='fb8a2232' mangled-name='type__dnnb_softmax_algorithm' visibility='default' elf-symbol-id='type__dnnb_softmax_algorithm'/>
    <var-decl name='type__dnnb_softmax_options' type-id='916eb953' mangled-name='type__dnnb_softmax_options' visibility='default' elf-symbol-id='type__dnnb_softmax_options'/>
    <var-decl name='type__dnnb_device_kind' type-id='27913e11' mangled-name='type__dnnb_device_kind' visibility='default' elf-symbol-id='type__dnnb_device_kind'/>
    <var-decl name='type__dnnb_route' type-id='c480f651' mangled-name='type__dnnb_route' visibility='default' elf-symbol-id='type__dnnb_route'/>
    <var-decl name='type__dnnb_stream' type-id='7eedfe0a' mangled-name='type__dnnb_stream' visibility='default' elf-symbol-id='type__dnnb_stream'/>
    <var-decl name='type__dnnb_stream_stats' type-id='d422cdce' mangled-name='type__dnnb_stream_stats' visibility='default' elf-symbol-id='type__dnnb_stream_stats'/>
    <var-decl name='type__dnnb_dtype' type-id='774b81de' mangled-name='type__dnnb_dtype' visibility='default' elf-symbol-id='type__dnnb_dtype'/>
    <var-decl name='type__dnnb_desc' type-id='20018275' mangled-name='type__dnnb_desc' visibility='default' elf-symbol-id='type__dnnb_desc'/>
    <var-decl name='type__dnnb_input' type-id='4f85088e' mangled-name='type__dnnb_input' visibility='default' elf-symbol-id='type__dnnb_input'/>
    <var-decl name='type__dnnb_output' type-id='8c2bbaa1' mangled-name='type__dnnb_output' visibility='default' elf-symbol-id='type__dnnb_output'/>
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
    <function-type id='a2489d6a'>
      <parameter type-id='23603e89'/>
      <parameter type-id='0013bf71'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='6d60f45d'/>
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
    <function-type id='5d54bba6'>
      <parameter type-id='7eedfe0a'/>
      <parameter type-id='f5ff382b'/>
      <parameter type-id='6ddba475'/>
      <parameter type-id='5a27707a'/>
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
    <function-type id='80e2aec2'>
      <parameter type-id='20018275'/>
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
    <function-type id='9a6e1259'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='4275b436'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
</abi-corpus>
