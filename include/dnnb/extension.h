/* For a library that is built on dnnb, and reports errors and reads options as dnnb does. dnnb.h leaves this out. */
#ifndef DNNB_EXTENSION_H
#define DNNB_EXTENSION_H

#include "tensor.h"

DNNB_BEGIN_DECLS

/* Sets the text of this thread's dnnb_last_error, which may be one of the arguments. */
#ifdef __GNUC__
__attribute__((cold, format(printf, 1, 2)))
#endif
DNNB_API void
dnnb_describe_failure(const char *format, ...);

/* "[2, 3]", for a message. Values past DNNB_MAX_RANK are left out. */
typedef struct {
    char text[DNNB_MAX_RANK * sizeof "-9223372036854775808, "];
} dnnb_shape_text;

DNNB_API dnnb_shape_text dnnb_list_text(int count, const int64_t *values);

/* out, of size bytes, holds the defaults. Unless given is NULL, it takes their place. It may be an earlier release's
   struct, whose missing fields count as 0, or a later one's, whose further fields must be 0. A message uses the names.
 */
DNNB_API dnnb_status dnnb_read_options(const char *name, const void *given, void *out, size_t size,
                                       const char *init_macro);

DNNB_END_DECLS
#endif
