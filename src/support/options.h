/* Structs that start with their size, so that a later release can append fields, and checks on their values. */
#ifndef DNNB_SUPPORT_OPTIONS_H
#define DNNB_SUPPORT_OPTIONS_H

#include "support/error.h"

/* Declares the struct `name`, of this release's length. */
#define READ_OPTIONS(type, name, given, init_macro) \
    type name = init_macro;                         \
    TRY(dnnb_read_options(#name, given, &(name), sizeof(name), #init_macro))

/* Fields can be appended only to a struct whose bytes all belong to a field. */
#define ASSERT_NO_PADDING(type, eight_byte_fields, four_byte_fields) \
    _Static_assert(sizeof(type) == 8 * (eight_byte_fields) + 4 * (four_byte_fields), #type " has padding")

dnnb_status dnnb_refuse_range(const char *name, int64_t value, int64_t low, int64_t high);

static inline dnnb_status dnnb_check_range(const char *name, int64_t value, int64_t low, int64_t high)
{
    return value >= low && value <= high ? DNNB_OK : dnnb_refuse_range(name, value, low, high);
}

#define CHECK_RANGE(value, low, high) TRY(dnnb_check_range(#value, value, low, high))
#define CHECK_FLAG(value) CHECK_RANGE(value, 0, 1)
#define CHECK_RESERVED(value) CHECK_RANGE(value, 0, 0)

#endif
