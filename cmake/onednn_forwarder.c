/* A libdnnl.so.3 for programs that link dnnb::onednn. Each of oneDNN's C functions jumps to the one in dnnb's copy,
   with its arguments untouched. */
#if defined(__x86_64__)
#define JUMP_TO(target) "endbr64\n jmp " #target "@PLT\n"
#elif defined(__aarch64__)
#define JUMP_TO(target) "hint 34 /* bti c */\n b " #target "\n"
#endif

#ifdef JUMP_TO
#define FORWARD(name, target)                                                                         \
    __asm__(".pushsection .text\n .balign 16\n .globl " #name "\n .type " #name ", %function\n" #name \
            ":\n" JUMP_TO(target) ".size " #name ", . - " #name "\n .popsection");
#else
/* The same without assembly, but only with glibc. */
#define FORWARD(name, target)              \
    void target(void);                     \
    static void (*find_##name(void))(void) \
    {                                      \
        return target;                     \
    }                                      \
    void name(void) __attribute__((ifunc("find_" #name), visibility("default")));
#endif

#include "onednn_functions.inc"
