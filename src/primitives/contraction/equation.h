/* The syntax of an einsum equation. It knows nothing of shapes. */
#ifndef DNNB_CONTRACTION_EQUATION_H
#define DNNB_CONTRACTION_EQUATION_H

#include <dnnb/tensor.h>

enum { MAX_EQUATION_LENGTH = 255, MAX_EQUATION_INPUTS = 2, NO_ELLIPSIS = -1 };

/* One tensor's part of an equation. */
typedef struct {
    int count;
    char letters[DNNB_MAX_RANK];
    int ellipsis; /* how many letters come before it, or NO_ELLIPSIS */
} subscripts;

typedef struct {
    int inputs;
    subscripts in[MAX_EQUATION_INPUTS];
    subscripts out; /* filled in by NumPy's rule if the text has no "->" */
} einsum_equation;

/* After success the text is known to be short and printable, so messages may quote it. */
dnnb_status dnnb_parse_equation(const char *text, einsum_equation *out);

#endif
