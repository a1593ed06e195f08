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

/* A tensor is sparse if its gaps add up to more than this. */
enum { MAX_DENSE_GAP_BYTES = 1 << 22 };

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

static unsigned char *address_of(const tensor *t, int64_t index)
{
    return (unsigned char *)t->data + t->offsets[index];
}

/* A copy of constant size is one move, which makes the loops over elements several times as fast. */
static void copy_element(void *to, const void *from, size_t bytes)
{
    switch (bytes) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    default: memcpy(to, from, 8);
    }
}

static int compare_sizes(const void *a, const void *b)
{
    const size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return (left > right) - (left < right);
}

static void list_sparse_regions(tensor *t)
{
    const size_t page = page_size();
    size_t *held = SCRATCH(size_t, t->count), count = 0;
    for (int64_t i = 0; i < t->count; i++) {
        const size_t start = (size_t)(address_of(t, i) - t->pages) & ~(page - 1);
        if (count == 0 || held[count - 1] != start)
            held[count++] = start;
    }
    qsort(held, count, sizeof *held, compare_sizes);

    t->regions = SCRATCH(region, count);
    t->region_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || held[i] > held[i - 1] + page)
            t->regions[t->region_count++].start = t->pages + held[i];
        region *last = &t->regions[t->region_count - 1];
        last->bytes = (size_t)(t->pages + held[i] + page - last->start);
    }
}

static void protect_regions(const tensor *t, int protection)
{
    for (size_t r = 0; r < t->region_count; r++)
        CHECK_EQ(mprotect(t->regions[r].start, t->regions[r].bytes, protection), 0);
}

/* Makes the pages that hold elements writable, and fills them with the gap byte. */
static void open_regions(tensor *t)
{
    if (t->page_bytes > (size_t)t->count * dnnb_dtype_size(t->type) + MAX_DENSE_GAP_BYTES) {
        CHECK_EQ(mprotect(t->pages, t->page_bytes, PROT_READ), 0);
        list_sparse_regions(t);
    } else {
        t->regions = scratch_copy(&(region){.start = t->pages, .bytes = t->page_bytes}, sizeof(region));
        t->region_count = 1;
    }
    protect_regions(t, PROT_READ | PROT_WRITE);
    t->gap = FINITE_GAP;
    t->image_bytes = 0;
    for (size_t r = 0; r < t->region_count; r++) {
        memset(t->regions[r].start, t->gap, t->regions[r].bytes);
        t->regions[r].image_offset = t->image_bytes;
        t->image_bytes += t->regions[r].bytes;
    }
}

static _Thread_local bool misaligns;

void tensors_misalign(bool is_on)
{
    misaligns = is_on;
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
    t->data = t->pages + below + (one_in(2) ? t->page_bytes - span : one_in(3) ? element : 0);
    if (misaligns && element > 1)
        t->data = t->pages + below + random_int(1, (int64_t)element - 1);
    open_regions(t);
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
    dnnb_desc *desc = desc_new(type, shape, strides);
    if (misaligns)
        CHECK_OK(dnnb_desc_allow_unaligned(desc));
    t->desc = desc;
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

tensor *tensor_clone(const tensor *t)
{
    tensor *clone = scratch_new(sizeof(tensor), finish_tensor);
    *clone = *t;
    clone->saved = NULL;
    clone->packed = NULL;
    if (t->count > 0)
        place(clone);
    const size_t element = dnnb_dtype_size(t->type);
    for (int64_t i = 0; i < t->count; i++)
        copy_element(address_of(clone, i), address_of(t, i), element);
    return clone;
}

dnnb_input input_of(const tensor *t)
{
    if (t && t->packed)
        return dnnb_in_weights(t->packed);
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
    const size_t element = dnnb_dtype_size(t->type);
    void *encoded = scratch_new(element, NULL);
    number_store(t->type, encoded, value);
    for (int64_t i = 0; i < t->count; i++)
        copy_element(address_of(t, i), encoded, element);
    return t;
}

tensor *tensor_fill_uniform(tensor *t, double low, double high)
{
    for (int64_t i = 0; i < t->count; i++)
        tensor_set(t, i, random_real(low, high));
    return t;
}

tensor *tensor_fill_whole(tensor *t, int low, int high)
{
    const size_t element = dnnb_dtype_size(t->type);
    unsigned char *encoded = scratch_new((size_t)(high - low + 1) * element, NULL);
    for (int value = low; value <= high; value++)
        number_store(t->type, encoded + (size_t)(value - low) * element, value);
    for (int64_t i = 0; i < t->count; i++)
        copy_element(address_of(t, i), encoded + (size_t)random_int(0, high - low) * element, element);
    return t;
}

tensor *tensor_fill_counting(tensor *t, double first)
{
    for (int64_t i = 0; i < t->count; i++)
        tensor_set(t, i, first + (double)i);
    return t;
}

static void write_image(tensor *t, const unsigned char *image)
{
    for (const region *r = t->regions; r < t->regions + t->region_count; r++)
        memcpy(r->start, image + r->image_offset, r->bytes);
}

static bool matches_image(const tensor *t, const unsigned char *image)
{
    for (const region *r = t->regions; r < t->regions + t->region_count; r++)
        if (memcmp(r->start, image + r->image_offset, r->bytes) != 0)
            return false;
    return true;
}

static size_t image_offset_of(const tensor *t, const unsigned char *address)
{
    size_t low = 0, high = t->region_count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (address < t->regions[middle].start)
            high = middle;
        else
            low = middle;
    }
    return t->regions[low].image_offset + (size_t)(address - t->regions[low].start);
}

/* What t's image would be if all its gaps held this byte. The caller frees it. */
static unsigned char *with_gaps(const tensor *t, unsigned char gap)
{
    unsigned char *image = malloc(t->image_bytes);
    CHECK(image);
    memset(image, gap, t->image_bytes);
    const size_t element = dnnb_dtype_size(t->type);
    for (int64_t i = 0; i < t->count; i++)
        copy_element(image + image_offset_of(t, address_of(t, i)), address_of(t, i), element);
    return image;
}

tensor *tensor_freeze(tensor *t)
{
    if (t->count == 0 || t->gap == NAN_GAP)
        return t;
    t->gap = NAN_GAP;
    unsigned char *image = with_gaps(t, t->gap);
    write_image(t, image);
    free(image);
    protect_regions(t, PROT_READ);
    return t;
}

void check_gaps(const tensor *t)
{
    if (t->count == 0)
        return;
    unsigned char *image = with_gaps(t, t->gap);
    const bool untouched = matches_image(t, image);
    free(image);
    CHECK_THAT(untouched, "a byte outside the elements of %s was written", t->name);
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
        t->saved = SCRATCH(unsigned char, t->image_bytes);
    for (const region *r = t->regions; r < t->regions + t->region_count; r++)
        memcpy(t->saved + r->image_offset, r->start, r->bytes);
}

void tensor_restore(tensor *t)
{
    if (t->count > 0)
        write_image(t, t->saved);
}

static void save_one(void *block)
{
    tensor_save(block);
}

static void check_one_unchanged(void *block)
{
    const tensor *t = block;
    CHECK_THAT(!t->saved || matches_image(t, t->saved), "%s was changed (last error: %s)", t->name, dnnb_last_error());
}

void tensors_save(void)
{
    scratch_visit(finish_tensor, save_one);
}

void check_tensors_unchanged(void)
{
    scratch_visit(finish_tensor, check_one_unchanged);
}
