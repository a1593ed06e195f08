/* oneDNN's primitives run in order, with the reorders to and from the layouts that they work in. */
#ifndef BENCH_PEER_ONEDNN_CHAIN_H
#define BENCH_PEER_ONEDNN_CHAIN_H

#include "onednn.h"

enum { MAX_LINKS = 64 };

/* Starts zeroed. A tensor that has been reordered once is not reordered again. */
typedef struct {
    struct {
        bound_primitive *primitive; /* or NULL, for a link that clears these bytes */
        char *cleared;
        size_t bytes;
    } links[MAX_LINKS];
    int count, copy_count;
    struct {
        const void *of;
        const_dnnl_memory_desc_t layout;
        void *data;
    } copies[MAX_LINKS];
    const char *implementation;
    bool has_frozen_weights; /* so they are reordered once, and that is not timed */
    void *state;             /* for the contender's collect */
} chain;

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): this order reads best */
    int role;
    tensor of; /* an absent one is left out */
    bool is_output;
} argument;

/* False if oneDNN has no implementation, and then the case goes without that peer. Other failures end the program. */
bool onednn_has(dnnl_status_t status);

dnnl_memory_desc_t layout_for(tensor t, bool keeps_layout, dnnl_format_tag_t otherwise);
/* For primitives that cannot choose a layout: the one with a vector of channels innermost. rank is 3, 4 or 5. */
dnnl_format_tag_t channel_blocks(int rank);

/* The arguments end at one with no role. */
bound_primitive *chain_step(chain *to, dnnl_primitive_desc_t plan, const argument *arguments);
/* The same for a primitive that adds to its gradients of weights and biases, which are cleared before it. */
bound_primitive *chain_accumulating_step(chain *to, dnnl_primitive_desc_t plan, const argument *arguments);
/* Gives two steps one workspace, if forward has any. */
void share_workspace(bound_primitive *first, const_dnnl_primitive_desc_t forward, bound_primitive *second,
                     const_dnnl_primitive_desc_t backward);

contender *add_onednn_chain(chain *all, bool keeps_layout);

#endif
