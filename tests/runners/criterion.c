/* Criterion runs each test in a process of its own, which passes through the constructor but not through main. */
#include <criterion/options.h>
#include <stdlib.h>

#include "suite.h"

static void report_to_criterion(const char *report)
{
    cr_assert_fail("%s", report);
}

__attribute__((constructor)) static void connect_harness(void)
{
    check_set_handler(report_to_criterion);
    notes_print_on_crash();
}

int main(int argc, char **argv)
{
    exit_if_isa_is_missing();
    struct criterion_test_set *tests = criterion_initialize();
    criterion_options.jobs = 1; /* the tests start teams of their own */
    const bool passed = !criterion_handle_args(argc, argv, true) || criterion_run_all_tests(tests);
    criterion_finalize(tests);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
