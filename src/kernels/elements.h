/* The element-wise kernels. */
#ifndef DNNB_KERNELS_ELEMENTS_H
#define DNNB_KERNELS_ELEMENTS_H

#include <dnnb/activation.h>

#include "kernels/kernels.h"

typedef struct {
    dnnb_activation kind;
    double parameter; /* leaky ReLU's negative slope, ELU's alpha or softplus's beta */
} activation_rule;

#define NO_ACTIVATION ((activation_rule){.kind = DNNB_ACTIVATION_NONE})

typedef enum {
    ACTIVATION_PLAIN,              /* act(in[0]) */
    ACTIVATION_OF_SUM,             /* act(in[0] + in[1]) */
    ACTIVATION_GRADIENT,           /* act'(in[0]) * in[1] */
    ACTIVATION_GRADIENT_AT_RESULT, /* the same where in[0] holds act(x); not for the rectifiers, which need none */
    ACTIVATION_GATED,              /* act(in[0]) * in[1] */
    ACTIVATION_GATED_GRADIENTS     /* act'(in[0]) * in[1] * in[2], and in second_out, act(in[0]) * in[2] */
} activation_form;

/* The first six are dnnb_binary_operation's, on in[0] and in[1]. */
typedef enum {
    COMBINE_ADD,
    COMBINE_SUBTRACT,
    COMBINE_MULTIPLY,
    COMBINE_DIVIDE,
    COMBINE_MINIMUM,
    COMBINE_MAXIMUM,
    /* dnnb_comparison's, as 1 or 0. */
    COMBINE_EQUAL,
    COMBINE_NOT_EQUAL,
    COMBINE_LESS,
    COMBINE_LESS_EQUAL,
    COMBINE_GREATER,
    COMBINE_GREATER_EQUAL,
    COMBINE_PRELU,  /* in[0] where it is above 0, and otherwise in[0] * in[1] */
    COMBINE_WHERE,  /* in[0] where in[1] is not 0, and otherwise 0 */
    COMBINE_UNLESS, /* the opposite */

    /* The rest have three inputs. */
    COMBINE_DIVISOR_GRADIENT, /* -in[0] * in[2] / in[1]^2 */
    COMBINE_LARGER_GRADIENT,  /* in[0] unless in[1] < in[2], and half of it if they are equal */
    COMBINE_SELECT            /* in[0] where in[2] is not 0, and otherwise in[1] */
} combination;

enum { ROTATION_FIRST, ROTATION_SECOND, ROTATION_COS, ROTATION_SIN, ROTATION_INPUTS };

struct element_kernels {
    /* Fills out. The tile is not across, and for ACTIVATION_OF_SUM has no halves. */
    void (*activate)(const row_tile *tile, activation_rule rule, activation_form form);
    /* Fills out. The tile is not across. A repeated input has one value for each row, MAX_VECTOR_BYTES of it. */
    void (*combine)(const row_tile *tile, combination kind, unsigned repeated);
    /* Turns each pair of a first and a second value, into two planes. */
    void (*rotate)(const plane *in, const plane *out, int64_t rows, int64_t columns, bool backwards);
    /* From each 16 bits: 0 if they are below the threshold, and otherwise scale. Both have room for whole vectors. */
    void (*dropout_factors)(const void *bits, int64_t count, int32_t threshold, double scale, void *out);
    /* out = in[0] times those factors, for the bits in in[1]. The tile is not across. */
    void (*dropout)(const row_tile *tile, int32_t threshold, double scale);
};

#endif
