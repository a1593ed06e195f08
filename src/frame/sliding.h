/* A window that slides along one dimension of space. Tap t of output p reads the input at

       p * stride + t * dilation - padding */
#ifndef DNNB_FRAME_SLIDING_H
#define DNNB_FRAME_SLIDING_H

#include "frame/image.h"

typedef struct {
    int64_t taps, stride, dilation;
    int64_t padding; /* before the input; it is negative where the first inputs are skipped */
} sliding;

#define SINGLE_TAP ((sliding){.taps = 1, .stride = 1, .dilation = 1})

/* No size, padding or span is longer, so sums of a few of them cannot overflow. */
#define MAX_PADDED_SIZE (INT64_C(1) << 60)

static inline int64_t sliding_span(sliding slide)
{
    return (slide.taps - 1) * slide.dilation + 1;
}

static inline int64_t tap_position(sliding slide, int64_t output, int64_t tap)
{
    return output * slide.stride + tap * slide.dilation - slide.padding;
}

/* How many further outputs read some of what one output's window spans. */
static inline int64_t sliding_halo(sliding slide)
{
    return (sliding_span(slide) - 1) / slide.stride;
}

/* Those of count evenly spaced positions that fall within a range. They are numbered from 0. */
static inline range steps_within(int64_t first, int64_t step, int64_t count, range within)
{
    const int64_t begin = min(ceil_div(within.begin - first, step), count);
    return (range){begin, clamp(ceil_div(within.end - first, step), begin, count)};
}

/* Those of so many outputs whose windows span some of these inputs. */
static inline range outputs_over(sliding slide, int64_t outputs, range inputs)
{
    return steps_within(-slide.padding, slide.stride, outputs,
                        (range){inputs.begin - sliding_span(slide) + 1, inputs.end});
}

/* The most that can be, for so many inputs. */
static inline int64_t most_outputs_over(sliding slide, int64_t outputs, int64_t inputs)
{
    return min(ceil_div(inputs + sliding_span(slide) - 1, slide.stride), outputs);
}

/* Those of so many inputs that the windows of some outputs span, and the most that they can be. */
static inline range inputs_under(sliding slide, int64_t inputs, range outputs)
{
    return (range){clamp(tap_position(slide, outputs.begin, 0), 0, inputs),
                   clamp(tap_position(slide, outputs.end - 1, slide.taps - 1) + 1, 0, inputs)};
}

static inline int64_t most_inputs_under(sliding slide, int64_t inputs, int64_t outputs)
{
    return min((outputs - 1) * slide.stride + sliding_span(slide), inputs);
}

/* The options of one dimension, as a convolution or a pooling has them. */
typedef struct {
    int dimension; /* of space */
    sliding slide;
    int64_t padding_after;
} sliding_options;

/* The ranges of the options, and that the span can be computed. */
dnnb_status dnnb_check_sliding(const sliding_options *options);

/* The number of outputs for an input of this size, which is refused if the window does not fit into it even once. */
dnnb_status dnnb_count_outputs(const sliding_options *options, int64_t size, bool rounds_up, int64_t *outputs);

/* A stride or a dilation that is never taken becomes 1, so that it can multiply any tensor's stride. */
static inline sliding sliding_simplified(sliding slide, int64_t outputs)
{
    slide.stride = outputs > 1 ? slide.stride : 1;
    slide.dilation = slide.taps > 1 ? slide.dilation : 1;
    return slide;
}

/* x is [batch, channels, space...]. */
dnnb_status dnnb_check_spatial_rank(const dnnb_desc *x);

/* options.name[index] is from low to MAX_PADDED_SIZE. */
dnnb_status dnnb_check_entry(const char *name, int index, int64_t value, int64_t low);

/* A shape query's answer, unless no descriptor could have it. */
dnnb_status dnnb_answer_shape(int rank, const int64_t *dims, int *out_rank, int64_t *out_dims);

#endif
