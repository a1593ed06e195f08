/* A product as equal matmuls on plain matrices, which is the form that oneDNN can take. */
#ifndef DNNB_PRODUCT_MATMULS_H
#define DNNB_PRODUCT_MATMULS_H

#include "onednn/route.h"
#include "product/product.h"

/* There is one matmul for each batch, and within it for each run of rows and each run of columns. */
typedef struct {
    plain_matmul each;
    bool swapped; /* they compute c' = b' * a', so that the result is row-major */
    /* The one matmul writes z, or c if there is no z, and a pass of dnnb's takes that through the activation to c. */
    bool activates_after;
} product_matmuls;

/* Whether the product has such a form that keeps dnnb's arithmetic and its one rounding. */
bool dnnb_product_as_matmuls(const product *problem, product_matmuls *out);

/* Whether the product goes to oneDNN. If so, *matmuls says in what form. */
bool dnnb_route_product(router by, const product *problem, product_matmuls *matmuls);

/* The epilogue has been staged. If oneDNN has no fit primitive, *done is false and the product is still to be run. */
dnnb_status dnnb_product_on_onednn(dnnb_stream *stream, const product *problem, const product_matmuls *matmuls,
                                   bool *done);

#endif
