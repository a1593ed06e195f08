/* Bags of embeddings. PyTorch numbers its modes as dnnb does.

   Forward also gives the bag of each index and the size of each bag. dnnb's backward reads neither, but PyTorch's may
   be the one that runs, and compiled code checks their shapes. So they are exactly as PyTorch makes them. */
#include "aten/kernel.h"

enum { FORWARD_ONLY, FOR_BACKWARD };

/* Once a plain sum outweighs its call, PyTorch takes two thirds of dnnb's time on Zen 5. */
enum { MAX_PLAIN_TERMS = 1 << 14 };

/* Two contiguous lists of integers, in which the bags cover every index. */
typedef struct {
    const tensor *indices, *offsets;
    int64_t count;
} bags;

static int64_t integer_at(const tensor *list, int64_t i)
{
    return list->type == DNNB_S64 ? ((const int64_t *)list->data)[i] : ((const int32_t *)list->data)[i];
}

static void set_integer(const tensor *list, int64_t i, int64_t value)
{
    if (list->type == DNNB_S64)
        ((int64_t *)list->data)[i] = value;
    else
        ((int32_t *)list->data)[i] = (int32_t)value;
}

static const tensor *next_integers(aten_call *call)
{
    const tensor *list = next_tensor(call);
    if (list->type != DNNB_S64 && list->type != DNNB_S32)
        decline(call, MIXED_TYPES);
    if (list->shape.rank != 1 || !is_contiguous(list, FORMAT_CONTIGUOUS))
        decline(call, WRONG_SHAPES);
    if (list->elements == 0)
        decline(call, NO_ELEMENTS);
    return list;
}

static bags next_bags(aten_call *call)
{
    const tensor *indices = next_integers(call), *offsets = next_integers(call);
    if (!call->has_stopped && integer_at(offsets, 0) != 0)
        decline(call, WRONG_SHAPES);
    return (bags){indices, offsets, offsets->elements};
}

/* PyTorch's kernels disagree on whether the last bag has the indices that come after the last offset. */
static void use_last_offset(aten_call *call, bags *all, dnnb_embedding_bag_options *options)
{
    options->has_last_offset = true;
    all->count--;
    if (!call->has_stopped && integer_at(all->offsets, all->count) != all->indices->elements)
        decline(call, "a last offset that is not the end of the indices");
}

static int32_t next_mode(aten_call *call)
{
    const int64_t mode = next_integer(call, DNNB_EMBEDDING_BAG_SUM);
    if (mode < DNNB_EMBEDDING_BAG_SUM || mode > DNNB_EMBEDDING_BAG_MAX)
        decline(call, WRONG_SHAPES);
    return (int32_t)mode;
}

static const tensor *next_matrix(aten_call *call)
{
    const tensor *matrix = next_tensor(call);
    check_floating(call, matrix);
    if (matrix->shape.rank != 2)
        decline(call, WRONG_SHAPES);
    if (matrix->elements == 0)
        decline(call, NO_ELEMENTS);
    return matrix;
}

static int64_t end_of_bag(const bags *all, int64_t bag)
{
    return bag + 1 < all->count ? integer_at(all->offsets, bag + 1) : all->indices->elements;
}

/* PyTorch generates a kernel for these, which leaves offset2bag empty. */
static bool is_plain_sum(const tensor *table, const tensor *weights, const dnnb_embedding_bag_options *options)
{
    const bool is_packed = table->strides[1] == 1 && (!weights->object || weights->strides[0] == 1);
    return options->mode == DNNB_EMBEDDING_BAG_SUM && is_packed && table->type != DNNB_F64 &&
           options->padding_index < 0;
}

/* The library has checked the offsets by now. */
static void fill_offset2bag(const bags *all, const tensor *offset2bag)
{
    for (int64_t bag = 0, i = 0; bag < all->count; bag++)
        for (const int64_t end = Py_MIN(end_of_bag(all, bag), offset2bag->elements); i < end; i++)
            set_integer(offset2bag, i, bag);
}

static int64_t size_of_bag(const bags *all, int64_t bag, int64_t padding_index)
{
    const int64_t start = integer_at(all->offsets, bag), end = end_of_bag(all, bag);
    int64_t size = end - start;
    for (int64_t i = start; padding_index >= 0 && i < end; i++)
        size -= integer_at(all->indices, i) == padding_index;
    return size;
}

/* For a sum, PyTorch gives zeros. */
static void fill_sizes(const bags *all, const dnnb_embedding_bag_options *options, const tensor *sizes)
{
    const bool is_sum = options->mode == DNNB_EMBEDDING_BAG_SUM;
    for (int64_t bag = 0; bag < sizes->elements; bag++)
        set_integer(sizes, bag, is_sum ? 0 : size_of_bag(all, bag, options->padding_index));
}

