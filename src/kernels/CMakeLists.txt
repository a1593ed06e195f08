# table.c is compiled once for each instruction set and kind of arithmetic, into dnnb_kernels_<isa>_<arithmetic>.
option(DNNB_AVX512 "Build the AVX-512 kernels on x86-64" ON)

set(isas portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND isas avx2)
    set(avx2_flags -mavx2 -mfma -mf16c)
    if(DNNB_AVX512)
        list(APPEND isas avx512)
    endif()
    if(NOT DEFINED avx512_extensions) # tests/emulated puts SIMDe in their place
        set(avx512_extensions -mavx512f -mavx512bw -mavx512dq -mavx512vl)
    endif()
    set(avx512_flags ${avx2_flags} ${avx512_extensions})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    list(APPEND isas neon)
endif()

add_library(dnnb_dispatch OBJECT dispatch.c)
target_link_libraries(dnnb_dispatch PRIVATE dnnb_internal)
target_compile_definitions(dnnb_dispatch PRIVATE WITH_AVX512=$<BOOL:${DNNB_AVX512}>)

add_library(dnnb_kernels INTERFACE)
target_sources(dnnb_kernels INTERFACE $<TARGET_OBJECTS:dnnb_dispatch>)

foreach(isa IN LISTS isas)
    foreach(arithmetic f32 f64 s32 s64 int8)
        set(table dnnb_kernels_${isa}_${arithmetic})
        string(TOUPPER "ARITHMETIC_${arithmetic}" arithmetic_macro)
        add_library(${table} OBJECT table.c)
        target_link_libraries(${table} PRIVATE dnnb_internal)
        target_compile_definitions(${table} PRIVATE KERNEL_TABLE=${table} VEC_ISA="kernels/vec/${isa}.h"
                                                    ${arithmetic_macro})
        # Loops are unrolled by hand, which -O3 would only repeat, and every fused multiply-add is spelled out.
        target_compile_options(${table} PRIVATE ${${isa}_flags} $<$<CONFIG:Release>:-O2> -ffp-contract=off
                                                -fno-math-errno)
        target_sources(dnnb_kernels INTERFACE $<TARGET_OBJECTS:${table}>)
    endforeach()
endforeach()
