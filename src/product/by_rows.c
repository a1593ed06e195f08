/* Products with one result for each batch: sums, dot products and element-wise products. They have no matrix to block,
   so each batch becomes a row of the row frame. */
#include "frame/rows.h"
#include "product/product.h"

/* A tile's set-up takes as long as summing about 4 KiB, and nothing in it is read twice. */
enum { TILE_BYTES = 1 << 16 };

static void measure_sums(const row_job *job, const placed_tile *at, measures *out)
{
    job->kernels->sum(&at->tile, out->per_row[0]);
}

static void measure_dots(const row_job *job, const placed_tile *at, measures *out)
{
    job->kernels->dot(&at->tile, out->per_row[0]);
}

static void merge_integers(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    (void)job;
    for (int64_t r = 0; r < rows; r++)
        into->per_row[0][r].integer += later->per_row[0][r].integer;
}

static void finish(const row_job *job, const placed_tile *at, const measures *whole)
{
    const product *problem = job->context;
    const matrix c = {problem->c.data, problem->c.type, &problem->c.rows, &problem->c.batch};
    const window place = {0, at->place.row, 1, at->place.rows};
    const row_total *sums = whole->per_row[0];
    if (c.type == DNNB_S64) { /* exact sums, for a later product */
        dnnb_stage_out(job->kernels, c, place, (plane){(void *)sums, place.columns}, 1, 0);
        return;
    }
    union {
        uint32_t wrapped[MAX_TILE_ROWS];
        double real[MAX_TILE_ROWS];
    } results;
    const dnnb_dtype work = job->kernels->type;
    for (int64_t r = 0; r < place.columns && work == DNNB_S32; r++)
        results.wrapped[r] = (uint32_t)sums[r].integer;
    for (int64_t r = 0; r < place.columns && work == DNNB_S64; r++)
        results.real[r] = (double)(int64_t)sums[r].integer;
    const plane from = {dtype_is_floating(work) ? (void *)sums : &results, place.columns};
    dnnb_stage_out(dnnb_kernels(work == DNNB_S32 ? IN_S32 : IN_F64), c, place, from, problem->alpha, problem->beta);
}

dnnb_status dnnb_product_by_rows(dnnb_stream *stream, const product *problem, bool with_b)
{
    const arithmetic kind = dnnb_product_arithmetic(problem);
    const view *a = &problem->a, *b = &problem->b;
    const row_job job = {.name = "sum_rows",
                         .name_across = "sum_columns",
                         .kernels = dnnb_kernels(kind),
                         .cycles_per_term = 0.25,
                         .tile_bytes = TILE_BYTES,
                         .alpha = 1,
                         .inputs = with_b ? 2 : 1,
                         .in = {{a->data, a->type, &a->batch, &a->columns}, {b->data, b->type, &b->batch, &b->rows}},
                         .half_planes = TILE_IN_0 | TILE_IN_1,
                         .measure = with_b ? measure_dots : measure_sums,
                         .merge = kind == IN_F32 || kind == IN_F64 ? dnnb_merge_sums : merge_integers,
                         .finish = finish,
                         .context = problem};
    return dnnb_run_rows(stream, &job, all_rows(&job));
}
