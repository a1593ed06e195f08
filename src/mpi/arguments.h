/* The checks that come before the first agreement, so that a refusal leaves every process's outputs untouched. */
#ifndef DNNB_MPI_ARGUMENTS_H
#define DNNB_MPI_ARGUMENTS_H

#include "collective.h"
#include "sharding.h"

/* What a call does with a tensor. Without any of these it is an input that must be there. */
enum {
    WRITTEN = 1 << 0,
    OPTIONAL = 1 << 1,
    UNREAD = 1 << 2,   /* its data may be NULL */
    IN_PLACE = 1 << 3, /* an output that may be the very same tensor as an input */
    IN_TURN = 1 << 4,  /* outputs that are written one after the other, and may be one */
    INDICES = 1 << 5   /* s32 or s64, where all others are floating point */
};

typedef struct {
    const char *name;
    dnnb_mpi_input tensor;
    unsigned use;
} argument;

#define ARGUMENT(tensor, use) ((argument){#tensor, {(tensor).sharding, (tensor).desc, (tensor).data}, use})

/* Checks each shard against its sharding, and makes the types and shardings facts of the call. */
dnnb_status dnnb_mpi_check_arguments(collective *call, size_t count, const argument *arguments);

#define CHECK_ARGUMENTS(call, ...)                                                            \
    do {                                                                                      \
        const argument arguments[] = {__VA_ARGS__};                                           \
        TRY(dnnb_mpi_check_arguments(call, sizeof arguments / sizeof *arguments, arguments)); \
    } while (0)

/* For parameters, statistics, labels and losses, which may have more or fewer whole dimensions of size 1. The core
   library takes their shards as they are. */
dnnb_status dnnb_mpi_check_extents_but_for_ones(const char *name, const dnnb_mpi_sharding *sharding, int rank,
                                                const extent *extents);

/* An absent tensor passes both. */
#define CHECK_EXTENTS(tensor, rank, extents) \
    TRY((tensor).desc ? dnnb_mpi_check_extents_but_for_ones(#tensor, (tensor).sharding, rank, extents) : DNNB_OK)
#define CHECK_ALIKE(tensor, model) \
    TRY((tensor).desc ? dnnb_mpi_check_alike(#tensor, (tensor).sharding, (model).sharding) : DNNB_OK)

/* A tensor of this rank, 1 or more, without elements, on which a core function checks its options and does nothing
 * else. */
dnnb_status dnnb_mpi_empty_tensor(dnnb_mpi_grid *grid, int rank, dnnb_output *empty);

#define LOCAL_IN(tensor) dnnb_in((tensor).desc, (tensor).data)
#define LOCAL_OUT(tensor) dnnb_out((tensor).desc, (tensor).data)

#define AS_INPUT(tensor) dnnb_mpi_in((tensor).sharding, (tensor).desc, (tensor).data)

static inline bool is_floating(dnnb_dtype type)
{
    return type == DNNB_F32 || type == DNNB_F16 || type == DNNB_BF16 || type == DNNB_F64;
}

/* The type that sums over these descriptors' tensors are kept in. */
#define WORK_TYPE(...) dnnb_mpi_work_type(COUNT_OF(((const void *[]){__VA_ARGS__})), (const dnnb_desc *[]){__VA_ARGS__})
dnnb_dtype dnnb_mpi_work_type(int count, const dnnb_desc *const *descs);

#endif
