/* What a call costs beyond its arithmetic: when it is tiny, and when its shape is new. */
#include "peers/onednn.h"

enum { TINY = 1, AUTO_ROUTE = 2, ONEDNN_ROUTE = 4 };
enum { MOST_ROWS = 2000, WIDTH = 64 };

static const struct {
    const char *label;
    dnnb_route route;
    unsigned tag;
} routes[] = {{"auto", DNNB_ROUTE_AUTO, AUTO_ROUTE}, {"onednn-route", DNNB_ROUTE_ONEDNN, ONEDNN_ROUTE}};

/* Sets the descriptors before each call, as a framework does. */
static void run_every_height(const contender *self)
{
    const product *p = self->state;
    for (int64_t rows = 1; rows <= MOST_ROWS; rows++) {
        must(dnnb_desc_set(p->a.desc, DNNB_F32, SHAPE(rows, WIDTH), NULL));
        must(dnnb_matmul_forward(self->stream, NULL, as_input(p->a), as_input(p->b), dnnb_out(p->a.desc, p->c.data)));
    }
}

/* Empties the stream's cache and workspace, and oneDNN's own cache too. */
static void forget_shapes(const contender *self)
{
    int capacity;
    must(dnnb_stream_trim(self->stream));
    must_onednn(dnnl_get_primitive_cache_capacity(&capacity));
    must_onednn(dnnl_set_primitive_cache_capacity(0));
    must_onednn(dnnl_set_primitive_cache_capacity(capacity));
}

static void compete_tiny(dnnb_route route)
{
    const product p = product_new((product_shape){8, 8, 8, 1, "nn"});
    product_declare(p);
    add_dnnb_matmul("dnnb", route, p);
    add_onednn_matmul(p);
    add_onednn_matmul_rebuilt("rebuilt", p);
    case_run();
}

static void compete_new_shapes(dnnb_route route)
{
    product p = product_new((product_shape){MOST_ROWS, WIDTH, WIDTH, 1, "nn"});
    product_declare(p);
    case_flops(product_flops(p) * (MOST_ROWS + 1) / 2);
    case_add_dnnb("dnnb", route, run_every_height, &p)->chill = forget_shapes;
    must(dnnb_stream_set_cache_capacity(case_add_dnnb("warm", route, run_every_height, &p)->stream, 2 * MOST_ROWS));
    case_run();
}

static void run_cases(void)
{
    for (size_t i = 0; i < COUNT(routes); i++)
        if (case_begin("overhead/8x8x8/%s", routes[i].label)) {
            case_tag(TINY | routes[i].tag);
            compete_tiny(routes[i].route);
        }
    for (size_t i = 0; i < COUNT(routes); i++)
        if (case_begin("overhead/new-shapes/%s", routes[i].label)) {
            case_tag(routes[i].tag);
            compete_new_shapes(routes[i].route);
        }
}

static const summary summaries[] = {
    {"8x8x8 against a reused oneDNN primitive", TINY | AUTO_ROUTE, {"onednn"}},
    {"8x8x8 against a primitive built for each call", TINY | AUTO_ROUTE, {"rebuilt"}},
    {"8x8x8 on dnnb's oneDNN route against a primitive built for each call", TINY | ONEDNN_ROUTE, {"rebuilt"}},
    {"products of new shapes against the same shapes again", AUTO_ROUTE, {"warm"}},
};

REGISTER_GROUP(.name = "overhead", .position = 30, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries))
