/* The kernels of kernels/channels.h. */
#include "kernels/loops/channel_maps.h"
#include "kernels/loops/channel_sums.h"

const struct channel_kernels CHANNELS_TABLE = {
    .sum_channels = sum_channels,
    .map_channels = map_channels,
};
