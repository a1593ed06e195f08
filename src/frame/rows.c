/* Runs a row job over its tiling. row_tiling.h has the picture. */
#include "frame/rows.h"

#include <string.h>

#include "frame/row_tiling.h"

typedef struct {
    row_tiling plan;
    char *buffers;    /* of all the threads */
    row_total *saved; /* between the phases: [bands, parts, MAX_MEASURES, band_rows] */
} row_run;

/* One thread at one band. */
typedef struct {
    const row_tiling *plan;
    char *buffers;
    int64_t first_row, rows;
} band;

static band band_at(const row_run *run, int64_t number, int thread)
{
    const row_tiling *plan = &run->plan;
    const int64_t run_number = plan->bands == plan->bands_per_run ? 0 : number / plan->bands_per_run;
    const int64_t into_run = (number - run_number * plan->bands_per_run) * plan->band_rows;
    return (band){.plan = plan,
                  .buffers = run->buffers + thread * plan->thread_bytes,
                  .first_row = plan->first_row + run_number * plan->run_rows + into_run,
                  .rows = min(plan->band_rows, plan->run_rows - into_run)};
}

static plane buffer_for(const band *self, int operand)
{
    return (plane){self->buffers + operand * self->plan->buffer_bytes, self->plan->buffer_stride};
}

/* A tile whose vectors run across the rows is staged as its transpose. */
static matrix staged_matrix(const band *self, matrix operand)
{
    return self->plan->across ? transposed(operand) : operand;
}

static window staged_window(const band *self, const placed_tile *at)
{
    return self->plan->across ? flipped(at->place) : at->place;
}

static plane read_input(const band *self, const placed_tile *at, int input)
{
    const kernel_table *kernels = self->plan->job->kernels;
    const matrix from = staged_matrix(self, self->plan->job->in[input]);
    const window place = staged_window(self, at);
    plane values = buffer_for(self, input);
    if (!self->plan->across && from.rows->depth == 1 && nest_stride(from.rows) == 0 && !self->plan->job->queries)
        return (plane){stage_read(kernels, from, (window){0, place.column, 1, place.columns}, values).data, 0};
    if (at->tile.diagonal >= at->tile.terms)
        return stage_read(kernels, from, place, values);
    if (stage_borrow(kernels, from, place, &values))
        return values;
    /* What the causal rule hides must not be read. */
    for (int64_t r = 0; r < place.rows; r++) {
        const window visible = {place.row + r, place.column, 1, clamp(at->tile.diagonal + r, 0, place.columns)};
        stage_in(kernels, from, visible, plane_at(kernels, values, r, 0));
    }
    return values;
}

/* Gives the tile the job's halves as they lie, if their layouts allow it. */
static bool borrow_halves(const band *self, placed_tile *at)
{
    const row_job *job = self->plan->job;
    const window place = staged_window(self, at);
    for (int i = 0; i < job->inputs; i++)
        if ((job->half_planes & 1U << i) && !dnnb_find_rows(staged_matrix(self, job->in[i]), place, &at->tile.in[i]))
            return false;
    return !job->out.data || dnnb_find_rows(staged_matrix(self, job->out), place, &at->tile.out);
}

/* A short line's last vector reaches into the next line. If a step then rewrites the lines in place, each load waits
   for the masked store before it, which on Zen 5 takes up to three times as long in all. */
enum { MAX_OVERLAPPING_LINE = 256 };

static bool tails_overlap(const row_job *job, const row_tile *tile)
{
    const int64_t line = tile->across ? tile->rows : tile->terms;
    return line < MAX_OVERLAPPING_LINE && (line & (job->kernels->lanes - 1)) != 0;
}

/* The tile that starts at the first of the terms: its inputs, and the place for its output. */
static void open_tile(const band *self, range terms, placed_tile *at)
{
    const row_tiling *plan = self->plan;
    const row_job *job = plan->job;
    int64_t columns = min(plan->tile_terms, length(terms));
    if (plan->term_run < plan->terms)
        columns = min(columns, plan->term_run - terms.begin % plan->term_run);
    at->place = (window){self->first_row, terms.begin, self->rows, columns};
    at->whole = plan->whole;

    row_tile *tile = &at->tile;
    tile->rows = self->rows;
    tile->terms = columns;
    tile->across = plan->across;
    tile->prefetches = plan->prefetches;
    tile->diagonal = job->queries ? self->first_row % job->queries + job->causal_offset + 1 - terms.begin : plan->terms;
    tile->out = tile->kept = buffer_for(self, job->inputs);
    tile->halves = plan->halves && borrow_halves(self, at) ? plan->halves : 0;
    for (int i = 0; i < job->inputs; i++)
        if (!tile->halves || !(job->half_planes & 1U << i))
            tile->in[i] = read_input(self, at, i);
    if (job->out.data && job->alpha == 1 && job->beta == 0 &&
        stage_borrow(job->kernels, staged_matrix(self, job->out), staged_window(self, at), &tile->out) &&
        !tails_overlap(job, tile))
        tile->kept = tile->out;
}

