/* Selecting and adding by index, and embedding bags, in f32 with random indices. oneDNN has none of them. A case is
   forward plus backward, with a dense gradient, unless its name ends in "/y" or it only adds. */
#include "operands/gathering.h"

#include <inttypes.h>

enum { INDEXING = 1, BAGS = 2 };

typedef struct {
    indexing_kind kind;
    int axis;
    int64_t rows, columns, count;
} indexing_shape;

/* A graph's edges, a lookup in a large table, a small batch, single values and a choice of columns. */
static const indexing_shape indexings[] = {
    {INDEX_TRAINING, 0, 4096, 64, 32768}, {INDEX_TRAINING, 0, 16384, 256, 4096}, {INDEX_TRAINING, 0, 512, 32, 256},
    {INDEX_TRAINING, 0, 16384, 1, 65536}, {INDEX_TRAINING, 1, 256, 2048, 512},   {INDEX_SELECT, 0, 100000, 64, 16384},
    {INDEX_SELECT, 0, 8192, 3, 65536},    {INDEX_SELECT, 1, 512, 1024, 1024},    {INDEX_ADD, 0, 4096, 16, 32768},
    {INDEX_ADD, 0, 4096, 128, 16384},     {INDEX_ADD, 0, 100000, 64, 4096},      {INDEX_ADD, 1, 256, 512, 2048}};

typedef struct {
    dnnb_embedding_bag_mode mode;
    bool is_weighted, trains;
    int64_t rows, width, bags, length;
} bags_shape;

static const bags_shape bags[] = {{DNNB_EMBEDDING_BAG_SUM, false, true, 50000, 64, 1024, 32},
                                  {DNNB_EMBEDDING_BAG_SUM, false, true, 10000, 16, 4096, 2},
                                  {DNNB_EMBEDDING_BAG_SUM, true, true, 20000, 128, 512, 32},
                                  {DNNB_EMBEDDING_BAG_MEAN, false, true, 20000, 100, 64, 200},
                                  {DNNB_EMBEDDING_BAG_MEAN, false, true, 1000, 32, 32, 8},
                                  {DNNB_EMBEDDING_BAG_MAX, false, true, 20000, 64, 512, 16},
                                  {DNNB_EMBEDDING_BAG_SUM, false, false, 200000, 64, 2048, 32},
                                  {DNNB_EMBEDDING_BAG_MEAN, false, false, 20000, 128, 256, 64}};

static tensor random_indices(int64_t count, int64_t limit)
{
    const float *random = tensor_f32(SHAPE(count)).data;
    const tensor indices = tensor_zeros(DNNB_S64, SHAPE(count), NULL);
    int64_t *values = indices.data;
    for (int64_t i = 0; i < count; i++)
        values[i] = (int64_t)(((double)random[i] + 1) / 2 * (double)limit);
    return indices;
}

static void run_indexing(const contender *self)
{
    const indexing *t = self->state;
    const dnnb_input indices = as_input(t->indices);
    dnnb_index_select_options selecting = DNNB_INDEX_SELECT_OPTIONS_INIT;
    dnnb_index_add_options adding = DNNB_INDEX_ADD_OPTIONS_INIT;
    selecting.axis = adding.axis = t->axis;
    if (t->kind == INDEX_ADD)
        must(dnnb_index_add(self->stream, &adding, indices, as_input(t->selected), as_output(t->whole)));
    else
        must(dnnb_index_select(self->stream, &selecting, as_input(t->whole), indices, as_output(t->selected)));
    if (t->kind == INDEX_TRAINING) {
        adding.beta = 0;
        must(dnnb_index_add(self->stream, &adding, indices, as_input(t->dselected), as_output(t->dwhole)));
    }
}

