#include "tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "number.h"
#include "random.h"
#include "scratch.h"

/* Repeated, the first is a finite number in every type, so that blending into a gap changes it. The second is NaN. */
enum { FINITE_GAP = 0x5a, NAN_GAP = 0xff, LIST_BYTES = 22 * DNNB_MAX_RANK + 1 };

static void finish_desc(void *slot)
{
    dnnb_desc_destroy(*(dnnb_desc **)slot);
}

dnnb_desc *desc_new(dnnb_dtype type, tensor_shape shape, const int64_t *strides)
{
    dnnb_desc **slot = scratch_new(sizeof(dnnb_desc *), finish_desc);
    CHECK_OK(dnnb_desc_create(slot, type, shape.rank, shape.dims, strides));
    return *slot;
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void finish_tensor(void *block)
{
    const tensor *t = block;
    if (t->pages)
        munmap(t->pages - page_size(), t->page_bytes + 2 * page_size());
}

static void list_offsets(tensor *t)
{
    t->offsets = SCRATCH(int64_t, t->count);
    int64_t listed = t->count > 0;
    for (int d = t->shape.rank - 1; d >= 0; d--) {
        const int64_t step = t->strides[d] * (int64_t)dnnb_dtype_size(t->type);
        for (int64_t i = listed; i < listed * t->shape.dims[d]; i++)
            t->offsets[i] = t->offsets[i - listed] + step;
        listed *= t->shape.dims[d];
    }
}

/* The span touches the upper guard page or the lower one, or starts one element above the lower one. */
static void place(tensor *t)
{
    const size_t page = page_size(), element = dnnb_dtype_size(t->type);
    size_t below = 0, span = element;
    for (int d = 0; d < t->shape.rank; d++) {
        const size_t reach = (size_t)llabs(t->strides[d] * (t->shape.dims[d] - 1)) * element;
        span += reach;
        below += t->strides[d] < 0 ? reach : 0;
    }
    t->page_bytes = (span + element + page - 1) / page * page;
    unsigned char *mapping = mmap(NULL, t->page_bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mapping != MAP_FAILED);
    t->pages = mapping + page;
    CHECK_EQ(mprotect(t->pages, t->page_bytes, PROT_READ | PROT_WRITE), 0);
    t->gap = FINITE_GAP;
    memset(t->pages, t->gap, t->page_bytes);
    t->data = t->pages + below + (one_in(2) ? t->page_bytes - span : one_in(3) ? element : 0);
}

static const char *list_text(char *text, int count, const int64_t *values)
{
    int used = 0;
    text[0] = '\0';
    for (int i = 0; i < count; i++)
        used += snprintf(text + used, (size_t)(LIST_BYTES - used), "%s%" PRId64, i ? ", " : "", values[i]);
    return text;
}

tensor *tensor_strided(const char *name, dnnb_dtype type, tensor_shape shape, const int64_t *strides)
{
    tensor *t = scratch_new(sizeof(tensor), finish_tensor);
    *t = (tensor){.name = name, .type = type, .shape = shape, .count = shape_count(shape)};
    for (int d = 0; d < shape.rank; d++)
        t->strides[d] = strides ? strides[d] : shape_product(shape, d + 1, shape.rank);

    char dims_text[LIST_BYTES], strides_text[LIST_BYTES];
    note("%s: %s [%s], strides [%s]", name, dnnb_dtype_name(type), list_text(dims_text, shape.rank, shape.dims),
         list_text(strides_text, shape.rank, t->strides));
    t->desc = desc_new(type, shape, strides);
    list_offsets(t);
    if (t->count > 0)
        place(t);
    return tensor_fill(t, 0);
}

tensor *tensor_new(const char *name, dnnb_dtype type, tensor_shape shape, int layout)
{
    int64_t strides[DNNB_MAX_RANK] = {0};
    random_strides(shape, layout, strides);
    return tensor_strided(name, type, shape, layout == PACKED ? NULL : strides);
}

tensor *tensor_of(const char *name, dnnb_dtype type, tensor_shape shape, int count, const double *values)
{
    return tensor_assign(tensor_strided(name, type, shape, NULL), count, values);
}

static unsigned char *address_of(const tensor *t, int64_t index)
{
    return (unsigned char *)t->data + t->offsets[index];
}

tensor *tensor_clone(const tensor *t)
{
    tensor *clone = scratch_new(sizeof(tensor), finish_tensor);
    *clone = *t;
    clone->saved = NULL;
    if (t->count > 0)
        place(clone);
    const size_t element = dnnb_dtype_size(t->type);
    for (int64_t i = 0; i < t->count; i++)
        memcpy(address_of(clone, i), address_of(t, i), element);
    return clone;
}

dnnb_input input_of(const tensor *t)
{
    return t ? dnnb_in(t->desc, t->data) : DNNB_NO_INPUT;
}

dnnb_output output_of(const tensor *t)
{
    return t ? dnnb_out(t->desc, t->data) : DNNB_NO_OUTPUT;
}

double tensor_get(const tensor *t, int64_t index)
{
    return number_load(t->type, address_of(t, index));
}

void tensor_set(tensor *t, int64_t index, double value)
{
    number_store(t->type, address_of(t, index), value);
}

double *tensor_values(const tensor *t)
{
    double *values = SCRATCH(double, t->count);
    for (int64_t i = 0; i < t->count; i++)
        values[i] = tensor_get(t, i);
    return values;
}

tensor *tensor_assign(tensor *t, int count, const double *values)
{
    CHECK_EQ(count, t->count);
    for (int i = 0; i < count; i++)
        tensor_set(t, i, values[i]);
    return t;
}

tensor *tensor_fill(tensor *t, double value)
{
    for (int64_t i = 0; i < t->count; i++)
        tensor_set(t, i, value);
    return t;
}

tensor *tensor_fill_uniform(tensor *t, double low, double high)
{
    for (int64_t i = 0; i < t->count; i++)
        tensor_set(t, i, random_real(low, high));
    return t;
}

tensor *tensor_fill_counting(tensor *t, double first)
{
    for (int64_t i = 0; i < t->count; i++)
        tensor_set(t, i, first + (double)i);
    return t;
}

/* What t's pages would hold if all its gaps held this byte. The caller frees it. */
static unsigned char *with_gaps(const tensor *t, unsigned char gap)
{
    unsigned char *image = malloc(t->page_bytes);
    CHECK(image);
    memset(image, gap, t->page_bytes);
    const size_t element = dnnb_dtype_size(t->type);
    for (int64_t i = 0; i < t->count; i++)
        memcpy(image + (address_of(t, i) - t->pages), address_of(t, i), element);
    return image;
}

tensor *tensor_freeze(tensor *t)
{
    if (t->count == 0 || t->gap == NAN_GAP)
        return t;
    t->gap = NAN_GAP;
    unsigned char *image = with_gaps(t, t->gap);
    memcpy(t->pages, image, t->page_bytes);
    free(image);
    CHECK_EQ(mprotect(t->pages, t->page_bytes, PROT_READ), 0);
    return t;
}

void check_gaps(const tensor *t)
{
    if (t->count == 0)
        return;
    unsigned char *image = with_gaps(t, t->gap);
    const int difference = memcmp(image, t->pages, t->page_bytes);
    free(image);
    CHECK_THAT(difference == 0, "a byte outside the elements of %s was written", t->name);
}

void check_same_bits(const tensor *a, const tensor *b)
{
    CHECK(a->type == b->type && a->count == b->count);
    const size_t element = dnnb_dtype_size(a->type);
    for (int64_t i = 0; i < a->count; i++)
        CHECK_THAT(memcmp(address_of(a, i), address_of(b, i), element) == 0, "%s[%" PRId64 "] is %a and %a", a->name, i,
                   tensor_get(a, i), tensor_get(b, i));
}

void tensor_save(tensor *t)
{
    if (t->count == 0)
        return;
    if (!t->saved)
        t->saved = SCRATCH(unsigned char, t->page_bytes);
    memcpy(t->saved, t->pages, t->page_bytes);
}

void tensor_restore(tensor *t)
{
    if (t->count > 0)
        memcpy(t->pages, t->saved, t->page_bytes);
}

static void save_one(void *block)
{
    tensor_save(block);
}

static void check_one_unchanged(void *block)
{
    const tensor *t = block;
    CHECK_THAT(!t->saved || memcmp(t->saved, t->pages, t->page_bytes) == 0, "%s was changed (last error: %s)", t->name,
               dnnb_last_error());
}

void tensors_save(void)
{
    scratch_visit(finish_tensor, save_one);
}

void check_tensors_unchanged(void)
{
    scratch_visit(finish_tensor, check_one_unchanged);
}
