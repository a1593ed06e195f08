/* The embedding bags' calls, and their checks. */
#include "primitives/embedding_bag/embedding_bag.h"

#include "frame/check.h"

ASSERT_NO_PADDING(dnnb_embedding_bag_options, 6, 2);

static dnnb_status check_options(const dnnb_embedding_bag_options *given, bag_problem *problem)
{
    READ_OPTIONS(dnnb_embedding_bag_options, options, given, DNNB_EMBEDDING_BAG_OPTIONS_INIT);
    CHECK_RANGE(options.mode, DNNB_EMBEDDING_BAG_SUM, DNNB_EMBEDDING_BAG_MAX);
    CHECK_FLAG(options.has_last_offset);
    problem->options = options;
    return DNNB_OK;
}

static dnnb_status count_bags(bag_problem *problem)
{
    const dnnb_desc *indices = problem->indices.desc, *offsets = problem->offsets.desc;
    if (indices->rank != (offsets ? 1 : 2))
        return FAIL(DNNB_BAD_SHAPE, "indices is %s, but must be [count] with offsets, and [bags, length] without",
                    SHAPE(indices));
    if (offsets && (offsets->rank != 1 || offsets->dims[0] < problem->options.has_last_offset))
        return FAIL(DNNB_BAD_SHAPE, "offsets is %s, but must be [bags], or [bags + 1] under options.has_last_offset",
                    SHAPE(offsets));
    problem->bags = offsets ? offsets->dims[0] - problem->options.has_last_offset : indices->dims[0];
    return DNNB_OK;
}

/* by_bag is y or dy. */
static dnnb_status check_shapes(bag_problem *problem, const char *name, const dnnb_desc *by_bag)
{
    const dnnb_embedding_bag_options options = problem->options;
    const dnnb_input table = problem->table, indices = problem->indices, weights = problem->weights,
                     max_indices = problem->max_indices;
    if (table.desc->rank != 2)
        return FAIL(DNNB_BAD_SHAPE, "table is %s, but must be [rows, width]", SHAPE(table.desc));
    CHECK_RANGE(options.padding_index, -1, table.desc->dims[0] - 1);
    if ((weights.desc || problem->dweights.desc) && options.mode != DNNB_EMBEDDING_BAG_SUM)
        return FAIL(DNNB_BAD_ARGUMENT, "options.mode is %d, but only a sum has weights and dweights", options.mode);
    if (max_indices.desc && options.mode != DNNB_EMBEDDING_BAG_MAX)
        return FAIL(DNNB_BAD_ARGUMENT, "options.mode is %d, but only a maximum has max_indices", options.mode);
    TRY(count_bags(problem));
    const int64_t dims[] = {problem->bags, table.desc->dims[1]};
    TRY(dnnb_check_shape(name, by_bag, 2, dims));
    CHECK_SHAPE(max_indices, 2, dims);
    CHECK_SAME_SHAPE(weights, indices);
    return DNNB_OK;
}

/* These two take a problem that has its tensors. */
static dnnb_status check_forward(dnnb_stream *stream, const dnnb_embedding_bag_options *options, bag_problem *problem)
{
    const dnnb_input table = problem->table, indices = problem->indices, offsets = problem->offsets,
                     weights = problem->weights, max_indices = problem->max_indices;
    const dnnb_output y = problem->y;
    TRY(check_options(options, problem));
    CHECK_ARGUMENTS(stream, ARGUMENT(table, FLOATING_ONLY), ARGUMENT(indices, LABELS),
                    ARGUMENT(offsets, LABELS | OPTIONAL), ARGUMENT(weights, FLOATING_ONLY | OPTIONAL),
                    ARGUMENT(y, WRITTEN | FLOATING_ONLY), ARGUMENT(max_indices, WRITTEN | LABELS | OPTIONAL));
    TRY(check_shapes(problem, "y", y.desc));
    if (max_indices.desc && max_indices.desc->type == DNNB_S32 && table.desc->dims[0] - 1 > INT32_MAX)
        return FAIL(DNNB_BAD_TYPE, "table is %s, so max_indices must be s64", SHAPE(table.desc));
    return DNNB_OK;
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_embedding_bag_options *options, bag_problem *problem)
{
    const dnnb_output dtable = problem->dtable, dweights = problem->dweights;
    const dnnb_input table =
        dweights.desc ? problem->table : dnnb_in(problem->table.desc, NULL); /* which dtable may then overlap */
    const dnnb_input indices = problem->indices, offsets = problem->offsets, weights = problem->weights,
                     max_indices = problem->max_indices, dy = problem->dy;
    TRY(check_options(options, problem));
    const bool needs_winners = problem->options.mode == DNNB_EMBEDDING_BAG_MAX && dtable.desc;
    CHECK_ARGUMENTS(stream, ARGUMENT(table, FLOATING_ONLY | (dweights.desc ? 0 : UNREAD)), ARGUMENT(indices, LABELS),
                    ARGUMENT(offsets, LABELS | OPTIONAL), ARGUMENT(weights, FLOATING_ONLY | OPTIONAL),
                    ARGUMENT(max_indices, LABELS | (needs_winners ? 0 : OPTIONAL)), ARGUMENT(dy, FLOATING_ONLY),
                    ARGUMENT(dtable, GRADIENT | OPTIONAL), ARGUMENT(dweights, GRADIENT | OPTIONAL));
    TRY(check_shapes(problem, "dy", dy.desc));
    CHECK_SAME_SHAPE(dtable, table);
    CHECK_SAME_SHAPE(dweights, indices);
    return DNNB_OK;
}

dnnb_status dnnb_embedding_bag_forward(dnnb_stream *stream, const dnnb_embedding_bag_options *options, dnnb_input table,
                                       dnnb_input indices, dnnb_input offsets, dnnb_input weights, dnnb_output y,
                                       dnnb_output max_indices)
{
    bag_problem problem = {.table = table,
                           .indices = indices,
                           .offsets = offsets,
                           .weights = weights,
                           .y = y,
                           .max_indices = as_input(max_indices)};
    CHECK_THEN_RUN(stream, check_forward(stream, options, &problem), dnnb_run_bags_forward(stream, &problem));
}

dnnb_status dnnb_embedding_bag_backward(dnnb_stream *stream, const dnnb_embedding_bag_options *options,
                                        dnnb_input table, dnnb_input indices, dnnb_input offsets, dnnb_input weights,
                                        dnnb_input max_indices, dnnb_input dy, dnnb_output dtable, dnnb_output dweights)
{
    bag_problem problem = {.table = table,
                           .indices = indices,
                           .offsets = offsets,
                           .weights = weights,
                           .max_indices = max_indices,
                           .dy = dy,
                           .dtable = dtable,
                           .dweights = dweights};
    CHECK_THEN_RUN(stream, check_backward(stream, options, &problem), dnnb_run_bags_backward(stream, &problem));
}
