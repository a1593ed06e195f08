/* Where each output lies in x, and the sparse matrices that follow. */
#include "primitives/resample/resample.h"

/* An output lies between x[index] and the next. */
typedef struct {
    int64_t index;
    double fraction;
} position;

/* Output p lies at (first + p * step) / divisor, which is counted up in whole numbers so that it is exact. */
typedef struct {
    int64_t first, step, divisor;
} exact_rule;

static exact_rule exact_rule_for(const dnnb_resample_options *options, int64_t size, int64_t outputs)
{
    if (options->align_corners) {
        const int64_t gaps = max(outputs - 1, 1);
        return (exact_rule){options->mode == DNNB_RESAMPLE_NEAREST_EXACT ? gaps : 0, 2 * (size - 1), 2 * gaps};
    }
    const int64_t firsts[] = {
        [DNNB_RESAMPLE_NEAREST] = 0, [DNNB_RESAMPLE_NEAREST_EXACT] = size, [DNNB_RESAMPLE_LINEAR] = size - outputs};
    return (exact_rule){firsts[options->mode], 2 * size, 2 * outputs};
}

static void find_exact_positions(exact_rule rule, int64_t outputs, position *out)
{
    const int64_t whole_step = rule.step / rule.divisor, part_step = rule.step % rule.divisor;
    int64_t index = rule.first < 0 ? -1 : rule.first / rule.divisor, remainder = rule.first - index * rule.divisor;
    for (int64_t p = 0; p < outputs; p++) {
        out[p] = (position){index, (double)remainder / (double)rule.divisor};
        remainder += part_step;
        index += whole_step + (remainder >= rule.divisor);
        remainder -= remainder >= rule.divisor ? rule.divisor : 0;
    }
}

static void find_scaled_positions(dnnb_resample_mode mode, double scale, int64_t size, int64_t outputs, position *out)
{
    const double before = mode == DNNB_RESAMPLE_NEAREST ? 0 : 0.5, after = mode == DNNB_RESAMPLE_LINEAR ? 0.5 : 0;
    for (int64_t p = 0; p < outputs; p++) {
        const double u = ((double)p + before) / scale - after, within = u < 0 ? 0 : u > (double)size ? (double)size : u;
        out[p] = (position){(int64_t)within, within - (double)(int64_t)within};
    }
}

static void find_positions(const dnnb_resample_options *options, double scale, int64_t size, int64_t outputs,
                           position *out)
{
    if (scale == 0 || options->align_corners)
        find_exact_positions(exact_rule_for(options, size, outputs), outputs, out);
    else
        find_scaled_positions((dnnb_resample_mode)options->mode, scale, size, outputs, out);
    for (int64_t p = 0; p < outputs; p++)
        if (options->mode != DNNB_RESAMPLE_LINEAR || out[p].index < 0 || out[p].index >= size - 1)
            out[p] = (position){clamp(out[p].index, 0, size - 1), 0};
}

static void fill_forward(const position *positions, sparse_map *map)
{
    int64_t count = 0;
    for (int64_t p = 0; p < map->results; p++) {
        map->starts[p] = count;
        map->entries[count] = positions[p].index;
        map->weights[count++] = 1 - positions[p].fraction;
        map->entries[count] = positions[p].index + 1;
        map->weights[count] = positions[p].fraction;
        count += positions[p].fraction != 0;
    }
    map->starts[map->results] = count;
}

/* Positions never fall, so the outputs that reach an element of x are neighbours. */
static void fill_backward(const position *positions, sparse_map *map)
{
    int64_t count = 0, first = 0;
    for (int64_t i = 0; i < map->results; i++) {
        map->starts[i] = count;
        while (first < map->sources && positions[first].index < i - 1)
            first++;
        for (int64_t p = first; p < map->sources && positions[p].index <= i; p++) {
            const double weight = positions[p].index == i ? 1 - positions[p].fraction : positions[p].fraction;
            if (weight != 0) {
                map->entries[count] = p;
                map->weights[count++] = weight;
            }
        }
    }
    map->starts[map->results] = count;
}

/* An image with fewer dimensions of space has a size of 1 along the first ones. */
static int64_t size_along(const dnnb_desc *desc, int dimension)
{
    const int axis = desc->rank - DNNB_MAX_SPATIAL_RANK + dimension;
    return axis >= 2 ? desc->dims[axis] : 1;
}

dnnb_status dnnb_resample_maps(dnnb_stream *stream, const resample_problem *problem,
                               sparse_map maps[DNNB_MAX_SPATIAL_RANK])
{
    /* For each element along a dimension: a position, two entries, their weights and a start. */
    enum { WORDS = 7 };
    const int missing = DNNB_MAX_SPATIAL_RANK + 2 - problem->source.desc->rank;
    int64_t elements = 0;
    for (int i = 0; i < DNNB_MAX_SPATIAL_RANK; i++) {
        maps[i] = (sparse_map){.results = size_along(problem->result.desc, i),
                               .sources = size_along(problem->source.desc, i)};
        if (!checked_add(elements + 1, max(maps[i].results, maps[i].sources), &elements))
            return FAIL(DNNB_TOO_LARGE, "the workspace would overflow");
    }
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, elements, WORDS * sizeof(int64_t), &workspace));
    int64_t *room = workspace;
    for (int i = 0; i < DNNB_MAX_SPATIAL_RANK; i++) {
        sparse_map *map = &maps[i];
        const int64_t size = problem->is_backward ? map->results : map->sources,
                      outputs = problem->is_backward ? map->sources : map->results;
        position *positions = (position *)room;
        map->entries = room + 2 * outputs;
        map->weights = (double *)(room + 4 * outputs);
        map->starts = room + 6 * outputs;
        room = map->starts + map->results + 1;
        find_positions(&problem->options, i >= missing ? problem->options.scale[i - missing] : 0, size, outputs,
                       positions);
        (problem->is_backward ? fill_backward : fill_forward)(positions, map);
    }
    return DNNB_OK;
}
