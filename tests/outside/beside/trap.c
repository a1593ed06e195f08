/* A framework with oneDNN linked in. The linker makes each of oneDNN's symbols another name for trap. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void trap(void)
{
    fputs("a call from dnnb or its oneDNN reached the program's\n", stderr);
    abort();
}

bool check_framework(void)
{
    return true;
}
