/* The one way between the caller's tensors and the kernels. A window of a matrix, whatever its type and layout, becomes
   a plane of the work type, and back. A window that is such a plane already is borrowed, not copied. */
#ifndef DNNB_FRAME_STAGING_H
#define DNNB_FRAME_STAGING_H

#include <math.h>

#include "descriptors/view.h"
#include "kernels/kernels.h"
#include "support/memory.h"

/* Whether the window has contiguous, evenly spaced rows, whatever their type. If so, they are *out. */
static inline bool dnnb_find_rows(matrix tensor, window part, plane *out)
{
    if (!nest_is_contiguous(tensor.columns) || !is_evenly_spaced(tensor, part))
        return false;
    *out = (plane){matrix_at(tensor, part.row, part.column), nest_stride(tensor.rows)};
    return true;
}

/* Whether the window is a plane as it lies. If so, that is *out. */
static inline bool stage_borrow(const kernel_table *kernels, matrix tensor, window part, plane *out)
{
    return tensor.type == kernels->type && dnnb_find_rows(tensor, part, out);
}

static inline panels as_panels(const kernel_table *kernels, plane of)
{
    return (panels){.data = of.data, .stride = of.stride, .panel_stride = kernels->nr};
}

static inline strided_block as_strided_block(const kernel_table *kernels, plane of, int64_t rows, int64_t columns)
{
    return (strided_block){.data = of.data,
                           .type = kernels->type,
                           .rows = rows,
                           .columns = columns,
                           .row_stride = of.stride,
                           .column_stride = 1};
}

/* A packed panel has room for an odd number of rows, which keeps the panels from competing for the same cache sets
   while they are filled. */
static inline int64_t panel_rows(int64_t rows)
{
    return rows | 1;
}

static inline panels packed_panels(const kernel_table *kernels, void *buffer, int64_t rows)
{
    return (panels){.data = buffer, .stride = kernels->nr, .panel_stride = panel_rows(rows) * kernels->nr};
}

void dnnb_stage_panels(const kernel_table *kernels, matrix from, window part, panels to);

static inline void stage_in(const kernel_table *kernels, matrix from, window part, plane to)
{
    dnnb_stage_panels(kernels, from, part, as_panels(kernels, to));
}

/* The window to read from: borrowed, or else staged into buffer. */
static inline plane stage_read(const kernel_table *kernels, matrix from, window part, plane buffer)
{
    if (!stage_borrow(kernels, from, part, &buffer))
        stage_in(kernels, from, part, buffer);
    return buffer;
}

/* to = alpha * from + beta * to, rounded once. */
void dnnb_stage_out(const kernel_table *kernels, matrix to, window part, plane from, double alpha, double beta);

/* For a kernel that writes the work type, or halves if its table converts them: the window as it lies, if that needs no
   blending, or else the buffer. */
static inline strided_block writable_rows(const kernel_table *kernels, matrix to, window part, bool blends,
                                          void *buffer)
{
    strided_block rows = as_strided_block(kernels, (plane){buffer, part.columns}, part.rows, part.columns);
    plane direct;
    if (!blends && (to.type == kernels->type || converts_in_kernels(kernels, to.type)) &&
        dnnb_find_rows(to, part, &direct)) {
        rows.data = direct.data;
        rows.row_stride = direct.stride;
        rows.type = to.type;
    }
    return rows;
}

/* to = from + beta * to, between windows of one size, through the floating work type. */
void dnnb_stage_across(const kernel_table *kernels, matrix from, window source, matrix to, window target, double beta);

static inline plane plane_at(const kernel_table *kernels, plane of, int64_t row, int64_t column)
{
    return (plane){(char *)of.data + (row * of.stride + column) * kernels->bytes, of.stride};
}

/* The bytes of a buffer for so many elements, such that the next buffer starts on a cache line. */
static inline int64_t buffer_bytes(const kernel_table *kernels, int64_t elements)
{
    return (elements * kernels->bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

/* How far apart to put different threads' buffers. A prefetcher runs on past the end of one, and must not take lines
   that the next thread is writing. */
static inline int64_t thread_spacing(int64_t bytes)
{
    const int64_t page = 4096;
    return bytes > 0 ? (bytes + 2 * page - 1) / page * page : 0;
}

/* A stride for rows of so many elements that is an odd number of cache lines, so that they fall into different sets. */
static inline int64_t staggered_stride(const kernel_table *kernels, int64_t elements)
{
    const int64_t line = kernels->bytes == 4 ? CACHE_LINE / 4 : CACHE_LINE / 8;
    return (elements + line - 1) / line * line | line;
}

/* Single values of a floating work type. */
static inline double work_value(const kernel_table *kernels, const void *values, int64_t index)
{
    return kernels->type == DNNB_F32 ? ((const stored_f32 *)values)[index] : ((const stored_f64 *)values)[index];
}

static inline void set_work_value(const kernel_table *kernels, void *values, int64_t index, double value)
{
    if (kernels->type == DNNB_F32)
        ((stored_f32 *)values)[index] = (float)value;
    else
        ((stored_f64 *)values)[index] = value;
}

static inline double to_work_type(const kernel_table *kernels, double value)
{
    return kernels->type == DNNB_F32 ? (float)value : value;
}

/* Turns a view of one row, such as a bias, into that of so many equal rows, contiguous and of a floating work type. The
   row is borrowed, or else staged once into buffer. One with NULL data is filled with if_absent. */
void dnnb_stage_parameter(const kernel_table *kernels, view *row, int64_t rows, double if_absent, void *buffer);

/* Whether a factor such as alpha survives being narrowed to f32. */
static inline bool fits_f32(double factor)
{
    return !isnormal(factor) || isnormal((float)factor);
}

/* The same for the scale of an exponential, which needs room to be multiplied and inverted. */
static inline bool scale_fits_f32(double scale)
{
    return fabs(scale) <= 0x1p100 && fabs(scale) >= 0x1p-100;
}

/* A view of zeros, of any type and size, in the place of a tensor that must not be read. */
void dnnb_view_of_zeros(view *out, dnnb_dtype type, int64_t batch, int64_t rows, int64_t columns);

#endif
