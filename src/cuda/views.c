#include "cuda/views.h"

_Static_assert(MAX_GPU_LOOPS >= MAX_AXES + 2, "a gpu_view holds the loops of any view");

void dnnb_gpu_view(gpu_view *out, const view *of, bool transpose)
{
    const nest *indices[INDICES] = {[INDEX_BATCH] = &of->batch,
                                    [INDEX_ROW] = transpose ? &of->columns : &of->rows,
                                    [INDEX_COLUMN] = transpose ? &of->rows : &of->columns};
    out->data = of->data;
    out->type = of->type;
    uint8_t count = 0;
    for (int index = 0; index < INDICES; index++) {
        out->first_loop[index] = count;
        for (const loop *each = indices[index]->loops; each < indices[index]->loops + indices[index]->depth; each++)
            out->loops[count++] = (gpu_loop){each->size, each->stride};
    }
    out->first_loop[INDICES] = count;
}
