/* The rule for handing oneDNN's objects to a program, and for taking its own. */
#ifndef DNNB_DESCRIPTORS_INTEROP_H
#define DNNB_DESCRIPTORS_INTEROP_H

#include "support/error.h"

/* Refuses a program whose own calls to oneDNN reach another build than dnnb's, with other layouts for those objects. */
dnnb_status dnnb_check_programs_onednn(void);

#endif
