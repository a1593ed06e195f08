/* Everything that the harness makes belongs to the thread that asked for it, and lasts until scratch_release. A test
   frees nothing itself; a thread that it starts calls scratch_release before it ends. */
#ifndef TESTS_SCRATCH_H
#define TESTS_SCRATCH_H

#include <stddef.h>
#include <stdint.h>

/* count zeroed objects. */
#define SCRATCH(type, count) ((type *)scratch_new((size_t)(count) * sizeof(type), NULL))

/* Zeroed memory. finish, unless NULL, is called on it just before it is freed. */
void *scratch_new(size_t bytes, void (*finish)(void *));
void *scratch_copy(const void *source, size_t bytes);
/* Calls visit on every block that was made with this finish. */
void scratch_visit(void (*finish)(void *), void (*visit)(void *));
void scratch_release(void);

#endif
