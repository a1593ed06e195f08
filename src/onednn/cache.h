/* A stream's primitives, found by key and dropped when least recently used. */
#ifndef DNNB_ONEDNN_CACHE_H
#define DNNB_ONEDNN_CACHE_H

#include "onednn/primitive.h"

enum { CACHE_BUCKETS = 512, DEFAULT_CACHE_CAPACITY = 256 };

typedef struct cache_entry cache_entry;

typedef struct {
    cache_entry *buckets[CACHE_BUCKETS];
    cache_entry *newest, *oldest;
    int64_t entries, capacity;
    int64_t hits, misses, evictions;
} cache;

/* The key's primitive, now the most recently used, or NULL. */
primitive *dnnb_cache_find(cache *from, const primitive_key *key);

/* Takes over *made, even on failure. */
dnnb_status dnnb_cache_insert(cache *into, primitive *made, primitive **out);

/* Drops all but the most recently used entries. */
void dnnb_cache_shrink(cache *of, int64_t entries);

#endif
