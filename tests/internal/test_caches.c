/* Cache sizes, from made-up copies of /sys/devices/system/cpu. */
#define _GNU_SOURCE /* for nftw */
#include "kernels/caches.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "suite.h"

static char root[32];

static void write_file(const char *folder, const char *name, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    CHECK(file && fprintf(file, "%s\n", text) > 0 && fclose(file) == 0);
}

static void begin_machine(const char *online)
{
    strcpy(root, "/tmp/dnnb-cpus-XXXXXX");
    CHECK(mkdtemp(root));
    write_file(".", "online", online);
}

typedef struct {
    const char *l1, *l2; /* NULL leaves the size out */
    int threads_of_core, threads_of_l2;
} core_kind;

static void add_cache(int cpu, int index, const char *level, const char *type, const char *size, int sharers)
{
    char folder[64], list[32];
    snprintf(folder, sizeof folder, "cpu%d/cache/index%d", cpu, index);
    const int first = cpu - cpu % sharers;
    if (sharers == 2)
        snprintf(list, sizeof list, "%d,%d", first, first + 1);
    else
        snprintf(list, sizeof list, "%d-%d", first, first + sharers - 1);
    write_file(folder, "level", level);
    write_file(folder, "type", type);
    write_file(folder, "shared_cpu_list", list);
    if (size)
        write_file(folder, "size", size);
}

static void add_cpus(int first, int last, core_kind kind)
{
    for (int cpu = first; cpu <= last; cpu++) {
        add_cache(cpu, 0, "1", "Data", kind.l1, kind.threads_of_core);
        add_cache(cpu, 1, "1", "Instruction", "8K", kind.threads_of_core);
        add_cache(cpu, 2, "2", "Unified", kind.l2, kind.threads_of_l2);
        add_cache(cpu, 3, "3", "Unified", "32768K", 8);
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void check_machine(int64_t l1_kib, int64_t l2_kib)
{
    const core_caches found = dnnb_read_caches(root);
    CHECK_EQ(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    CHECK_EQ(found.l1_bytes, l1_kib << 10);
    CHECK_EQ(found.l2_bytes, l2_kib << 10);
}

static const core_kind LARGE = {"48K", "2048K", 2, 2}, SMALL = {"32K", "4096K", 1, 4};

Test(caches, threads_of_a_core_count_once_and_cores_divide_a_shared_l2)
{
    begin_machine("0-3");
    add_cpus(0, 3, LARGE);
    check_machine(48, 2048);
    begin_machine("0-7");
    add_cpus(0, 7, SMALL);
    check_machine(32, 1024);
    begin_machine("0");
    add_cpus(0, 0, (core_kind){"64K", "1024K", 1, 1});
    check_machine(64, 1024);
}

Test(caches, a_hybrid_machine_has_its_smallest_cores_sizes_wherever_those_are)
{
    for (int first = 0; first < 32; first += 4) {
        begin_machine("0-31");
        add_cpus(0, 31, LARGE);
        add_cpus(first, first + 3, SMALL);
        check_machine(32, 1024);
    }
}

/* An offline CPU has no caches in sysfs. */
Test(caches, offline_cpus_are_passed_over)
{
    begin_machine("2-3,100-103,200");
    add_cpus(2, 3, LARGE);
    add_cpus(100, 103, SMALL);
    add_cpus(200, 200, LARGE);
    check_machine(32, 1024);
}

Test(caches, what_is_missing_or_malformed_is_unknown)
{
    begin_machine("0-1");
    add_cpus(0, 0, (core_kind){"64K", NULL, 1, 1});
    add_cpus(1, 1, (core_kind){NULL, "none", 1, 1});
    check_machine(64, 0);
    const char *const lists[] = {"", "all", "3-1", "-1", "0-99999999999999999999", "4-7"};
    for (int i = 0; i < COUNT(lists); i++) {
        begin_machine(lists[i]);
        add_cpus(0, 1, LARGE);
        check_machine(0, 0);
    }
    CHECK_EQ(dnnb_read_caches(root).l2_bytes, 0); /* it is gone by now */
}

/* Reading every CPU would find the odd ones out. */
Test(caches, a_large_machine_is_only_sampled)
{
    begin_machine("0-1023");
    add_cpus(0, 0, LARGE);
    add_cpus(4, 59, SMALL);
    check_machine(48, 2048);
}
