#include "kernels/caches.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/arithmetic.h"

enum {
    /* A CPU takes a dozen reads, so only some are looked at. Machines that mix kinds of core have had at most 32 CPUs,
       numbered in runs of at least two of a kind, and this many even steps meet every such run. */
    MAX_SAMPLED_CPUS = 17,
    MAX_CACHES = 8,
    MAX_CPU_NUMBER = 1 << 20,
    TEXT_BYTES = 4096 /* the most that sysfs puts in a file */
};

/* Leaves text empty if the file cannot be read. */
static void read_text(int folder, const char *name, char text[TEXT_BYTES])
{
    const int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    const ssize_t bytes = file >= 0 ? read(file, text, TEXT_BYTES - 1) : 0;
    text[max(bytes, 0)] = '\0';
    if (file >= 0)
        close(file);
}

/* Takes the next range from a list such as "0-3,8". It is empty at the list's end. */
static range next_range(const char **list)
{
    char *end = NULL;
    const int64_t first = strtol(*list, &end, 10);
    if (end == *list)
        return (range){0, 0};
    const int64_t last = *end == '-' ? strtol(end + 1, &end, 10) : first;
    *list = end + (*end == ',');
    return first >= 0 && first <= last && last < MAX_CPU_NUMBER ? (range){first, last + 1} : (range){0, 0};
}

static int64_t count_cpus(const char *list)
{
    int64_t count = 0;
    for (range cpus = next_range(&list); length(cpus) > 0; cpus = next_range(&list))
        count += length(cpus);
    return count;
}

static int64_t cpu_at(const char *list, int64_t index)
{
    range cpus = next_range(&list);
    for (; index >= length(cpus); cpus = next_range(&list))
        index -= length(cpus);
    return cpus.begin + index;
}

typedef struct {
    int64_t level, bytes, sharers; /* the level is 0 for a cache that is missing or holds no data */
} cache;

static cache read_cache(int cpus_folder, int64_t cpu, int index)
{
    char text[TEXT_BYTES];
    (void)snprintf(text, sizeof text, "cpu%d/cache/index%d", (int)cpu, index);
    const int folder = openat(cpus_folder, text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    cache found = {0};
    if (folder < 0)
        return found;
    read_text(folder, "type", text);
    if (strcmp(text, "Instruction\n") != 0) {
        read_text(folder, "level", text);
        found.level = strtol(text, NULL, 10);
        read_text(folder, "size", text); /* such as "48K"; some Arm firmware gives none */
        found.bytes = clamp(strtol(text, NULL, 10), 0, INT32_MAX) << 10;
        read_text(folder, "shared_cpu_list", text);
        found.sharers = max(count_cpus(text), 1);
    }
    close(folder);
    return found;
}

/* Caches are listed by level. The CPUs that share an L1 are one core's threads, and several cores may share an L2. */
static core_caches read_core(int cpus_folder, int64_t cpu)
{
    core_caches core = {0};
    int64_t threads = 1;
    for (int index = 0; index < MAX_CACHES; index++) {
        const cache found = read_cache(cpus_folder, cpu, index);
        if (found.level == 1) {
            core.l1_bytes = found.bytes;
            threads = found.sharers;
        } else if (found.level == 2) {
            core.l2_bytes = found.bytes / ceil_div(found.sharers, threads);
            break;
        }
    }
    return core;
}

static int64_t smaller_known(int64_t a, int64_t b)
{
    return a && b ? min(a, b) : max(a, b);
}

core_caches dnnb_read_caches(const char *folder)
{
    core_caches smallest = {0};
    const int cpus_folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (cpus_folder < 0)
        return smallest;
    char online[TEXT_BYTES];
    read_text(cpus_folder, "online", online);
    const int64_t count = count_cpus(online), samples = min(count, MAX_SAMPLED_CPUS);
    for (int64_t i = 0; i < samples; i++) {
        const core_caches core = read_core(cpus_folder, cpu_at(online, i * (count - 1) / max(samples - 1, 1)));
        smallest.l1_bytes = smaller_known(smallest.l1_bytes, core.l1_bytes);
        smallest.l2_bytes = smaller_known(smallest.l2_bytes, core.l2_bytes);
    }
    close(cpus_folder);
    return smallest;
}
