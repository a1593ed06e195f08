#include "primitives/frame/packing.h"

static bool can_pack(const microkernel *kernel, matrix from, window place)
{
    const bool reads_type = kernel->a_type != DNNB_BF16 || from.type == DNNB_BF16 || from.type == DNNB_F32;
    return reads_type && is_evenly_spaced(from, place);
}

/* Terms that the microkernel cannot pack where they lie reach it through a buffer, a panel's lines at a time. */
static void pack_staged(const microkernel *kernel, matrix from, window place, packing_order order, bool toggle,
                        panels to)
{
    enum { MAX_NR = 64, PIECE_TERMS = 64 };
    _Alignas(CACHE_LINE) uint32_t buffer[MAX_NR * PIECE_TERMS];
    const plane staged = {buffer, PIECE_TERMS};
    for (int64_t line = 0; line < place.rows; line += kernel->nr)
        for (int64_t term = 0; term < place.columns; term += PIECE_TERMS) {
            const window piece = {place.row + line, place.column + term, min(kernel->nr, place.rows - line),
                                  min(PIECE_TERMS, place.columns - term)};
            stage_in(kernel->sums, from, piece, staged);
            const strided_block terms = as_strided_block(kernel->sums, staged, piece.rows, piece.columns);
            kernel->pack(&terms, order, toggle, packed_from(kernel, to, order, line, words_for(kernel, term)));
        }
}

void dnnb_pack(const microkernel *kernel, matrix from, window place, packing_order order, bool toggle, panels to)
{
    if (!kernel->pack && order == TERMS_DOWN)
        dnnb_stage_panels(kernel->sums, transposed(from), flipped(place), to);
    else if (!kernel->pack)
        dnnb_stage_panels(kernel->sums, from, place, to);
    else if (!can_pack(kernel, from, place))
        pack_staged(kernel, from, place, order, toggle, to);
    else
        kernel->pack(&(strided_block){.data = matrix_at(from, place.row, place.column),
                                      .type = from.type,
                                      .rows = place.rows,
                                      .columns = place.columns,
                                      .row_stride = nest_stride(from.rows),
                                      .column_stride = nest_stride(from.columns)},
                     order, toggle, to);
}
