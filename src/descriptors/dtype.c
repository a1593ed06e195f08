/* The types' names, and the map to and from oneDNN's. */
#include <dnnb/onednn.h>

#include "descriptors/desc.h"

static const struct {
    const char *name;
    dnnl_data_type_t onednn;
} types[] = {
    [DNNB_F32] = {"f32", dnnl_f32},
    [DNNB_F16] = {"f16", dnnl_f16},
    [DNNB_BF16] = {"bf16", dnnl_bf16},
    [DNNB_F64] = {"f64", dnnl_f64},
    [DNNB_S32] = {"s32", dnnl_s32},
    [DNNB_S8] = {"s8", dnnl_s8},
    [DNNB_U8] = {"u8", dnnl_u8},
    [DNNB_S64] = {"s64", dnnl_data_type_undef},
    [DNNB_PACKED] = {"packed", dnnl_data_type_undef},
};

size_t dnnb_dtype_size(dnnb_dtype type)
{
    return dtype_is_valid(type) ? (size_t)dtype_bytes(type) : 0;
}

const char *dnnb_dtype_name(dnnb_dtype type)
{
    return dtype_is_valid(type) || type == DNNB_PACKED ? types[type].name : "unknown";
}

dnnb_status dnnb_check_dtype(const char *name, dnnb_dtype type)
{
    if (type == DNNB_PACKED)
        return FAIL(DNNB_BAD_TYPE, "%s is DNNB_PACKED, which only a dnnb_weights can have", name);
    return dtype_is_valid(type) ? DNNB_OK : FAIL(DNNB_BAD_TYPE, "%s is %d, which is no dnnb_dtype", name, (int)type);
}

int dnnb_dtype_in_onednn(dnnb_dtype type)
{
    return dtype_is_valid(type) && types[type].onednn != dnnl_data_type_undef;
}

static dnnb_status to_onednn(dnnb_dtype type, dnnl_data_type_t *out)
{
    REQUIRE_POINTER(out);
    TRY(dnnb_check_dtype("type", type));
    if (!dnnb_dtype_in_onednn(type))
        return FAIL(DNNB_UNSUPPORTED, "oneDNN has no type for %s", dnnb_dtype_name(type));
    *out = types[type].onednn;
    return DNNB_OK;
}

static dnnb_status from_onednn(dnnl_data_type_t type, dnnb_dtype *out)
{
    REQUIRE_POINTER(out);
    for (dnnb_dtype ours = DNNB_F32; dtype_is_valid(ours); ours++)
        if (dnnb_dtype_in_onednn(ours) && types[ours].onednn == type) {
            *out = ours;
            return DNNB_OK;
        }
    return FAIL(DNNB_UNSUPPORTED, "dnnb has no type for oneDNN's type %d", (int)type);
}

dnnb_status dnnb_dtype_to_onednn(dnnb_dtype type, dnnl_data_type_t *out)
{
    return dnnb_name_failure(__func__, to_onednn(type, out));
}

dnnb_status dnnb_dtype_from_onednn(dnnl_data_type_t type, dnnb_dtype *out)
{
    return dnnb_name_failure(__func__, from_onednn(type, out));
}
