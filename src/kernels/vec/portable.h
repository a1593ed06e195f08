/* Any CPU: 16-byte vectors, which the compiler maps to whatever the architecture's baseline has. */
#define VEC_BYTES 16
#define VEC_REGISTERS 16

#include "kernels/vec/types.h"
