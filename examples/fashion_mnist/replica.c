#include "replica.h"

/* These models are so small that the usual bucket would hold all of one, and set off only when backward has ended. */
enum { BUCKET_BYTES = 1 << 16 };

static tensor from_the_last(const classifier *model, int number)
{
    return model->parameters.tensors[model->parameters.count - 1 - number];
}

static void add_gradients(void *context, tensor first)
{
    replica *self = context;
    for (bool is_done = false; !is_done; self->added++) {
        const tensor next = from_the_last(self->model, self->added);
        check(dnnb_mpi_averager_add(self->averager, NULL, self->added, next.gradient));
        is_done = next.desc == first.desc;
    }
}

void replica_start(replica *self, classifier *model, dnnb_mpi_grid *grid, double scale)
{
    const dnnb_desc *descs[MAX_TENSORS];
    for (int i = 0; i < model->parameters.count; i++)
        descs[i] = from_the_last(model, i).desc;
    dnnb_mpi_averager_options options = DNNB_MPI_AVERAGER_OPTIONS_INIT;
    options.alpha = scale;
    options.bucket_bytes = BUCKET_BYTES;
    *self = (replica){.model = model};
    check(dnnb_mpi_averager_create(&self->averager, grid, &options, model->parameters.count, descs));
    model->listener = add_gradients;
    model->listeners_context = self;
}

void replica_end(replica *self)
{
    self->model->listener = NULL;
    dnnb_mpi_averager_destroy(self->averager);
}

void replica_backward(replica *self)
{
    self->added = 0;
    self->model->backward(self->model);
    check(dnnb_mpi_averager_finish(self->averager, NULL));
}
