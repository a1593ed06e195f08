#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <dnnb/cuda.h>

#include "number.h"
#include "scratch.h"

struct tensor_mirror {
    const tensor *of;
    unsigned char *pages; /* NULL until the tensor is first lent */
    bool is_newer;        /* than the host's pages */
    bool is_read_only;
};

/* The GPU under test, and the stream of the mirrors' copies. That is NULL on the CPU. */
static int gpu;
static dnnb_stream *copier;

static bool wants_gpus(void)
{
    const char *kind = getenv("DNNB_TEST_DEVICE");
    CHECK_THAT(!kind || strcmp(kind, "cpu") == 0 || strcmp(kind, "gpu") == 0, "DNNB_TEST_DEVICE must be cpu or gpu");
    return kind && strcmp(kind, "gpu") == 0;
}

void on_each_device(void (*body)(void))
{
    if (!wants_gpus()) {
        body();
        return;
    }
    CHECK(dnnb_device_count(DNNB_GPU) > 0);
    for (gpu = 0; gpu < dnnb_device_count(DNNB_GPU); gpu++) {
        CHECK_OK(dnnb_stream_from_cuda(&copier, gpu, NULL));
        body();
        scratch_release();
        CHECK_OK(dnnb_stream_synchronize(copier));
        dnnb_stream_destroy(copier);
        copier = NULL;
    }
}

bool testing_gpu(void)
{
    return copier != NULL;
}

int device_index(void)
{
    return testing_gpu() ? gpu : 0;
}

void exit_if_device_is_missing(void)
{
    dnnb_stream *stream = NULL;
    if (wants_gpus() && dnnb_device_count(DNNB_GPU) == 0) {
        CHECK_STATUS(dnnb_stream_create(&stream, DNNB_GPU, 0), DNNB_NO_DEVICE);
        printf("Skipped: %s.\n", dnnb_last_error());
        exit(EXIT_SKIPPED);
    }
}

dnnb_stream *device_stream_create(void)
{
    dnnb_stream *stream = NULL;
    CHECK_OK(testing_gpu() ? dnnb_stream_from_cuda(&stream, gpu, NULL) : dnnb_stream_create(&stream, DNNB_CPU, 0));
    return stream;
}

int device_type_count(void)
{
    return testing_gpu() ? FLOAT_TYPE_COUNT : TYPE_COUNT;
}

bool device_has_type(dnnb_dtype type)
{
    return !testing_gpu() || !is_integer(type);
}

static unsigned char *mirrored(const tensor *t, const void *address)
{
    return t->mirror->pages + ((const unsigned char *)address - t->pages);
}

void *mirror_lend(const tensor *t, bool is_written)
{
    tensor_mirror *mirror = t->mirror;
    if (!mirror)
        return t->data;
    if (!mirror->pages) {
        void *memory = NULL;
        CHECK_OK(dnnb_memory_allocate(copier, t->page_bytes, &memory));
        mirror->pages = memory;
    }
    if (!mirror->is_newer) {
        for (const region *r = t->regions; r < t->regions + t->region_count; r++)
            CHECK_OK(dnnb_memory_copy_to_device(copier, mirrored(t, r->start), r->start, r->bytes));
        CHECK_OK(dnnb_stream_synchronize(copier));
    }
    mirror->is_newer |= is_written;
    mirror->is_read_only = tensor_is_frozen(t);
    return mirrored(t, t->data);
}

static void download(const tensor *t, const region *r, void *to)
{
    CHECK_OK(dnnb_memory_copy_to_host(copier, to, mirrored(t, r->start), r->bytes));
    CHECK_OK(dnnb_stream_synchronize(copier));
}

void mirror_fetch(const tensor *t)
{
    if (!t->mirror || !t->mirror->is_newer)
        return;
    t->mirror->is_newer = false;
    for (const region *r = t->regions; r < t->regions + t->region_count; r++)
        download(t, r, r->start);
}

static void finish_mirror(void *block)
{
    const tensor *t = ((const tensor_mirror *)block)->of;
    for (const region *r = t->regions; r < t->regions + t->region_count && t->mirror->is_read_only; r++) {
        void *found = malloc(r->bytes);
        CHECK(found);
        download(t, r, found);
        CHECK_THAT(memcmp(found, r->start, r->bytes) == 0, "the input %s was written on the GPU", t->name);
        free(found);
    }
    CHECK_OK(dnnb_memory_free(copier, t->mirror->pages));
}

tensor_mirror *mirror_new(const tensor *t)
{
    if (!testing_gpu())
        return NULL;
    tensor_mirror *mirror = scratch_new(sizeof *mirror, finish_mirror);
    mirror->of = t;
    return mirror;
}
