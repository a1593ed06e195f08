/* From pairs of axes to indices. */
#include "frame/check.h"
#include "primitives/contraction/contraction.h"

/* Adds one side of a pair to the tensor's paired axes. */
static dnnb_status claim_axis(int pair, const char *tensor, const dnnb_desc *desc, axis_set *paired, int *axis)
{
    const int given = *axis;
    if (given < -desc->rank || given >= desc->rank)
        return FAIL(DNNB_BAD_ARGUMENT, "pairs[%d].%s is %d, but %s is %s, with axes %d to %d", pair, tensor, given,
                    tensor, SHAPE(desc), -desc->rank, desc->rank - 1);
    *axis = given < 0 ? given + desc->rank : given;
    if (*paired & axis_bit(*axis))
        return FAIL(DNNB_BAD_ARGUMENT, "pairs[%d].%s is %d, but an earlier pair has axis %d of %s", pair, tensor, given,
                    *axis, tensor);
    *paired |= axis_bit(*axis);
    return DNNB_OK;
}

dnnb_status dnnb_map_pairs(int count, const dnnb_axis_pair *pairs, const dnnb_desc *a, const dnnb_desc *b,
                           index_map *map)
{
    REQUIRE_POINTER(b);
    CHECK_RANGE(count, 0, min(a->rank, b->rank));
    if (count > 0)
        REQUIRE_POINTER(pairs);
    map->count = 0;
    axis_set paired_a = 0, paired_b = 0;
    for (int pair = 0; pair < count; pair++) {
        int in_a = pairs[pair].a, in_b = pairs[pair].b;
        TRY(claim_axis(pair, "a", a, &paired_a, &in_a));
        TRY(claim_axis(pair, "b", b, &paired_b, &in_b));
        if (a->dims[in_a] != b->dims[in_b])
            return FAIL(DNNB_BAD_SHAPE, "a is %s and b is %s: pairs[%d] joins sizes %" PRId64 " and %" PRId64, SHAPE(a),
                        SHAPE(b), pair, a->dims[in_a], b->dims[in_b]);
        index_append(map, a->dims[in_a], axis_bit(in_a), axis_bit(in_b), 0);
    }
    const int rank = a->rank + b->rank - 2 * count;
    if (rank > DNNB_MAX_RANK)
        return FAIL(DNNB_BAD_SHAPE, "a is %s and b is %s: c would have rank %d, above %d", SHAPE(a), SHAPE(b), rank,
                    DNNB_MAX_RANK);
    for (int axis = 0; axis < a->rank; axis++)
        if (!(paired_a & axis_bit(axis)))
            index_append(map, a->dims[axis], axis_bit(axis), 0, axis_bit(map->count - count));
    for (int axis = 0; axis < b->rank; axis++)
        if (!(paired_b & axis_bit(axis)))
            index_append(map, b->dims[axis], 0, axis_bit(axis), axis_bit(map->count - count));
    return DNNB_OK;
}
