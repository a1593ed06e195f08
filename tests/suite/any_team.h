/* For the operations that promise the same bits on any team. */
#ifndef TESTS_SUITE_ANY_TEAM_H
#define TESTS_SUITE_ANY_TEAM_H

#include "support/support.h"

/* Every other trial is all f64, where a change in the order of a sum is not rounded away. */
static inline void check_same_on_any_team(const char *name, int count)
{
    static const int teams[] = {2, 3, 7, 64};
    for (trial t = trials(count); trial_next(&t);) {
        if (t.seed % 2)
            style_set_type(DNNB_F64);
        const test_call alone = call_draw(operation_named(name), LARGE_CALL), shared = call_clone(&alone);
        CHECK_OK(call_run(&alone, stream_new(t.route, 1)));
        for (int i = 0; i < COUNT(teams); i++) {
            note("a team of %d", teams[i]);
            CHECK_OK(call_run(&shared, stream_new(t.route, teams[i])));
            check_same_outputs(&alone, &shared);
        }
    }
}

#endif
