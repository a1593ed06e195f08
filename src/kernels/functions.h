/* The kernels of the less common element-wise work: elementary functions, losses and local response norm. */
#ifndef DNNB_KERNELS_FUNCTIONS_H
#define DNNB_KERNELS_FUNCTIONS_H

#include <dnnb/unary.h>

#include "kernels/kernels.h"

typedef struct {
    dnnb_unary_function function;
    double exponent, low, high;
} unary_rule;

typedef enum {
    UNARY_PLAIN,          /* f(in[0]) */
    UNARY_GRADIENT,       /* f'(in[0]) * in[1] */
    UNARY_GRADIENT_FROM_Y /* the same, where in[0] holds f's result */
} unary_form;

typedef enum { LOSS_SQUARED_ERROR, LOSS_BINARY_CROSS_ENTROPY } loss_kind;

/* Contiguous elements. All but x and targets may be NULL. */
typedef struct {
    int64_t count;
    dnnb_dtype type; /* of them all: the work type, or halves if the table converts them */
    const void *x, *targets, *weights, *positive_weights, *dloss;
    void *losses, *dx, *dtargets;
    double scale; /* of the gradients */
} loss_line;

/* A window is so many taps, step elements apart, of which some lie before its own element. */
typedef struct {
    int64_t taps, before, step;
    double bias, scale, exponent; /* the scale is that of the sum of squares */
} response_rule;

struct function_kernels {
    /* Fills out. The tile is not across. */
    void (*unary)(const row_tile *tile, const unary_rule *rule, unary_form form);
    /* Rounds so many contiguous values towards 0. */
    void (*truncate)(const void *from, void *to, int64_t count);

    /* Returns the sum of the losses. */
    double (*losses)(const loss_line *line, loss_kind kind);
    void (*loss_gradients)(const loss_line *line, loss_kind kind);

    /* Local response norm, on whole vectors. x and dy reach as far to each side as a window of windows does, and
       there and between lines they hold zeros. The gradient's scratch is two more such buffers. */
    void (*response)(const response_rule *rule, int64_t count, const void *x, void *y);
    void (*response_gradient)(const response_rule *rule, int64_t count, const void *x, const void *dy,
                              void *const scratch[2], void *dx);
};

#endif
