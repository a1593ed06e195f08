/* The kernels that autograd would call, called directly. */
#include <ATen/ops/_embedding_bag.h>
#include <ATen/ops/_embedding_bag_backward.h>
#include <ATen/ops/_embedding_bag_forward_only.h>
#include <ATen/ops/index_select.h>

#include <optional>

#include "operands/gathering.h"
#include "pytorch.hpp"

void add_pytorch_indexing(const indexing *t)
{
    at::Tensor whole = to_pytorch(t->whole), indices = to_pytorch(t->indices), selected = to_pytorch(t->selected);
    const int64_t axis = t->axis;
    if (t->kind == INDEX_ADD) {
        add_pytorch([=]() mutable { whole.index_add_(axis, indices, selected); });
    } else if (t->kind == INDEX_SELECT) {
        add_pytorch([=]() mutable { at::index_select_out(selected, whole, axis, indices); });
    } else {
        at::Tensor dselected = to_pytorch(t->dselected), dwhole = to_pytorch(t->dwhole);
        add_pytorch([=]() mutable {
            at::index_select_out(selected, whole, axis, indices);
            dwhole.zero_().index_add_(axis, indices, dselected);
        });
    }
}

void add_pytorch_bags(const embedding_bags *t)
{
    const at::Tensor table = to_pytorch(t->table), indices = to_pytorch(t->indices), offsets = to_pytorch(t->offsets);
    const int64_t mode = t->mode; /* PyTorch numbers them alike */
    std::optional<at::Tensor> weights;
    if (t->weights.desc)
        weights = to_pytorch(t->weights);
    if (!t->dy.desc) {
        const auto lookup = [=] {
            return Tensors{
                std::get<0>(at::_embedding_bag_forward_only(table, indices, offsets, false, mode, false, weights))};
        };
        add_pytorch_allocating(lookup, {t->y});
        return;
    }
    const at::Tensor dy = to_pytorch(t->dy);
    const auto step = [=] {
        const auto [y, bag_of_index, bag_sizes, max_indices] =
            at::_embedding_bag(table, indices, offsets, false, mode, false, weights);
        return Tensors{y, at::_embedding_bag_backward(dy, indices, offsets, bag_of_index, bag_sizes, max_indices,
                                                      table.size(0), false, mode, false, weights)};
    };
    add_pytorch_allocating(step, {t->y, t->dtable});
}
