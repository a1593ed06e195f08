/* Raw oneDNN with no dnnb call in the way. Everything lasts until the end of the case. */
#ifndef BENCH_PEER_ONEDNN_H
#define BENCH_PEER_ONEDNN_H

#include <oneapi/dnnl/dnnl.h>
#include <string.h>

#include "operands/operations.h"

/* A primitive, bound to its memory and to a stream and a scratchpad of its own. */
typedef struct {
    dnnl_primitive_t primitive;
    dnnl_stream_t stream;
    const char *implementation;
    int count;
    dnnl_exec_arg_t arguments[20];
} bound_primitive;

/* The built-in cases use bf16 only where the CPU has the instructions, and neither dnnb nor oneDNN is capped below
   them. Elsewhere oneDNN has no bf16 product or emulates it, and PyTorch's takes minutes. */
static inline bool cpu_computes(dnnb_dtype type)
{
    const bool has_bf16 =
        (dnnl_get_effective_cpu_isa() & dnnl_cpu_isa_avx512_core_bf16) == dnnl_cpu_isa_avx512_core_bf16;
    return type != DNNB_BF16 || (has_bf16 && strcmp(dnnb_isa(), "avx512") == 0);
}

void must_onednn(dnnl_status_t status);
dnnl_engine_t onednn_engine(void);
dnnl_memory_desc_t onednn_layout(tensor t);
dnnl_memory_desc_t onednn_tagged_layout(tensor t, dnnl_format_tag_t tag);
dnnl_primitive_attr_t onednn_attributes(bool accumulate);
/* Takes the plan over, and binds the scratchpad. */
bound_primitive *onednn_build(dnnl_primitive_desc_t plan);
/* NULL data asks for a new buffer. Returns the buffer. */
void *onednn_attach(bound_primitive *bound, const_dnnl_primitive_desc_t plan, int role, void *data);
void onednn_run(const bound_primitive *bound);

/* c = a * b, or c += a * b. */
bound_primitive *onednn_matmul(product p, bool accumulate);
/* The product reads b in the layout that oneDNN prefers, from where *reorder puts it. */
bound_primitive *onednn_matmul_reordered(product p, bound_primitive **reorder);

contender *add_onednn_primitive(const char *name, bound_primitive *bound);
/* Describes, builds and destroys the primitive in each call, with oneDNN's own cache on. */
contender *add_onednn_matmul_rebuilt(const char *name, product p);

#endif
