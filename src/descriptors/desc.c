/* Making descriptors and reading them back. */
#include "descriptors/desc.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include <oneapi/dnnl/dnnl.h>

#include "descriptors/overlap.h"
#include "support/memory.h"

_Static_assert(sizeof(dnnb_desc) <= sizeof(dnnb_desc_storage) && _Alignof(dnnb_desc) <= _Alignof(dnnb_desc_storage),
               "programs that are already compiled give a descriptor this much room");

static dnnb_status refuse_dims(int rank, const int64_t *dims)
{
    for (int i = 0; i < rank; i++)
        if (dims[i] < 0)
            return FAIL(DNNB_BAD_SHAPE, "dims is %s: size %" PRId64 " is negative", LIST(rank, dims), dims[i]);
    return FAIL(DNNB_TOO_LARGE, "dims is %s: the element count overflows", LIST(rank, dims));
}

/* Sets the rank, the dims, the strides and the count of elements, in one pass, since a framework does this for every
   tensor of every call. Empty dimensions count as 1, so that no product of some of the dims can overflow later. */
static inline dnnb_status read_shape(dnnb_desc *desc, int rank, const int64_t *dims, const int64_t *strides,
                                     bool *is_packed)
{
    if (rank < 0 || rank > DNNB_MAX_RANK)
        return FAIL(DNNB_BAD_SHAPE, "rank is %d, outside 0 to %d", rank, DNNB_MAX_RANK);
    if (rank > 0)
        REQUIRE_POINTER(dims);
    int64_t packed_stride = 1;
    bool is_empty = false;
    *is_packed = true;
    for (int i = rank - 1; i >= 0; i--) {
        const int64_t size = dims[i], stride = strides ? strides[i] : packed_stride;
        *is_packed &= stride == packed_stride || size == 1;
        is_empty |= size == 0;
        if (size < 0 || !checked_multiply(packed_stride, max(size, 1), &packed_stride))
            return refuse_dims(rank, dims);
        desc->dims[i] = size;
        desc->strides[i] = stride;
    }
    desc->rank = rank;
    desc->elements = is_empty ? 0 : packed_stride;
    return DNNB_OK;
}

/* Returns whether the span fits 64 bits. */
static inline bool measure_span(dnnb_desc *desc, bool is_packed)
{
    const int64_t bytes = dtype_bytes(desc->type);
    desc->span_offset = 0;
    if (is_packed || desc->elements == 0)
        return checked_multiply(desc->elements, bytes, &desc->span);
    int64_t span = bytes;
    for (int i = 0; i < desc->rank; i++) {
        int64_t reach = 0;
        if (!checked_multiply(desc->dims[i] - 1, desc->strides[i], &reach) ||
            !checked_multiply(reach, reach < 0 ? -bytes : bytes, &reach) || !checked_add(span, reach, &span))
            return false;
        desc->span_offset += desc->strides[i] < 0 ? reach : 0;
    }
    desc->span = span;
    return true;
}

static inline dnnb_status describe(dnnb_desc *desc, dnnb_dtype type, int rank, const int64_t *dims,
                                   const int64_t *strides)
{
    if (!dtype_is_valid(type))
        return dnnb_check_dtype("type", type);
    bool is_packed = false;
    TRY(read_shape(desc, rank, dims, strides, &is_packed));
    desc->type = type;
    desc->allows_unaligned = false;
    /* A bit is left to spare, so that a size times its stride, one step past the end, still fits. */
    if (!measure_span(desc, is_packed) || desc->span > INT64_MAX / 2)
        return FAIL(DNNB_TOO_LARGE, "%s dims %s with strides %s span 2^62 bytes or more", dnnb_dtype_name(type),
                    SHAPE(desc), STRIDES(desc));
    desc->packing = is_packed ? PACKING_DENSE : dnnb_classify_packing(desc);
    return DNNB_OK;
}

dnnb_status dnnb_describe(dnnb_desc *desc, dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides)
{
    atomic_init(&desc->onednn, NULL);
    desc->is_on_heap = false;
    return describe(desc, type, rank, dims, strides);
}

