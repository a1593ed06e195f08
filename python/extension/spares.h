/* Descriptors that a thread keeps between calls, so that a tiny call allocates none. */
#ifndef EXTENSION_SPARES_H
#define EXTENSION_SPARES_H

#include <dnnb/dnnb.h>

/* *desc is to be set, and then returned. */
dnnb_status borrow_desc(dnnb_desc **desc);
/* Ignores NULL. */
void return_desc(dnnb_desc *desc);

#endif
