#include "running.h"

#include "errors.h"

bool enter_library(library_visit *visit, stream_settings settings, const char *profiled_as, bool releases_gil)
{
    visit->outer_settings = settings;
    if (!check_status(swap_settings(&visit->outer_settings), NULL))
        return false;
    visit->record = profiled_as ? start_record(profiled_as) : NULL;
    visit->released_gil = releases_gil ? PyEval_SaveThread() : NULL;
    return true;
}

void leave_library(library_visit *visit)
{
    if (visit->released_gil)
        PyEval_RestoreThread(visit->released_gil);
    end_record(visit->record);
    if (visit->outer_settings.route != KEEP_SETTING || visit->outer_settings.math != KEEP_SETTING)
        swap_settings(&visit->outer_settings);
}
