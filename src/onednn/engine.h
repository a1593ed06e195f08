/* The devices, their engines, and oneDNN's statuses. */
#ifndef DNNB_ONEDNN_ENGINE_H
#define DNNB_ONEDNN_ENGINE_H

#include <dnnb/onednn.h>

#include "support/error.h"

/* Made on first use and shared by all streams until the process ends. */
dnnb_status dnnb_cpu_engine(dnnl_engine_t *out);

dnnb_status dnnb_from_onednn_status(dnnl_status_t status, const char *doing);

#define TRY_ONEDNN(expression, doing) TRY(dnnb_from_onednn_status(expression, doing))

#endif
