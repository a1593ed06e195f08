/* Element types, tensor descriptors, and the arguments that pair a descriptor with data. */
#ifndef DNNB_TENSOR_H
#define DNNB_TENSOR_H

#include "base.h"

#define DNNB_MAX_RANK 12
#define DNNB_MAX_SPATIAL_RANK 3 /* of a convolution or a pooling */

DNNB_BEGIN_DECLS

typedef enum {
    DNNB_F32 = 1,
    DNNB_F16 = 2,
    DNNB_BF16 = 3,
    DNNB_F64 = 4,
    DNNB_S32 = 5,
    DNNB_S8 = 6,
    DNNB_U8 = 7,
    DNNB_S64 = 8,   /* for class labels and indices, and for copies */
    DNNB_PACKED = 9 /* only the descriptors of weights.h have it */
} dnnb_dtype;

/* Bytes per element, and a name such as "f32". For a value that is no type: 0 and "unknown". */
DNNB_API size_t dnnb_dtype_size(dnnb_dtype type);
DNNB_API const char *dnnb_dtype_name(dnnb_dtype type);

/* A type, dims and strides. Strides count elements, outermost first, and may be padded, permuted or negative; an
   input's may also be zero or overlap. Rank 0 is a scalar. Calls only read a descriptor, so threads may share one. */
typedef struct dnnb_desc dnnb_desc;

/* Room for a descriptor: on the stack, or in a framework's own tensor. A copy of it holds the same descriptor.
   Zeros are an invalid descriptor, which dnnb_desc_set accepts. */
typedef union {
    unsigned char bytes[256];
    int64_t alignment;
} dnnb_desc_storage;

/* Makes a descriptor in storage, which needs no destroy, and returns the address of storage. NULL strides mean packed
   row-major. Neither array may lie in storage. Bad arguments make an invalid descriptor, and a call that is given one
   fails and says why. */
DNNB_API dnnb_desc *dnnb_desc_init(dnnb_desc_storage *storage, dnnb_dtype type, int rank, const int64_t *dims,
                                   const int64_t *strides);
/* DNNB_OK, or the status and the message of an invalid descriptor. */
DNNB_API dnnb_status dnnb_desc_status(const dnnb_desc *desc);

/* A descriptor on the heap. On failure *out is NULL. */
DNNB_API dnnb_status dnnb_desc_create(dnnb_desc **out, dnnb_dtype type, int rank, const int64_t *dims,
                                      const int64_t *strides);
/* Allocates nothing, so it is cheap enough to precede every call. On failure desc is unchanged. */
DNNB_API dnnb_status dnnb_desc_set(dnnb_desc *desc, dnnb_dtype type, int rank, const int64_t *dims,
                                   const int64_t *strides);
/* Until desc is set again, its data may lie at any address, as weights that are mapped from a file do. Otherwise data
   that is not aligned to its type is refused, as the sign of a wrong pointer. */
DNNB_API dnnb_status dnnb_desc_allow_unaligned(dnnb_desc *desc);
DNNB_API dnnb_status dnnb_desc_clone(dnnb_desc **out, const dnnb_desc *desc);
/* Like every destroy, ignores NULL. It also ignores a descriptor that is not on the heap. */
DNNB_API void dnnb_desc_destroy(dnnb_desc *desc);

/* 1 if both have one type and shape and put each element in the same place, else 0. */
DNNB_API int dnnb_desc_equal(const dnnb_desc *a, const dnnb_desc *b);

/* The arrays are valid until desc is set or destroyed. A NULL desc gives 0 or NULL, and an invalid one has a
   type, a rank and a size of 0. */
DNNB_API dnnb_dtype dnnb_desc_type(const dnnb_desc *desc);
DNNB_API int dnnb_desc_rank(const dnnb_desc *desc);
DNNB_API const int64_t *dnnb_desc_dims(const dnnb_desc *desc);
DNNB_API const int64_t *dnnb_desc_strides(const dnnb_desc *desc);
DNNB_API int64_t dnnb_desc_elements(const dnnb_desc *desc);

