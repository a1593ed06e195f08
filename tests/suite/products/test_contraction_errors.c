#include "suite.h"

static const dnnb_contract_options defaults = DNNB_CONTRACT_OPTIONS_INIT;

static const tensor *ones(tensor_shape shape)
{
    return tensor_fill(tensor_new("ones", DNNB_F32, shape, PACKED), 1);
}

static dnnb_status einsum(const char *equation, const tensor *a, const tensor *b, const tensor *c)
{
    return dnnb_einsum_forward(NULL, NULL, equation, input_of(a), input_of(b), output_of(c));
}

Test(contraction_errors, a_bad_equation_is_shown_with_the_character_at_fault)
{
    static const struct {
        const char *equation, *place, *complaint;
    } cases[] = {
        {"ij,j$->i", "'$' at offset 4", "expected a letter"}, {"i1,jk", "'1' at offset 1", "expected a letter"},
        {"%s%n,%d", "'%' at offset 0", "expected a letter"},  {"ij,jk-ik", "'-' at offset 5", "\"->\""},
        {"ij,jk- >ik", "'-' at offset 5", "\"->\""},          {"ij,jk>ik", "'>' at offset 5", "\"->\""},
        {"ij,jk->ik->", "'-' at offset 9", "in the output"},  {"ij,jk->i,k", "',' at offset 8", "in the output"},
        {"ij,jk,kl", "',' at offset 5", "two inputs"},        {"i..j,jk", "'.' at offset 1", "expected \"...\""},
        {"...i...,jk", "'.' at offset 4", "already"},         {"ij,jk->iK", "'K' at offset 8", "no input"},
        {"ij,jk->ii", "'i' at offset 8", "already"},          {"abcdefghijklm,a", "'m' at offset 12", "more indices"},
    };
    const tensor *p = ones(SHAPE(2, 2)), *c = ones(SHAPE(2, 2));
    for (int i = 0; i < COUNT(cases); i++)
        CHECK_REFUSED(einsum(cases[i].equation, p, p, c), DNNB_BAD_ARGUMENT, "dnnb_einsum_forward", cases[i].equation,
                      cases[i].place, cases[i].complaint);
    CHECK_REFUSED(einsum(NULL, p, p, c), DNNB_BAD_ARGUMENT, "equation is NULL");
    CHECK_REFUSED(einsum("ij,\njk", p, p, c), DNNB_BAD_ARGUMENT, "byte 0x0a at offset 3", "\"ij,\"");
    CHECK_REFUSED(einsum("ij\xe2\x86\x92ji", p, NULL, c), DNNB_BAD_ARGUMENT, "byte 0xe2 at offset 2");
}

Test(contraction_errors, an_equation_has_at_most_255_characters)
{
    const tensor *a = ones(SCALAR), *c = ones(SCALAR);
    char spaces[257] = "";
    memset(spaces, ' ', 256);
    CHECK_REFUSED(einsum(spaces, a, NULL, c), DNNB_BAD_ARGUMENT, "longer than 255");
    CHECK_OK(einsum(spaces + 1, a, NULL, c));
}

Test(contraction_errors, tensors_must_fit_the_equation)
{
    const tensor *a = ones(SHAPE(2, 3)), *b = ones(SHAPE(4, 5)), *c = ones(SHAPE(2, 5));
    const tensor *seven = ones(SHAPE(1, 1, 1, 1, 1, 1, 1));
    CHECK_REFUSED(einsum("ij,jk", a, NULL, c), DNNB_BAD_ARGUMENT, "b is absent");
    CHECK_REFUSED(einsum("ij", a, b, c), DNNB_BAD_ARGUMENT, "b is given");
    CHECK_REFUSED(einsum("ij,jk", a, b, c), DNNB_BAD_SHAPE, "[2, 3]", "[4, 5]", "'j' has sizes 3 and 4");
    CHECK_REFUSED(einsum("i...,...k", a, b, c), DNNB_BAD_SHAPE, "'...' has sizes 3 and 4");
    CHECK_REFUSED(einsum("i,jk", a, b, c), DNNB_BAD_SHAPE, "a is [2, 3]", "names 1");
    CHECK_REFUSED(einsum("ij,j...kl", a, b, c), DNNB_BAD_SHAPE, "b is [4, 5]", "names 3");
    CHECK_REFUSED(einsum("ii", ones(SHAPE(1, 3)), NULL, c), DNNB_BAD_SHAPE, "repeats 'i' over sizes 1 and 3");
    CHECK_REFUSED(einsum("i...->i", a, NULL, c), DNNB_BAD_SHAPE, "the output needs it");
    CHECK_REFUSED(einsum("ij,kl->li", a, b, c), DNNB_BAD_SHAPE, "c is [2, 5]", "[5, 2]");
    CHECK_REFUSED(einsum("abcdefg,hijklmn", seven, seven, c), DNNB_BAD_SHAPE, "more than 12");
    CHECK_REFUSED(einsum("abcdefg,...", seven, seven, c), DNNB_BAD_SHAPE, "rank 14");
    CHECK_REFUSED(einsum("ij->ij", a, NULL, a), DNNB_BAD_LAYOUT, "overlaps");
}

