/* The checks that come before the first agreement, so that a refusal leaves every process's outputs untouched. */
#ifndef DNNB_MPI_ARGUMENTS_H
#define DNNB_MPI_ARGUMENTS_H

#include "collective.h"
#include "sharding.h"

/* What a call does with a tensor. Without any of these it is an input that must be there. */
enum {
    WRITTEN = 1 << 0,
    OPTIONAL = 1 << 1,
    UNREAD = 1 << 2,  /* its data may be NULL */
    IN_PLACE = 1 << 3 /* an output that may be the very same tensor as an input */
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

/* Replaces the defaults in *options with what the caller gave. A call to the core library must check that. */
void dnnb_mpi_copy_options(const void *given, void *options, size_t size);

/* A tensor of this rank, 1 or more, without elements, on which a core function checks its options and does nothing
 * else. */
dnnb_status dnnb_mpi_empty_tensor(dnnb_mpi_grid *grid, int rank, dnnb_output *empty);

#define LOCAL_IN(tensor) dnnb_in((tensor).desc, (tensor).data)
#define LOCAL_OUT(tensor) dnnb_out((tensor).desc, (tensor).data)

/* The type that sums over these tensors are kept in. */
static inline dnnb_dtype work_type(const dnnb_desc *a, const dnnb_desc *b, const dnnb_desc *c)
{
    const bool wide = dnnb_desc_type(a) == DNNB_F64 || dnnb_desc_type(b) == DNNB_F64 || dnnb_desc_type(c) == DNNB_F64;
    return wide ? DNNB_F64 : DNNB_F32;
}

#endif