/* The bytes from the tensor's lowest address to its highest, and how far into them element [0, ..., 0] lies: 0 unless
   a stride is negative. */
DNNB_API size_t dnnb_desc_span(const dnnb_desc *desc);
DNNB_API size_t dnnb_desc_span_offset(const dnnb_desc *desc);

/* Writes the rank strides of a packed row-major tensor. */
DNNB_API dnnb_status dnnb_packed_strides(int rank, const int64_t *dims, int64_t *strides);

/* Borrowed for one call. data points at element [0, ..., 0], is aligned to its type unless desc allows otherwise, and
   may be NULL if the tensor is empty. An absent tensor has a NULL desc and NULL data; data without a desc is refused.

   Where a header says that a tensor takes extra 1s, it may have any shape whose sizes other than 1 are, in order, those
   of the stated shape: [1, C, 1, 1] for [C], or [1] for a scalar. */
typedef struct {
    const dnnb_desc *desc;
    const void *data;
} dnnb_input;

typedef struct {
    const dnnb_desc *desc;
    void *data;
} dnnb_output;

static inline dnnb_input dnnb_in(const dnnb_desc *desc, const void *data)
{
    const dnnb_input input = {desc, data};
    return input;
}

static inline dnnb_output dnnb_out(const dnnb_desc *desc, void *data)
{
    const dnnb_output output = {desc, data};
    return output;
}

#define DNNB_NO_INPUT dnnb_in(NULL, NULL)
#define DNNB_NO_OUTPUT dnnb_out(NULL, NULL)

DNNB_END_DECLS

/* DNNB_DTYPE_OF(x) is the dnnb_dtype of the expression x, which is not evaluated. Other C types do not compile. */
/* clang-format off */
#ifdef __cplusplus
extern "C++" {
template <typename T> struct dnnb_dtype_for;
template <> struct dnnb_dtype_for<float> { static const dnnb_dtype value = DNNB_F32; };
template <> struct dnnb_dtype_for<double> { static const dnnb_dtype value = DNNB_F64; };
template <> struct dnnb_dtype_for<int32_t> { static const dnnb_dtype value = DNNB_S32; };
template <> struct dnnb_dtype_for<int8_t> { static const dnnb_dtype value = DNNB_S8; };
template <> struct dnnb_dtype_for<uint8_t> { static const dnnb_dtype value = DNNB_U8; };
template <> struct dnnb_dtype_for<int64_t> { static const dnnb_dtype value = DNNB_S64; };
template <typename T> dnnb_dtype_for<T> dnnb_dtype_for_value(T);
}
#define DNNB_DTYPE_OF(x) (static_cast<dnnb_dtype>(decltype(dnnb_dtype_for_value(x))::value))
#else
#define DNNB_DTYPE_OF(x) _Generic((x), float: DNNB_F32, double: DNNB_F64, int32_t: DNNB_S32, int8_t: DNNB_S8, \
                                       uint8_t: DNNB_U8, int64_t: DNNB_S64)
#endif
/* clang-format on */

/* Packed row-major tensors, described within a call. C++ has dnnb.hpp instead.

       dnnb_matmul_forward(NULL, NULL, DNNB_IN(a, m, k), DNNB_IN(b, k, n), DNNB_OUT(c, m, n));

   The type is the one that data points to. For a half, write dnnb_in(DNNB_DESC(DNNB_BF16, m, k), a). There must be at
   least one size. Each argument is evaluated once, and the descriptor lasts until the end of the enclosing block. */
#ifndef __cplusplus
#define DNNB_DESC(type, ...)                                                                                   \
    dnnb_desc_init(&(dnnb_desc_storage){{0}}, type, (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), \
                   (int64_t[]){__VA_ARGS__}, NULL)
#define DNNB_IN(data, ...) dnnb_in(DNNB_DESC(DNNB_DTYPE_OF(*(data)), __VA_ARGS__), data)
#define DNNB_OUT(data, ...) dnnb_out(DNNB_DESC(DNNB_DTYPE_OF(*(data)), __VA_ARGS__), data)
#endif

#endif
