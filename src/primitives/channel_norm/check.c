/* The checks that batch and group normalisation share. */
#include "frame/check.h"

#include "primitives/channel_norm/channel_norm.h"

dnnb_status dnnb_check_channel_norm(dnnb_stream *stream, channel_norm_problem *problem)
{
    const dnnb_desc *x = problem->x.desc;
    TRY(dnnb_check_epsilon(problem->epsilon));
    if (x->rank < 2)
        return FAIL(DNNB_BAD_SHAPE, "x is %s, but must be [batch, channels, ...]", SHAPE(x));

    const struct {
        const char *name;
        const dnnb_desc *desc;
    } like_x[] = {{"residual", problem->residual.desc},
                  {"y", problem->saved_y.desc},
                  {"dy", problem->dy.desc},
                  {problem->is_backward ? "dx" : "y", problem->out.desc},
                  {"dresidual", problem->dresidual.desc}};
    for (int i = 0; i < COUNT_OF(like_x); i++)
        TRY(dnnb_check_same_shape(like_x[i].name, like_x[i].desc, "x", x));
    const int64_t *channels = &x->dims[1];
    FIT_SHAPE(stream, problem, weight, 1, channels);
    FIT_SHAPE(stream, problem, bias, 1, channels);
    FIT_SHAPE(stream, problem, running_mean, 1, channels);
    FIT_SHAPE(stream, problem, running_variance, 1, channels);
    FIT_SHAPE(stream, problem, dweight, 1, channels);
    FIT_SHAPE(stream, problem, dbias, 1, channels);
    return DNNB_OK;
}