static window statistic_window(const band *self)
{
    return (window){0, self->first_row, 1, self->rows};
}

static void read_given(const band *self, measures *out)
{
    const row_job *job = self->plan->job;
    for (int i = 0; i < job->statistic_count; i++) {
        const row_statistic *each = &job->statistics[i];
        if (each->is_given)
            stage_in(dnnb_kernels(IN_F64), each->tensor, statistic_window(self),
                     (plane){out->per_row[each->measure], 0});
    }
}

static void measure_tile(const band *self, const placed_tile *at, measures *out)
{
    read_given(self, out);
    self->plan->job->measure(self->plan->job, at, out);
}

static void conclude(const band *self, measures *whole)
{
    const row_job *job = self->plan->job;
    if (job->conclude)
        job->conclude(job, self->rows, whole);
    for (int i = 0; i < job->statistic_count; i++) {
        const row_statistic *each = &job->statistics[i];
        if (!each->is_given)
            dnnb_stage_out(dnnb_kernels(IN_F64), each->tensor, statistic_window(self),
                           (plane){whole->per_row[each->measure], 0}, 1, 0);
    }
}

static void finish_tile(const band *self, const placed_tile *at, const measures *whole)
{
    const row_job *job = self->plan->job;
    if (job->finish)
        job->finish(job, at, whole);
    const bool is_staged = job->out.data && at->tile.out.data == buffer_for(self, job->inputs).data;
    if (is_staged)
        dnnb_stage_out(job->kernels, staged_matrix(self, job->out), staged_window(self, at), at->tile.out, job->alpha,
                       job->beta);
}

static void measure_terms(const band *self, range terms, measures *out)
{
    const row_job *job = self->plan->job;
    placed_tile at;
    measures later;
    open_tile(self, terms, &at);
    measure_tile(self, &at, out);
    for (int64_t first = terms.begin + at.tile.terms; first < terms.end; first += at.tile.terms) {
        open_tile(self, (range){first, terms.end}, &at);
        measure_tile(self, &at, &later);
        job->merge(job, self->rows, out, &later);
    }
}

static bool finishes_each_tile(const row_job *job)
{
    return job->out.data || job->groups;
}

static void finish_terms(const band *self, range terms, int64_t group, const measures *whole)
{
    placed_tile at = {.place = {.row = self->first_row, .rows = self->rows}, .group = group};
    if (!finishes_each_tile(self->plan->job)) {
        if (terms.begin == 0)
            finish_tile(self, &at, whole);
        return;
    }
    for (int64_t first = terms.begin; first < terms.end; first += at.tile.terms) {
        open_tile(self, (range){first, terms.end}, &at);
        finish_tile(self, &at, whole);
    }
}

/* In a single phase, a task takes its bands from start to finish. It is also their group. */
static void run_bands(const void *context, int64_t task, int thread)
{
    const row_run *run = context;
    const range numbers = share(run->plan.bands, run->plan.tasks, task), terms = {0, run->plan.terms};
    measures whole;
    placed_tile at;
    at.group = task;
    for (int64_t number = numbers.begin; number < numbers.end; number++) {
        const band self = band_at(run, number, thread);
        if (!run->plan.job->measure) {
            read_given(&self, &whole);
            finish_terms(&self, terms, task, &whole);
        } else if (run->plan.whole) {
            open_tile(&self, terms, &at);
            measure_tile(&self, &at, &whole);
            conclude(&self, &whole);
            finish_tile(&self, &at, &whole);
        } else {
            measure_terms(&self, terms, &whole);
            conclude(&self, &whole);
            finish_terms(&self, terms, task, &whole);
        }
    }
}

static row_total *saved_measure(const row_run *run, int64_t band_number, int64_t part, int measure)
{
    return run->saved + ((band_number * run->plan.parts + part) * MAX_MEASURES + measure) * run->plan.band_rows;
}

static void save_measures(const row_run *run, int64_t band_number, int64_t part, const measures *from)
{
    for (int i = 0; i < MAX_MEASURES; i++)
        memcpy(saved_measure(run, band_number, part, i), from->per_row[i],
               (size_t)run->plan.band_rows * sizeof(row_total));
}

