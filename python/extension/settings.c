#include "settings.h"

dnnb_status swap_settings(stream_settings *settings)
{
    const dnnb_status status = dnnb_stream_set_threads(NULL, settings->threads);
    if (status != DNNB_OK)
        return status;

    /* The stream exists by now, so none of these can fail. */
    if (settings->route != KEEP_SETTING) {
        dnnb_route previous = DNNB_ROUTE_AUTO;
        dnnb_stream_get_route(NULL, &previous);
        dnnb_stream_set_route(NULL, (dnnb_route)settings->route);
        settings->route = (int32_t)previous;
    }
    if (settings->math != KEEP_SETTING) {
        dnnb_math previous = DNNB_MATH_DEFAULT;
        dnnb_stream_get_math(NULL, &previous);
        dnnb_stream_set_math(NULL, (dnnb_math)settings->math);
        settings->math = (int32_t)previous;
    }
    return DNNB_OK;
}
