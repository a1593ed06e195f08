/* What a stream's back end has built, such as primitives or plans: found by key, and dropped when least recently used.
   A value is a struct of the back end's that starts with its key. */
#ifndef DNNB_RUNTIME_CACHE_H
#define DNNB_RUNTIME_CACHE_H

#include <dnnb/base.h>

enum { CACHE_BUCKETS = 512, DEFAULT_CACHE_CAPACITY = 256 };

/* Keys are compared as bytes, so they must have no padding. */
typedef struct {
    const void *data;
    size_t bytes;
    uint64_t hash;
} cache_key;

/* A hash starts from 0, and need only take in the fields that keys mostly differ in. */
static inline uint64_t hash_with(uint64_t hash, int64_t field)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return (hash + (uint64_t)field) * golden_ratio;
}

typedef struct {
    int64_t hits, misses, evictions, entries, capacity;
} cache_counts;

typedef struct cache_entry cache_entry;

typedef struct {
    cache_counts counts;
    cache_entry *newest, *oldest;
    cache_entry *buckets[CACHE_BUCKETS];
} lru_cache;

/* The key's value, now the most recently used, or NULL. */
void *dnnb_cache_find(lru_cache *cache, cache_key key);

/* Makes room for a value that is all zeros after its key, and is yet to be built. release gets it when it is dropped.
   NULL after describing the failure, which is DNNB_NO_MEMORY. */
void *dnnb_cache_add(lru_cache *cache, cache_key key, size_t value_bytes, void (*release)(void *value));

/* Drops all but the most recently used entries. */
void dnnb_cache_shrink(lru_cache *cache, int64_t entries);

#endif
