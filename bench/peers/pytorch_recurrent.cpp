/* What nn.LSTM and nn.GRU call. On a CPU the GRU is a composite, so both take their backward pass from autograd. */
#include <ATen/ops/gru.h>
#include <ATen/ops/lstm.h>

#include "operands/recurrent.h"
#include "pytorch.hpp"

namespace
{

void append(std::vector<tensor> &to, const cell_parameters &cell)
{
    to.insert(to.end(), {cell.input_weights, cell.hidden_weights, cell.input_bias, cell.hidden_bias});
}

} // namespace

void add_pytorch_recurrent(const recurrent_stack *t)
{
    const bool is_lstm = t->is_lstm, trains = t->trains, bidirectional = t->directions == 2;
    const int64_t layers = t->layers;
    std::vector<tensor> inputs{t->x, t->h0}, gradients{t->dx, t->dh0};
    if (is_lstm) {
        inputs.push_back(t->c0);
        gradients.push_back(t->dc0);
    }
    for (int i = 0; i < t->layers * t->directions; i++) {
        append(inputs, t->parameters[i]);
        append(gradients, t->gradients[i]);
    }

    const auto forward = [=](const Tensors &all) -> at::Tensor {
        const at::TensorList list(all);
        if (is_lstm)
            return std::get<0>(
                at::lstm(all[0], list.slice(1, 2), list.slice(3), true, layers, 0.0, trains, bidirectional, false));
        return std::get<0>(at::gru(all[0], all[1], list.slice(2), true, layers, 0.0, trains, bidirectional, false));
    };
    if (trains) {
        add_pytorch_autograd(forward, inputs, t->y, t->dy, gradients);
        return;
    }
    Tensors views;
    for (const tensor &input : inputs)
        views.push_back(to_pytorch(input));
    add_pytorch_allocating([=] { return Tensors{forward(views)}; }, {t->y});
}
