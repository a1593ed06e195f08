/* The table of the library's calls that Python can make. Nothing here knows of Python. */
#ifndef EXTENSION_OPERATIONS_H
#define EXTENSION_OPERATIONS_H

#include <dnnb/dnnb.h>

enum { MAX_INPUTS = 7, MAX_OUTPUTS = 3 };

typedef union {
    dnnb_copy_options copy;
    dnnb_matmul_options matmul;
    dnnb_linear_options linear;
    dnnb_contract_options contract;
    dnnb_softmax_options softmax;
    dnnb_activation_options activation;
    dnnb_layer_norm_options layer_norm;
    dnnb_cross_entropy_options cross_entropy;
    dnnb_attention_options attention;
} any_options;

/* Everything that one call takes and gives. */
typedef struct {
    any_options options;
    const char *equation;
    int pair_count;
    dnnb_axis_pair pairs[DNNB_MAX_RANK];
    dnnb_input in[MAX_INPUTS];
    dnnb_output out[MAX_OUTPUTS];
    int rank; /* with dims, the answer of an operation that has no outputs */
    int64_t dims[DNNB_MAX_RANK];
} call;

typedef enum { FIELD_REAL, FIELD_INT32, FIELD_INT64, FIELD_CHOICE, FIELD_EQUATION, FIELD_PAIRS } field_kind;

/* A keyword argument, and its place in a call. */
typedef struct {
    const char *name;
    size_t offset;
    field_kind kind;
    const char *const *choices; /* an enum's names in the order of their values, then NULL */
} field;

enum { MAX_FIELDS = 9 };

typedef struct {
    any_options defaults;
    field fields[MAX_FIELDS + 1];
} keywords;

/* Each list ends at its first NULL name, and so does the table. */
typedef struct {
    const char *name;
    dnnb_status (*run)(call *c);
    const keywords *keywords;
    const char *inputs[MAX_INPUTS + 1], *outputs[MAX_OUTPUTS + 1];
} operation;

extern const operation operations[];

#endif
