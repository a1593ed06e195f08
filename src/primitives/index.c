/* Selecting and adding by index: the indexed frame, with the axis for the table's rows and all the others for its
 * columns. */
#include <dnnb/index.h>

#include "frame/check.h"
#include "frame/indexed.h"

ASSERT_NO_PADDING(dnnb_index_select_options, 2, 2);
ASSERT_NO_PADDING(dnnb_index_add_options, 3, 2);

/* Sums of shorter runs would leave most of each vector empty. */
enum { MIN_SUMMED_RUN = 4 };

typedef struct {
    dnnb_input whole, indices, selected;
    double alpha, beta;
    int axis;
    bool wraps;
} index_problem;

/* In the order of memory. For sums, a short innermost axis gives its place to the longest. */
static axis_list order_of_columns(const index_problem *problem, bool sums)
{
    const dnnb_desc *whole = problem->whole.desc;
    axis_list order = {0};
    for (int axis = 0; axis < whole->rank; axis++)
        if (axis != problem->axis && whole->dims[axis] > 1)
            axes_append(&order, axis);
    dnnb_axes_sort(&order, whole->strides);
    if (!sums || order.count < 2)
        return order;
    nest columns;
    dnnb_nest_init(&columns, &order, whole->dims, whole->strides);
    uint8_t *last = &order.at[order.count - 1];
    for (uint8_t *each = order.at; each < last && nest_run(&columns) < MIN_SUMMED_RUN; each++)
        if (whole->dims[*each] > whole->dims[*last]) {
            const uint8_t longer = *each;
            *each = *last;
            *last = longer;
        }
    return order;
}

static dnnb_status run(dnnb_stream *stream, const index_problem *problem, bool sums)
{
    const dnnb_desc *whole = problem->whole.desc, *selected = problem->selected.desc;
    const int axis = problem->axis, added = problem->indices.desc->rank - 1;
    grouping groups = {.rows = axes_between(axis, axis + 1), .columns = order_of_columns(problem, sums)};
    indexed_job job = {.beta = problem->beta};
    TRY(dnnb_read_indices(stream, problem->indices,
                          (index_range){whole->dims[axis], problem->wraps, "the axis has", "places"}, &job.indices));
    if (whole->elements == 0)
        return DNNB_OK;

    view table, by_token;
    dnnb_view_init(&table, problem->whole, whole->rank, whole->dims, &groups);
    groups.rows = axes_between(axis, axis + 1 + added);
    for (int i = 0; i < groups.columns.count; i++)
        groups.columns.at[i] = (uint8_t)(groups.columns.at[i] + (groups.columns.at[i] > axis ? added : 0));
    dnnb_view_init(&by_token, problem->selected, selected->rank, selected->dims, &groups);
    job.table = view_matrix(&table, 0);
    job.by_token = view_matrix(&by_token, 0);
    stream->own_kernel = sums ? "index_add" : "index_select";
    if (sums)
        return dnnb_run_scatter_add(stream, &job, &(scatter_terms){.alpha = problem->alpha, .skipped_row = -1});
    dnnb_run_gather(stream, &job);
    return DNNB_OK;
}

static dnnb_status check_shapes(int32_t axis, index_problem *problem)
{
    const dnnb_desc *whole = problem->whole.desc, *indices = problem->indices.desc;
    if (whole->rank == 0)
        return FAIL(DNNB_BAD_SHAPE, "whole is %s, which has no axis", SHAPE(whole));
    TRY(dnnb_check_axis("options.axis", axis, "whole", whole, &problem->axis));
    if (whole->rank - 1 + indices->rank > DNNB_MAX_RANK)
        return FAIL(DNNB_BAD_SHAPE, "whole is %s and indices is %s, so selected would have more than %d dimensions",
                    SHAPE(whole), SHAPE(indices), DNNB_MAX_RANK);
    int64_t dims[DNNB_MAX_RANK];
    int rank = 0;
    for (int own = 0; own < whole->rank; own++) {
        if (own != problem->axis)
            dims[rank++] = whole->dims[own];
        for (int i = 0; own == problem->axis && i < indices->rank; i++)
            dims[rank++] = indices->dims[i];
    }
    return dnnb_check_shape("selected", problem->selected.desc, rank, dims);
}

/* These two take a problem that has its tensors. */
static dnnb_status check_select(dnnb_stream *stream, const dnnb_index_select_options *given, index_problem *problem)
{
    const dnnb_input whole = problem->whole, indices = problem->indices, selected = problem->selected;
    READ_OPTIONS(dnnb_index_select_options, options, given, DNNB_INDEX_SELECT_OPTIONS_INIT);
    CHECK_FLAG(options.wraps);
    const bool only_copies = options.beta == 0 && dnnb_desc_type(whole.desc) == dnnb_desc_type(selected.desc);
    const unsigned types = only_copies || !whole.desc || !selected.desc ? MAY_BE_S64 : FLOATING_ONLY;
    CHECK_ARGUMENTS(stream, ARGUMENT(whole, types), ARGUMENT(indices, LABELS), ARGUMENT(selected, WRITTEN | types));
    problem->beta = options.beta;
    problem->wraps = options.wraps;
    return check_shapes(options.axis, problem);
}

static dnnb_status check_add(dnnb_stream *stream, const dnnb_index_add_options *given, index_problem *problem)
{
    const dnnb_input whole = problem->whole, indices = problem->indices, selected = problem->selected;
    READ_OPTIONS(dnnb_index_add_options, options, given, DNNB_INDEX_ADD_OPTIONS_INIT);
    CHECK_FLAG(options.wraps);
    CHECK_ARGUMENTS(stream, ARGUMENT(indices, LABELS), ARGUMENT(selected, FLOATING_ONLY), ARGUMENT(whole, GRADIENT));
    problem->alpha = options.alpha;
    problem->beta = options.beta;
    problem->wraps = options.wraps;
    return check_shapes(options.axis, problem);
}

dnnb_status dnnb_index_select(dnnb_stream *stream, const dnnb_index_select_options *options, dnnb_input whole,
                              dnnb_input indices, dnnb_output selected)
{
    index_problem problem = {.whole = whole, .indices = indices, .selected = as_input(selected)};
    CHECK_THEN_RUN(stream, check_select(stream, options, &problem), run(stream, &problem, false));
}

dnnb_status dnnb_index_add(dnnb_stream *stream, const dnnb_index_add_options *options, dnnb_input indices,
                           dnnb_input selected, dnnb_output whole)
{
    index_problem problem = {.whole = as_input(whole), .indices = indices, .selected = selected};
    CHECK_THEN_RUN(stream, check_add(stream, options, &problem), run(stream, &problem, true));
}
