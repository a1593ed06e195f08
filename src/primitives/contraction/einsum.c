/* From an equation and its inputs' shapes to indices. */
#include "primitives/contraction/contraction.h"
#include "primitives/contraction/equation.h"

/* A label for each dimension of a tensor: its letter, or under the ellipsis its distance from the ellipsis's end, which
   is below any letter and lines the inputs up as broadcasting does. */
typedef struct {
    const char *name;
    const dnnb_desc *desc; /* NULL for c, and for an absent b */
    int rank;
    char labels[DNNB_MAX_RANK];
} labelled;

static void assign_labels(labelled *tensor, const subscripts *given, int unnamed)
{
    tensor->rank = 0;
    for (int i = 0; i <= given->count; i++) {
        for (int distance = unnamed; i == given->ellipsis && distance > 0; distance--)
            tensor->labels[tensor->rank++] = (char)distance;
        if (i < given->count)
            tensor->labels[tensor->rank++] = given->letters[i];
    }
}

static dnnb_status label_tensors(const char *text, const einsum_equation *equation, labelled *tensors)
{
    int most_unnamed = 0;
    for (int i = 0; i < equation->inputs; i++) {
        const subscripts *given = &equation->in[i];
        const int unnamed = tensors[i].desc->rank - given->count;
        if (unnamed < 0 || (unnamed > 0 && given->ellipsis == NO_ELLIPSIS))
            return FAIL(DNNB_BAD_SHAPE, "%s is %s, but equation \"%s\" names %d of its dimensions", tensors[i].name,
                        SHAPE(tensors[i].desc), text, given->count);
        assign_labels(&tensors[i], given, unnamed);
        most_unnamed = (int)max(most_unnamed, unnamed);
    }
    if (most_unnamed > 0 && equation->out.ellipsis == NO_ELLIPSIS)
        return FAIL(DNNB_BAD_SHAPE, "in equation \"%s\", \"...\" has rank %d, so the output needs it too", text,
                    most_unnamed);
    if (equation->out.count + most_unnamed > DNNB_MAX_RANK)
        return FAIL(DNNB_BAD_SHAPE, "by equation \"%s\", c would have rank %d, above %d", text,
                    equation->out.count + most_unnamed, DNNB_MAX_RANK);
    assign_labels(&tensors[OPERAND_C], &equation->out, most_unnamed);
    return DNNB_OK;
}

static axis_set axes_with(const labelled *tensor, char label)
{
    axis_set axes = 0;
    for (int axis = 0; axis < tensor->rank; axis++)
        axes |= tensor->labels[axis] == label ? axis_bit(axis) : 0;
    return axes;
}

/* The size that an input gives a label: 1 if it lacks it. As in NumPy, a diagonal does not broadcast within itself. */
static dnnb_status size_in(const char *text, const labelled *input, char label, int64_t *size)
{
    const axis_set axes = axes_with(input, label);
    *size = axes ? input->desc->dims[__builtin_ctz(axes)] : 1;
    for (int axis = 0; axis < input->rank; axis++)
        if (axes & axis_bit(axis) && input->desc->dims[axis] != *size)
            return FAIL(DNNB_BAD_SHAPE,
                        "%s is %s, but equation \"%s\" repeats '%c' over sizes %" PRId64 " and %" PRId64, input->name,
                        SHAPE(input->desc), text, label, *size, input->desc->dims[axis]);
    return DNNB_OK;
}

static dnnb_status add_index(const char *text, const labelled *tensors, char label, index_map *map)
{
    const labelled *a = &tensors[OPERAND_A], *b = &tensors[OPERAND_B];
    int64_t in_a = 1, in_b = 1;
    TRY(size_in(text, a, label, &in_a));
    TRY(size_in(text, b, label, &in_b));
    if (in_a != in_b && in_a != 1 && in_b != 1)
        return FAIL(DNNB_BAD_SHAPE,
                    "a is %s and b is %s: in equation \"%s\", '%s' has sizes %" PRId64 " and %" PRId64
                    ", which do not broadcast",
                    SHAPE(a->desc), SHAPE(b->desc), text, label <= DNNB_MAX_RANK ? "..." : (char[]){label, '\0'}, in_a,
                    in_b);
    const int64_t size = in_a == 1 ? in_b : in_a;
    index_append(map, size, in_a == size ? axes_with(a, label) : 0, in_b == size ? axes_with(b, label) : 0,
                 axes_with(&tensors[OPERAND_C], label));
    return DNNB_OK;
}

dnnb_status dnnb_map_equation(const char *equation, const dnnb_desc *a, const dnnb_desc *b, index_map *map)
{
    REQUIRE_POINTER(equation);
    einsum_equation parsed;
    TRY(dnnb_parse_equation(equation, &parsed));
    if (parsed.inputs != (b ? 2 : 1))
        return FAIL(DNNB_BAD_ARGUMENT, "equation \"%s\" has %s", equation,
                    b ? "one input, but b is given" : "two inputs, but b is absent");
    labelled tensors[OPERANDS] = {{.name = "a", .desc = a}, {.name = "b", .desc = b}, {.name = "c"}};
    TRY(label_tensors(equation, &parsed, tensors));

    const labelled *c = &tensors[OPERAND_C];
    bool placed['z' + 1] = {false};
    map->count = 0;
    for (const labelled *input = tensors; input < c; input++)
        for (int axis = 0; axis < input->rank; axis++) {
            const char label = input->labels[axis];
            if (!placed[(int)label] && !axes_with(c, label))
                TRY(add_index(equation, tensors, label, map));
            placed[(int)label] = true;
        }
    for (int axis = 0; axis < c->rank; axis++)
        TRY(add_index(equation, tensors, c->labels[axis], map));
    return DNNB_OK;
}
