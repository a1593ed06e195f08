/* The entry points of contraction and einsum, and their checks. */
#include "frame/check.h"
#include "primitives/contraction/contraction.h"

ASSERT_NO_PADDING(dnnb_contract_options, 9, 2);

/* How the caller named the indices. */
typedef struct {
    bool is_einsum;
    const char *equation;
    int count;
    const dnnb_axis_pair *pairs;
} notation;

static notation by_pairs(int count, const dnnb_axis_pair *pairs)
{
    return (notation){.count = count, .pairs = pairs};
}

static notation by_equation(const char *equation)
{
    return (notation){.is_einsum = true, .equation = equation};
}

static dnnb_status find_indices(notation given, const dnnb_desc *a, const dnnb_desc *b, index_map *map)
{
    TRY(given.is_einsum ? dnnb_map_equation(given.equation, a, b, map)
                        : dnnb_map_pairs(given.count, given.pairs, a, b, map));
    /* Empty indices count as 1, so that no product of some of the sizes can overflow later. With one input, its
       descriptor has passed this check already. */
    int64_t products = 1;
    for (int index = 0; b && index < map->count; index++)
        if (!checked_multiply(products, max(map->sizes[index], 1), &products))
            return FAIL(DNNB_TOO_LARGE, "a is %s and b is %s: the number of products overflows", SHAPE(a), SHAPE(b));
    return DNNB_OK;
}

/* Fills in all of a job but its tensors, which it has already, and its beta. */
static dnnb_status check_job(const dnnb_contract_options options, notation given, const char *result, contraction *job)
{
    CHECK_FLAG(options.use_range);
    CHECK_RESERVED(options.reserved);
    TRY(find_indices(given, job->tensors[OPERAND_A].desc, job->tensors[OPERAND_B].desc, &job->map));
    const int summed = summed_indices(&job->map);
    TRY(dnnb_check_shape(result, job->tensors[OPERAND_C].desc, job->map.count - summed, job->map.sizes + summed));
    job->terms = (range){0, size_without(&job->map, OPERAND_C, 0)};
    if (options.use_range) {
        CHECK_RANGE(options.range_begin, 0, job->terms.end);
        CHECK_RANGE(options.range_end, options.range_begin, job->terms.end);
        job->terms = (range){options.range_begin, options.range_end};
    }
    job->alpha = options.alpha;
    job->output_kernel = options.output_kernel;
    job->output_kernel_context = options.output_kernel_context;
    return DNNB_OK;
}

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_contract_options *given, notation indices,
                                 dnnb_input a, dnnb_input b, dnnb_output c, contraction *problem)
{
    READ_OPTIONS(dnnb_contract_options, options, given, DNNB_CONTRACT_OPTIONS_INIT);
    const unsigned factor = options.alpha == 0 ? UNREAD : 0;
    CHECK_ARGUMENTS(stream, ARGUMENT(a, factor), ARGUMENT(b, factor | (indices.is_einsum ? OPTIONAL : 0)),
                    ARGUMENT(c, WRITTEN));
    *problem = (contraction){.tensors = {a, b, as_input(c)}, .beta = options.beta};
    return check_job(options, indices, "c", problem);
}

typedef struct {
    contraction forward; /* with dc in c's place */
    dnnb_output da, db;
    double beta_da, beta_db;
} gradient_problem;

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_contract_options *given, notation indices,
                                  dnnb_input a, dnnb_input b, dnnb_input dc, dnnb_output da, dnnb_output db,
                                  gradient_problem *problem)
{
    READ_OPTIONS(dnnb_contract_options, options, given, DNNB_CONTRACT_OPTIONS_INIT);
    if (options.output_kernel)
        return FAIL(DNNB_BAD_ARGUMENT, "options.output_kernel is set, but its gradient is unknown; apply that to dc");
    TRY(dnnb_check_gradient_arguments(stream, options.alpha, a, b, dc, da, db));
    *problem = (gradient_problem){
        .forward.tensors = {a, b, dc}, .da = da, .db = db, .beta_da = options.beta_da, .beta_db = options.beta_db};
    return check_job(options, indices, "dc", &problem->forward);
}

static dnnb_status run_backward(dnnb_stream *stream, const gradient_problem *problem)
{
    TRY(dnnb_run_contraction_gradient(stream, &problem->forward, OPERAND_A, problem->da, problem->beta_da));
    return dnnb_run_contraction_gradient(stream, &problem->forward, OPERAND_B, problem->db, problem->beta_db);
}

static dnnb_status output_shape(notation indices, const dnnb_desc *a, const dnnb_desc *b, int *rank, int64_t *dims)
{
    REQUIRE_DESC(a);
    if (b)
        REQUIRE_DESC(b);
    REQUIRE_POINTER(rank);
    REQUIRE_POINTER(dims);
    index_map map;
    TRY(find_indices(indices, a, b, &map));
    *rank = 0;
    for (int index = summed_indices(&map); index < map.count; index++)
        dims[(*rank)++] = map.sizes[index];
    return DNNB_OK;
}

dnnb_status dnnb_contract_forward(dnnb_stream *stream, const dnnb_contract_options *options, int count,
                                  const dnnb_axis_pair *pairs, dnnb_input a, dnnb_input b, dnnb_output c)
{
    contraction problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, by_pairs(count, pairs), a, b, c, &problem),
                   dnnb_run_contraction(stream, &problem));
}

dnnb_status dnnb_contract_backward(dnnb_stream *stream, const dnnb_contract_options *options, int count,
                                   const dnnb_axis_pair *pairs, dnnb_input a, dnnb_input b, dnnb_input dc,
                                   dnnb_output da, dnnb_output db)
{
    gradient_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, by_pairs(count, pairs), a, b, dc, da, db, &problem),
                   run_backward(stream, &problem));
}

dnnb_status dnnb_contract_output_shape(int count, const dnnb_axis_pair *pairs, const dnnb_desc *a, const dnnb_desc *b,
                                       int *rank, int64_t *dims)
{
    return dnnb_name_failure(__func__, output_shape(by_pairs(count, pairs), a, b, rank, dims));
}

dnnb_status dnnb_einsum_forward(dnnb_stream *stream, const dnnb_contract_options *options, const char *equation,
                                dnnb_input a, dnnb_input b, dnnb_output c)
{
    contraction problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, by_equation(equation), a, b, c, &problem),
                   dnnb_run_contraction(stream, &problem));
}

dnnb_status dnnb_einsum_backward(dnnb_stream *stream, const dnnb_contract_options *options, const char *equation,
                                 dnnb_input a, dnnb_input b, dnnb_input dc, dnnb_output da, dnnb_output db)
{
    gradient_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, by_equation(equation), a, b, dc, da, db, &problem),
                   run_backward(stream, &problem));
}

dnnb_status dnnb_einsum_output_shape(const char *equation, const dnnb_desc *a, const dnnb_desc *b, int *rank,
                                     int64_t *dims)
{
    return dnnb_name_failure(__func__, output_shape(by_equation(equation), a, b, rank, dims));
}
