/* What a file of the suite includes. Tests take only Test() and skipping from Criterion, and assert through the
   harness, so they also run without it: under the sanitizers, or in an emulator. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include "support/support.h"

/* The emulated builds have only a stand-in. */
#ifndef HAS_ONEDNN
#define HAS_ONEDNN 1
#endif

/* For a test that takes seconds however few trials are drawn, because its sizes are its point. */
#define SKIP_IN_A_SHORT_RUN() \
    do {                      \
        if (is_short_run())   \
            SKIP();           \
    } while (0)

#ifdef WITHOUT_CRITERION
void test_enlist(const char *name, void (*body)(void));
_Noreturn void test_skip(void);

#define SKIP() test_skip()
#define Test(suite, name)                                                  \
    static void suite##_##name(void);                                      \
    __attribute__((constructor)) static void enlist_##suite##_##name(void) \
    {                                                                      \
        test_enlist(#suite "/" #name, suite##_##name);                     \
    }                                                                      \
    static void suite##_##name(void)
#else
#include <criterion/criterion.h>

#define SKIP() cr_skip_test()
#endif

#endif
