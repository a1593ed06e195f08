/* Integer arithmetic on sizes and strides. */
#ifndef DNNB_SUPPORT_ARITHMETIC_H
#define DNNB_SUPPORT_ARITHMETIC_H

#include <stdbool.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int64_t min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp(int64_t value, int64_t low, int64_t high)
{
    return min(max(value, low), high);
}

static inline int64_t magnitude(int64_t value)
{
    return value < 0 ? -value : value;
}

static inline int64_t ceil_div(int64_t value, int64_t divisor)
{
    return value <= divisor ? value > 0 : (value - 1) / divisor + 1;
}

static inline int64_t round_up(int64_t value, int64_t multiple)
{
    return ceil_div(value, multiple) * multiple;
}

/* round_up for a multiple that is a power of two, without the division, which shows in a tiny call. */
static inline int64_t align_up(int64_t value, int64_t multiple)
{
    return (value + multiple - 1) & -multiple;
}

/* The length of the fewest equal pieces, each a multiple of unit, that cover total and stay about within limit. */
static inline int64_t even_piece(int64_t total, int64_t limit, int64_t unit)
{
    return total <= limit ? total : round_up(ceil_div(total, ceil_div(total, limit)), unit);
}

typedef struct {
    int64_t begin, end;
} range;

static inline int64_t length(range of)
{
    return of.end - of.begin;
}

/* Piece number `at` of [0, total). */
static inline range piece(int64_t total, int64_t each, int64_t at)
{
    return (range){at * each, min((at + 1) * each, total)};
}

/* One of the nearly equal parts of [0, total). */
static inline range share(int64_t total, int64_t parts, int64_t part)
{
    if (parts == 1)
        return (range){0, total};
    const int64_t each = total / parts, extra = total % parts;
    return (range){part * each + min(part, extra), (part + 1) * each + min(part + 1, extra)};
}

/* Each returns whether the result fits. */
static inline bool checked_add(int64_t a, int64_t b, int64_t *sum)
{
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool checked_multiply(int64_t a, int64_t b, int64_t *product)
{
    return !__builtin_mul_overflow(a, b, product);
}

#endif
