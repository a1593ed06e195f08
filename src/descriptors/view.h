/* Every operation sees its tensors as matrices. A matrix's row index, like its column index, stands for any number of
   the tensor's dimensions, flattened row-major. So transposing, permuting, flattening and broadcasting all come down to
   which dimensions go into which index, and in what order. */
#ifndef DNNB_DESCRIPTORS_VIEW_H
#define DNNB_DESCRIPTORS_VIEW_H

#include "descriptors/desc.h"

/* Two operands can bring this many different dimensions. */
enum { MAX_AXES = 2 * DNNB_MAX_RANK };

/* Dimensions by number, outermost first. */
typedef struct {
    int count;
    uint8_t at[MAX_AXES];
} axis_list;

static inline void axes_append(axis_list *axes, int axis)
{
    axes->at[axes->count++] = (uint8_t)axis;
}

/* axes_between, in place. Copying a list whose bytes were just written stalls the core, which shows in a tiny call. */
static inline void axes_set_between(axis_list *axes, int begin, int end)
{
    axes->count = 0;
    for (int axis = begin; axis < end; axis++)
        axes_append(axes, axis);
}

/* The dimensions from begin up to end. */
static inline axis_list axes_between(int begin, int end)
{
    axis_list axes = {0};
    axes_set_between(&axes, begin, end);
    return axes;
}

/* The dimensions below rank but for those from begin up to end. */
static inline axis_list axes_outside(int begin, int end, int rank)
{
    axis_list axes = axes_between(0, begin);
    for (int axis = end; axis < rank; axis++)
        axes_append(&axes, axis);
    return axes;
}

/* Puts axes in the order of memory, the shortest stride last. A stride of 0 counts as the longest. */
void dnnb_axes_sort(axis_list *axes, const int64_t *strides);

typedef struct {
    int64_t size, stride;
} loop;

/* A flat index as nested loops, innermost first. Dimensions of size 1 are dropped and neighbours that continue each
   other are merged, so most nests are one loop. There is always at least one. */
typedef struct {
    int64_t size;
    int depth;
    loop loops[MAX_AXES];
} nest;

/* The index that counts through inner for each position of outer. Both belong to one view, and neither is empty. */
void dnnb_nest_join(nest *index, const nest *outer, const nest *inner);

static inline void nest_init_single(nest *index, int64_t size, int64_t stride)
{
    index->size = size;
    index->depth = 1;
    index->loops[0] = (loop){size, size > 1 ? stride : 0};
}

void dnnb_nest_init_several(nest *index, const axis_list *axes, const int64_t *dims, const int64_t *strides);

/* Most indices stand for one dimension or none, and a call for each would show in a tiny operation. */
static inline void dnnb_nest_init(nest *index, const axis_list *axes, const int64_t *dims, const int64_t *strides)
{
    if (axes->count == 0)
        nest_init_single(index, 1, 0);
    else if (axes->count == 1)
        nest_init_single(index, dims[axes->at[0]], strides[axes->at[0]]);
    else
        dnnb_nest_init_several(index, axes, dims, strides);
}

/* Where position at lies, in elements. */
static inline int64_t nest_offset(const nest *index, int64_t at)
{
    int64_t offset = 0;
    for (int i = 0; i < index->depth - 1; i++) {
        offset += at % index->loops[i].size * index->loops[i].stride;
        at /= index->loops[i].size;
    }
    return offset + at * index->loops[index->depth - 1].stride;
}

/* A run is one pass of the innermost loop: positions that are a constant stride apart. */
static inline int64_t nest_stride(const nest *index)
{
    return index->loops[0].stride;
}

static inline int64_t nest_run(const nest *index)
{
    return index->loops[0].size;
}

static inline int64_t nest_rest_of_run(const nest *index, int64_t at)
{
    return index->depth == 1 ? index->size - at : nest_run(index) - at % nest_run(index);
}

static inline bool nest_is_contiguous(const nest *index)
{
    return index->size == 1 || nest_stride(index) == 1;
}

/* Whether walking along a stays closer together in memory than walking along b. */
static inline bool nest_is_tighter(const nest *a, const nest *b)
{
    return nest_stride(a) != 0 && (nest_stride(b) == 0 || magnitude(nest_stride(a)) < magnitude(nest_stride(b)));
}

/* A tensor as a batch of matrices. */
typedef struct {
    void *data;
    dnnb_dtype type;
    nest batch, rows, columns;
} view;

/* Dimensions by the index that they go into. Those in no list stay at position 0. */
typedef struct {
    axis_list batch, rows, columns;
} grouping;

/* Views a tensor that is stretched to dims under NumPy's rules. The groups count dimensions of that shape. */
void dnnb_view_init(view *out, dnnb_input tensor, int rank, const int64_t *dims, const grouping *groups);

/* The same from strides. */
void dnnb_view_init_strided(view *out, dnnb_input tensor, const int64_t *dims, const int64_t *strides,
                            const grouping *groups);

/* Views a tensor of rank 1 or more as rows of its last dimension. An absent one gets NULL data. */
static inline void view_rows(view *out, dnnb_input tensor)
{
    out->data = NULL;
    out->type = DNNB_F32;
    nest_init_single(&out->batch, 1, 0);
    if (!tensor.desc)
        return;
    const dnnb_desc *desc = tensor.desc;
    const int last = desc->rank - 1;
    const axis_list leading = axes_between(0, last);
    out->data = (void *)tensor.data;
    out->type = desc->type;
    int64_t strides[DNNB_MAX_RANK];
    for (int axis = 0; axis < min(last, DNNB_MAX_RANK); axis++) /* GCC cannot see that ranks are checked */
        strides[axis] = desc_step(desc, axis);
    dnnb_nest_init(&out->rows, &leading, desc->dims, strides);
    nest_init_single(&out->columns, desc->dims[last], desc_step(desc, last));
}

static inline dnnb_input as_input(dnnb_output tensor)
{
    return dnnb_in(tensor.desc, tensor.data);
}

/* One matrix of a view, which must outlive it. */
typedef struct {
    void *data;
    dnnb_dtype type;
    const nest *rows, *columns;
} matrix;

/* Empty and unread tensors have NULL data, to which not even 0 may be added. */
static inline void *advance(const void *data, int64_t elements, dnnb_dtype type)
{
    return data ? (char *)data + elements * dtype_bytes(type) : NULL;
}

static inline matrix view_matrix(const view *of, int64_t batch)
{
    return (matrix){advance(of->data, nest_offset(&of->batch, batch), of->type), of->type, &of->rows, &of->columns};
}

static inline matrix transposed(matrix of)
{
    return (matrix){of.data, of.type, of.columns, of.rows};
}

static inline void *matrix_at(matrix of, int64_t row, int64_t column)
{
    return advance(of.data, nest_offset(of.rows, row) + nest_offset(of.columns, column), of.type);
}

/* A rectangle of a matrix. */
typedef struct {
    int64_t row, column, rows, columns;
} window;

/* Whether the window lies within one run of each index. */
static inline bool is_evenly_spaced(matrix of, window part)
{
    return nest_rest_of_run(of.rows, part.row) >= part.rows &&
           nest_rest_of_run(of.columns, part.column) >= part.columns;
}

static inline window flipped(window of)
{
    return (window){of.column, of.row, of.columns, of.rows};
}

#endif
