/* The two gradients of a contraction, each a contraction itself. */
#include <string.h>

#include "frame/check.h"
#include "product/indices.h"

dnnb_status dnnb_check_gradient_arguments(dnnb_stream *stream, double alpha, dnnb_input a, dnnb_input b, dnnb_input dc,
                                          dnnb_output da, dnnb_output db)
{
    const bool reads_a = db.desc && alpha != 0, reads_b = da.desc && alpha != 0;
    const unsigned gradient = GRADIENT | OPTIONAL | IN_TURN;
    CHECK_ARGUMENTS(stream, ARGUMENT(a, reads_a ? 0 : UNREAD),
                    ARGUMENT(b, (reads_b ? 0 : UNREAD) | (db.desc ? 0 : OPTIONAL)),
                    ARGUMENT(dc, reads_a || reads_b ? 0 : UNREAD), ARGUMENT(da, gradient), ARGUMENT(db, gradient));
    CHECK_SAME_SHAPE(da, a);
    CHECK_SAME_SHAPE(db, b);
    return DNNB_OK;
}

index_map dnnb_gradient_map(const index_map *map, product_tensor of)
{
    index_map gradient = *map;
    memcpy(gradient.axes[of], map->axes[OPERAND_C], sizeof gradient.axes[of]);
    memcpy(gradient.axes[OPERAND_C], map->axes[of], sizeof gradient.axes[of]);
    return gradient;
}

dnnb_status dnnb_contract_gradients(dnnb_stream *stream, const index_map *map, dnnb_input a, dnnb_input b,
                                    dnnb_input dc, dnnb_output da, dnnb_output db, double alpha, double beta_da,
                                    double beta_db)
{
    if (da.desc) {
        const index_map for_a = dnnb_gradient_map(map, OPERAND_A);
        TRY(dnnb_contract(stream, &for_a, dc, b, da, alpha, beta_da));
    }
    if (db.desc) {
        const index_map for_b = dnnb_gradient_map(map, OPERAND_B);
        TRY(dnnb_contract(stream, &for_b, a, dc, db, alpha, beta_db));
    }
    return DNNB_OK;
}
