/* A stream's primitives, found by key and dropped when least recently used. */
#ifndef DNNB_ONEDNN_CACHE_H
#define DNNB_ONEDNN_CACHE_H

#include "onednn/primitive.h"
#include "runtime/trace.h"

enum { CACHE_BUCKETS = 512 };

typedef struct cache_entry cache_entry;

typedef struct {
    cache_entry *buckets[CACHE_BUCKETS];
    cache_entry *newest, *oldest;
    cache_counts *counts; /* the stream's, with the capacity */
} primitive_cache;

/* The key's primitive, now the most recently used, or NULL. */
primitive *dnnb_cache_find(primitive_cache *cache, const primitive_key *key);

/* Makes room for a primitive that has only its key, and is yet to be built. */
dnnb_status dnnb_cache_add(primitive_cache *cache, const primitive_key *key, primitive **out);

/* Drops all but the most recently used entries. */
void dnnb_cache_shrink(primitive_cache *cache, int64_t entries);

#endif