static dnnb_status contract(int count, const dnnb_axis_pair *pairs, const tensor *a, const tensor *b, const tensor *c)
{
    return dnnb_contract_forward(NULL, NULL, count, pairs, input_of(a), input_of(b), output_of(c));
}

Test(contraction_errors, pairs_must_be_unique_and_of_equal_size)
{
    const tensor *a = ones(SHAPE(2, 2)), *b = ones(SHAPE(2, 1)), *c = ones(SCALAR);
    const tensor *seven = ones(SHAPE(1, 1, 1, 1, 1, 1, 1));
    CHECK_REFUSED(contract(-1, NULL, a, b, c), DNNB_BAD_ARGUMENT, "dnnb_contract_forward", "count is -1");
    CHECK_REFUSED(contract(3, NULL, a, b, c), DNNB_BAD_ARGUMENT, "count is 3");
    CHECK_REFUSED(contract(1, NULL, a, b, c), DNNB_BAD_ARGUMENT, "pairs is NULL");
    CHECK_REFUSED(contract(0, NULL, a, NULL, c), DNNB_BAD_ARGUMENT, "b.desc is NULL");
    CHECK_REFUSED(contract(1, &(dnnb_axis_pair){2, 0}, a, b, c), DNNB_BAD_ARGUMENT, "pairs[0].a is 2");
    CHECK_REFUSED(contract(1, &(dnnb_axis_pair){0, -3}, a, b, c), DNNB_BAD_ARGUMENT, "pairs[0].b is -3");
    CHECK_REFUSED(contract(2, (dnnb_axis_pair[]){{0, 0}, {1, -2}}, a, b, c), DNNB_BAD_ARGUMENT, "pairs[1].b",
                  "earlier");
    CHECK_REFUSED(contract(1, &(dnnb_axis_pair){1, 1}, a, b, c), DNNB_BAD_SHAPE, "sizes 2 and 1");
    CHECK_REFUSED(contract(1, &(dnnb_axis_pair){1, 0}, a, b, c), DNNB_BAD_SHAPE, "c is []", "[2, 1]");
    CHECK_REFUSED(contract(0, NULL, seven, seven, c), DNNB_BAD_SHAPE, "rank 14");
}

static void do_nothing(void *context, const dnnb_block *block)
{
    (void)context;
    (void)block;
}

Test(contraction_errors, options_are_checked)
{
    const dnnb_input a = input_of(ones(SHAPE(2, 3))), dc = input_of(ones(SCALAR));
    const dnnb_output c = output_of(ones(SCALAR)), da = output_of(ones(SHAPE(2, 3))), none = DNNB_NO_OUTPUT;
    static const struct {
        int64_t begin, end;
        int32_t use_range;
        const char *complaint;
    } ranges[] = {{-1, 3, 1, "range_begin is -1"},
                  {4, 3, 1, "range_end is 3, outside 4 to 6"},
                  {0, 7, 1, "range_end is 7"},
                  {0, 6, 2, "use_range is 2"}};
    dnnb_contract_options options = defaults;
    for (int i = 0; i < COUNT(ranges); i++) {
        options.range_begin = ranges[i].begin;
        options.range_end = ranges[i].end;
        options.use_range = ranges[i].use_range;
        CHECK_REFUSED(dnnb_einsum_forward(NULL, &options, "ij,ij", a, a, c), DNNB_BAD_ARGUMENT, ranges[i].complaint);
        CHECK_REFUSED(dnnb_einsum_backward(NULL, &options, "ij,ij", a, a, dc, da, none), DNNB_BAD_ARGUMENT,
                      ranges[i].complaint);
    }
    options = defaults;
    options.output_kernel = do_nothing;
    CHECK_REFUSED(dnnb_einsum_backward(NULL, &options, "ij,ij", a, a, dc, da, none), DNNB_BAD_ARGUMENT,
                  "output_kernel");
    CHECK_REFUSED(dnnb_einsum_backward(NULL, NULL, "ij->", a, DNNB_NO_INPUT, dc, none, da), DNNB_BAD_ARGUMENT,
                  "b.desc");
    CHECK_REFUSED(dnnb_einsum_backward(NULL, NULL, "ij->j", a, DNNB_NO_INPUT, dc, da, none), DNNB_BAD_SHAPE,
                  "dc is []");
    CHECK_REFUSED(dnnb_contract_backward(NULL, NULL, 0, NULL, a, DNNB_NO_INPUT, a, da, none), DNNB_BAD_ARGUMENT,
                  "b is NULL");
}

Test(contraction_errors, a_count_of_products_that_overflows_is_refused)
{
    const dnnb_input huge = dnnb_in(desc_new(DNNB_F32, SHAPE(INT64_C(1) << 32), INTS(0)), ones(SCALAR)->data);
    const tensor *c = ones(SCALAR);
    CHECK_REFUSED(dnnb_einsum_forward(NULL, NULL, "i,j->", huge, huge, output_of(c)), DNNB_TOO_LARGE, "overflows");
    tensor_shape shape = SCALAR;
    CHECK_STATUS(dnnb_contract_output_shape(0, NULL, huge.desc, huge.desc, &shape.rank, shape.dims), DNNB_TOO_LARGE);
}
