/* A failure is described where it is found, and gets the name of the public function on its way out. */
#ifndef DNNB_SUPPORT_ERROR_H
#define DNNB_SUPPORT_ERROR_H

#include <dnnb/extension.h>

#define TRY(expression)                         \
    do {                                        \
        const dnnb_status tried = (expression); \
        if (tried != DNNB_OK)                   \
            return tried;                       \
    } while (0)

/* Sets this thread's message and yields status. A macro, so that compilers and analysers see which value it yields. */
#define FAIL(status, ...) (dnnb_describe_failure(__VA_ARGS__), (status))

#define REQUIRE_POINTER(pointer) TRY((pointer) ? DNNB_OK : FAIL(DNNB_BAD_ARGUMENT, "%s is NULL", #pointer))

/* "[2, 3]". The text lasts until the end of the full expression. */
#define LIST(count, values) (dnnb_list_text(count, values).text)

/* Puts the function's name in front of a failure's message. */
static inline dnnb_status dnnb_name_failure(const char *function, dnnb_status status)
{
    if (status != DNNB_OK)
        dnnb_set_last_error(status, function, dnnb_last_error());
    return status;
}

#endif
