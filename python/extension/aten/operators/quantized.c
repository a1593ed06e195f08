/* Products with quantized weights, as torchao makes them. The weights are read where they lie. */
#include "aten/kernel.h"

/* y = x * w', where each of w's elements holds so many codes. PyTorch takes only contiguous weights. */
static shape check_layer(aten_call *call, const tensor *x, const tensor *w, const tensor *scales, int64_t codes_in_byte)
{
    check_floating(call, x);
    check_type(call, scales, x->type);
    if (x->type == DNNB_F64)
        decline(call, "float64");
    if (x->shape.rank != 2 || w->shape.rank != 2 || x->shape.dims[1] != codes_in_byte * w->shape.dims[1] ||
        !is_contiguous(w, FORMAT_CONTIGUOUS))
        decline(call, WRONG_SHAPES);
    if (x->elements == 0 || w->elements == 0)
        decline(call, NO_ELEMENTS);
    call->precision = pytorch.precision_of_products;
    return call->has_stopped ? (shape){0} : (shape){2, {x->shape.dims[0], w->shape.dims[0]}};
}

/* The inner loop runs along whichever index is contiguous. */
static void scale_columns(void *context, const dnnb_block *block)
{
    const float *scales = (const float *)context + block->column;
    float *sums = block->data;
    if (block->column_stride == 1) {
        for (int64_t i = 0; i < block->rows; i++, sums += block->row_stride)
            for (int64_t j = 0; j < block->columns; j++)
                sums[j] *= scales[j];
        return;
    }
    for (int64_t j = 0; j < block->columns; j++, sums += block->column_stride) {
        const float scale = scales[j];
        for (int64_t i = 0; i < block->rows; i++)
            sums[i * block->row_stride] *= scale;
    }
}

static const tensor *as_packed_floats(aten_call *call, const tensor *x)
{
    if (x->type == DNNB_F32 && is_contiguous(x, FORMAT_CONTIGUOUS) && (uintptr_t)x->data % sizeof(float) == 0)
        return x;
    const tensor *copy = make_tensor(call, DNNB_F32, &x->shape, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_copy, NULL, input(x), output(copy));
    return copy;
}

/* The sums are scaled while they are f32, since they may be too large for x's type until then. */
static PyObject *multiply_by_int8(aten_call *call)
{
    const tensor *x = next_tensor(call), *w = next_tensor(call), *scales = next_tensor(call);
    check_type(call, w, DNNB_S8);
    const shape of_y = check_layer(call, x, w, scales, 1);
    REQUIRE(call, x->strides[1] == 1 && scales->shape.rank == 1 && scales->elements == of_y.dims[1], WRONG_SHAPES);

    dnnb_contract_options options = DNNB_CONTRACT_OPTIONS_INIT;
    options.output_kernel = scale_columns;
    options.output_kernel_context = as_packed_floats(call, scales)->data;
    const tensor *y = make_tensor(call, x->type, &of_y, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_contract_forward, &options, 1, &(dnnb_axis_pair){1, 1}, input(x), input(w), output(y));
    return answer(call, y);
}

static bool is_pytorchs_group(int64_t group)
{
    return group == 32 || group == 64 || group == 128 || group == 256;
}

/* The codes' shape is [out, in / 2], but they lie in blocks of rows. A narrower last block has another layout. */
static PyObject *multiply_by_int4(aten_call *call)
{
    const tensor *x = next_tensor(call), *codes = next_tensor(call);
    const int64_t group = next_integer(call, 0), width = pytorch.int4_block_rows;
    const tensor *scales = next_tensor(call);
    REQUIRE(call, codes->type == DNNB_U8 && !codes->is_boolean, MIXED_TYPES);
    const shape of_y = check_layer(call, x, codes, scales, 2);
    REQUIRE(call, is_contiguous(x, FORMAT_CONTIGUOUS) && is_pytorchs_group(group), WRONG_SHAPES);
    const int64_t inputs = x->shape.dims[1], outputs = of_y.dims[1];
    REQUIRE(call, inputs % group == 0 && is_same_shape(&scales->shape, &(shape){3, {inputs / group, outputs, 2}}),
            WRONG_SHAPES);
    REQUIRE(call, is_contiguous(scales, FORMAT_CONTIGUOUS), WRONG_SHAPES);
    REQUIRE(call, width > 0, "weights in a layout that dnnb does not read");
    REQUIRE(call, outputs % width == 0, "weights whose last block of rows is short");

    /* A call in bf16 usually permits bf16 math, which would round the weights. PyTorch keeps them f32. */
    if (x->type == DNNB_BF16 && call->given.math == KEEP_SETTING)
        call->given.math = DNNB_MATH_DEFAULT;

    const tensor *blocks = reshaped(call, codes, &(shape){3, {outputs / width, inputs, width / 2}});
    const tensor *y = make_tensor(call, x->type, &of_y, FORMAT_CONTIGUOUS);
    dnnb_weights *w = NULL;
    if (!call->has_stopped && accept_status(call, dnnb_weights_borrow_int4(&w, input(blocks), input(scales))))
        RUN(call, dnnb_linear_forward, NULL, input(x), dnnb_in_weights(w), DNNB_NO_INPUT, output(y), DNNB_NO_OUTPUT);
    dnnb_weights_destroy(w);
    return answer(call, y);
}

const aten_operator quantized_operators[] = {
    {"_weight_int8pack_mm", multiply_by_int8, 0},
    {"_weight_int4pack_mm_for_cpu", multiply_by_int4, 0},
    {0},
};