static void compete_indexing(indexing_shape s)
{
    if (!case_begin("gathering/%s-%" PRId64 "-%s-of-%" PRId64 "x%" PRId64 "%s", s.kind == INDEX_ADD ? "add" : "select",
                    s.count, s.axis == 0 ? "rows" : "columns", s.rows, s.columns, s.kind == INDEX_SELECT ? "/y" : ""))
        return;
    indexing t = {.kind = s.kind, .axis = s.axis, .whole = tensor_f32(SHAPE(s.rows, s.columns))};
    const int64_t places = tensor_dim(t.whole, s.axis);
    t.indices = random_indices(s.count, places);
    t.selected = tensor_f32(SHAPE(s.axis == 0 ? s.count : s.rows, s.axis == 1 ? s.count : s.columns));
    double bytes = 2 * tensor_bytes(t.selected);
    if (s.kind == INDEX_ADD)
        case_accumulator(t.whole);
    else
        case_result(t.selected, 1);
    if (s.kind == INDEX_TRAINING) {
        t.dselected = tensor_like(t.selected);
        t.dwhole = tensor_like(t.whole);
        case_result(t.dwhole, 1 + s.count / places);
        bytes += tensor_bytes(t.dselected) + tensor_bytes(t.dwhole);
    }
    case_bytes(bytes);
    case_tag(INDEXING);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_indexing, &t);
    if (WITH_PYTORCH)
        add_pytorch_indexing(&t);
    case_add_copy(bytes);
    case_run();
}

static void run_bags(const contender *self)
{
    const embedding_bags *t = self->state;
    dnnb_embedding_bag_options options = DNNB_EMBEDDING_BAG_OPTIONS_INIT;
    options.mode = (int32_t)t->mode;
    const dnnb_input table = as_input(t->table), indices = as_input(t->indices), offsets = as_input(t->offsets);
    must(dnnb_embedding_bag_forward(self->stream, &options, table, indices, offsets, as_input(t->weights),
                                    as_output(t->y), as_output(t->max_indices)));
    if (t->dy.desc)
        must(dnnb_embedding_bag_backward(self->stream, &options, table, indices, offsets, as_input(t->weights),
                                         as_input(t->max_indices), as_input(t->dy), as_output(t->dtable),
                                         DNNB_NO_OUTPUT));
}

static void compete_bags(bags_shape s)
{
    static const char *const modes[] = {
        [DNNB_EMBEDDING_BAG_SUM] = "sum", [DNNB_EMBEDDING_BAG_MEAN] = "mean", [DNNB_EMBEDDING_BAG_MAX] = "max"};
    if (!case_begin("gathering/bags-%s-%" PRId64 "x%" PRId64 "-of-%" PRId64 "x%" PRId64 "%s",
                    s.is_weighted ? "weighted" : modes[s.mode], s.bags, s.length, s.rows, s.width,
                    s.trains ? "" : "/y"))
        return;
    const int64_t count = s.bags * s.length;
    embedding_bags t = {.mode = s.mode, .table = tensor_f32(SHAPE(s.rows, s.width))};
    t.indices = random_indices(count, s.rows);
    t.offsets = tensor_zeros(DNNB_S64, SHAPE(s.bags), NULL);
    for (int64_t bag = 0; bag < s.bags; bag++)
        ((int64_t *)t.offsets.data)[bag] = bag * s.length;
    t.y = tensor_f32(SHAPE(s.bags, s.width));
    if (s.is_weighted)
        t.weights = tensor_f32(SHAPE(count));
    if (s.mode == DNNB_EMBEDDING_BAG_MAX)
        t.max_indices = tensor_zeros(DNNB_S64, SHAPE(s.bags, s.width), NULL);
    case_result(t.y, s.length);
    double bytes = (double)(s.length + 1) * tensor_bytes(t.y);
    if (s.trains) {
        t.dy = tensor_like(t.y);
        t.dtable = tensor_like(t.table);
        case_result(t.dtable, 1 + count / s.rows);
        bytes += tensor_bytes(t.dy) + tensor_bytes(t.dtable);
    }
    case_bytes(bytes);
    case_tag(BAGS);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_bags, &t);
    if (WITH_PYTORCH)
        add_pytorch_bags(&t);
    case_add_copy(bytes);
    case_run();
}

static void run_cases(void)
{
    for (size_t i = 0; i < COUNT(indexings); i++)
        compete_indexing(indexings[i]);
    for (size_t i = 0; i < COUNT(bags); i++)
        compete_bags(bags[i]);
}

static const summary summaries[] = {
    {"selecting and adding by index, against PyTorch", INDEXING, {"pytorch"}},
    {"embedding bags, against PyTorch", BAGS, {"pytorch"}},
};

REGISTER_GROUP(.name = "gathering", .position = 89, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries))
