/* The gates of recurrent cells, and their gradients. */
#ifndef DNNB_KERNELS_LOOPS_CELLS_H
#define DNNB_KERNELS_LOOPS_CELLS_H

#include "kernels/cells.h"
#include "kernels/loops/activation_functions.h"

/* One vector of units of one sequence. */
typedef struct {
    const cell_block *block;
    int64_t row, unit, lanes;
} cell_place;

INLINE real *address_in(cell_place at, plane of, int gate_number)
{
    return (real *)of.data + at.row * of.stride + gate_number * at.block->gate_stride + at.unit;
}

INLINE vec get(cell_place at, plane from, int gate_number)
{
    return vload_some(address_in(at, from, gate_number), at.lanes);
}

INLINE vec put(cell_place at, plane to, int gate_number, vec value)
{
    vstore_some(address_in(at, to, gate_number), value, at.lanes);
    return value;
}

INLINE vec open_gate(cell_place at, int gate_number)
{
    return put(at, at.block->gates, gate_number, logistic_gate(get(at, at.block->gates, gate_number)).value);
}

INLINE vec lstm_state(cell_place at)
{
    const cell_block *block = at.block;
    const vec earlier = get(at, block->c, 0),
              g = put(at, block->gates, CELL_GATE, vtanh(get(at, block->gates, CELL_GATE)));
    if (block->extra.data)
        put(at, block->extra, 0, earlier);
    const vec c = put(at, block->c, 0, vfma(open_gate(at, FORGET_GATE), earlier, open_gate(at, INPUT_GATE) * g));
    return open_gate(at, OUTPUT_GATE) * vtanh(c);
}

INLINE vec gru_state(cell_place at, vec h)
{
    const cell_block *block = at.block;
    vec sum = get(at, block->gates, NEW_GATE);
    if (block->kind == CELL_GRU) {
        const vec b = get(at, block->extra, 0) + vload_some((const real *)block->extra_bias + at.unit, at.lanes);
        sum = vfma(open_gate(at, RESET_GATE), put(at, block->extra, 0, b), sum);
    }
    const vec z = open_gate(at, UPDATE_GATE), n = put(at, block->gates, NEW_GATE, vtanh(sum));
    return vfma(z, h, (1 - z) * n);
}

INLINE void step_forward(cell_place at)
{
    const cell_block *block = at.block;
    const vec h = get(at, block->old_h, 0);
    if (block->kind == CELL_RESET) {
        put(at, block->extra, 0, open_gate(at, RESET_GATE) * h);
        return;
    }
    if (block->earlier_h.data)
        put(at, block->earlier_h, 0, h);
    if (block->kind == CELL_LSTM) {
        put(at, block->new_h, 0, lstm_state(at));
    } else if (block->kind == CELL_GRU || block->kind == CELL_CANDIDATE) {
        put(at, block->new_h, 0, gru_state(at, h));
    } else {
        const vec sum = get(at, block->gates, 0);
        put(at, block->new_h, 0,
            put(at, block->gates, 0, block->kind == CELL_TANH ? vtanh(sum) : vmax(vsplat(0), sum)));
    }
}

/* The slopes of the logistic function and of tanh, from their results. */
INLINE vec logistic_slope(vec y)
{
    return y * (1 - y);
}

INLINE vec tanh_slope(vec y)
{
    return (1 - y) * (1 + y);
}

INLINE void lstm_gradients(cell_place at, vec dh)
{
    const cell_block *block = at.block;
    const vec i = get(at, block->gates, INPUT_GATE), f = get(at, block->gates, FORGET_GATE);
    const vec g = get(at, block->gates, CELL_GATE), o = get(at, block->gates, OUTPUT_GATE);
    const vec earlier = get(at, block->extra, 0), squashed = vtanh(vfma(f, earlier, i * g));
    const vec dc = vfma(dh * o, tanh_slope(squashed), get(at, block->dc, 0));
    put(at, block->da, INPUT_GATE, dc * g * logistic_slope(i));
    put(at, block->da, FORGET_GATE, dc * earlier * logistic_slope(f));
    put(at, block->da, CELL_GATE, dc * i * tanh_slope(g));
    put(at, block->da, OUTPUT_GATE, dh * squashed * logistic_slope(o));
    put(at, block->dc, 0, dc * f);
}

INLINE void gru_gradients(cell_place at, vec dh)
{
    const cell_block *block = at.block;
    const vec z = get(at, block->gates, UPDATE_GATE), n = get(at, block->gates, NEW_GATE);
    const vec dz = put(at, block->da, UPDATE_GATE, dh * (get(at, block->earlier_h, 0) - n) * logistic_slope(z));
    const vec dn = put(at, block->da, NEW_GATE, dh * (1 - z) * tanh_slope(n));
    put(at, block->dh, 0, dh * z);
    if (block->kind == CELL_CANDIDATE)
        return;
    const vec r = get(at, block->gates, RESET_GATE);
    put(at, block->db, RESET_GATE, put(at, block->da, RESET_GATE, dn * get(at, block->extra, 0) * logistic_slope(r)));
    put(at, block->db, UPDATE_GATE, dz);
    put(at, block->db, NEW_GATE, dn * r);
}

INLINE void step_backward(cell_place at)
{
    const cell_block *block = at.block;
    vec dh = get(at, block->dh, 0);
    if (block->kind == CELL_RESET) {
        const vec r = get(at, block->gates, RESET_GATE), dreset = get(at, block->da, RESET_GATE);
        put(at, block->da, RESET_GATE, dreset * get(at, block->earlier_h, 0) * logistic_slope(r));
        put(at, block->dh, 0, vfma(dreset, r, dh));
        return;
    }
    if (block->dy.data)
        dh += get(at, block->dy, 0);
    if (block->kind == CELL_GRU || block->kind == CELL_CANDIDATE) {
        gru_gradients(at, dh);
        return;
    }
    put(at, block->dh, 0, vsplat(0));
    if (block->kind == CELL_LSTM)
        lstm_gradients(at, dh);
    else if (block->kind == CELL_TANH)
        put(at, block->da, 0, dh * tanh_slope(get(at, block->gates, 0)));
    else
        put(at, block->da, 0, activation_gradient(DNNB_ACTIVATION_RELU, get(at, block->gates, 0), dh));
}

/* The block is a copy, which no store can be suspected of changing. */
INLINE void each_vector_of_units(const cell_block block, void (*step)(cell_place))
{
    for (int64_t row = 0; row < block.rows; row++) {
        int64_t unit = 0;
        for (; unit + LANES <= block.units; unit += LANES)
            step((cell_place){&block, row, unit, LANES});
        if (unit < block.units)
            step((cell_place){&block, row, unit, block.units - unit});
    }
}

static void cells_forward(const cell_block *block)
{
    each_vector_of_units(*block, step_forward);
}

static void cells_backward(const cell_block *block)
{
    each_vector_of_units(*block, step_backward);
}

#endif
