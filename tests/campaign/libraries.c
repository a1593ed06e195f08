/* dnnb calls oneDNN by private names, so another version can stand in only once it has been given those too. */
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "campaign.h"

static bool run_copier(const char *original, const char *copy)
{
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        execl(ONEDNN_COPIER, ONEDNN_COPIER, original, copy, ONEDNN_STEM, ONEDNN_SONAME, (char *)NULL);
        perror(ONEDNN_COPIER);
        _exit(EXIT_FAILURE);
    }
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* The copy outlasts the run, for a failure's Repeat line, and is named after the original's path. */
const onednn_library *library_copy(const char *original)
{
    char *copy = SCRATCH(char, PATH_MAX), *path = SCRATCH(char, PATH_MAX);
    snprintf(copy, PATH_MAX, "%s/copy-of-%s", COPIES_FOLDER, original);
    for (char *letter = copy + strlen(COPIES_FOLDER "/"); *letter; letter++)
        if (strchr("/ :", *letter))
            *letter = '-';
    if (!run_copier(original, copy))
        exit(EXIT_FAILURE);
    CHECK(realpath(original, path));
    const onednn_library library = {original, copy, dirname(path)};
    return scratch_copy(&library, sizeof library);
}
