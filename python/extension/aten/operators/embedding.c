/* Embedding. */
#include "aten/kernel.h"

static PyObject *forward(aten_call *call)
{
    const tensor *table = next_tensor(call), *indices = next_tensor(call); /* the rest is for backward */
    check_floating(call, table);
    REQUIRE(call, table->shape.rank == 2 && indices->shape.rank < DNNB_MAX_RANK, WRONG_SHAPES);
    shape of_y = indices->shape;
    of_y.dims[of_y.rank++] = table->shape.dims[1];
    const tensor *y = make_tensor(call, table->type, &of_y, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_embedding_forward, NULL, input(table), input(indices), output(y));
    return answer(call, y);
}

static PyObject *backward(aten_call *call)
{
    dnnb_embedding_options options = DNNB_EMBEDDING_OPTIONS_INIT;
    const tensor *dy = next_tensor(call), *indices = next_tensor(call);
    const int64_t rows = next_integer(call, 0);
    options.padding_index = next_integer(call, -1);
    const bool scales_by_frequency = next_integer(call, false);
    check_floating(call, dy);
    REQUIRE(call, !scales_by_frequency, "scale_grad_by_freq");
    REQUIRE(call, dy->shape.rank > 0 && rows >= 0, WRONG_SHAPES);
    const shape of_table = {2, {rows, dy->shape.dims[dy->shape.rank - 1]}};
    const tensor *dtable = make_tensor(call, dy->type, &of_table, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_embedding_backward, &options, input(indices), input(dy), output(dtable));
    return answer(call, dtable);
}

const aten_operator embedding_operators[] = {
    {"embedding", forward, 0},
    {"embedding_dense_backward", backward, 0},
    {0},
};
