/* Finds the configurations that differ on this machine.

   Both libraries take a level that the CPU lacks, or whose name they do not know, to mean a lower one or no limit. So a
   worker with no cases is asked what each setting gives, and only settings that give something new are kept. */
#include <stdlib.h>
#include <sys/wait.h>

#include "campaign.h"

/* No limit comes first and the rest rise, so that an instruction set is kept under a name that really selects it. */
static const char *const onednn_levels[] = {"DEFAULT",
                                            "SSE41",
                                            "AVX",
                                            "AVX2",
                                            "AVX2_VNNI",
                                            "AVX2_VNNI_2",
                                            "AVX512_CORE",
                                            "AVX512_CORE_VNNI",
                                            "AVX512_CORE_BF16",
                                            "AVX512_CORE_FP16",
                                            "AVX512_CORE_AMX",
                                            "AVX512_CORE_AMX_FP16",
                                            "AVX10_2_512",
                                            "ADVANCED_SIMD",
                                            "SVE_128",
                                            "SVE_256"};
static const char *const dnnb_levels[] = {"avx512", "avx2", "neon", "portable"};

/* oneDNN has most of its kernels at a CPU's own level, which is also the one that programs run on. */
enum { SHARES_WITH_NO_LIMIT = 4 };

static configuration probe(const campaign_options *options, configuration asked)
{
    worker w = worker_new();
    worker_start(&w, options, &asked, 0, 0);
    int status = -1;
    if (waitpid(w.process, &status, 0) != w.process || status != 0) {
        printf("A worker cannot start with ");
        print_environment(&asked);
        printf("\n%s", w.shared->report);
        exit(EXIT_FAILURE);
    }
    asked.found = w.shared->found;
    worker_destroy(&w);
    return asked;
}

static bool is_listed(const configuration *list, int count, identity found)
{
    for (int i = 0; i < count; i++)
        if (list[i].found.onednn_isa == found.onednn_isa &&
            strcmp(list[i].found.onednn_version, found.onednn_version) == 0)
            return true;
    return false;
}

/* Appends the levels of one oneDNN, and returns the new count. */
static int add_library(const campaign_options *options, const onednn_library *library, configuration *list, int count)
{
    const int first = count;
    for (int i = 0; i < COUNT(onednn_levels); i++) {
        list[count] = probe(options, (configuration){.library = library, .onednn_level = onednn_levels[i]});
        if (!is_listed(list, count, list[count].found))
            count++;
        else if (i == 0)
            return count; /* this version has come before */
    }
    printf("oneDNN %s, %s:", list[first].found.onednn_version, library ? library->original : "as linked");
    for (int i = first; i < count; i++)
        printf(" %s", list[i].onednn_level);
    printf("\n");
    for (int share = 1; share < SHARES_WITH_NO_LIMIT; share++)
        list[count++] = list[first];
    return count;
}

const configuration *list_configurations(const campaign_options *options, int *count)
{
    const int most = (1 + options->library_count) * (COUNT(onednn_levels) + SHARES_WITH_NO_LIMIT);
    configuration *of_onednn = SCRATCH(configuration, most), *all = SCRATCH(configuration, most * COUNT(dnnb_levels));
    int onednn_count = add_library(options, NULL, of_onednn, 0);
    for (int i = 0; i < options->library_count; i++)
        onednn_count = add_library(options, library_copy(options->libraries[i]), of_onednn, onednn_count);

    *count = 0;
    printf("dnnb %s:", dnnb_version_string());
    for (int i = 0; i < COUNT(dnnb_levels); i++) {
        if (strcmp(probe(options, (configuration){.dnnb_level = dnnb_levels[i]}).found.dnnb_isa, dnnb_levels[i]) != 0)
            continue;
        printf(" %s", dnnb_levels[i]);
        for (int j = 0; j < onednn_count; j++) {
            all[*count] = of_onednn[j];
            all[(*count)++].dnnb_level = dnnb_levels[i];
        }
    }
    printf("\n");
    return all;
}
