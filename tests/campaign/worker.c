/* Starts a worker process in a configuration. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "campaign.h"

enum { VARIABLES = 5 };

typedef struct {
    const char *name, *value; /* a variable with no value is left as it is */
} variable;

/* Every oneDNN 3 has the same interface, so a preloaded copy stands in for the one that dnnb was linked with.
   Teams are larger than most machines, so a thread that waits must give up its core. */
static void list_variables(const configuration *where, variable *list)
{
    list[0] = (variable){"LD_PRELOAD", where->library ? where->library->copy : NULL};
    list[1] = (variable){"ONEDNN_MAX_CPU_ISA", where->onednn_level};
    list[2] = (variable){"DNNB_MAX_ISA", where->dnnb_level};
    list[3] = (variable){"OMP_WAIT_POLICY", "passive"};
    list[4] = (variable){"LD_LIBRARY_PATH", where->library ? where->library->folder : NULL};
}

void print_environment(const configuration *where)
{
    variable list[VARIABLES];
    list_variables(where, list);
    for (int i = 0; i < VARIABLES; i++) {
        const char *value = list[i].value ? list[i].value : getenv(list[i].name);
        if (value)
            printf("%s=%s ", list[i].name, value);
    }
}

worker worker_new(void)
{
    worker w = {.file = tmpfile()};
    CHECK(w.file);
    CHECK_EQ(ftruncate(fileno(w.file), sizeof(progress)), 0);
    w.shared = mmap(NULL, sizeof(progress), PROT_READ | PROT_WRITE, MAP_SHARED, fileno(w.file), 0);
    CHECK(w.shared != MAP_FAILED);
    return w;
}

void worker_destroy(worker *w)
{
    munmap(w->shared, sizeof(progress));
    fclose(w->file);
}

static _Noreturn void become_worker(const worker *w, const char *program)
{
    variable list[VARIABLES];
    list_variables(w->where, list);
    for (int i = 0; i < VARIABLES; i++)
        if (list[i].value)
            CHECK_EQ(setenv(list[i].name, list[i].value, true), 0);
    char file[NAME_BYTES];
    snprintf(file, sizeof file, "%d", fileno(w->file));
    execlp(program, program, "--worker", file, (char *)NULL);
    perror(program);
    _exit(EXIT_FAILURE);
}

void worker_start(worker *w, const campaign_options *options, const configuration *where, int64_t first_seed,
                  int64_t end_seed)
{
    *w->shared = (progress){
        .seed = first_seed, .end_seed = end_seed, .timeout = options->timeout, .preloaded = where->library != NULL};
    w->where = where;
    w->first_seed = first_seed;
    fflush(stdout);
    w->process = fork();
    CHECK(w->process >= 0);
    if (w->process == 0)
        become_worker(w, options->program);
}
