/* Packed weights for the tests. Each comes as a tensor of its values, worked out from the formulas of dnnb/weights.h.
   References read those values, and input_of gives a call the packed weights. */
#ifndef TESTS_OPERATIONS_WEIGHTS_H
#define TESTS_OPERATIONS_WEIGHTS_H

#include "support/support.h"

typedef struct {
    int bits;                   /* 0 keeps the weights as they are */
    int64_t group;              /* 0 for whole rows */
    dnnb_dtype type;            /* of the scales, or of weights that are kept */
    dnnb_dtype zero_point_type; /* 0 if there are none. DNNB_U8 stands for the codes' own type */
    bool is_signed;             /* s8 codes */
    int borrowed_width;         /* 0 unless the weights are borrowed */
} weights_format;

/* Each kind once, and for many kinds a group that is no multiple of 32. */
enum { FORMAT_COUNT = 14 };
extern const weights_format all_formats[FORMAT_COUNT];

weights_format random_format(void);
/* One whose codes the int8 kernels can sum. */
weights_format random_int8_format(void);
/* Borrowed weights have whole blocks and groups, so this rounds their shape up. */
tensor_shape shape_for(weights_format format, int64_t out, int64_t in);

/* Quantized weights with an element for each code, which a test may change before it packs them. */
typedef struct {
    weights_format format;
    int64_t group;                        /* never 0 */
    tensor *codes, *scales, *zero_points; /* [out, in], and twice [out, groups]. Borrowed weights have offsets */
} plain_codes;

typedef tensor *tensor_filler(tensor *t);

/* From -1 to 1. */
tensor *fill_with_noise(tensor *t);
/* From -3 to 3. */
tensor *fill_with_whole_numbers(tensor *t);
/* Any codes and zero points. fill gives the scales, which then shrink so that the weights are about as large as those
   values. Whole ones stay, and so make whole weights. */
plain_codes random_codes(weights_format format, tensor_shape shape, tensor_filler *fill);
/* The values alone, as f32. */
tensor *values_of_codes(plain_codes of);
/* [out, ceil(count * bits / 8)], with 4-bit codes in adjacent pairs and this spare nibble. */
tensor *codes_in_bytes(const tensor *codes, int bits, int spare);

/* Hands the codes over in one of the layouts that the header allows. A NULL stream means one thread. */
tensor *pack_codes(dnnb_stream *stream, plain_codes of);
/* Returns w. */
tensor *pack_as_they_are(dnnb_stream *stream, tensor *w);
tensor *random_weights(weights_format format, tensor_shape shape, tensor_filler *fill);

/* Where to make weights that need no destroying. */
dnnb_weights **weights_slot(void);
dnnb_weights_info info_of(const dnnb_weights *weights);

/* For each element of x, how far the allowed math may move it before it meets w. NULL if that math leaves it alone. */
const double *int8_errors(dnnb_dtype work, const tensor *x, const tensor *w);
/* Each block of x gets whole numbers up to 127, of which one is 127 or -127, times a power of two. int8 holds those
   exactly, so the default bound applies to them, and that is tight enough to show one lost term. Returns x. */
tensor *fill_for_exact_int8(tensor *x);

#endif
