#include "onednn/cache.h"

#include <string.h>

#include "support/memory.h"

struct cache_entry {
    primitive value;
    cache_entry *next_in_bucket, *newer, *older;
};

/* Most keys differ in their tensors' sizes or strides, so the rest is left to the comparison. */
static cache_entry **bucket_of(primitive_cache *cache, const primitive_key *key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = 0;
    for (const key_tensor *tensor = key->tensors; tensor < key->tensors + key->tensor_count; tensor++)
        for (int axis = 0; axis < tensor->rank; axis++) {
            hash = (hash + (uint64_t)tensor->dims[axis]) * golden_ratio;
            hash = (hash + (uint64_t)tensor->strides[axis]) * golden_ratio;
        }
    return &cache->buckets[(hash >> 32) % CACHE_BUCKETS];
}

static void leave_order(primitive_cache *cache, const cache_entry *entry)
{
    *(entry->newer ? &entry->newer->older : &cache->newest) = entry->older;
    *(entry->older ? &entry->older->newer : &cache->oldest) = entry->newer;
}

static void become_newest(primitive_cache *cache, cache_entry *entry)
{
    entry->newer = NULL;
    entry->older = cache->newest;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = entry;
    cache->newest = entry;
}

primitive *dnnb_cache_find(primitive_cache *cache, const primitive_key *key)
{
    for (cache_entry *entry = *bucket_of(cache, key); entry; entry = entry->next_in_bucket)
        if (memcmp((const char *)&entry->value.key, (const char *)key, key_bytes(key)) == 0) {
            leave_order(cache, entry);
            become_newest(cache, entry);
            cache->counts->hits++;
            return &entry->value;
        }
    cache->counts->misses++;
    return NULL;
}

dnnb_status dnnb_cache_add(primitive_cache *cache, const primitive_key *key, primitive **out)
{
    cache_entry *entry = dnnb_allocate(sizeof *entry, "a cache entry");
    if (!entry)
        return DNNB_NO_MEMORY;
    dnnb_cache_shrink(cache, cache->counts->capacity - 1);
    cache_entry **bucket = bucket_of(cache, key);
    *entry = (cache_entry){.next_in_bucket = *bucket};
    memcpy(&entry->value.key, key, key_bytes(key));
    *bucket = entry;
    become_newest(cache, entry);
    cache->counts->entries++;
    *out = &entry->value;
    return DNNB_OK;
}

void dnnb_cache_shrink(primitive_cache *cache, int64_t entries)
{
    cache_entry *entry = cache->oldest;
    while (cache->counts->entries > entries) {
        cache_entry **link = bucket_of(cache, &entry->value.key), *next = entry->newer;
        while (*link != entry)
            link = &(*link)->next_in_bucket;
        *link = entry->next_in_bucket;
        leave_order(cache, entry);
        dnnb_primitive_release(&entry->value);
        free(entry);
        cache->counts->entries--;
        cache->counts->evictions++;
        entry = next;
    }
}
