/* Assertions that need no test framework. A failure prints the notes of the case at hand: its seed, stream, options and
   tensors. So does a crash. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <dnnb/dnnb.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRINTF_LIKE(string) __attribute__((format(printf, string, (string) + 1)))

#define FAIL(...) check_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s", #condition))
#define CHECK_THAT(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))
#define CHECK_EQ(actual, expected) check_eq(__FILE__, __LINE__, #actual, (int64_t)(actual), (int64_t)(expected))
#define CHECK_STATUS(call, expected) check_status(__FILE__, __LINE__, #call, call, expected)
#define CHECK_OK(call) check_status(__FILE__, __LINE__, #call, call, DNNB_OK)
/* The text holds each of the strings that follow it. */
#define CHECK_HAS(text, ...) check_has(__FILE__, __LINE__, text, (const char *const[]){__VA_ARGS__, NULL})

/* Adds a line to this thread's notes. */
void note(const char *format, ...) PRINTF_LIKE(1);
const char *notes_text(void);
void notes_clear(void);
void notes_print_on_crash(void);

/* A failure on this thread goes to the handler, which must not return. Without one, it is printed and aborts. */
void check_set_handler(void (*handler)(const char *report));

enum { EXIT_SKIPPED = 77 }; /* as CTest takes it */

/* Exits as skipped if DNNB_MAX_ISA names a level that this CPU lacks. */
void exit_if_isa_is_missing(void);

_Noreturn void check_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
void check_eq(const char *file, int line, const char *what, int64_t actual, int64_t expected);
void check_status(const char *file, int line, const char *what, dnnb_status actual, dnnb_status expected);
void check_has(const char *file, int line, const char *text, const char *const *words);

#endif
