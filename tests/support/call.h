/* Operations in one form, so that a rule for every operation is tested once.

   A file in tests/operations/ draws random calls of an operation, with their expected results, and enlists it. From
   then on the tests of options, threads, forks, repeats, routes and failing allocations cover that operation too, and
   so does the campaign. */
#ifndef TESTS_CALL_H
#define TESTS_CALL_H

#include "reference.h"

enum { MAX_CALL_INPUTS = 20, MAX_CALL_OUTPUTS = 20 };

typedef enum {
    SMALL_CALL, /* any rank, empty tensors too; well under a millisecond */
    LARGE_CALL  /* enough to be threaded and to cross cache blocks; some milliseconds */
} call_size;

/* For an element-wise operation. */
tensor_shape random_call_shape(call_size size);

typedef struct {
    dnnb_status (*run)(dnnb_stream *stream, const void *options, const dnnb_input *inputs, const dnnb_output *outputs);
    const void *options;               /* starts with its size, as all options do; see scratch_copy */
    tensor *inputs[MAX_CALL_INPUTS];   /* NULL where absent */
    tensor *outputs[MAX_CALL_OUTPUTS]; /* in place: the same tensor as an input */
    const estimate *expected[MAX_CALL_OUTPUTS];
} test_call;

typedef struct operation {
    const char *name; /* of the function: "dnnb_matmul_forward" */
    test_call (*draw)(call_size size);
    bool has_packed_weights; /* a function that takes them is enlisted a second time, with them */
    /* A draw of its own for the campaign, beside the one above; see docs/campaign.md. */
    struct {
        test_call (*draw)(void);
        int weight; /* its share of the cases */
        bool reaches_onednn;
    } campaign;
    const struct operation *next;
} operation;

/* Called from a constructor, with an object that lasts. */
void operation_enlist(operation *op);
/* for (const operation *op = operations(); op; op = op->next) */
const operation *operations(void);
/* The one with this name and without packed weights, which must be there. */
const operation *operation_named(const char *name);

/* Draws a call, and readies it as call_ready does. */
test_call call_draw(const operation *op, call_size size);
/* Freezes the inputs and saves the outputs. */
test_call call_ready(test_call call);
/* The same call, descriptors and inputs, with outputs of its own. The original has not run since it was restored. */
test_call call_clone(const test_call *call);
/* Restores the outputs and runs. */
dnnb_status call_run(const test_call *call, dnnb_stream *stream);
void check_outputs(const test_call *call);
/* A call and its clone have the same bits in their outputs. */
void check_same_outputs(const test_call *a, const test_call *b);
/* Runs, and checks the status and the outputs. */
void check_call(const test_call *call, dnnb_stream *stream);
/* The property test: count trials of the operation with this name. */
void check_operation(const char *name, call_size size, int count);

#endif
