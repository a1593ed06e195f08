/* The checks that batch and group normalisation share. */
#include "frame/check.h"

#include "primitives/channel_norm/channel_norm.h"

dnnb_status dnnb_check_channel_norm(const channel_norm_problem *problem)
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
                  {"dresidual", problem->dresidual.desc}},
      of_channels[] = {{"weight", problem->weight.desc},
                       {"bias", problem->bias.desc},
                       {"running_mean", problem->running_mean.desc},
                       {"running_variance", problem->running_variance.desc},
                       {"dweight", problem->dweight.desc},
                       {"dbias", problem->dbias.desc}};
    for (int i = 0; i < COUNT_OF(like_x); i++)
        TRY(dnnb_check_same_shape(like_x[i].name, like_x[i].desc, "x", x));
    for (int i = 0; i < COUNT_OF(of_channels); i++)
        TRY(dnnb_check_shape(of_channels[i].name, of_channels[i].desc, 1, &x->dims[1]));
    return DNNB_OK;
}
