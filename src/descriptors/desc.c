/* Making descriptors and reading them back. */
#include "descriptors/desc.h"

#include <string.h>

#include <oneapi/dnnl/dnnl.h>

#include "descriptors/overlap.h"
#include "support/memory.h"

/* Empty dimensions count as 1, so that no product of some of the dims can overflow later. */
static dnnb_status pack(int rank, const int64_t *dims, int64_t *strides, int64_t *elements)
{
    if (rank < 0 || rank > DNNB_MAX_RANK)
        return FAIL(DNNB_BAD_SHAPE, "rank is %d, outside 0 to %d", rank, DNNB_MAX_RANK);
    if (rank > 0)
        REQUIRE_POINTER(dims);
    for (int i = 0; i < rank; i++)
        if (dims[i] < 0)
            return FAIL(DNNB_BAD_SHAPE, "dims is %s: size %" PRId64 " is negative", LIST(rank, dims), dims[i]);
    int64_t stride = 1;
    bool empty = false;
    for (int i = rank - 1; i >= 0; i--) {
        strides[i] = stride;
        empty |= dims[i] == 0;
        if (!checked_multiply(stride, max(dims[i], 1), &stride))
            return FAIL(DNNB_TOO_LARGE, "dims is %s: the element count overflows", LIST(rank, dims));
    }
    *elements = empty ? 0 : stride;
    return DNNB_OK;
}

/* Leaves a bit to spare, so that a size times its stride, one step past the end, still fits. */
static bool measure_span(dnnb_desc *desc)
{
    const int64_t bytes = dtype_bytes(desc->type);
    desc->span = desc->elements > 0 ? bytes : 0;
    desc->span_offset = 0;
    for (int i = 0; i < desc->rank; i++) {
        int64_t reach = 0;
        if (!checked_multiply(desc->dims[i] - 1, desc_step(desc, i), &reach) ||
            !checked_multiply(reach, reach < 0 ? -bytes : bytes, &reach) ||
            !checked_add(desc->span, reach, &desc->span))
            return false;
        desc->span_offset += desc->strides[i] < 0 ? reach : 0;
    }
    return desc->span <= INT64_MAX / 2;
}

dnnb_status dnnb_desc_init(dnnb_desc *desc, dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides)
{
    TRY(dnnb_check_dtype("type", type));
    TRY(pack(rank, dims, desc->strides, &desc->elements));
    desc->type = type;
    desc->rank = rank;
    desc->allows_unaligned = false;
    desc->onednn = NULL;
    for (int i = 0; i < rank; i++) {
        desc->dims[i] = dims[i];
        desc->strides[i] = strides ? strides[i] : desc->strides[i];
    }
    if (!measure_span(desc))
        return FAIL(DNNB_TOO_LARGE, "%s dims %s with strides %s span 2^62 bytes or more", dnnb_dtype_name(type),
                    SHAPE(desc), STRIDES(desc));
    desc->packing = strides ? dnnb_classify_packing(desc) : PACKING_DENSE;
    return DNNB_OK;
}

/* Copies all but the oneDNN descriptor, which another thread may be making. */
static void assign(dnnb_desc *to, const dnnb_desc *from)
{
    memcpy(to, from, offsetof(dnnb_desc, onednn));
    to->onednn = NULL;
}

dnnb_status dnnb_desc_duplicate(dnnb_desc **out, const dnnb_desc *desc)
{
    *out = dnnb_allocate(sizeof **out, "a descriptor");
    if (!*out)
        return DNNB_NO_MEMORY;
    assign(*out, desc);
    return DNNB_OK;
}

static dnnb_status create(dnnb_desc **out, dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides)
{
    REQUIRE_POINTER(out);
    *out = NULL;
    dnnb_desc checked;
    TRY(dnnb_desc_init(&checked, type, rank, dims, strides));
    return dnnb_desc_duplicate(out, &checked);
}

static dnnb_status set(dnnb_desc *desc, dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides)
{
    REQUIRE_POINTER(desc);
    dnnb_desc checked;
    TRY(dnnb_desc_init(&checked, type, rank, dims, strides));
    if (desc->onednn)
        dnnl_memory_desc_destroy(desc->onednn);
    assign(desc, &checked);
    return DNNB_OK;
}

static dnnb_status allow_unaligned(dnnb_desc *desc)
{
    REQUIRE_POINTER(desc);
    desc->allows_unaligned = true;
    return DNNB_OK;
}

static dnnb_status clone(dnnb_desc **out, const dnnb_desc *desc)
{
    REQUIRE_POINTER(out);
    *out = NULL;
    REQUIRE_POINTER(desc);
    return dnnb_desc_duplicate(out, desc);
}

static dnnb_status packed_strides(int rank, const int64_t *dims, int64_t *strides)
{
    int64_t packed[DNNB_MAX_RANK], elements = 0;
    TRY(pack(rank, dims, packed, &elements));
    if (rank > 0) {
        REQUIRE_POINTER(strides);
        memcpy(strides, packed, (size_t)rank * sizeof *packed);
    }
    return DNNB_OK;
}

dnnb_status dnnb_desc_create(dnnb_desc **out, dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides)
{
    return dnnb_name_failure(__func__, create(out, type, rank, dims, strides));
}

dnnb_status dnnb_desc_set(dnnb_desc *desc, dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides)
{
    return dnnb_name_failure(__func__, set(desc, type, rank, dims, strides));
}

dnnb_status dnnb_desc_allow_unaligned(dnnb_desc *desc)
{
    return dnnb_name_failure(__func__, allow_unaligned(desc));
}

dnnb_status dnnb_desc_clone(dnnb_desc **out, const dnnb_desc *desc)
{
    return dnnb_name_failure(__func__, clone(out, desc));
}

dnnb_status dnnb_packed_strides(int rank, const int64_t *dims, int64_t *strides)
{
    return dnnb_name_failure(__func__, packed_strides(rank, dims, strides));
}

void dnnb_desc_destroy(dnnb_desc *desc)
{
    if (desc && desc->onednn)
        dnnl_memory_desc_destroy(desc->onednn);
    free(desc);
}

int dnnb_desc_equal(const dnnb_desc *a, const dnnb_desc *b)
{
    if (!a || !b || a == b)
        return a == b;
    if (a->type != b->type || !dnnb_has_shape(a, b->rank, b->dims))
        return 0;
    for (int i = 0; i < a->rank; i++)
        if (desc_step(a, i) != desc_step(b, i))
            return 0;
    return 1;
}

dnnb_dtype dnnb_desc_type(const dnnb_desc *desc)
{
    return desc ? desc->type : (dnnb_dtype)0;
}

int dnnb_desc_rank(const dnnb_desc *desc)
{
    return desc ? desc->rank : 0;
}

const int64_t *dnnb_desc_dims(const dnnb_desc *desc)
{
    return desc ? desc->dims : NULL;
}

const int64_t *dnnb_desc_strides(const dnnb_desc *desc)
{
    return desc ? desc->strides : NULL;
}

int64_t dnnb_desc_elements(const dnnb_desc *desc)
{
    return desc ? desc->elements : 0;
}

size_t dnnb_desc_span(const dnnb_desc *desc)
{
    return desc ? (size_t)desc->span : 0;
}

size_t dnnb_desc_span_offset(const dnnb_desc *desc)
{
    return desc ? (size_t)desc->span_offset : 0;
}
