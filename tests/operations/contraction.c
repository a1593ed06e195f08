#include "contraction.h"

/* A call's notation travels as one more input, the bytes of its case. */
enum { CASE_INPUT = 3 };

/* Gives a factor a dimension for each loop that is summed or that it runs along, and zeros outside the range. */
static const tensor *mask_terms(const contraction_case *of, const tensor *factor, int which, loop_nest *nest)
{
    int64_t count = 1, per_term = 1;
    for (int level = nest->count - 1; level >= 0; level--) {
        const bool spans = level < of->summed || of->nest.loops[level].steps[which] != 0;
        nest->loops[level].steps[which] = spans ? count : 0;
        count *= spans ? nest->loops[level].size : 1;
        per_term = level == of->summed ? count : per_term;
    }
    tensor *masked = tensor_new("masked", factor->type, SHAPE(count), PACKED);
    for (int64_t i = of->options.range_begin * per_term; i < of->options.range_end * per_term; i++) {
        int64_t source = 0;
        for (int level = 0; level < nest->count; level++)
            if (nest->loops[level].steps[which] != 0)
                source +=
                    i / nest->loops[level].steps[which] % nest->loops[level].size * of->nest.loops[level].steps[which];
        tensor_set(masked, i, tensor_get(factor, source));
    }
    return masked;
}

estimate *reference_contraction(const contraction_case *of, const tensor *const tensors[TENSORS], int out, double beta)
{
    const tensor *all[TENSORS] = {tensors[A], tensors[B], tensors[C]};
    if (!all[B])
        all[B] = tensor_of("one", DNNB_U8, SCALAR, VALUES(1));
    loop_nest nest = of->nest;
    const int masked = out == B ? A : B;
    if (of->options.use_range)
        all[masked] = mask_terms(of, all[masked], masked, &nest);
    return reference_product(&nest, all, out, of->options.alpha, beta);
}

static dnnb_status forward(dnnb_stream *stream, const void *options, const contraction_case *of, dnnb_input a,
                           dnnb_input b, dnnb_output c)
{
    return of->by_pairs ? dnnb_contract_forward(stream, options, of->summed, of->pairs, a, b, c)
                        : dnnb_einsum_forward(stream, options, of->equation, a, b, c);
}

dnnb_status contraction_forward(dnnb_stream *stream, const contraction_case *of, const tensor *a, const tensor *b,
                                const tensor *c)
{
    return forward(stream, &of->options, of, input_of(a), input_of(b), output_of(c));
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    contraction_case copy; /* as a tensor may not be aligned */
    return forward(stream, options, memcpy(&copy, in[CASE_INPUT].data, sizeof copy), in[A], in[B], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    contraction_case copy;
    const contraction_case *of = memcpy(&copy, in[CASE_INPUT].data, sizeof copy);
    /* An input that no gradient needs goes without its data. */
    const dnnb_input a = dnnb_in(in[A].desc, out[B].desc ? in[A].data : NULL);
    const dnnb_input b = dnnb_in(in[B].desc, out[A].desc ? in[B].data : NULL);
    return of->by_pairs ? dnnb_contract_backward(stream, options, of->summed, of->pairs, a, b, in[C], out[A], out[B])
                        : dnnb_einsum_backward(stream, options, of->equation, a, b, in[C], out[A], out[B]);
}

static test_call with_case(test_call call, const contraction_case *of)
{
    call.options = scratch_copy(&of->options, sizeof of->options);
    call.inputs[CASE_INPUT] = tensor_new("case", DNNB_S64, SHAPE(sizeof *of / sizeof(int64_t)), PACKED);
    memcpy(call.inputs[CASE_INPUT]->data, of, sizeof *of);
    return call_ready(call);
}

test_call contraction_forward_call(const contraction_case *of, tensor *a, tensor *b, tensor *c)
{
    test_call call = {.run = run_forward, .inputs = {a, b}, .outputs = {c}};
    call.expected[0] = reference_contraction(of, (const tensor *[]){a, b, c}, C, of->options.beta);
    return with_case(call, of);
}

test_call contraction_backward_call(const contraction_case *of, tensor *a, tensor *b, tensor *dc, tensor *da,
                                    tensor *db)
{
    test_call call = {.run = run_backward, .inputs = {a, b, dc}, .outputs = {da, db}};
    if (da)
        call.expected[A] = reference_contraction(of, (const tensor *[]){da, b, dc}, A, of->options.beta_da);
    if (db)
        call.expected[B] = reference_contraction(of, (const tensor *[]){a, db, dc}, B, of->options.beta_db);
    return with_case(call, of);
}

static test_call draw_forward(contraction_case of)
{
    tensor *a = random_input("a", random_type(), of.shapes[A]);
    tensor *b = of.has_b ? random_input("b", random_type(), of.shapes[B]) : NULL;
    const bool integers = is_integer(a->type) && (!b || is_integer(b->type));
    const dnnb_dtype c_type = integers && one_in(2) ? DNNB_S32 : random_type();
    return contraction_forward_call(&of, a, b, random_output("c", c_type, of.shapes[C], of.options.beta));
}

static test_call draw_backward(contraction_case of)
{
    tensor *a = random_input("a", random_type(), of.shapes[A]);
    tensor *b = of.has_b ? random_input("b", random_type(), of.shapes[B]) : NULL;
    tensor *dc = random_input("dc", random_type(), of.shapes[C]);
    tensor *da = b && one_in(4) ? NULL : random_output("da", random_float_type(), of.shapes[A], of.options.beta_da);
    tensor *db =
        !b || (da && one_in(3)) ? NULL : random_output("db", random_float_type(), of.shapes[B], of.options.beta_db);
    return contraction_backward_call(&of, a, b, dc, da, db);
}

static test_call draw_einsum_forward(call_size size)
{
    return draw_forward(random_einsum(size));
}

static test_call draw_einsum_backward(call_size size)
{
    return draw_backward(random_einsum(size));
}

static test_call draw_contract_forward(call_size size)
{
    return draw_forward(random_pairs(size));
}

static test_call draw_contract_backward(call_size size)
{
    return draw_backward(random_pairs(size));
}

__attribute__((constructor)) static void enlist(void)
{
    static operation all[] = {{.name = "dnnb_einsum_forward", .draw = draw_einsum_forward},
                              {.name = "dnnb_einsum_backward", .draw = draw_einsum_backward},
                              {.name = "dnnb_contract_forward", .draw = draw_contract_forward},
                              {.name = "dnnb_contract_backward", .draw = draw_contract_backward}};
    for (int i = 0; i < COUNT(all); i++)
        operation_enlist(&all[i]);
}
