/* Contractions in the style of the TCCG benchmark, in row-major order, and the einsums of attention. */
#include <string.h>

#include "operands/contraction.h"

typedef struct {
    const char *label, *equation;
    const char *letters;
    int64_t sizes[7]; /* of the letters */
} contraction_shape;

static const contraction_shape shapes[] = {
    {"tensor-matrix", "bda,dc->abc", "abcd", {128, 128, 24, 128}},
    {"tensor-matrix", "dca,bd->abc", "abcd", {128, 24, 128, 128}},
    {"tensor-matrix", "acd,db->abc", "abcd", {128, 128, 128, 128}},
    {"tensor-matrix", "adc,bd->abc", "abcd", {128, 128, 128, 128}},
    {"tensor-matrix", "dbea,ec->abcd", "abcde", {48, 48, 24, 48, 48}},
    {"integrals", "ebcd,ae->abcd", "abcde", {48, 48, 48, 48, 48}},
    {"integrals", "abed,ce->abcd", "abcde", {48, 48, 48, 48, 48}},
    {"coupled-cluster", "cad,dcb->ab", "abcd", {160, 160, 128, 128}},
    {"coupled-cluster", "acd,dbc->ab", "abcd", {160, 160, 128, 128}},
    {"coupled-cluster", "aebf,dfce->abcd", "abcdef", {32, 32, 32, 32, 32, 32}},
    {"coupled-cluster", "eafd,fbec->abcd", "abcdef", {32, 32, 32, 32, 32, 32}},
    {"triples", "dega,gfbc->abcdef", "abcdefg", {12, 12, 12, 12, 12, 16, 24}},
    {"attention", "bhqd,bhkd->bhqk", "bhqkd", {4, 12, 256, 256, 64}},
    {"attention", "bhqk,bhkd->bhqd", "bhqkd", {4, 12, 256, 256, 64}},
    {"attention", "bqhd,bkhd->bhqk", "bhqkd", {4, 12, 256, 256, 64}},
    {"attention", "bhqk,bkhd->bqhd", "bhqkd", {4, 12, 256, 256, 64}},
};

/* The tensor whose letters begin at text. */
static tensor new_operand(const contraction_shape *shape, const char *text)
{
    const int rank = (int)strspn(text, shape->letters);
    int64_t dims[DNNB_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        dims[axis] = shape->sizes[strchr(shape->letters, text[axis]) - shape->letters];
    return tensor_f32(rank, dims);
}

static void run_einsum(const contender *self)
{
    const contraction *p = self->state;
    must(dnnb_einsum_forward(self->stream, NULL, p->equation, as_input(p->a), as_input(p->b), as_output(p->c)));
}

static void compete(const contraction_shape *shape)
{
    const char *equation = shape->equation;
    if (!case_begin("contraction/%s/%s", shape->label, equation))
        return;
    contraction problem = {equation, new_operand(shape, equation), new_operand(shape, strchr(equation, ',') + 1),
                           new_operand(shape, strchr(equation, '>') + 1)};
    int64_t products = 1;
    for (size_t i = 0; shape->letters[i]; i++)
        products *= shape->sizes[i];
    case_flops(2 * (double)products);
    case_result(problem.c, products / dnnb_desc_elements(problem.c.desc));

    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_einsum, &problem);
    if (WITH_PYTORCH)
        add_pytorch_contraction(problem);
    if (WITH_EIGEN)
        add_eigen_contraction(problem);
    case_add_peak(2 * (double)products);
    case_run();
}

static void run_cases(void)
{
    for (size_t i = 0; i < COUNT(shapes); i++)
        compete(&shapes[i]);
}

static const summary summaries[] = {
    {"contractions against `torch.einsum`", 0, {"pytorch"}},
    {"contractions against Eigen's Tensor module", 0, {"eigen"}},
    {"contractions against the FMA peak", 0, {"peak"}},
};

REGISTER_GROUP(.name = "contraction", .position = 60, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries))
