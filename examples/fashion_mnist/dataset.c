#include "dataset.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "common.h"

enum {
    IDX_OF_BYTES = 0x800,  /* an IDX file starts with this plus its rank, then its sizes, each in 32 big-endian bits */
    MAX_EXAMPLES = 1 << 21 /* so that all the pixels can be counted in an int */
};

/* Over Fashion-MNIST's training images. */
static const float pixel_mean = 72.9f;
static const float pixel_deviation = 90.0f;

typedef struct {
    gzFile stream; /* zlib reads plain files too */
    char path[FILENAME_MAX];
} idx_file;

static void idx_open(idx_file *file, const char *folder, const char *part, const char *name)
{
    const int length = snprintf(file->path, sizeof file->path, "%s/%s-%s.gz", folder, part, name);
    if (length < 0 || length >= FILENAME_MAX)
        die("the folder's name is too long");
    file->stream = gzopen(file->path, "rb");
    if (!file->stream && errno == ENOENT) {
        file->path[length - strlen(".gz")] = '\0';
        file->stream = gzopen(file->path, "rb");
    }
    if (!file->stream)
        die("cannot open %s%s: %s", file->path, errno == ENOENT ? "[.gz]" : "", strerror(errno));
}

/* How many of the bytes were there to read. */
static int idx_read_some(idx_file *file, void *bytes, int count)
{
    const int got = gzread(file->stream, bytes, (unsigned)count);
    int status = Z_OK;
    const char *problem = gzerror(file->stream, &status);
    if (status != Z_OK)
        die("cannot read %s", problem);
    return got;
}

static void idx_read(idx_file *file, void *bytes, int count)
{
    if (idx_read_some(file, bytes, count) != count)
        die("%s is cut short", file->path);
}

static uint32_t idx_read_number(idx_file *file)
{
    uint8_t b[4];
    idx_read(file, b, sizeof b);
    return (uint32_t)b[0] << 24 | (uint32_t)b[1] << 16 | (uint32_t)b[2] << 8 | b[3];
}

/* Reads a file of *count labels (rank 1) or images (rank 3). */
static uint8_t *idx_load(const char *folder, const char *part, const char *name, int rank, int *count)
{
    idx_file file;
    idx_open(&file, folder, part, name);
    if (idx_read_number(&file) != (uint32_t)(IDX_OF_BYTES + rank))
        die("%s is not an IDX file of %s", file.path, rank == 1 ? "labels" : "images");
    const uint32_t examples = idx_read_number(&file);
    if (examples < 1 || examples > MAX_EXAMPLES)
        die("%s holds %u examples, but this program takes 1 to %d", file.path, examples, MAX_EXAMPLES);

    int size = *count = (int)examples;
    for (int axis = 1; axis < rank; axis++) {
        const uint32_t side = idx_read_number(&file);
        if (side != SIDE)
            die("%s has images with a side of %u, not %d", file.path, side, SIDE);
        size *= SIDE;
    }
    uint8_t *bytes = allocate(size, 1);
    idx_read(&file, bytes, size);

    uint8_t extra = 0; /* reaching the end also makes zlib compare the checksum */
    if (idx_read_some(&file, &extra, 1) != 0)
        die("%s goes on after its %u examples", file.path, examples);
    gzclose(file.stream);
    return bytes;
}

dataset dataset_load(const char *folder, const char *part)
{
    dataset set;
    int label_count = 0;
    set.images = idx_load(folder, part, "images-idx3-ubyte", 3, &set.count);
    set.labels = idx_load(folder, part, "labels-idx1-ubyte", 1, &label_count);
    if (label_count != set.count)
        die("the %s set in %s has %d images but %d labels", part, folder, set.count, label_count);

    set.order = allocate(set.count, sizeof *set.order);
    for (int i = 0; i < set.count; i++) {
        if (set.labels[i] >= CLASSES)
            die("label %d of the %s set in %s is %d, not 0 to %d", i, part, folder, set.labels[i], CLASSES - 1);
        set.order[i] = i;
    }
    return set;
}

void dataset_free(dataset *set)
{
    free(set->images);
    free(set->labels);
    free(set->order);
}

void dataset_shuffle(dataset *set, uint64_t *random)
{
    for (int i = set->count - 1; i > 0; i--) {
        const int j = (int)(random_uniform(random) * (i + 1));
        const int example = set->order[i];
        set->order[i] = set->order[j];
        set->order[j] = example;
    }
}

void dataset_batch(const dataset *set, int first, int count, float *images, uint8_t *labels)
{
    for (int64_t row = 0; row < count; row++) {
        const int64_t example = set->order[first + row];
        labels[row] = set->labels[example];
        for (int i = 0; i < PIXELS; i++)
            images[row * PIXELS + i] = ((float)set->images[example * PIXELS + i] - pixel_mean) / pixel_deviation;
    }
}
