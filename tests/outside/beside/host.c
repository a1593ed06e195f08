/* usage: host [global|local LIBRARY]...
   Loads the libraries in that order. Then the framework and dnnb take turns, wherever the two are. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LIBRARIES = 3 };

static void *libraries[MAX_LIBRARIES];

static bool passes(const char *check)
{
    for (int i = 0; i < MAX_LIBRARIES && libraries[i]; i++) {
        bool (*function)(void) = (bool (*)(void))dlsym(libraries[i], check);
        if (function)
            return function();
    }
    fprintf(stderr, "nothing defines %s\n", check);
    return false;
}

int main(int argc, char **argv)
{
    libraries[0] = dlopen(NULL, RTLD_NOW);
    for (int i = 1; i < MAX_LIBRARIES && 2 * i < argc; i++) {
        libraries[i] = dlopen(argv[2 * i], RTLD_NOW | (strcmp(argv[2 * i - 1], "global") ? RTLD_LOCAL : RTLD_GLOBAL));
        if (!libraries[i]) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
    }
    return !(passes("check_dnnb") && passes("check_framework") && passes("check_dnnb"));
}
