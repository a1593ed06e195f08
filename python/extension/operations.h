/* The table of the library's calls that Python can make. make_table.py writes it from the public headers when the
   extension is built. Nothing here knows of Python. */
#ifndef EXTENSION_OPERATIONS_H
#define EXTENSION_OPERATIONS_H

#include <stdbool.h>

#include <dnnb/dnnb.h>

/* The table does not compile if a function needs more. */
enum { MAX_INPUTS = 12, MAX_OUTPUTS = 7, MAX_OPTIONS_BYTES = 256 };

/* Everything that one call takes and gives. */
typedef struct {
    unsigned char options[MAX_OPTIONS_BYTES]; /* a copy of the function's options struct */
    const char *equation;
    int count; /* of the pairs, or of the tensors in each list */
    dnnb_axis_pair pairs[DNNB_MAX_RANK];
    dnnb_input in[MAX_INPUTS];
    dnnb_output out[MAX_OUTPUTS];
    const dnnb_input *in_lists[MAX_INPUTS]; /* in the places of those that are lists */
    const dnnb_output *out_lists[MAX_OUTPUTS];
    int rank; /* with dims, the answer of a shape query */
    int64_t dims[DNNB_MAX_RANK];
} call;

/* One value of an enum. A list of them ends at a NULL name. */
typedef struct {
    const char *name;
    int32_t value;
} choice;

typedef enum {
    /* Fields of the options struct. */
    KEYWORD_DOUBLE,
    KEYWORD_INT32,
    KEYWORD_INT64,
    KEYWORD_UINT64,
    KEYWORD_ENUM,
    KEYWORD_SIZES,  /* one for each dimension of space */
    KEYWORD_SCALES, /* the same, of doubles */
    /* Parameters of the function, which have their own members in a call. */
    KEYWORD_EQUATION,
    KEYWORD_PAIRS
} keyword_kind;

/* A keyword argument. A list of them ends at a NULL name. */
typedef struct {
    const char *name;
    keyword_kind kind;
    size_t offset;         /* of a field in its struct */
    const choice *choices; /* of an enum */
} keyword;

/* One function of the library. The table ends at a NULL name. */
typedef struct {
    const char *name;
    dnnb_status (*run)(call *c);
    const keyword *keywords;
    const void *default_options; /* NULL if it takes none */
    size_t options_bytes;
    int input_count, output_count; /* a shape query has no outputs */
    const char *inputs[MAX_INPUTS], *outputs[MAX_OUTPUTS];
    bool is_list[MAX_INPUTS + MAX_OUTPUTS]; /* for the inputs and then the outputs */
} operation;

extern const operation operations[];

#endif
