#include "runtime/call.h"

#include "runtime/team.h"

dnnb_status dnnb_call_begin(const char *function, dnnb_stream **stream)
{
    TRY(dnnb_name_failure(function, dnnb_stream_resolve(stream)));
    dnnb_stream *claimed = *stream;
    atomic_store_explicit(&claimed->busy, true, memory_order_relaxed);
    claimed->function = function;
    claimed->callers_mode = float_mode_read();
    claimed->was_invalid_raised = invalid_is_raised(claimed->callers_mode);
    float_mode_switch(claimed->callers_mode, float_mode_for_kernels(claimed->callers_mode));
    claimed->fitted_count = 0;
    claimed->own_kernel = NULL;
    claimed->backend_kernel[0] = '\0';
    dnnb_trace_begin(claimed);
    return DNNB_OK;
}

dnnb_status dnnb_call_end(dnnb_stream *stream, dnnb_status status)
{
    if (stream->loan.threads > 0)
        dnnb_end_float_mode_loan(stream);
    dnnb_name_failure(stream->function, status);
    if (status != DNNB_OK || stream->trace.is_on)
        dnnb_trace_end(stream, status);
    /* A vector's spare lanes multiply an infinity by 0, and NumPy and Fortran would report a NaN that no result has. */
    if (!stream->was_invalid_raised && invalid_is_raised(float_mode_read()))
        (void)feclearexcept(FE_INVALID);
    float_mode_switch(float_mode_for_kernels(stream->callers_mode), stream->callers_mode);
    atomic_store_explicit(&stream->busy, false, memory_order_relaxed);
    return status;
}
