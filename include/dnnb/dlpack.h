/* DLPack tensors as arguments, with no copy. dnnb.h leaves this header out, and it is all inline, so only programs that
   include it need DLPack's own header: 0.6 or later, and 1.0 or later for the versioned tensors.

   Each call sets the caller's desc and pairs it with the tensor's data. The tensor stays its owner's, and must outlive
   the calls that use *out. On failure desc and *out are unchanged. */
#ifndef DNNB_DLPACK_H
#define DNNB_DLPACK_H

#include <stdio.h>

#include <dlpack/dlpack.h>

#include "tensor.h"

DNNB_BEGIN_DECLS

/* A type that dnnb lacks, such as a boolean, a complex number or a vector, is DNNB_BAD_TYPE. */
static inline dnnb_status dnnb_dtype_from_dlpack(DLDataType type, dnnb_dtype *out)
{
    static const struct {
        DLDataTypeCode code;
        dnnb_dtype type;
    } types[] = {{kDLFloat, DNNB_F32}, {kDLFloat, DNNB_F16}, {kDLBfloat, DNNB_BF16}, {kDLFloat, DNNB_F64},
                 {kDLInt, DNNB_S32},   {kDLInt, DNNB_S8},    {kDLUInt, DNNB_U8},     {kDLInt, DNNB_S64}};
    static const char *const codes[] = {"int", "uint", "float", "a handle", "bfloat", "complex", "bool"};
    char message[128];
    if (!out)
        return dnnb_set_last_error(DNNB_BAD_ARGUMENT, __func__, "out is NULL");
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++)
        if (type.code == types[i].code && type.bits == 8 * dnnb_dtype_size(types[i].type) && type.lanes == 1) {
            *out = types[i].type;
            return DNNB_OK;
        }
    (void)snprintf(message, sizeof message,
                   "the type is %s (%d bits, %d lanes), which is none of f64, f32, f16, bf16, s64, s32, s8 and u8",
                   type.code < sizeof codes / sizeof codes[0] ? codes[type.code] : "unknown", type.bits, type.lanes);
    return dnnb_set_last_error(DNNB_BAD_TYPE, __func__, message);
}

/* NULL strides mean packed row-major. Memory that the CPU does not own is DNNB_NO_DEVICE. */
static inline dnnb_status dnnb_input_from_dlpack(dnnb_desc *desc, const DLTensor *tensor, dnnb_input *out)
{
    dnnb_dtype type = DNNB_F32;
    dnnb_status status;
    if (!tensor || !out)
        return dnnb_set_last_error(DNNB_BAD_ARGUMENT, __func__, tensor ? "out is NULL" : "tensor is NULL");
    /* Pinned memory is the host's, whichever driver pinned it. */
    if (tensor->device.device_type != kDLCPU && tensor->device.device_type != kDLCUDAHost &&
        tensor->device.device_type != kDLROCMHost) {
        char message[64];
        (void)snprintf(message, sizeof message, "the device type is %d, not the CPU", tensor->device.device_type);
        return dnnb_set_last_error(DNNB_NO_DEVICE, __func__, message);
    }
    status = dnnb_dtype_from_dlpack(tensor->dtype, &type);
    if (status == DNNB_OK)
        status = dnnb_desc_set(desc, type, tensor->ndim, tensor->shape, tensor->strides);
    if (status == DNNB_OK)
        *out = dnnb_in(desc, tensor->data ? (const char *)tensor->data + tensor->byte_offset : NULL);
    return status;
}

static inline dnnb_status dnnb_output_from_dlpack(dnnb_desc *desc, const DLTensor *tensor, dnnb_output *out)
{
    dnnb_input input = {NULL, NULL};
    dnnb_status status;
    if (!out)
        return dnnb_set_last_error(DNNB_BAD_ARGUMENT, __func__, "out is NULL");
    status = dnnb_input_from_dlpack(desc, tensor, &input);
    if (status == DNNB_OK)
        *out = dnnb_out(input.desc, (void *)(uintptr_t)input.data);
    return status;
}

#ifdef DLPACK_MAJOR_VERSION

/* Another major version lays the struct out in another way, and is DNNB_UNSUPPORTED. */
static inline dnnb_status dnnb_check_dlpack_version(const DLManagedTensorVersioned *tensor)
{
    char message[64];
    if (!tensor) {
        dnnb_set_last_error(DNNB_BAD_ARGUMENT, __func__, "tensor is NULL");
        return DNNB_BAD_ARGUMENT; /* spelled out, for the compiler to see that callers stop here */
    }
    if (tensor->version.major == DLPACK_MAJOR_VERSION)
        return DNNB_OK;
    (void)snprintf(message, sizeof message, "the major version is %u, not %d", tensor->version.major,
                   DLPACK_MAJOR_VERSION);
    return dnnb_set_last_error(DNNB_UNSUPPORTED, __func__, message);
}

static inline dnnb_status dnnb_input_from_dlpack_versioned(dnnb_desc *desc, const DLManagedTensorVersioned *tensor,
                                                           dnnb_input *out)
{
    const dnnb_status status = dnnb_check_dlpack_version(tensor);
    return status == DNNB_OK ? dnnb_input_from_dlpack(desc, &tensor->dl_tensor, out) : status;
}

/* A read-only tensor is DNNB_BAD_ARGUMENT. */
static inline dnnb_status dnnb_output_from_dlpack_versioned(dnnb_desc *desc, const DLManagedTensorVersioned *tensor,
                                                            dnnb_output *out)
{
    const dnnb_status status = dnnb_check_dlpack_version(tensor);
    if (status != DNNB_OK)
        return status;
    if (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY)
        return dnnb_set_last_error(DNNB_BAD_ARGUMENT, __func__, "the tensor is read-only");
    return dnnb_output_from_dlpack(desc, &tensor->dl_tensor, out);
}

#endif

DNNB_END_DECLS
#endif
