/* Drawing contractions. Each starts as a label for every dimension, from which come both the notation that the library
   reads and the loops that the reference runs. Digits label the dimensions under an ellipsis. */
#include "contraction.h"

enum { LABELS = 128, LETTERS = 52 };

typedef struct {
    char of[TENSORS][DNNB_MAX_RANK + 1];
    char indices[MAX_LOOPS]; /* the summed ones, then c's */
    int64_t sizes[LABELS];
    bool stretched[TENSORS][LABELS]; /* the tensor has size 1 there */
} labelling;

static void append(char *text, char character)
{
    const size_t length = strlen(text);
    text[length] = character;
    text[length + 1] = '\0';
}

static void append_all(char *text, const char *more)
{
    while (*more)
        append(text, *more++);
}

static void insert(char *text, int64_t at, const char *more)
{
    memmove(text + at + strlen(more), text + at, strlen(text + at) + 1);
    while (*more)
        text[at++] = *more++;
}

static void insert_anywhere(char *text, const char *more)
{
    insert(text, random_int(0, (int64_t)strlen(text)), more);
}

static int occurrences(const char *text, char character)
{
    int count = 0;
    for (; *text; text++)
        count += *text == character;
    return count;
}

static void list_indices(labelling *labels)
{
    for (int t = A; t <= B; t++)
        for (const char *label = labels->of[t]; *label; label++)
            if (!strchr(labels->indices, *label) && !strchr(labels->of[C], *label))
                append(labels->indices, *label);
    append_all(labels->indices, labels->of[C]);
}

static double count_of(const labelling *labels, const char *some)
{
    double count = 1;
    for (; *some; some++)
        count *= (double)labels->sizes[(int)*some];
    return count;
}

/* Grows random indices for as long as the tensors and the work stay within bounds. */
static void draw_sizes(labelling *labels, call_size size)
{
    const double max_elements = size == SMALL_CALL ? 600 : 50000, max_work = size == SMALL_CALL ? 3000 : 2e6;
    const int64_t count = (int64_t)strlen(labels->indices);
    for (int label = 0; label < LABELS; label++)
        labels->sizes[label] = 1;
    for (int64_t round = count * (size == SMALL_CALL ? random_int(1, 5) : 30); round > 0; round--) {
        int64_t *grown = &labels->sizes[(int)labels->indices[random_int(0, count - 1)]];
        const int64_t before = *grown;
        *grown += random_int(1, before);
        bool fits = count_of(labels, labels->indices) <= max_work;
        for (int t = A; t < TENSORS; t++)
            fits &= count_of(labels, labels->of[t]) <= max_elements;
        *grown = fits ? *grown : before;
    }
    if (size == SMALL_CALL && count > 0 && one_in(20))
        labels->sizes[(int)labels->indices[random_int(0, count - 1)]] = 0;
}

/* An empty dimension counts as 1 here, so that a step of 0 always means that the tensor lacks the index. */
static int64_t step_of(const labelling *labels, int t, tensor_shape shape, char label)
{
    int64_t step = 0, stride = 1;
    for (int d = shape.rank - 1; d >= 0; d--) {
        step += labels->of[t][d] == label && !labels->stretched[t][(int)label] ? stride : 0;
        stride *= shape.dims[d] > 0 ? shape.dims[d] : 1;
    }
    return step;
}

static void set_loops(contraction_case *made, const labelling *labels)
{
    for (int t = A; t < TENSORS; t++)
        for (const char *label = labels->of[t]; *label; label++)
            made->shapes[t] =
                shape_append(made->shapes[t], labels->stretched[t][(int)*label] ? 1 : labels->sizes[(int)*label]);
    for (const char *label = labels->indices; *label; label++)
        nest_add(&made->nest, labels->sizes[(int)*label], step_of(labels, A, made->shapes[A], *label),
                 step_of(labels, B, made->shapes[B], *label), step_of(labels, C, made->shapes[C], *label));
    made->summed = made->nest.count - made->shapes[C].rank;
}

int64_t contraction_terms(const contraction_case *of)
{
    int64_t terms = 1;
    for (int level = 0; level < of->summed; level++)
        terms *= of->nest.loops[level].size;
    return terms;
}

static void draw_options(contraction_case *made)
{
    dnnb_contract_options *o = &made->options;
    o->alpha = one_in(40) ? 0 : random_alpha();
    o->beta = random_beta();
    o->beta_da = random_beta();
    o->beta_db = random_beta();
    const int64_t terms = contraction_terms(made), first = random_int(0, terms), second = random_int(0, terms);
    o->use_range = one_in(3);
    o->range_begin = one_in(5) ? 0 : first < second ? first : second;
    o->range_end = one_in(5) ? terms : first < second ? second : first;
    note("alpha %g, beta %g, beta_da %g, beta_db %g, use_range %d from %" PRId64 " to %" PRId64, o->alpha, o->beta,
         o->beta_da, o->beta_db, o->use_range, o->range_begin, o->range_end);
}

