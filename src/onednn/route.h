/* Who computes a call: oneDNN, or dnnb's own kernels. There are two questions.

       1. May oneDNN have it?    onednn/faults.c answers, for every route.
       2. Who is faster?         route.c answers, unless the route is DNNB_ROUTE_ONEDNN or DNNB_ROUTE_OWN.

   Both answers are functions of the problem and the router. Neither depends on timings or on earlier calls. */
#ifndef DNNB_ONEDNN_ROUTE_H
#define DNNB_ONEDNN_ROUTE_H

#include "onednn/faults.h"
#include "runtime/stream.h"

typedef struct {
    dnnb_route route;
    platform platform;
    unsigned own_features; /* the CPU's, as far as dnnb's kernels may use them */
    dnnb_math math;
    bool scales_factors; /* dnnb's product may multiply 16-bit integers, and gains from that */
} router;

/* The route of the call in progress: its stream's, or DNNB_ROUTE_OWN whenever oneDNN cannot be called at all. */
dnnb_route dnnb_route_of(const dnnb_stream *stream);

/* The same with this process's platform, for a call that may reach oneDNN. Asking oneDNN for that fixes its instruction
 * set for good. */
router dnnb_router(const dnnb_stream *stream);

/* False if a product or a convolution stays with dnnb on every platform, so that small calls need no router. */
bool dnnb_route_considers(dnnb_route route, double multiply_adds);

/* Whether a product of so many multiply-adds goes to oneDNN, as matmuls like this one. */
bool dnnb_route_matmul(router by, const plain_matmul *each, double multiply_adds);

/* Whether a softmax or a logsoftmax does, forward or backward. */
bool dnnb_route_softmax(dnnb_route route, const plain_softmax *problem);

/* Whether a pass of a convolution does. own_is_winograd tells whether dnnb would save most of its multiply-adds. */
bool dnnb_route_convolution(router by, const plain_convolution *problem, bool own_is_winograd);

/* Both questions again, once oneDNN has said what code it would run. */
bool dnnb_route_implementation(router by, const implementation *offered);
/* A convolution never runs on reference code, which is a thousand times slower. */
bool dnnb_route_convolution_implementation(router by, const implementation *offered);

#endif
