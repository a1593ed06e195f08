/* What code from GCC 14 and later needs and an older libstdc++ lacks. Libstdcxx.cmake says how it is used. */

void *cxa_begin_catch(void *exception) __asm__("__cxa_begin_catch");
_Noreturn void std_terminate(void) __asm__("_ZSt9terminatev");
_Noreturn void cxa_call_terminate(void *exception) __asm__("__cxa_call_terminate");

/* Reached when an exception leaves a noexcept function. It counts as caught, so the terminate handler can name it. */
_Noreturn void cxa_call_terminate(void *exception)
{
    if (exception)
        cxa_begin_catch(exception);
    std_terminate();
}
