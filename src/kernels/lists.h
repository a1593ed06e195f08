/* The kernels on lists of indices. */
#ifndef DNNB_KERNELS_LISTS_H
#define DNNB_KERNELS_LISTS_H

#include "kernels/kernels.h"

static inline int64_t index_at(dnnb_dtype type, const void *data, int64_t offset)
{
    return type == DNNB_S32 ? ((const stored_s32 *)data)[offset] : ((const stored_s64 *)data)[offset];
}

/* Contiguous values of s32 or s64. */
typedef struct {
    const void *data;
    dnnb_dtype type;
    int64_t count;
} index_list;

static inline int64_t list_at(index_list list, int64_t position)
{
    return index_at(list.type, list.data, position);
}

/* Contiguous rows of bytes. A list names those on one side, and those on the other follow each other.
   Strides count bytes. */
typedef struct {
    char *named, *in_order;
    int64_t named_stride, in_order_stride, bytes;
    index_list rows;
    int64_t repeats, named_step, in_order_step; /* the copy is made so many times, each these steps further on */
    bool writes_named;
    bool is_far; /* the named rows lie beyond the caches */
} row_copy;

struct list_kernels {
    /* How many values are not skipped, or -1 unless all those are from 0 to limit - 1.
       skipped may be NULL. */
    int64_t (*count_indices)(const index_list *list, int64_t limit, const int64_t *skipped);
    void (*copy_rows)(const row_copy *job);
};

#endif
