/* All the sums of one product add their terms in the same order. Two products need not, as it depends on their plans.
 */
#include "product/plan.h"

/* A block of terms ends with each run of an operand that is used in place. */
static int64_t terms_in_a_run(const product_plan *plan)
{
    const factors operands = factors_of(plan->problem, 0, plan->swapped);
    return min(plan->pack_a ? plan->k : nest_run(operands.a.columns),
               plan->pack_b ? plan->k : nest_run(operands.b.rows));
}

static bool is_planned(const product *problem, dnnb_math math)
{
    return !dnnb_small_microkernel(problem, math) && (problem->c.rows.size > 1 || problem->c.columns.size > 1);
}

bool dnnb_own_products_sum_alike(dnnb_stream *stream, const product *one, const product *other, dnnb_math math)
{
    if (!is_planned(one, math) || !is_planned(other, math))
        return false;
    product_plan first, second;
    const dnnb_math streams_own = stream->math;
    stream->math = math;
    dnnb_plan_product(stream, one, &first);
    dnnb_plan_product(stream, other, &second);
    stream->math = streams_own;
    return first.microkernel == second.microkernel && first.dots == second.dots && first.parts == second.parts &&
           first.kc == second.kc && first.pass_terms == second.pass_terms &&
           terms_in_a_run(&first) == terms_in_a_run(&second);
}
