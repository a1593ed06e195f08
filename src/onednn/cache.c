#include "onednn/cache.h"

#include <string.h>

#include "support/memory.h"

struct cache_entry {
    primitive value;
    cache_entry *next_in_bucket, *newer, *older;
};

static cache_entry **bucket_of(cache *in, const primitive_key *key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = 0;
    for (size_t at = 0; at < sizeof *key; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)key + at, sizeof word);
        hash = (hash << 7 | hash >> 57) + word * golden_ratio;
    }
    return &in->buckets[(hash * golden_ratio >> 32) % CACHE_BUCKETS];
}

static void leave_order(cache *in, const cache_entry *entry)
{
    *(entry->newer ? &entry->newer->older : &in->newest) = entry->older;
    *(entry->older ? &entry->older->newer : &in->oldest) = entry->newer;
}

static void become_newest(cache *in, cache_entry *entry)
{
    entry->newer = NULL;
    entry->older = in->newest;
    *(in->newest ? &in->newest->newer : &in->oldest) = entry;
    in->newest = entry;
}

primitive *dnnb_cache_find(cache *from, const primitive_key *key)
{
    for (cache_entry *entry = *bucket_of(from, key); entry; entry = entry->next_in_bucket)
        if (memcmp((const char *)&entry->value.key, (const char *)key, sizeof *key) == 0) {
            leave_order(from, entry);
            become_newest(from, entry);
            from->hits++;
            return &entry->value;
        }
    from->misses++;
    return NULL;
}

dnnb_status dnnb_cache_insert(cache *into, primitive *made, primitive **out)
{
    cache_entry *entry = dnnb_allocate(sizeof *entry, "a cache entry");
    if (!entry) {
        dnnb_primitive_release(made);
        return DNNB_NO_MEMORY;
    }
    dnnb_cache_shrink(into, into->capacity - 1);
    cache_entry **bucket = bucket_of(into, &made->key);
    entry->value = *made;
    entry->next_in_bucket = *bucket;
    *bucket = entry;
    become_newest(into, entry);
    into->entries++;
    *out = &entry->value;
    return DNNB_OK;
}

void dnnb_cache_shrink(cache *of, int64_t entries)
{
    for (cache_entry *entry = of->oldest, *next = NULL; of->entries > entries; entry = next) {
        cache_entry **link = bucket_of(of, &entry->value.key);
        while (*link != entry)
            link = &(*link)->next_in_bucket;
        *link = entry->next_in_bucket;
        next = entry->newer;
        leave_order(of, entry);
        dnnb_primitive_release(&entry->value);
        free(entry);
        of->entries--;
        of->evictions++;
    }
}
