/* Descriptors that a thread keeps between calls, since making them takes a tenth of a tiny call. */
#ifndef EXTENSION_SPARES_H
#define EXTENSION_SPARES_H

#include <dnnb/dnnb.h>

/* *desc is to be set, and then returned. */
dnnb_status borrow_desc(dnnb_desc **desc);
/* Ignores NULL. */
void return_desc(dnnb_desc *desc);

#endif