dnnb_desc *dnnb_desc_init(dnnb_desc_storage *storage, dnnb_dtype type, int rank, const int64_t *dims,
                          const int64_t *strides)
{
    dnnb_desc *desc = (dnnb_desc *)storage;
    const dnnb_status status = desc ? dnnb_describe(desc, type, rank, dims, strides) : DNNB_OK;
    if (status != DNNB_OK) {
        *desc = (dnnb_desc){.refusal.status = status};
        (void)snprintf(desc->refusal.message, sizeof desc->refusal.message, "%s", dnnb_last_error());
        dnnb_name_failure(__func__, status);
    }
    return desc;
}

dnnb_status dnnb_check_desc(const char *name, const dnnb_desc *desc)
{
    if (!desc)
        return FAIL(DNNB_BAD_ARGUMENT, "%s is NULL", name);
    if (desc_is_invalid(desc) && desc->refusal.status == DNNB_OK)
        return FAIL(DNNB_BAD_ARGUMENT, "%s is invalid: its storage is zeros, so it was never set or is gone", name);
    if (desc_is_invalid(desc))
        return FAIL(desc->refusal.status, "%s is invalid: %s", name, desc->refusal.message);
    return DNNB_OK;
}

dnnb_status dnnb_desc_status(const dnnb_desc *desc)
{
    return dnnb_name_failure(__func__, dnnb_check_desc("desc", desc));
}

/* Copies all but the oneDNN descriptor, which another thread may be making. It goes field by field, because wide loads
   of fields that have just been written must wait for those stores to end. */
static inline void assign(dnnb_desc *to, const volatile dnnb_desc *from)
{
    const int rank = from->rank;
    for (int i = 0; i < rank; i++) {
        to->dims[i] = from->dims[i];
        to->strides[i] = from->strides[i];
    }
    to->type = from->type;
    to->rank = rank;
    to->elements = from->elements;
    to->span = from->span;
    to->span_offset = from->span_offset;
    to->packing = from->packing;
    to->allows_unaligned = from->allows_unaligned;
    atomic_store_explicit(&to->onednn, NULL, memory_order_relaxed);
}

dnnb_status dnnb_desc_duplicate(dnnb_desc **out, const dnnb_desc *desc)
{
    *out = dnnb_allocate(sizeof **out, "a descriptor");
    if (!*out)
        return DNNB_NO_MEMORY;
    assign(*out, desc);
    (*out)->is_on_heap = true;
    return DNNB_OK;
}

static dnnb_status create(dnnb_desc **out, dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides)
{
    REQUIRE_POINTER(out);
    *out = NULL;
    dnnb_desc checked;
    TRY(dnnb_describe(&checked, type, rank, dims, strides));
    return dnnb_desc_duplicate(out, &checked);
}

static dnnb_status set(dnnb_desc *desc, dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides)
{
    REQUIRE_POINTER(desc);
    dnnb_desc checked;
    TRY(describe(&checked, type, rank, dims, strides));
    if (desc->onednn)
        dnnl_memory_desc_destroy(desc->onednn);
    assign(desc, &checked);
    return DNNB_OK;
}

static dnnb_status allow_unaligned(dnnb_desc *desc)
{
    REQUIRE_DESC(desc);
    desc->allows_unaligned = true;
    return DNNB_OK;
}

static dnnb_status clone(dnnb_desc **out, const dnnb_desc *desc)
{
    REQUIRE_POINTER(out);
    *out = NULL;
    REQUIRE_DESC(desc);
    return dnnb_desc_duplicate(out, desc);
}

static dnnb_status packed_strides(int rank, const int64_t *dims, int64_t *strides)
{
    dnnb_desc packed;
    bool is_packed = false;
    TRY(read_shape(&packed, rank, dims, NULL, &is_packed));
    if (rank > 0) {
        REQUIRE_POINTER(strides);
        memcpy(strides, packed.strides, (size_t)rank * sizeof *strides);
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
    if (!desc || !desc->is_on_heap)
        return;
    if (desc->onednn)
        dnnl_memory_desc_destroy(desc->onednn);
    free(desc);
}

int dnnb_desc_equal(const dnnb_desc *a, const dnnb_desc *b)
{
    if (!a || !b || a == b)
        return a == b;
    if (a->type != b->type || desc_is_invalid(a) || !dnnb_has_shape(a, b->rank, b->dims))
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
