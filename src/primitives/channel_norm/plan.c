/* The sizes here were tuned on Zen 5, on random shapes in both layouts. */
#include "primitives/channel_norm/plan.h"

enum {
    /* The arrays of a slab's rows then stay in L1, or nearly. */
    MAX_SLAB_ROWS = 512,
    /* A slab's x takes this share of L2, unless one group is larger. Slabs for L1 lose more to their set-up. */
    SLABS_IN_L2 = 4,
    /* The channels of a slab or a set span so much of each sample or pixel. Prefetchers get nowhere on less, and take
       the lines that another thread is writing. */
    MIN_STRETCH_BYTES = 2048,
    MIN_FAR_STRETCH_BYTES = 8192,
    /* Up to so many times a thread's L2, its share of the tensors is in L3, and prefetching costs a third. */
    L2_SIZES_NEARBY = 24,
    /* Past so many, non-temporal stores save a sixth of the time. They gain from half of that on, but the next layer
       then loses more, because it would have found the result in L3. A lone thread has as much L3 as two. */
    L2_SIZES_TO_BYPASS = 32,
    /* One thread adds up the parts of a row, which for each takes as long as measuring several terms. */
    MIN_PART_TERMS = 32,
    /* So many pixels repay the copies of their rows' maps, if several are to make a line. */
    MIN_PIXELS_TO_JOIN = 512,

    /* For each input, in all three steps. */
    CYCLES_PER_ROW = 3,
    CYCLES_PER_VECTOR = 2,
    CYCLES_PER_VECTOR_OF_HALVES = 4,
    CYCLES_PER_STAGED_VECTOR = 8
};

/* Of a team's time or of a vector's lanes. Losing less is cheaper than cutting rows into parts, or joining pixels. */
static const double MAX_IDLE_SHARE = 0.2;

static bool needs_f64(const channel_norm_problem *problem)
{
    return ANY_IS_F64(problem->x.desc, problem->weight.desc, problem->bias.desc, problem->residual.desc,
                      problem->saved_y.desc, problem->dy.desc, problem->mean.desc, problem->rstd.desc,
                      problem->running_mean.desc, problem->running_variance.desc, problem->out.desc,
                      problem->dweight.desc, problem->dbias.desc) ||
           problem->work_type == DNNB_F64 || problem->epsilon < MIN_F32_EPSILON || !fits_f32(problem->beta);
}

/* Those that have statistics of their own. */
static int64_t separate_samples(const norm_plan *plan)
{
    return plan->problem->is_batch_norm ? 1 : plan->samples;
}

static double estimate_cycles(const norm_plan *plan)
{
    const double lines = (double)plan->samples * (double)(plan->across ? plan->pixels : plan->channels);
    const double vectors = (double)ceil_div(plan->across ? plan->channels : plan->pixels, plan->kernels->lanes);
    const double rows = (double)separate_samples(plan) * (double)plan->channels;
    const dnnb_dtype type = plan->applying.type;
    int per_vector = CYCLES_PER_STAGED_VECTOR;
    if (type)
        per_vector = dtype_is_half(type) ? CYCLES_PER_VECTOR_OF_HALVES : CYCLES_PER_VECTOR;
    return (lines * vectors * per_vector + rows * CYCLES_PER_ROW) * plan->applying.inputs;
}

static bool exceeds(const norm_plan *plan, int team, int64_t l2_sizes)
{
    const int64_t bytes = (plan->applying.inputs + plan->applying.writes) * dtype_bytes(plan->tensors[0].type);
    return plan->problem->x.desc->elements > l2_sizes * dnnb_cpu()->l2_bytes * team / bytes;
}

static bool is_in_place(const norm_plan *plan)
{
    for (int i = 0; i < plan->applying.inputs && plan->applying.writes; i++)
        if (plan->tensors[i].data == plan->tensors[NORM_OUT].data)
            return true;
    return false;
}

/* The fewest groups that make a stretch in each tensor. */
static int64_t groups_in_a_stretch(const norm_plan *plan)
{
    const int64_t bytes = plan->is_far && plan->across ? MIN_FAR_STRETCH_BYTES : MIN_STRETCH_BYTES;
    int64_t channels = 1;
    for (int i = 0; i < NORM_TENSORS; i++) {
        if (!pass_has_tensor(plan->applying, i))
            continue;
        const int64_t step = magnitude(nest_stride(&plan->tensors[i].rows)) * dtype_bytes(plan->tensors[i].type);
        if (step > 0)
            channels = max(channels, ceil_div(bytes, step));
    }
    return ceil_div(channels, plan->group_rows);
}

/* Whether the items keep the team busy, if they are dealt into sets that each have as many of its threads. */
static bool is_even(int64_t items, int sets, int team)
{
    const int threads_each = team / sets;
    return (double)items / team >= (1 - MAX_IDLE_SHARE) * (double)ceil_div(items, sets) / threads_each;
}

static int count_sets(int64_t items, int64_t most, int team)
{
    int sets = (int)clamp(most, 1, team);
    while (sets > 1 && !is_even(items, sets, team))
        sets--;
    return sets;
}

static void cut_sets(norm_plan *plan, int team)
{
    plan->sample_sets = plan->group_sets = plan->parts = 1;
    if (team > 1) {
        /* Frozen statistics tie no samples together, and the operation before will have dealt them out too. */
        const int64_t samples = plan->problem->is_frozen ? plan->samples : separate_samples(plan);
        const int64_t groups = plan->problem->groups;
        const int64_t most_parts = max(plan->row_terms / MIN_PART_TERMS, 1);
        const int64_t most_sample_sets = plan->problem->is_frozen ? min(samples, most_parts) : samples;
        plan->sample_sets = count_sets(samples, most_sample_sets, team);
        plan->group_sets = count_sets(groups, groups / groups_in_a_stretch(plan), team / plan->sample_sets);
        plan->parts = (int)min(team / plan->sample_sets / plan->group_sets, most_parts);
    }
    plan->sets = plan->sample_sets * plan->group_sets;
}

