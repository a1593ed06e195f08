#include "runtime/cache.h"

#include <string.h>

#include "support/memory.h"

struct cache_entry {
    cache_entry *next_in_bucket, *newer, *older;
    uint64_t hash;
    size_t key_bytes;
    void (*release)(void *value);
    max_align_t value[];
};

static cache_entry **bucket_of(lru_cache *cache, uint64_t hash)
{
    return &cache->buckets[(hash >> 32) % CACHE_BUCKETS];
}

static void leave_order(lru_cache *cache, const cache_entry *entry)
{
    *(entry->newer ? &entry->newer->older : &cache->newest) = entry->older;
    *(entry->older ? &entry->older->newer : &cache->oldest) = entry->newer;
}

static void become_newest(lru_cache *cache, cache_entry *entry)
{
    entry->newer = NULL;
    entry->older = cache->newest;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = entry;
    cache->newest = entry;
}

void *dnnb_cache_find(lru_cache *cache, cache_key key)
{
    for (cache_entry *entry = *bucket_of(cache, key.hash); entry; entry = entry->next_in_bucket)
        if (entry->key_bytes == key.bytes && memcmp(entry->value, key.data, key.bytes) == 0) {
            leave_order(cache, entry);
            become_newest(cache, entry);
            cache->counts.hits++;
            return entry->value;
        }
    cache->counts.misses++;
    return NULL;
}

void *dnnb_cache_add(lru_cache *cache, cache_key key, size_t value_bytes, void (*release)(void *value))
{
    cache_entry *entry = dnnb_allocate(sizeof *entry + value_bytes, "a cache entry");
    if (!entry)
        return NULL;
    dnnb_cache_shrink(cache, cache->counts.capacity - 1);
    cache_entry **bucket = bucket_of(cache, key.hash);
    *entry = (cache_entry){.next_in_bucket = *bucket, .hash = key.hash, .key_bytes = key.bytes, .release = release};
    memset(entry->value, 0, value_bytes);
    memcpy(entry->value, key.data, key.bytes);
    *bucket = entry;
    become_newest(cache, entry);
    cache->counts.entries++;
    return entry->value;
}

void dnnb_cache_shrink(lru_cache *cache, int64_t entries)
{
    cache_entry *entry = cache->oldest;
    while (cache->counts.entries > entries) {
        cache_entry **link = bucket_of(cache, entry->hash), *next = entry->newer;
        while (*link != entry)
            link = &(*link)->next_in_bucket;
        *link = entry->next_in_bucket;
        leave_order(cache, entry);
        entry->release(entry->value);
        free(entry);
        cache->counts.entries--;
        cache->counts.evictions++;
        entry = next;
    }
}
