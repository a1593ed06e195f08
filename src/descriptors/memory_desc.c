/* Descriptors to and from oneDNN's. */
#include <stdatomic.h>
#include <string.h>

#include <dnnb/onednn.h>

#include "descriptors/desc.h"
#include "descriptors/interop.h"

/* oneDNN miscomputes with a size-1 dimension whose stride is not the outermost, so such strides are replaced, unless
   the tensor is packed row-major, which oneDNN recognises by name. */
static void safe_strides(const dnnb_desc *desc, dnnl_dims_t strides)
{
    dnnb_desc packed;
    const bool is_packed =
        dnnb_describe(&packed, desc->type, desc->rank, desc->dims, NULL) == DNNB_OK && dnnb_desc_equal(desc, &packed);
    int64_t outermost = 1;
    for (int i = 0; i < desc->rank; i++)
        outermost = max(outermost, desc->dims[i] * desc_step(desc, i));
    for (int i = 0; i < desc->rank; i++)
        strides[i] = is_packed ? packed.strides[i] : desc->dims[i] > 1 ? desc->strides[i] : outermost;
}

static dnnb_status make_onednn(const dnnb_desc *desc, dnnl_memory_desc_t *out)
{
    dnnl_data_type_t type = dnnl_data_type_undef;
    if (!dnnb_dtype_in_onednn(desc->type))
        return FAIL(DNNB_UNSUPPORTED, "desc is %s, a type that oneDNN lacks", dnnb_dtype_name(desc->type));
    TRY(dnnb_dtype_to_onednn(desc->type, &type));

    /* To oneDNN rank 0 means no tensor at all. */
    dnnl_dims_t dims = {1}, strides = {1};
    memcpy(dims, desc->dims, (size_t)desc->rank * sizeof *dims);
    safe_strides(desc, strides);
    const bool expressible =
        desc->span_offset == 0 && (desc->packing == PACKING_DENSE || desc->packing == PACKING_GAPS);
    const dnnl_status_t status =
        expressible ? dnnl_memory_desc_create_with_strides(out, (int)max(desc->rank, 1), dims, type, strides)
                    : dnnl_invalid_arguments;
    if (status == dnnl_out_of_memory)
        return FAIL(DNNB_NO_MEMORY, "oneDNN cannot allocate a memory descriptor");
    if (status != dnnl_success)
        return FAIL(DNNB_UNSUPPORTED, "oneDNN cannot express dims %s with strides %s", SHAPE(desc), STRIDES(desc));
    return DNNB_OK;
}

static dnnb_status to_onednn(const dnnb_desc *desc, const_dnnl_memory_desc_t *out)
{
    REQUIRE_POINTER(out);
    *out = NULL;
    REQUIRE_DESC(desc);
    if (!desc->is_on_heap)
        return FAIL(DNNB_UNSUPPORTED, "desc is not on the heap, so nothing would free oneDNN's; dnnb_desc_clone it");
    if (!desc->onednn) {
        TRY(dnnb_check_programs_onednn());
        dnnl_memory_desc_t made = NULL, none = NULL;
        TRY(make_onednn(desc, &made));
        if (!atomic_compare_exchange_strong(&((dnnb_desc *)desc)->onednn, &none, made))
            dnnl_memory_desc_destroy(made);
    }
    *out = desc->onednn;
    return DNNB_OK;
}

static bool query(const_dnnl_memory_desc_t memory_desc, dnnl_query_t what, void *result)
{
    return dnnl_memory_desc_query(memory_desc, what, result) == dnnl_success;
}

static dnnb_status from_onednn(dnnb_desc **out, const_dnnl_memory_desc_t memory_desc)
{
    REQUIRE_POINTER(out);
    *out = NULL;
    REQUIRE_POINTER(memory_desc);
    TRY(dnnb_check_programs_onednn());
    int rank = 0, blocks = 0;
    dnnl_dim_t offset = 0;
    dnnl_data_type_t onednn_type = dnnl_data_type_undef;
    const dnnl_dims_t *dims = NULL, *padded = NULL, *strides = NULL;
    const bool strided =
        query(memory_desc, dnnl_query_ndims_s32, &rank) && query(memory_desc, dnnl_query_data_type, &onednn_type) &&
        query(memory_desc, dnnl_query_dims, &dims) && query(memory_desc, dnnl_query_padded_dims, &padded) &&
        query(memory_desc, dnnl_query_strides, &strides) && query(memory_desc, dnnl_query_inner_nblks_s32, &blocks) &&
        query(memory_desc, dnnl_query_submemory_offset_s64, &offset);
    if (!strided || rank == 0)
        return FAIL(DNNB_UNSUPPORTED, "memory_desc has no strides");
    if (blocks != 0 || offset != 0 || memcmp(*dims, *padded, (size_t)rank * sizeof **dims) != 0)
        return FAIL(DNNB_UNSUPPORTED, "memory_desc is not plain: dims %s, padded to %s, %d blocks, offset %" PRId64,
                    LIST(rank, *dims), LIST(rank, *padded), blocks, offset);
    dnnb_dtype type = DNNB_F32;
    dnnb_desc desc;
    TRY(dnnb_dtype_from_onednn(onednn_type, &type));
    TRY(dnnb_describe(&desc, type, rank, *dims, *strides));
    return dnnb_desc_duplicate(out, &desc);
}

dnnb_status dnnb_desc_to_onednn(const dnnb_desc *desc, const_dnnl_memory_desc_t *out)
{
    return dnnb_name_failure(__func__, to_onednn(desc, out));
}

dnnb_status dnnb_desc_from_onednn(dnnb_desc **out, const_dnnl_memory_desc_t memory_desc)
{
    return dnnb_name_failure(__func__, from_onednn(out, memory_desc));
}
