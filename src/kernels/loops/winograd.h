/* The transforms of Winograd's F(4 x 4, 3 x 3), in the notation of Lavin and Gray:

       y  = A' [(G w G') . (B' x B)] A
       dw = G' [(A dy A') . (B' x B)] G

   Each is one transform of a line, applied down the columns and then along the rows. The six points of a line stand for
   0, +NEAR, -NEAR, +FAR, -FAR and infinity. */
#ifndef DNNB_KERNELS_LOOPS_WINOGRAD_H
#define DNNB_KERNELS_LOOPS_WINOGRAD_H

#include "kernels/pixels.h"
#include "kernels/vec.h"

/* Against the usual 1 and 2, these make the worst error four times smaller and the typical one half. All their powers
   below are exact. */
#define NEAR ((real)0.625)
#define FAR ((real)1.5)

/* For each finite point, 1 over the product of its distances from the others. */
#define SCALE_AT_0 (1 / (NEAR * NEAR * FAR * FAR))
#define SCALE_AT_NEAR (1 / (2 * NEAR * NEAR * (NEAR * NEAR - FAR * FAR)))
#define SCALE_AT_FAR (1 / (2 * FAR * FAR * (FAR * FAR - NEAR * NEAR)))

typedef void line_transform(const vec *from, vec *to);

INLINE vec scaled_plus(real factor, vec x, vec addend)
{
    return vfma(vsplat(factor), x, addend);
}

/* The values at +point and -point of even + point * odd. */
INLINE void at_both_signs(real point, vec even, vec odd, vec *to)
{
    to[0] = scaled_plus(point, odd, even);
    to[1] = scaled_plus(-point, odd, even);
}

/* B' */
INLINE void points_of_x(const vec *x, vec *points)
{
    const real near2 = NEAR * NEAR, far2 = FAR * FAR;
    points[0] = scaled_plus(near2 * far2, x[0], scaled_plus(-(near2 + far2), x[2], x[4]));
    at_both_signs(NEAR, scaled_plus(-far2, x[2], x[4]), scaled_plus(-far2, x[1], x[3]), points + 1);
    at_both_signs(FAR, scaled_plus(-near2, x[2], x[4]), scaled_plus(-near2, x[1], x[3]), points + 3);
    points[5] = scaled_plus(near2 * far2, x[1], scaled_plus(-(near2 + far2), x[3], x[5]));
}

/* G */
INLINE void points_of_w(const vec *w, vec *points)
{
    points[0] = SCALE_AT_0 * w[0];
    at_both_signs(SCALE_AT_NEAR * NEAR, SCALE_AT_NEAR * scaled_plus(NEAR * NEAR, w[2], w[0]), w[1], points + 1);
    at_both_signs(SCALE_AT_FAR * FAR, SCALE_AT_FAR * scaled_plus(FAR * FAR, w[2], w[0]), w[1], points + 3);
    points[5] = w[2];
}

/* A */
INLINE void points_of_dy(const vec *dy, vec *points)
{
    points[0] = dy[0];
    at_both_signs(NEAR, scaled_plus(NEAR * NEAR, dy[2], dy[0]), scaled_plus(NEAR * NEAR, dy[3], dy[1]), points + 1);
    at_both_signs(FAR, scaled_plus(FAR * FAR, dy[2], dy[0]), scaled_plus(FAR * FAR, dy[3], dy[1]), points + 3);
    points[5] = dy[3];
}

/* A' */
INLINE void y_of_points(const vec *points, vec *y)
{
    const vec near_even = points[1] + points[2], near_odd = points[1] - points[2];
    const vec far_even = points[3] + points[4], far_odd = points[3] - points[4];
    y[0] = points[0] + near_even + far_even;
    y[1] = scaled_plus(NEAR, near_odd, FAR * far_odd);
    y[2] = scaled_plus(NEAR * NEAR, near_even, FAR * FAR * far_even);
    y[3] = scaled_plus(NEAR * NEAR * NEAR, near_odd, scaled_plus(FAR * FAR * FAR, far_odd, points[5]));
}

/* G' */
INLINE void dw_of_points(const vec *points, vec *dw)
{
    const vec near_even = SCALE_AT_NEAR * (points[1] + points[2]), far_even = SCALE_AT_FAR * (points[3] + points[4]);
    dw[0] = scaled_plus(SCALE_AT_0, points[0], near_even + far_even);
    dw[1] = scaled_plus(SCALE_AT_NEAR * NEAR, points[1] - points[2], SCALE_AT_FAR * FAR * (points[3] - points[4]));
    dw[2] = scaled_plus(NEAR * NEAR, near_even, scaled_plus(FAR * FAR, far_even, points[5]));
}

/* A square of vectors in memory. */
typedef struct {
    real *data;
    int side;
    int64_t row_stride, column_stride;
} square;

INLINE void transform_square(line_transform *transform, square from, square to)
{
    vec halfway[WINOGRAD_SIDE][WINOGRAD_SIDE], line[WINOGRAD_SIDE], result[WINOGRAD_SIDE];
    for (int column = 0; column < from.side; column++) {
        UNROLL
        for (int row = 0; row < from.side; row++)
            line[row] = vload(from.data + row * from.row_stride + column * from.column_stride);
        transform(line, result);
        UNROLL
        for (int row = 0; row < to.side; row++)
            halfway[row][column] = result[row];
    }
    for (int row = 0; row < to.side; row++) {
        transform(halfway[row], result);
        UNROLL
        for (int column = 0; column < to.side; column++)
            vstore(to.data + row * to.row_stride + column * to.column_stride, result[column]);
    }
}

INLINE void transform_row(const winograd_row *given, line_transform *transform, int side, bool gives_points)
{
    const winograd_row row = *given; /* a copy, which no store can be suspected of changing */
    for (int64_t tile = 0; tile < row.tiles; tile++)
        for (int64_t channel = 0; channel < row.channels; channel += LANES) {
            const square pixels = {(real *)row.pixels.data + tile * WINOGRAD_OUTPUTS * row.pixels.pixel_stride +
                                       channel,
                                   side, row.pixels.row_stride, row.pixels.pixel_stride};
            const square points = {(real *)row.points + tile * row.tile_stride + channel, WINOGRAD_SIDE,
                                   WINOGRAD_SIDE * row.point_stride, row.point_stride};
            transform_square(transform, gives_points ? pixels : points, gives_points ? points : pixels);
        }
}

static void winograd(const winograd_row *row, winograd_step step)
{
    switch (step) {
    case WINOGRAD_FROM_X: transform_row(row, points_of_x, WINOGRAD_SIDE, true); break;
    case WINOGRAD_FROM_W: transform_row(row, points_of_w, WINOGRAD_TAPS, true); break;
    case WINOGRAD_FROM_DY: transform_row(row, points_of_dy, WINOGRAD_OUTPUTS, true); break;
    case WINOGRAD_TO_Y: transform_row(row, y_of_points, WINOGRAD_OUTPUTS, false); break;
    case WINOGRAD_TO_DW: transform_row(row, dw_of_points, WINOGRAD_TAPS, false); break;
    }
}

#endif