static void draw_letters(labelling *labels, bool has_b, bool implicit, int count)
{
    int order[LETTERS];
    random_order(LETTERS, order);
    for (int i = 0; i < count; i++) {
        const char letter[] = {(char)(order[i] < LETTERS / 2 ? 'a' + order[i] : 'A' + order[i] - LETTERS / 2), '\0'};
        const int64_t holders = has_b ? random_int(1, 3) : 1;
        for (int t = A; t <= B; t++)
            for (int times = holders >> t & 1 ? 1 + one_in(8) + one_in(30) : 0; times > 0; times--)
                if (strlen(labels->of[t]) < DNNB_MAX_RANK - 3)
                    insert_anywhere(labels->of[t], letter);
        const bool used = strchr(labels->of[A], letter[0]) || strchr(labels->of[B], letter[0]);
        if (used && !implicit && (holders == 3 ? one_in(3) : !one_in(3)))
            insert_anywhere(labels->of[C], letter);
    }
    for (char letter = 'A'; implicit && letter <= 'z'; letter++)
        if (occurrences(labels->of[A], letter) + occurrences(labels->of[B], letter) == 1)
            append(labels->of[C], letter);
}

/* Writes one tensor's subscripts, with an ellipsis at the given place if that is not negative, and then labels the
   dimensions under it. */
static void spell(char *equation, char *labels, int64_t ellipsis, int64_t unnamed)
{
    const bool spaced = one_in(8);
    for (int64_t i = 0; i <= (int64_t)strlen(labels); i++) {
        append_all(equation, spaced && one_in(2) ? " " : "");
        append_all(equation, i == ellipsis ? "..." : "");
        append(equation, labels[i]);
    }
    if (ellipsis >= 0)
        insert(labels, ellipsis, &"321"[3 - unnamed]);
}

static void spell_equation(contraction_case *made, labelling *labels, bool implicit)
{
    const bool ellipses = one_in(3);
    int64_t most_unnamed = 0;
    for (int t = A; t <= (made->has_b ? B : A); t++) {
        const int64_t at = ellipses && !one_in(5) ? random_int(0, (int64_t)strlen(labels->of[t])) : -1;
        const int64_t unnamed = at < 0 ? 0 : random_int(0, 3);
        most_unnamed = unnamed > most_unnamed ? unnamed : most_unnamed;
        append_all(made->equation, t == B ? "," : "");
        spell(made->equation, labels->of[t], at, unnamed);
    }
    char unwritten[sizeof made->equation] = "";
    append_all(made->equation, implicit ? "" : "->");
    const int64_t at = !ellipses ? -1 : implicit ? 0 : random_int(0, (int64_t)strlen(labels->of[C]));
    spell(implicit ? unwritten : made->equation, labels->of[C], at, most_unnamed);
}

contraction_case random_einsum(call_size size)
{
    contraction_case made = {.options = DNNB_CONTRACT_OPTIONS_INIT, .has_b = !one_in(4)};
    labelling labels = {0};
    const bool implicit = one_in(5);
    draw_letters(&labels, made.has_b, implicit, (int)random_int(size == SMALL_CALL ? 0 : 3, one_in(5) ? 9 : 5));
    spell_equation(&made, &labels, implicit);
    note("\"%s\"", made.equation);
    list_indices(&labels);
    draw_sizes(&labels, size);
    for (const char *label = labels.of[A]; *label; label++)
        if (strchr(labels.of[B], *label) && !labels.stretched[A][(int)*label] && !labels.stretched[B][(int)*label])
            labels.stretched[random_int(A, B)][(int)*label] = one_in(6);
    set_loops(&made, &labels);
    draw_options(&made);
    return made;
}

static int32_t random_axis_of(const char *labels, char label)
{
    return (int32_t)(strchr(labels, label) - labels) - (one_in(3) ? (int32_t)strlen(labels) : 0);
}

contraction_case random_pairs(call_size size)
{
    contraction_case made = {.options = DNNB_CONTRACT_OPTIONS_INIT, .has_b = true, .by_pairs = true};
    labelling labels = {0};
    const int64_t most = one_in(10) ? DNNB_MAX_RANK / 2 : 3, count = random_int(0, most);
    for (int64_t pair = 0; pair < count; pair++)
        append(labels.indices, (char)('A' + pair));
    char next = 'a';
    for (int t = A; t <= B; t++) {
        for (int64_t unpaired = random_int(0, most); unpaired > 0; unpaired--)
            append(labels.of[t], next++);
        append_all(labels.of[C], labels.of[t]);
        for (const char *label = labels.indices; *label; label++)
            insert_anywhere(labels.of[t], (char[]){*label, '\0'});
    }
    for (int64_t pair = 0; pair < count; pair++)
        made.pairs[pair] = (dnnb_axis_pair){random_axis_of(labels.of[A], labels.indices[pair]),
                                            random_axis_of(labels.of[B], labels.indices[pair])};
    note("pairs as in %s,%s->%s", labels.of[A], labels.of[B], labels.of[C]);
    list_indices(&labels);
    draw_sizes(&labels, size);
    set_loops(&made, &labels);
    draw_options(&made);
    return made;
}

contraction_case einsum_case(const char *equation, const int64_t *sizes)
{
    contraction_case made = {.options = DNNB_CONTRACT_OPTIONS_INIT, .has_b = strchr(equation, ',') != NULL};
    labelling labels = {0};
    note("\"%s\"", equation);
    append_all(made.equation, equation);
    for (int t = A; *equation; equation++) {
        t = *equation == ',' ? B : *equation == '>' ? C : t;
        if (*equation >= 'a') {
            append(labels.of[t], *equation);
            labels.sizes[(int)*equation] = sizes[*equation - 'a'];
        }
    }
    list_indices(&labels);
    set_loops(&made, &labels);
    return made;
}
