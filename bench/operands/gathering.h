/* The operands of selecting and adding by index, and of embedding bags. Indices and offsets are s64. */
#ifndef BENCH_GATHERING_H
#define BENCH_GATHERING_H

#include "harness/harness.h"

DNNB_BEGIN_DECLS

typedef enum {
    INDEX_SELECT,
    INDEX_ADD,     /* adds selected to whole */
    INDEX_TRAINING /* selects, and then writes all of dwhole */
} indexing_kind;

typedef struct {
    indexing_kind kind;
    int axis;
    tensor whole, indices, selected, dselected, dwhole;
} indexing;

/* weights is optional. Without dy, only the forward pass runs. */
typedef struct {
    dnnb_embedding_bag_mode mode;
    tensor table, indices, offsets, weights, y, max_indices, dy, dtable;
} embedding_bags;

/* These exist only if WITH_PYTORCH is 1. */
void add_pytorch_indexing(const indexing *t);
void add_pytorch_bags(const embedding_bags *t);

DNNB_END_DECLS
#endif
