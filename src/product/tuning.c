#include "product/tuning.h"

#include <math.h>

#include "support/memory.h"

/* clang-format off */

/* AVX2, tuned on Zen 3. NEON and the portable kernels take it too, and have not been timed. */
static const product_tuning narrow_vectors = {
    .shares = {.b_in_l2 = 3.0 / 8, .a_in_l2 = 1.0 / 8, .least_a_in_l1 = 9.0 / 32, .most_a_in_l1 = 3.0 / 4,
               .column_in_l1 = 1.0 / 2, .passing_b_in_l1 = 2.0 / 3, .slab_in_l2 = 1.0 / 2},
    .largest = {.tile_m = 1536, .tile_n = 1024, .tile_n_in_passes = 4096, .buffered_tile_bytes = 3 << 20, .mc = 96},
    .passes = {.most_rows = 12, .least_columns = 128, .terms_per_tile = 8, .most_terms = 16, .passes_in_kc = 32},
    .cycles = {.copy = 0.25, .transpose = 0.5, .gather = 1.25, .update = 2, .dot_end = 4,
               .shared_row = 300, .call = 50},
    .least_nc_panels = 4,       .most_rows_for_narrow_nc = 384,
    .usual_kc = 768,            .kc_of_unpacked_b = 512,
    .most_rows_for_any_b = 12,  .most_rows_for_aligned_b = 12,
    .most_dot_columns = 32,     .most_dot_vectors = INFINITY,
};

/* AVX-512, where a vector is a whole cache line. The last three lines were tuned on Zen 5, and the rest are Zen 3's. */
static const product_tuning line_vectors = {
    .shares = {.b_in_l2 = 3.0 / 8, .a_in_l2 = 1.0 / 8, .least_a_in_l1 = 9.0 / 32, .most_a_in_l1 = 3.0 / 4,
               .column_in_l1 = 1.0 / 2, .passing_b_in_l1 = 2.0 / 3, .slab_in_l2 = 1.0 / 2},
    .largest = {.tile_m = 1536, .tile_n = 1024, .tile_n_in_passes = 4096, .buffered_tile_bytes = 3 << 20, .mc = 96},
    .passes = {.most_rows = 12, .least_columns = 128, .terms_per_tile = 8, .most_terms = 16, .passes_in_kc = 32},
    .cycles = {.copy = 0.25, .transpose = 0.5, .gather = 1.25, .update = 2, .dot_end = 4,
               .shared_row = 300, .call = 50},
    .least_nc_panels = 4,       .most_rows_for_narrow_nc = 384,
    .usual_kc = 768,            .kc_of_unpacked_b = 512,
    .most_rows_for_any_b = 32,  .most_rows_for_aligned_b = 256,
    .most_dot_columns = 32,     .most_dot_vectors = 0.5,
};

/* clang-format on */

const product_tuning *dnnb_product_tuning(const microkernel *kernel)
{
    return kernel->sums->lanes * kernel->sums->bytes == CACHE_LINE ? &line_vectors : &narrow_vectors;
}
