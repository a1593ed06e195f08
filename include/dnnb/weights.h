/* The weights of a linear layer, [out, in], packed once for this CPU and used many times.

   Weights are kept as they are, or quantized. Each row of quantized weights is cut into groups, of which the last may
   be short. A group has a scale and a zero point, and a weight's value is, in f32,

       w[i, j] = (codes[i, j] - zero_points[i, j / group]) * scales[i, j / group]

   Packed weights never change, so any number of threads and streams may use them at once. They do not depend on the
   stream that made them. */
#ifndef DNNB_WEIGHTS_H
#define DNNB_WEIGHTS_H

#include "stream.h"
#include "tensor.h"

#define DNNB_MIN_WEIGHT_GROUP 32

DNNB_BEGIN_DECLS

typedef struct dnnb_weights dnnb_weights;

/* Which two 4-bit codes share a byte. The earlier one is in its low bits. */
typedef enum {
    DNNB_NIBBLES_ADJACENT = 0, /* codes 2j and 2j + 1, as in ONNX */
    DNNB_NIBBLES_SPLIT = 1     /* codes j and j + group / 2 of a group, as in GGUF */
} dnnb_nibbles;

typedef struct {
    size_t size;
    int64_t group;      /* at least DNNB_MIN_WEIGHT_GROUP, and fastest as a multiple of it; 0, for whole rows */
    int32_t bits;       /* 4 or 8; 0, which keeps the weights as they are */
    int32_t asymmetric; /* 1 if dnnb_weights_create is to choose zero points; 0 */
    int32_t nibbles;    /* of the codes that dnnb_weights_create_from_codes reads; DNNB_NIBBLES_ADJACENT */
    int32_t reserved;
} dnnb_weights_options;

/* clang-format off */
#define DNNB_WEIGHTS_OPTIONS_INIT {sizeof(dnnb_weights_options), 0, 0, 0, DNNB_NIBBLES_ADJACENT, 0}
/* clang-format on */

/* Packs a copy of w, which is f32, f16 or bf16 with any strides. Quantizing rounds each weight to the nearest value
   that its group has, keeps zeros exact, and gives the same codes on every CPU. It refuses NaN and infinity. On
   failure, and after a dry run, *out is NULL. */
DNNB_API dnnb_status dnnb_weights_create(dnnb_weights **out, dnnb_stream *stream, const dnnb_weights_options *options,
                                         dnnb_input w);

/* Packs a copy of the caller's quantized weights, whose rows have `in` codes. Each tensor has any strides.

   codes        [out, ceil(in * bits / 8)], or [out, groups, group * bits / 8] with the last group filled up. They are
                u8, or with 8 bits also s8. DNNB_NIBBLES_SPLIT needs the second shape.
   scales       [out, groups] of f32, f16 or bf16, and finite.
   zero_points  optional: [out, ceil(groups * bits / 8)] of the codes' type, with 4-bit ones in adjacent pairs;
                or for u8 codes, [out, groups] of f32, f16 or bf16, and finite. Absent ones are the middle code: 8,
                128, or for s8, 0. */
DNNB_API dnnb_status dnnb_weights_create_from_codes(dnnb_weights **out, dnnb_stream *stream,
                                                    const dnnb_weights_options *options, int64_t in, dnnb_input codes,
                                                    dnnb_input scales, dnnb_input zero_points);

/* Copies nothing, and reads 4-bit weights where PyTorch keeps them. So both tensors must outlive *out, and be packed
   row-major. Nor does it check the scales.

   codes               [out / width, in, width / 2] of u8, for a width of 32 or 64. Byte [b, j, i] holds the codes of
                       rows b * width + i and, in its high bits, b * width + i + width / 2.
   scales_and_offsets  [in / group, out, 2] of f32, f16 or bf16, for a group that is a multiple of 32. A weight is
                       (code - 8) * scale + offset. */
DNNB_API dnnb_status dnnb_weights_borrow_int4(dnnb_weights **out, dnnb_input codes, dnnb_input scales_and_offsets);

DNNB_API void dnnb_weights_destroy(dnnb_weights *weights);

/* The weights as the w of linear.h and linear_cross_entropy.h, which then give every gradient but dw. dnnb_copy takes
   them as its x, and writes their values. Other calls refuse them. The descriptor's type is DNNB_PACKED, and it is
   valid only with this data. NULL gives an absent tensor. */
DNNB_API dnnb_input dnnb_in_weights(const dnnb_weights *weights);

typedef struct {
    size_t size;
    int64_t out, in;
    /* The weights in a whole group and the groups in a row, or 0 if they are not quantized. For a row that is one
       group, the first is `in` rounded up to a multiple of 32. */
    int64_t group, groups;
    int64_t bytes;           /* of memory that the weights hold */
    int32_t bits;            /* 4, 8, or 0 if they are not quantized */
    int32_t type;            /* the dnnb_dtype of the scales, or else of the weights themselves */
    int32_t zero_point_type; /* DNNB_U8 for whole numbers, a floating-point type, or 0 if there are none */
    int32_t reserved;
} dnnb_weights_info;

/* clang-format off */
#define DNNB_WEIGHTS_INFO_INIT {sizeof(dnnb_weights_info), 0, 0, 0, 0, 0, 0, 0, 0, 0}
/* clang-format on */

/* Fills as much of *info as info->size covers. */
DNNB_API dnnb_status dnnb_weights_get_info(const dnnb_weights *weights, dnnb_weights_info *info);

/* Reads quantized weights back, in a layout that is the same on every CPU and that dnnb_weights_create_from_codes
   takes. Each output is optional, and has any strides. Borrowed weights are refused. Codes and zero points that
   were s8 come back 128 higher, as u8.

   codes        [out, ceil(in * bits / 8)] of u8, in adjacent pairs if they have 4 bits. A spare nibble is 0.
   scales       [out, groups] of the info's type, or of f32.
   zero_points  [out, groups] of the info's floating-point type, or of f32; or, unless the weights' own are floating
                point, [out, ceil(groups * bits / 8)] of u8. */
DNNB_API dnnb_status dnnb_weights_get_codes(dnnb_stream *stream, const dnnb_weights *weights, dnnb_output codes,
                                            dnnb_output scales, dnnb_output zero_points);

DNNB_END_DECLS
#endif
