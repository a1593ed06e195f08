#include "check.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NOTE_BYTES = 512, NOTES_BYTES = 8192 };

static _Thread_local char notes[NOTES_BYTES];
static _Thread_local void (*failure_handler)(const char *);

/* A guard page may be hit by any thread of a team, so the crash handler cannot use its own thread's notes. */
static const char *crash_notes;
static struct sigaction earlier_action;

void note(const char *format, ...)
{
    char line[NOTE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const size_t used = strlen(notes);
    snprintf(notes + used, sizeof notes - used, "  %s\n", line);
}

const char *notes_text(void)
{
    return notes;
}

void notes_clear(void)
{
    notes[0] = '\0';
}

/* On return the fault happens again, and goes to whoever handled it before. */
static void print_notes(int signal_number)
{
    sigaction(signal_number, &earlier_action, NULL);
    if (write(STDERR_FILENO, crash_notes, strlen(crash_notes)) < 0)
        _exit(EXIT_FAILURE);
}

void notes_print_on_crash(void)
{
    const struct sigaction action = {.sa_handler = print_notes};
    crash_notes = notes;
    sigaction(SIGSEGV, &action, &earlier_action);
}

void check_set_handler(void (*handler)(const char *))
{
    failure_handler = handler;
}

void exit_if_isa_is_missing(void)
{
    const char *wanted = getenv("DNNB_MAX_ISA");
    if (wanted && strcmp(wanted, dnnb_isa()) != 0) {
        printf("Skipped: this CPU runs %s, not %s.\n", dnnb_isa(), wanted);
        exit(EXIT_SKIPPED);
    }
}

void check_fail(const char *file, int line, const char *format, ...)
{
    char message[2 * NOTE_BYTES], report[2 * NOTES_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    snprintf(report, sizeof report, "%s:%d: %s\n%s", file, line, message, notes);
    if (failure_handler)
        failure_handler(report);
    fputs(report, stderr);
    abort();
}

void check_eq(const char *file, int line, const char *what, int64_t actual, int64_t expected)
{
    if (actual != expected)
        check_fail(file, line, "%s is %" PRId64 ", not %" PRId64, what, actual, expected);
}

void check_status(const char *file, int line, const char *what, dnnb_status actual, dnnb_status expected)
{
    if (actual != expected)
        check_fail(file, line, "%s gave %s, not %s (last error: %s)", what, dnnb_status_name(actual),
                   dnnb_status_name(expected), dnnb_last_error());
}

void check_has(const char *file, int line, const char *text, const char *const *words)
{
    for (; *words; words++)
        if (!strstr(text, *words))
            check_fail(file, line, "\"%s\" lacks \"%s\"", text, *words);
}
