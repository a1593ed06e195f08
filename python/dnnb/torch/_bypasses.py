"""The products that run past dnnb. A model may spend most of its time in one, so a report names them."""

# By dispatch key. A build of PyTorch may lack some.
BYPASSES = {
    "CPU": [
        "aten::vdot",
        "aten::mkldnn_rnn_layer",
        "aten::mkldnn_rnn_layer_backward",
        # Quantized weights.
        "aten::_dyn_quant_matmul_4bit",
        "aten::_scaled_mm",
        "aten::quantized_gru.input",
        "aten::quantized_lstm.input",
        "quantized::linear_dynamic",
        "quantized::linear_dynamic_fp16",
        "quantized::linear_relu_dynamic",
        "quantized::quantized_gru_cell_dynamic",
        "quantized::quantized_lstm_cell_dynamic",
    ],
    "QuantizedCPU": [
        "quantized::conv1d",
        "quantized::conv1d_relu",
        "quantized::conv2d.new",
        "quantized::conv2d_relu.new",
        "quantized::conv3d.new",
        "quantized::conv3d_relu.new",
        "quantized::conv_transpose2d",
        "quantized::linear",
        "quantized::linear_relu",
        "quantized::matmul",
    ],
    # Weights that Inductor has frozen, or torch.utils.mkldnn has converted.
    "MkldnnCPU": [
        "aten::mkldnn_convolution",
        "aten::mkldnn_linear",
        "mkl::_mkl_linear",
        "mkldnn::_convolution_pointwise",
        "mkldnn::_convolution_pointwise.binary",
        "mkldnn::_convolution_pointwise_.binary",
        "mkldnn::_convolution_transpose_pointwise",
        "mkldnn::_linear_pointwise",
        "mkldnn::_linear_pointwise.binary",
        "onednn::qconv_pointwise",
        "onednn::qlinear_pointwise",
        "onednn::qlinear_pointwise.tensor",
    ],
    "SparseCPU": ["aten::addmm", "aten::bmm", "aten::_sparse_sparse_matmul"],
    "SparseCsrCPU": [
        "aten::addmm.out",
        "aten::addmv.out",
        "aten::sparse_sampled_addmm",
        "aten::_sparse_mm_reduce_impl",
    ],
}
