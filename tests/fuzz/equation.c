/* A libFuzzer target for einsum equations. Any text is either refused with a printable message, or gives indices that
   account for every dimension. The first bytes choose the shapes, and the rest is the equation. */
#include <stdio.h>
#include <string.h>

#include "primitives/contraction/contraction.h"
#include "primitives/contraction/equation.h"

enum { SHAPE_BYTES = 2 };

#define REQUIRE(condition) require(condition, #condition)

static void require(bool holds, const char *condition)
{
    if (holds)
        return;
    (void)fprintf(stderr, "failed: %s\n", condition);
    abort();
}

static void check_message(void)
{
    REQUIRE(strstr(dnnb_last_error(), "equation") != NULL);
    for (const char *character = dnnb_last_error(); *character; character++)
        REQUIRE(*character >= ' ' && *character <= '~');
}

/* The rank is near to what the subscripts ask for, so that most equations get past that check. */
static void choose_shape(dnnb_desc *desc, const subscripts *given, uint8_t choice)
{
    desc->rank = (int)min(given->count + (given->ellipsis == NO_ELLIPSIS ? 0 : choice % 8), DNNB_MAX_RANK);
    for (int axis = 0; axis < desc->rank; axis++)
        desc->dims[axis] = axis == choice / 16 ? choice / 8 % 2 : 2;
}

/* No dimension is in two indices, each has its index's size, and only those of size 1 are in none. */
static void check_input(const index_map *map, product_tensor which, const dnnb_desc *desc)
{
    unsigned seen = 0;
    for (int index = 0; index < map->count; index++) {
        const unsigned axes = map->axes[which][index];
        REQUIRE((axes & seen) == 0 && axes >> desc->rank == 0);
        seen |= axes;
        for (int axis = 0; axis < desc->rank; axis++)
            REQUIRE(!(axes & axis_bit(axis)) || desc->dims[axis] == map->sizes[index]);
    }
    for (int axis = 0; axis < desc->rank; axis++)
        REQUIRE(seen & axis_bit(axis) || desc->dims[axis] == 1);
}

static void check_equation(const char *text, const uint8_t *choices)
{
    einsum_equation parsed;
    if (dnnb_parse_equation(text, &parsed) != DNNB_OK) {
        check_message();
        return;
    }
    dnnb_desc inputs[MAX_EQUATION_INPUTS] = {0};
    for (int i = 0; i < parsed.inputs; i++)
        choose_shape(&inputs[i], &parsed.in[i], choices[i]);
    index_map map;
    if (dnnb_map_equation(text, &inputs[OPERAND_A], parsed.inputs == 2 ? &inputs[OPERAND_B] : NULL, &map) != DNNB_OK) {
        check_message();
        return;
    }
    check_input(&map, OPERAND_A, &inputs[OPERAND_A]);
    check_input(&map, OPERAND_B, &inputs[OPERAND_B]);
    const int summed = summed_indices(&map);
    REQUIRE(map.count - summed <= DNNB_MAX_RANK);
    for (int index = 0; index < map.count; index++) {
        REQUIRE(map.axes[OPERAND_A][index] || map.axes[OPERAND_B][index]);
        REQUIRE(map.axes[OPERAND_C][index] == axis_bit(index - summed));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < SHAPE_BYTES)
        return 0;
    char *text = strndup((const char *)data + SHAPE_BYTES, size - SHAPE_BYTES);
    REQUIRE(text != NULL);
    check_equation(text, data);
    free(text);
    return 0;
}
