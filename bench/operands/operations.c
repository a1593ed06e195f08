#include "operations.h"

#include <inttypes.h>
#include <string.h>

bool product_parse(const char *text, product_shape *shape)
{
    int64_t sizes[4] = {0, 0, 0, 1};
    if (parse_sizes(&text, 4, sizes) < 3)
        return false;
    *shape = (product_shape){sizes[0], sizes[1], sizes[2], sizes[3], *text ? text + 1 : "nn"};
    return !*text || (*text == ',' && strlen(shape->layout) == 2 && strspn(shape->layout, "nt") == 2);
}

bool product_case_begin(const char *group_name, const char *label, product_shape s)
{
    if (s.batch > 1)
        return case_begin("%s/%s/%" PRId64 "x%" PRId64 "x%" PRId64 "-b%" PRId64 "-%s", group_name, label, s.m, s.n, s.k,
                          s.batch, s.layout);
    return case_begin("%s/%s/%" PRId64 "x%" PRId64 "x%" PRId64 "-%s", group_name, label, s.m, s.n, s.k, s.layout);
}

static tensor matrices(dnnb_dtype type, int64_t batch, int64_t rows, int64_t columns, char layout)
{
    const int64_t height = layout == 't' ? columns : rows, width = layout == 't' ? rows : columns;
    const tensor stored = batch > 1 ? tensor_strided(type, SHAPE(batch, height, width), NULL)
                                    : tensor_strided(type, SHAPE(height, width), NULL);
    return layout == 't' ? tensor_transposed(stored) : stored;
}

product product_of_types(product_shape s, dnnb_dtype factors, dnnb_dtype result)
{
    product p;
    p.a = matrices(factors, s.batch, s.m, s.k, s.layout[0]);
    p.b = matrices(factors, s.batch, s.k, s.n, s.layout[1]);
    p.c = matrices(result, s.batch, s.m, s.n, 'n');
    return p;
}

product product_new(product_shape s)
{
    return product_of_types(s, DNNB_F32, DNNB_F32);
}

double product_flops(product p)
{
    return 2 * (double)dnnb_desc_elements(p.c.desc) * (double)tensor_dim(p.a, -1);
}

void product_declare(product p)
{
    case_flops(product_flops(p));
    case_result(p.c, tensor_dim(p.a, -1));
}

static void run_matmul(const contender *self)
{
    const product *p = self->state;
    must(dnnb_matmul_forward(self->stream, NULL, as_input(p->a), as_input(p->b), as_output(p->c)));
}

contender *add_dnnb_matmul(const char *name, dnnb_route route, product p)
{
    return case_add_dnnb(name, route, run_matmul, scoped_copy(&p, sizeof p));
}

static void run_softmax(const contender *self)
{
    const softmax *s = self->state;
    dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
    options.axis = 1;
    options.algorithm = s->log ? DNNB_SOFTMAX_LOG : DNNB_SOFTMAX_ACCURATE;
    if (s->dy.desc)
        must(dnnb_softmax_backward(self->stream, &options, as_input(s->input), as_input(s->dy), as_output(s->output)));
    else
        must(dnnb_softmax_forward(self->stream, &options, as_input(s->input), as_output(s->output)));
}

contender *add_dnnb_softmax(const char *name, softmax s)
{
    return case_add_dnnb(name, DNNB_ROUTE_AUTO, run_softmax, scoped_copy(&s, sizeof s));
}
