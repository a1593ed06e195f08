/* The version, statuses and error messages. */
#ifndef DNNB_BASE_H
#define DNNB_BASE_H

#include <stddef.h>
#include <stdint.h>

#define DNNB_VERSION_MAJOR 0
#define DNNB_VERSION_MINOR 2
#define DNNB_VERSION_PATCH 0
#define DNNB_VERSION (DNNB_VERSION_MAJOR * 10000 + DNNB_VERSION_MINOR * 100 + DNNB_VERSION_PATCH)

#define DNNB_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define DNNB_BEGIN_DECLS extern "C" {
#define DNNB_END_DECLS }
#else
#define DNNB_BEGIN_DECLS
#define DNNB_END_DECLS
#endif

DNNB_BEGIN_DECLS

typedef enum {
    DNNB_OK = 0,
    DNNB_BAD_ARGUMENT = 1,  /* a NULL or misaligned pointer, or a value out of range */
    DNNB_BAD_SHAPE = 2,     /* a negative size, a rank out of range, or shapes that do not fit together */
    DNNB_BAD_TYPE = 3,      /* no such type, or one that this argument cannot have */
    DNNB_BAD_LAYOUT = 4,    /* an output that overlaps itself or another tensor */
    DNNB_TOO_LARGE = 5,     /* a count or a span that overflows 63 bits */
    DNNB_UNSUPPORTED = 6,   /* a valid request that this version cannot serve */
    DNNB_NO_DEVICE = 7,     /* no such device */
    DNNB_NO_MEMORY = 8,     /* an allocation failed */
    DNNB_BACKEND_FAILED = 9 /* a library underneath returned an error */
} dnnb_status;

/* The enumerator as text, such as "DNNB_BAD_SHAPE". Never NULL. */
DNNB_API const char *dnnb_status_name(dnnb_status status);

/* Why this thread's latest failed call failed, or "" if none has:
       dnnb_matmul_forward: a is [2, 3] and b is [4, 5]: inner sizes 3 and 4 differ
   The text is valid until the thread's next failure. */
DNNB_API const char *dnnb_last_error(void);

/* Sets this thread's message to "function: message" and returns status, so that a library built on dnnb can report
   through dnnb_last_error too. message may be dnnb_last_error() itself. */
DNNB_API dnnb_status dnnb_set_last_error(dnnb_status status, const char *function, const char *message);

/* The version of the library that is running, as DNNB_VERSION encodes it and as "major.minor.patch". */
DNNB_API int dnnb_version(void);
DNNB_API const char *dnnb_version_string(void);
/* The version of the oneDNN that it runs on, encoded likewise: 31304 is 3.13.4. */
DNNB_API int dnnb_onednn_version(void);

/* The instruction set of dnnb's own kernels: "portable", "avx2", "avx512" or "neon". It is the best that the CPU has,
   unless the environment variable DNNB_MAX_ISA names a lower one. */
DNNB_API const char *dnnb_isa(void);

DNNB_END_DECLS
#endif
