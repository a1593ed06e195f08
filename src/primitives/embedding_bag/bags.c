/* From indices, offsets and weights to a list of segments. */
#include "primitives/embedding_bag/embedding_bag.h"

static dnnb_status read_starts(const bag_problem *problem, int64_t *starts)
{
    const dnnb_input offsets = problem->offsets;
    const int64_t count = problem->indices.desc->elements;
    starts[problem->bags] = count;
    if (!offsets.desc) {
        for (int64_t bag = 0; bag < problem->bags; bag++)
            starts[bag] = bag * problem->indices.desc->dims[1];
        return DNNB_OK;
    }
    const axis_list order = axes_between(0, 1);
    dnnb_copy_indices(offsets, &order, starts);
    for (int64_t i = 0; i < offsets.desc->elements; i++) {
        const int64_t least = i > 0 ? starts[i - 1] : 0;
        if (starts[i] < least || starts[i] > count)
            return FAIL(DNNB_BAD_ARGUMENT,
                        "offsets[%" PRId64 "] is %" PRId64 ", outside %" PRId64 " to %" PRId64
                        ": offsets do not fall, and stay within the indices",
                        i, starts[i], least, count);
    }
    return DNNB_OK;
}

/* rows and tokens have room for all the indices. The weights close up where they are. */
static void leave_out_padding(const bag_problem *problem, const kernel_table *kernels, int64_t *starts, int64_t *rows,
                              int64_t *tokens, bag_list *bags)
{
    const index_list indices = bags->segments.rows;
    void *weights = (void *)bags->segments.weights;
    int64_t kept = 0;
    for (int64_t bag = 0; bag < problem->bags; bag++) {
        const range entries = {starts[bag], starts[bag + 1]};
        starts[bag] = kept;
        for (int64_t token = entries.begin; token < entries.end; token++) {
            rows[kept] = list_at(indices, token);
            tokens[kept] = token;
            if (weights)
                set_work_value(kernels, weights, kept, work_value(kernels, weights, token));
            kept += rows[kept] != problem->options.padding_index;
        }
    }
    starts[problem->bags] = kept;
    bags->segments.rows = (index_list){rows, DNNB_S64, kept};
    bags->tokens = tokens;
}

dnnb_status dnnb_read_bags(dnnb_stream *stream, const bag_problem *problem, const kernel_table *kernels, bag_list *out)
{
    enum { CACHED_BYTES = 512 << 10 }; /* a smaller table stays in L2 */
    const dnnb_desc *table = problem->table.desc;
    *out = (bag_list){.segments = {.count = problem->bags,
                                   .averages = problem->options.mode == DNNB_EMBEDDING_BAG_MEAN,
                                   .is_scattered = table->elements > CACHED_BYTES / dtype_bytes(table->type)}};
    TRY(dnnb_read_indices(stream, problem->indices, ROWS_OF_TABLE(table->dims[0]), &out->segments.rows));
    const int64_t count = out->segments.rows.count, weights = problem->weights.desc ? count : 0;
    const bool has_padding = problem->options.padding_index >= 0;
    int64_t words = 0;
    if (!checked_add(problem->bags, 1 + weights + (has_padding ? 2 * count : 0), &words))
        return FAIL(DNNB_TOO_LARGE, "the workspace would overflow");
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_METHOD, words, sizeof(int64_t), &workspace));
    int64_t *starts = workspace, *rest = starts + problem->bags + 1;
    TRY(read_starts(problem, starts));
    out->segments.starts = starts;
    if (weights > 0) {
        view line;
        stage_in(kernels, view_by_token(&line, problem->weights), (window){0, 0, 1, count}, (plane){rest, 0});
        out->segments.weights = rest;
    }
    if (has_padding)
        leave_out_padding(problem, kernels, starts, rest + weights, rest + weights + count, out);
    return DNNB_OK;
}

/* A bag counts as one entry more, for its own row. */
static int64_t first_bag_of(const segment_list *bags, int64_t parts, int64_t part)
{
    const int64_t *starts = bags->starts, total = starts[bags->count] - starts[0] + bags->count;
    const int64_t before = part < parts ? share(total, parts, part).begin : total;
    range among = {0, bags->count};
    while (length(among) > 0) {
        const int64_t middle = among.begin + length(among) / 2;
        if (starts[middle] - starts[0] + middle < before)
            among.begin = middle + 1;
        else
            among.end = middle;
    }
    return among.begin;
}

range dnnb_share_of_bags(const segment_list *bags, int64_t parts, int64_t part)
{
    return (range){first_bag_of(bags, parts, part), first_bag_of(bags, parts, part + 1)};
}
