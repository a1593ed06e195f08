#include <dnnb/dlpack.h>

#include "suite.h"

static int64_t two_by_two[] = {2, 2};

static DLTensor matrix(void *data)
{
    return (DLTensor){.data = data, .device = {kDLCPU, 0}, .ndim = 2, .dtype = {kDLFloat, 32, 1}, .shape = two_by_two};
}

static dnnb_desc *scalar_desc(void)
{
    dnnb_desc *desc;
    CHECK_OK(dnnb_desc_create(&desc, DNNB_U8, 0, NULL, NULL));
    return desc;
}

Test(dlpack, a_product_honours_offsets_and_strides)
{
    float a[] = {-1, 1, 2, 3, 4}, c[4] = {0};
    int64_t upside_down[] = {-2, 1};
    DLTensor from = matrix(a), to = matrix(c);
    from.byte_offset = sizeof(float);
    to.byte_offset = 2 * sizeof(float);
    to.strides = upside_down;

    dnnb_desc *from_desc = scalar_desc(), *to_desc = scalar_desc();
    dnnb_input input = DNNB_NO_INPUT;
    dnnb_output output = DNNB_NO_OUTPUT;
    CHECK_OK(dnnb_input_from_dlpack(from_desc, &from, &input));
    CHECK_OK(dnnb_output_from_dlpack(to_desc, &to, &output));
    CHECK_OK(dnnb_matmul_forward(NULL, NULL, input, input, output));
    CHECK(c[0] == 15 && c[1] == 22 && c[2] == 7 && c[3] == 10);
    dnnb_desc_destroy(from_desc);
    dnnb_desc_destroy(to_desc);
}

Test(dlpack, scalars_and_empty_tensors_need_no_arrays)
{
    float value = 0;
    int64_t none[] = {0, 2};
    DLTensor scalar = matrix(&value), empty = matrix(NULL);
    scalar.ndim = 0;
    scalar.shape = NULL;
    empty.shape = none;
    empty.byte_offset = 8;

    dnnb_desc *desc = scalar_desc();
    dnnb_input input = DNNB_NO_INPUT;
    CHECK_OK(dnnb_input_from_dlpack(desc, &scalar, &input));
    CHECK(input.data == &value && dnnb_desc_elements(input.desc) == 1);
    CHECK_OK(dnnb_input_from_dlpack(desc, &empty, &input));
    CHECK(input.data == NULL && dnnb_desc_elements(input.desc) == 0);
    dnnb_desc_destroy(desc);
}

Test(dlpack, each_type_maps_or_is_refused)
{
    const struct {
        DLDataType from;
        dnnb_dtype to; /* 0 if refused */
    } cases[] = {{{kDLFloat, 32, 1}, DNNB_F32}, {{kDLFloat, 16, 1}, DNNB_F16}, {{kDLBfloat, 16, 1}, DNNB_BF16},
                 {{kDLFloat, 64, 1}, DNNB_F64}, {{kDLInt, 32, 1}, DNNB_S32},   {{kDLInt, 8, 1}, DNNB_S8},
                 {{kDLUInt, 8, 1}, DNNB_U8},    {{kDLInt, 64, 1}, DNNB_S64},   {{kDLComplex, 64, 1}, 0},
                 {{kDLUInt, 32, 1}, 0},         {{kDLInt, 16, 1}, 0},          {{kDLFloat, 32, 4}, 0}};
    for (int i = 0; i < COUNT(cases); i++) {
        dnnb_dtype type = 0;
        CHECK_STATUS(dnnb_dtype_from_dlpack(cases[i].from, &type), cases[i].to ? DNNB_OK : DNNB_BAD_TYPE);
        CHECK_EQ(type, cases[i].to);
    }
    CHECK_HAS(dnnb_last_error(), "float", "32 bits", "4 lanes");
}

Test(dlpack, a_refusal_changes_nothing)
{
    float data[4] = {0};
    DLTensor on_gpu = matrix(data), imaginary = matrix(data), too_deep = matrix(data), good = matrix(data);
    on_gpu.device.device_type = kDLCUDA;
    imaginary.dtype.code = kDLComplex;
    too_deep.ndim = DNNB_MAX_RANK + 1;

    dnnb_desc *desc = scalar_desc();
    dnnb_output output = DNNB_NO_OUTPUT;
    CHECK_STATUS(dnnb_output_from_dlpack(desc, &on_gpu, &output), DNNB_NO_DEVICE);
    CHECK_HAS(dnnb_last_error(), "device type is 2");
    CHECK_STATUS(dnnb_output_from_dlpack(desc, &imaginary, &output), DNNB_BAD_TYPE);
    CHECK_STATUS(dnnb_output_from_dlpack(desc, &too_deep, &output), DNNB_BAD_SHAPE);
    CHECK_STATUS(dnnb_output_from_dlpack(desc, NULL, &output), DNNB_BAD_ARGUMENT);
    CHECK_STATUS(dnnb_output_from_dlpack(NULL, &good, &output), DNNB_BAD_ARGUMENT);
    CHECK_STATUS(dnnb_output_from_dlpack(desc, &good, NULL), DNNB_BAD_ARGUMENT);
    CHECK(!output.desc && !output.data && dnnb_desc_type(desc) == DNNB_U8 && dnnb_desc_rank(desc) == 0);
    dnnb_desc_destroy(desc);
}

#ifdef DLPACK_MAJOR_VERSION
Test(dlpack, versioned_tensors_keep_their_flags_and_version)
{
    float data[4] = {0};
    DLManagedTensorVersioned managed = {
        .version = {DLPACK_MAJOR_VERSION, 99}, .flags = DLPACK_FLAG_BITMASK_READ_ONLY, .dl_tensor = matrix(data)};
    dnnb_desc *desc = scalar_desc();
    dnnb_input input = DNNB_NO_INPUT;
    dnnb_output output = DNNB_NO_OUTPUT;
    CHECK_OK(dnnb_input_from_dlpack_versioned(desc, &managed, &input));
    CHECK_STATUS(dnnb_output_from_dlpack_versioned(desc, &managed, &output), DNNB_BAD_ARGUMENT);
    CHECK_HAS(dnnb_last_error(), "read-only");
    CHECK(input.data == data && !output.data);

    managed.flags = 0;
    CHECK_OK(dnnb_output_from_dlpack_versioned(desc, &managed, &output));
    CHECK(output.data == data);

    managed.version.major++;
    CHECK_STATUS(dnnb_input_from_dlpack_versioned(desc, &managed, &input), DNNB_UNSUPPORTED);
    CHECK_STATUS(dnnb_output_from_dlpack_versioned(desc, &managed, &output), DNNB_UNSUPPORTED);
    CHECK_STATUS(dnnb_input_from_dlpack_versioned(desc, NULL, &input), DNNB_BAD_ARGUMENT);
    dnnb_desc_destroy(desc);
}
#endif