static void load_measures(const row_run *run, int64_t band_number, int64_t part, measures *to)
{
    for (int i = 0; i < MAX_MEASURES; i++)
        memcpy(to->per_row[i], saved_measure(run, band_number, part, i),
               (size_t)run->plan.band_rows * sizeof(row_total));
}

/* In two phases, all the parts are measured, one thread merges them in order, and then all the slices are finished. A
   whole band's measures take the place of its first part's. */
static void measure_part(const void *context, int64_t task, int thread)
{
    const row_run *run = context;
    const int64_t parts = run->plan.parts, part = task % parts;
    const range numbers = share(run->plan.bands, run->plan.tasks / parts, task / parts);
    measures measured;
    for (int64_t number = numbers.begin; number < numbers.end; number++) {
        const band self = band_at(run, number, thread);
        measure_terms(&self, share(run->plan.terms, parts, part), &measured);
        if (parts == 1)
            conclude(&self, &measured);
        save_measures(run, number, part, &measured);
    }
}

static void merge_parts(const row_run *run, int64_t band_number)
{
    const row_job *job = run->plan.job;
    const band self = band_at(run, band_number, 0);
    measures whole, later;
    load_measures(run, band_number, 0, &whole);
    for (int64_t part = 1; part < run->plan.parts; part++) {
        load_measures(run, band_number, part, &later);
        job->merge(job, self.rows, &whole, &later);
    }
    conclude(&self, &whole);
    save_measures(run, band_number, 0, &whole);
}

static void finish_slice(const void *context, int64_t task, int thread)
{
    const row_run *run = context;
    const row_tiling *plan = &run->plan;
    const int64_t set = task / plan->slices;
    const range numbers = share(plan->bands, plan->sets, set);
    const range terms = share(plan->terms, plan->slices, task % plan->slices);
    measures whole;
    for (int64_t number = numbers.begin; number < numbers.end; number++) {
        const band self = band_at(run, number, thread);
        if (plan->job->measure)
            load_measures(run, number, 0, &whole);
        else
            read_given(&self, &whole);
        finish_terms(&self, terms, set, &whole);
    }
}

dnnb_status dnnb_run_rows(dnnb_stream *stream, const row_job *job, range rows)
{
    if (rows.begin == rows.end)
        return DNNB_OK;
    row_run run;
    const row_tiling *plan = &run.plan;
    dnnb_tile_rows(stream, job, rows, &run.plan);

    const int64_t saved_rows = plan->in_phases ? plan->bands * plan->parts * plan->band_rows : 0;
    const int64_t saved_bytes = saved_rows * MAX_MEASURES * (int64_t)sizeof(row_total);
    const int64_t buffers_bytes = plan->thread_bytes * plan->team;
    void *workspace = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, buffers_bytes + saved_bytes, &workspace));
    run.buffers = workspace;
    run.saved = (void *)(run.buffers + buffers_bytes);
    stream->own_kernel = plan->across ? job->name_across : job->name;

    if (!plan->in_phases) {
        dnnb_parallel_for(stream, plan->team, plan->tasks, run_bands, &run);
        return DNNB_OK;
    }
    if (job->measure)
        dnnb_parallel_for(stream, plan->team, plan->tasks, measure_part, &run);
    if (job->measure && plan->parts > 1)
        for (int64_t band_number = 0; band_number < plan->bands; band_number++)
            merge_parts(&run, band_number);
    dnnb_parallel_for(stream, finishes_each_tile(job) ? plan->team : 1, plan->sets * plan->slices, finish_slice, &run);
    return DNNB_OK;
}

void dnnb_merge_sums(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    (void)job;
    for (int64_t r = 0; r < rows; r++)
        into->per_row[0][r].real += later->per_row[0][r].real;
}

grouping dnnb_group_for_reduction(const dnnb_desc *x, const dnnb_desc *reduced, bool keeps_term_order)
{
    grouping groups = {0};
    for (int axis = 0; axis < x->rank; axis++) {
        const int own = axis - x->rank + reduced->rank;
        axes_append(own >= 0 && reduced->dims[own] == x->dims[axis] ? &groups.rows : &groups.columns, axis);
    }
    dnnb_axes_sort(&groups.rows, x->strides);
    if (!keeps_term_order)
        dnnb_axes_sort(&groups.columns, x->strides);
    return groups;
}

matrix dnnb_view_by_row(view *out, dnnb_input reduced, const dnnb_desc *x, const grouping *groups)
{
    if (!reduced.desc)
        return (matrix){0};
    dnnb_view_init(out, reduced, x->rank, x->dims, &(grouping){.columns = groups->rows});
    return view_matrix(out, 0);
}
