#include "call.h"

#include <string.h>

#include "random.h"
#include "trial.h"

static const operation *first_operation;

tensor_shape random_call_shape(call_size size)
{
    return size == SMALL_CALL ? random_shape((int)random_int(0, one_in(4) ? DNNB_MAX_RANK : 3), 1000)
                              : SHAPE(random_int(2, 5), random_int(20, 50), random_int(150, 300));
}

void operation_enlist(operation *op)
{
    op->next = first_operation;
    first_operation = op;
}

const operation *operations(void)
{
    CHECK(first_operation);
    return first_operation;
}

const operation *operation_named(const char *name)
{
    const operation *op = operations();
    while (op && (strcmp(op->name, name) != 0 || op->has_packed_weights))
        op = op->next;
    CHECK_THAT(op, "no operation is enlisted as %s", name);
    return op;
}

static bool is_output(const test_call *call, const tensor *t)
{
    for (int i = 0; i < MAX_CALL_OUTPUTS; i++)
        if (call->outputs[i] == t)
            return true;
    return false;
}

test_call call_ready(test_call call)
{
    for (int i = 0; i < MAX_CALL_INPUTS; i++)
        if (call.inputs[i] && !is_output(&call, call.inputs[i]))
            tensor_freeze(call.inputs[i]);
    for (int i = 0; i < MAX_CALL_OUTPUTS; i++)
        if (call.outputs[i])
            tensor_save(call.outputs[i]);
    return call;
}

test_call call_draw(const operation *op, call_size size)
{
    note("%s", op->name);
    return call_ready(op->draw(size));
}

test_call call_clone(const test_call *call)
{
    test_call clone = *call;
    for (int o = 0; o < MAX_CALL_OUTPUTS; o++) {
        if (!call->outputs[o])
            continue;
        clone.outputs[o] = tensor_clone(call->outputs[o]);
        tensor_save(clone.outputs[o]);
        for (int i = 0; i < MAX_CALL_INPUTS; i++)
            if (call->inputs[i] == call->outputs[o])
                clone.inputs[i] = clone.outputs[o];
    }
    return clone;
}

dnnb_status call_run(const test_call *call, dnnb_stream *stream)
{
    dnnb_input inputs[MAX_CALL_INPUTS];
    dnnb_output outputs[MAX_CALL_OUTPUTS];
    for (int i = 0; i < MAX_CALL_INPUTS; i++)
        inputs[i] = input_of(call->inputs[i]);
    for (int i = 0; i < MAX_CALL_OUTPUTS; i++) {
        if (call->outputs[i])
            tensor_restore(call->outputs[i]);
        outputs[i] = output_of(call->outputs[i]);
    }
    return call->run(stream, call->options, inputs, outputs);
}

void check_outputs(const test_call *call)
{
    for (int i = 0; i < MAX_CALL_OUTPUTS; i++)
        if (call->outputs[i])
            check_tensor(call->outputs[i], call->expected[i]);
}

void check_same_outputs(const test_call *a, const test_call *b)
{
    for (int i = 0; i < MAX_CALL_OUTPUTS; i++)
        if (a->outputs[i])
            check_same_bits(a->outputs[i], b->outputs[i]);
}

void check_call(const test_call *call, dnnb_stream *stream)
{
    CHECK_OK(call_run(call, stream));
    note("ran %s", dnnb_stream_last_kernel(stream));
    CHECK(route_of(stream) != DNNB_ROUTE_OWN || !ran_on_onednn(stream));
    check_outputs(call);
}

void check_operation(const char *name, call_size size, int count)
{
    const operation *op = operation_named(name);
    for (trial t = trials(count); trial_next(&t);) {
        const test_call call = call_draw(op, size);
        check_call(&call, t.stream);
    }
}