static PyObject *forward(aten_call *call)
{
    dnnb_embedding_bag_options options = DNNB_EMBEDDING_BAG_OPTIONS_INIT;
    const tensor *table = next_matrix(call);
    bags all = next_bags(call);
    next_object(call); /* scale_grad_by_freq, which is for backward */
    options.mode = next_mode(call);
    next_object(call); /* sparse, likewise */
    const tensor *weights = next_optional_tensor(call);
    if (next_integer(call, false))
        use_last_offset(call, &all, &options);
    options.padding_index = next_integer(call, -1);
    check_type(call, weights, table->type);
    REQUIRE(call, all.count > 0, NO_ELEMENTS);
    const bool is_plain = is_plain_sum(table, weights, &options);
    REQUIRE(call, !is_plain || all.indices->elements <= MAX_PLAIN_TERMS / table->shape.dims[1], NULL);

    const bool is_maximum = options.mode == DNNB_EMBEDDING_BAG_MAX;
    const bool has_size_for_each_offset = call->variant == FORWARD_ONLY && options.mode == DNNB_EMBEDDING_BAG_SUM;
    const dnnb_dtype integers = all.indices->type == DNNB_S64 ? DNNB_S64 : all.offsets->type;
    const shape of_y = {2, {all.count, table->shape.dims[1]}};
    const shape of_offset2bag = {1, {is_plain ? 0 : all.indices->elements}};
    const shape of_sizes = {1, {has_size_for_each_offset ? all.offsets->elements : all.count}};
    const tensor *y = make_tensor(call, table->type, &of_y, FORMAT_CONTIGUOUS);
    const tensor *offset2bag = make_tensor(call, integers, &of_offset2bag, FORMAT_CONTIGUOUS);
    const tensor *sizes = make_tensor(call, integers, &of_sizes, FORMAT_CONTIGUOUS);
    const tensor *max_indices = make_tensor(call, integers, is_maximum ? &of_y : &of_sizes, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_embedding_bag_forward, &options, input(table), input(all.indices), input(all.offsets),
        input(weights), output(y), is_maximum ? output(max_indices) : DNNB_NO_OUTPUT);
    if (call->has_stopped)
        return NULL;

    fill_offset2bag(&all, offset2bag);
    fill_sizes(&all, &options, sizes);
    if (!is_maximum) /* then PyTorch repeats the sizes there */
        fill_sizes(&all, &options, max_indices);
    return answer_tuple(call, 4, (const tensor *[]){y, offset2bag, sizes, max_indices});
}

/* Backward is not told of a last offset, but dy has a row for each bag. */
static bags next_bags_of(aten_call *call, const tensor *dy, dnnb_embedding_bag_options *options)
{
    bags all = next_bags(call);
    if (all.count == dy->shape.dims[0] + 1)
        use_last_offset(call, &all, options);
    return all;
}

static PyObject *table_backward(aten_call *call)
{
    dnnb_embedding_bag_options options = DNNB_EMBEDDING_BAG_OPTIONS_INIT;
    const tensor *dy = next_matrix(call);
    const bags all = next_bags_of(call, dy, &options);
    next_object(call); /* offset2bag */
    next_object(call); /* bag_size */
    const tensor *max_indices = next_optional_tensor(call);
    const int64_t rows = next_integer(call, 0);
    const bool scales_by_frequency = next_integer(call, false);
    options.mode = next_mode(call);
    const bool is_sparse = next_integer(call, false);
    const tensor *weights = next_optional_tensor(call);
    options.padding_index = next_integer(call, -1);
    check_type(call, weights, dy->type);
    REQUIRE(call, !is_sparse, "a sparse gradient");
    REQUIRE(call, !scales_by_frequency, "scale_grad_by_freq");
    REQUIRE(call, rows > 0, WRONG_SHAPES);

    const shape of_table = {2, {rows, dy->shape.dims[1]}};
    const tensor *dtable = make_tensor(call, dy->type, &of_table, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_embedding_bag_backward, &options, dnnb_in(input(dtable).desc, NULL), input(all.indices),
        input(all.offsets), input(weights), options.mode == DNNB_EMBEDDING_BAG_MAX ? input(max_indices) : DNNB_NO_INPUT,
        input(dy), output(dtable), DNNB_NO_OUTPUT);
    return answer(call, dtable);
}

static PyObject *weights_backward(aten_call *call)
{
    dnnb_embedding_bag_options options = DNNB_EMBEDDING_BAG_OPTIONS_INIT;
    const tensor *dy = next_matrix(call), *table = next_matrix(call);
    const bags all = next_bags_of(call, dy, &options);
    next_object(call); /* offset2bag */
    options.mode = next_mode(call);
    options.padding_index = next_integer(call, -1);
    check_type(call, table, dy->type);
    REQUIRE(call, options.mode == DNNB_EMBEDDING_BAG_SUM, WRONG_SHAPES);

    /* PyTorch does not pass the weights. Their gradient does not depend on them, so any values stand in. */
    const tensor *weights = as_vector(call, dy, all.indices->elements, 0);
    const tensor *dweights = make_tensor(call, dy->type, &all.indices->shape, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_embedding_bag_backward, &options, input(table), input(all.indices), input(all.offsets),
        input(weights), DNNB_NO_INPUT, input(dy), DNNB_NO_OUTPUT, output(dweights));
    return answer(call, dweights);
}

const aten_operator embedding_bag_operators[] = {
    {"_embedding_bag", forward, FOR_BACKWARD},
    {"_embedding_bag_forward_only", forward, FORWARD_ONLY},
    {"_embedding_bag_backward", table_backward, 0},
    {"_embedding_bag_per_sample_weights_backward", weights_backward, 0},
    {0},
};
