/* One table of kernels. The build chooses its instruction set and its arithmetic, and names it and its families. */
#include "kernels/loops/fill.h"
#include "kernels/loops/load.h"
#include "kernels/loops/store.h"
#include "kernels/loops/sum.h"

extern const struct row_kernels ROWS_TABLE;
extern const struct element_kernels ELEMENTS_TABLE;
extern const struct channel_kernels CHANNELS_TABLE;
extern const struct pixel_kernels PIXELS_TABLE;
extern const struct update_kernels UPDATES_TABLE;
extern const struct function_kernels FUNCTIONS_TABLE;
extern const struct reduction_kernels REDUCTIONS_TABLE;
extern const struct segment_kernels SEGMENTS_TABLE;
extern const struct cell_kernels CELLS_TABLE;
extern const struct statistic_kernels STATISTICS_TABLE;
extern const struct list_kernels LISTS_TABLE;
extern const struct random_kernels RANDOM_TABLE;

const kernel_table KERNEL_TABLE = {
    .type = WORK_TYPE,
    .bytes = sizeof(real),
    .lanes = LANES,
    .nr = NR,
    .converts_halves = CONVERTS_HALVES,
    .load = load,
    .store = store,
    .fill = fill,
    .sum = sum,
    .dot = dot,
#if FLOATING
    .rows = &ROWS_TABLE,
    .elements = &ELEMENTS_TABLE,
    .channels = &CHANNELS_TABLE,
    .pixels = &PIXELS_TABLE,
    .updates = &UPDATES_TABLE,
    .functions = &FUNCTIONS_TABLE,
    .reductions = &REDUCTIONS_TABLE,
    .segments = &SEGMENTS_TABLE,
    .cells = &CELLS_TABLE,
#endif
#if defined(ARITHMETIC_F64)
    .statistics = &STATISTICS_TABLE,
#endif
#if defined(ARITHMETIC_F64) || defined(ARITHMETIC_S64)
    .random = &RANDOM_TABLE,
#endif
#if defined(ARITHMETIC_S64)
    .lists = &LISTS_TABLE,
#endif
};
