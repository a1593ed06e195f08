/* Runs the suite without Criterion, each test in a process of its own. It takes Criterion's --filter "suite/name".

   Criterion 2.4 has no way to run a test in the calling process, and its workers do not suit three of our builds:
   - It maps their shared memory at a random address, which ThreadSanitizer nearly always refuses. The run then ends
     with "Could not initialize inheritable arena" or a crash (https://github.com/Snaipe/Criterion/issues/274).
   - It starts each one by executing the program again. Under qemu-user that fails with ENOEXEC, unless root has
     registered the emulator with the kernel's binfmt_misc.
   - Under AddressSanitizer, starting the program again for each test nearly doubles the time of a short run. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "suite.h"

enum { MAX_TESTS = 4096 };

/* The first two are exit statuses. */
typedef enum { PASSED = EXIT_SUCCESS, SKIPPED = EXIT_SKIPPED, FAILED } outcome;

static struct {
    const char *name;
    void (*body)(void);
} tests[MAX_TESTS];
static int test_count;

void test_enlist(const char *name, void (*body)(void))
{
    CHECK(test_count < MAX_TESTS);
    tests[test_count].name = name;
    tests[test_count++].body = body;
}

void test_skip(void)
{
    exit(SKIPPED);
}

static _Noreturn void run_and_exit(int test)
{
    notes_print_on_crash();
    tests[test].body();
    exit(PASSED);
}

#ifdef UNDER_THREAD_SANITIZER
/* ThreadSanitizer has a thread of its own, and dnnb starts no team in a child that was forked from a process with
   threads. So there each test must be a new program, or it would have no races to find. */
static const bool needs_a_new_program = true;
#else
static const bool needs_a_new_program = false;
#endif

static outcome run(const char *program, int test)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0 && !needs_a_new_program)
        run_and_exit(test);
    if (child == 0) {
        execl(program, program, "--in-process", tests[test].name, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    int status = -1;
    if (child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status))
        return FAILED;
    return WEXITSTATUS(status) == PASSED ? PASSED : WEXITSTATUS(status) == SKIPPED ? SKIPPED : FAILED;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < test_count && argc == 3 && strcmp(argv[1], "--in-process") == 0; i++)
        if (strcmp(argv[2], tests[i].name) == 0)
            run_and_exit(i);
    CHECK_THAT(argc == 1 || (argc == 3 && strcmp(argv[1], "--filter") == 0), "usage: %s [--filter pattern]", argv[0]);
    exit_if_isa_is_missing();
    int tested = 0, failing = 0;
    for (int i = 0; i < test_count; i++) {
        if (argc == 3 && fnmatch(argv[2], tests[i].name, 0) != 0)
            continue;
        const outcome result = run(argv[0], i);
        printf("[%s] %s\n", result == PASSED ? "PASS" : result == SKIPPED ? "SKIP" : "FAIL", tests[i].name);
        tested += result != SKIPPED;
        failing += result == FAILED;
    }
    printf("Tested: %d | Failing: %d\n", tested, failing);
    return failing ? EXIT_FAILURE : EXIT_SUCCESS;
}