static bool has_few_channels(const norm_plan *plan)
{
    const double used = (double)plan->channels / (double)align_up(plan->channels, plan->kernels->lanes);
    return plan->across && used < 1 - MAX_IDLE_SHARE && plan->pixels / plan->parts >= MIN_PIXELS_TO_JOIN;
}

static void cut_slabs(norm_plan *plan)
{
    const int64_t set_samples = ceil_div(separate_samples(plan), plan->sample_sets);
    const int64_t set_groups = ceil_div(plan->problem->groups, plan->group_sets);
    const int64_t elements = dnnb_cpu()->l2_bytes / SLABS_IN_L2 / dtype_bytes(plan->tensors[0].type) * plan->parts;
    const int64_t rows_in_cache = channel_norm_measures(plan->problem) ? elements / plan->row_terms : MAX_SLAB_ROWS;
    int64_t most_groups = min(rows_in_cache, MAX_SLAB_ROWS) / plan->group_rows;
    if (most_groups < set_groups)
        most_groups = max(most_groups, groups_in_a_stretch(plan));
    /* Across, whole vectors of groups leave no slab but the last with a tail. */
    const int64_t unit = plan->across && most_groups >= MAX_LANES ? MAX_LANES : 1;
    plan->slab_channels = even_piece(set_groups, most_groups, unit) * plan->group_rows;
    const bool takes_several = most_groups >= 2 * set_groups && !has_few_channels(plan);
    plan->slab_samples = takes_several ? min(most_groups / set_groups, set_samples) : 1;
}

/* A few channels leave lanes idle. If the pixels follow each other, several make one line. */
static bool joins_pixels(const norm_plan *plan)
{
    if (!has_few_channels(plan) || !plan->applying.type || plan->slab_channels < plan->channels)
        return false;
    for (int i = 0; i < NORM_TENSORS; i++)
        if (pass_has_tensor(plan->applying, i) && nest_stride(&plan->tensors[i].columns) != plan->channels)
            return false;
    return true;
}

void dnnb_plan_channel_norm(const dnnb_stream *stream, const channel_norm_problem *problem, norm_plan *plan)
{
    plan->problem = problem;
    plan->kernels = dnnb_kernels(needs_f64(problem) ? IN_F64 : IN_F32);
    dnnb_view_norm_tensors(plan);
    plan->is_in_place = is_in_place(plan);
    plan->group_rows = plan->channels / problem->groups;
    plan->row_terms = problem->is_batch_norm ? plan->samples * plan->pixels : plan->pixels;
    plan->group_terms = (double)(problem->stage == FINISH_PART ? problem->count : plan->row_terms * plan->group_rows);
    const int team = dnnb_stream_team(stream, estimate_cycles(plan));
    plan->is_far = exceeds(plan, team, L2_SIZES_NEARBY);
    plan->bypasses_caches = exceeds(plan, team > 1 ? team : 2, L2_SIZES_TO_BYPASS) && !plan->is_in_place;
    cut_sets(plan, team);
    cut_slabs(plan);
    plan->pixels_per_line = joins_pixels(plan) ? MAX_LANES : 1;
}

norm_box dnnb_norm_set(const norm_plan *plan, int64_t set)
{
    const range groups = share(plan->problem->groups, plan->group_sets, set % plan->group_sets);
    return (norm_box){.samples = share(plan->samples, plan->sample_sets, set / plan->group_sets),
                      .channels = {groups.begin * plan->group_rows, groups.end * plan->group_rows},
                      .pixels = {0, plan->pixels}};
}

static range piece_of(range whole, int64_t each, int64_t at)
{
    const range part = piece(length(whole), each, at);
    return (range){whole.begin + part.begin, whole.begin + part.end};
}

static range share_of(range whole, int64_t parts, int64_t at)
{
    const range part = share(length(whole), parts, at);
    return (range){whole.begin + part.begin, whole.begin + part.end};
}

bool dnnb_find_norm_slab(const norm_plan *plan, const norm_box *set, int64_t number, norm_box *slab)
{
    const int64_t per_sample = ceil_div(length(set->channels), plan->slab_channels);
    *slab = *set;
    slab->channels = piece_of(set->channels, plan->slab_channels, number % per_sample);
    if (plan->problem->is_batch_norm)
        return number < per_sample;
    slab->samples = piece_of(set->samples, plan->slab_samples, number / per_sample);
    return length(slab->samples) > 0;
}

/* The first set is the largest. */
int64_t dnnb_most_norm_slabs(const norm_plan *plan)
{
    const norm_box first = dnnb_norm_set(plan, 0);
    const int64_t samples = plan->problem->is_batch_norm ? 1 : length(first.samples);
    return ceil_div(samples, plan->slab_samples) * ceil_div(length(first.channels), plan->slab_channels);
}

/* Whole samples or whole lines make better parts than pieces of each line do. */
norm_box dnnb_norm_part(const norm_plan *plan, const norm_box *slab, int64_t part)
{
    norm_box box = *slab;
    if (plan->parts == 1)
        return box;
    range *cut = &box.pixels;
    if (plan->problem->is_batch_norm && is_even(length(box.samples), plan->parts, plan->parts))
        cut = &box.samples;
    else if (!plan->across && is_even(length(box.channels), plan->parts, plan->parts))
        cut = &box.channels;
    *cut = share_of(*cut, plan->parts, part);
    return box;
}
