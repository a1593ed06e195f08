/* The linker sends the library's questions about the CPU through here, so that a test can change the answers. */
#ifndef TESTS_INTERNAL_PRETENCE_H
#define TESTS_INTERNAL_PRETENCE_H

#include <stdint.h>

/* Each holds for the calling thread, and adds to what it pretends already. */
void pretend_caches(int64_t l1_bytes, int64_t l2_bytes);
void pretend_to_lack(unsigned features);

#endif
