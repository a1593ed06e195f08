# table.c is compiled once for each instruction set and kind of arithmetic, into dnnb_kernels_<isa>_<arithmetic>, and
# microkernel.c once for each instruction set and kind of operand, into dnnb_microkernel_<isa>_<operands>.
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
        set(avx2_vnni_flags -mavxvnni)
        set(avx512_vnni_flags -mavx512vnni)
        set(avx512_bf16_flags -mavx512bf16)
    endif()
    set(avx512_flags ${avx2_flags} ${avx512_extensions})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    list(APPEND isas neon)
endif()

add_library(dnnb_dispatch OBJECT caches.c cpu.c dispatch.c)
target_link_libraries(dnnb_dispatch PRIVATE dnnb_internal)
target_compile_definitions(dnnb_dispatch PRIVATE WITH_AVX512=$<BOOL:${DNNB_AVX512}>)

add_library(dnnb_kernels INTERFACE)
target_sources(dnnb_kernels INTERFACE $<TARGET_OBJECTS:dnnb_dispatch>)

function(dnnb_compile_kernels target source isa arithmetic)
    string(TOUPPER "ARITHMETIC_${arithmetic}" arithmetic_macro)
    add_library(${target} OBJECT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${source})
    target_link_libraries(${target} PRIVATE dnnb_internal)
    target_compile_definitions(${target} PRIVATE KERNEL_TABLE=dnnb_kernels_${isa}_${arithmetic}
                                                 VEC_ISA="kernels/vec/${isa}.h" ${arithmetic_macro})
    # Loops are unrolled by hand, which -O3 would only repeat, and every fused multiply-add is spelled out.
    target_compile_options(${target} PRIVATE ${${isa}_flags} $<$<CONFIG:Release>:-O2> -ffp-contract=off -fno-math-errno)
endfunction()

# dnnb_add_microkernel(TARGET ISA ARITHMETIC OPERANDS [FLAG...]). Without an extension's flag, plain C stands in for its
# instruction.
function(dnnb_add_microkernel target isa arithmetic operands)
    string(TOUPPER "WORDS_OF_${operands}" operands_macro)
    set(source microkernel.c)
    if(operands MATCHES "^int8")
        set(source microkernel_int8.c)
    endif()
    dnnb_compile_kernels(${target} ${source} ${isa} ${arithmetic})
    target_compile_definitions(${target} PRIVATE MICROKERNEL=${target} ${operands_macro})
    target_compile_options(${target} PRIVATE ${ARGN})
endfunction()

function(ship_microkernel isa arithmetic operands)
    dnnb_add_microkernel(dnnb_microkernel_${isa}_${operands} ${ARGV})
    target_sources(dnnb_kernels INTERFACE $<TARGET_OBJECTS:dnnb_microkernel_${isa}_${operands}>)
endfunction()

# Ninja starts objects in the order of their targets, so those that take longest come first.
foreach(arithmetic f32 f64 s32 s64)
    foreach(isa IN LISTS isas)
        dnnb_compile_kernels(dnnb_kernels_${isa}_${arithmetic} table.c ${isa} ${arithmetic})
        target_sources(dnnb_kernels INTERFACE $<TARGET_OBJECTS:dnnb_kernels_${isa}_${arithmetic}>)
    endforeach()
endforeach()

foreach(isa IN LISTS isas)
    foreach(arithmetic f32 f64 s32 s64)
        ship_microkernel(${isa} ${arithmetic} ${arithmetic})
    endforeach()
    ship_microkernel(${isa} s32 s16)
    if(isa MATCHES "^avx")
        ship_microkernel(${isa} s32 u8_s8 ${${isa}_vnni_flags})
        ship_microkernel(${isa} s32 s8_u8 ${${isa}_vnni_flags})
        ship_microkernel(${isa} f32 scaled)
        ship_microkernel(${isa} f32 scaled_vnni ${${isa}_vnni_flags})
        ship_microkernel(${isa} f32 int8)
        ship_microkernel(${isa} f32 int8_vnni ${${isa}_vnni_flags})
    endif()
    if(isa STREQUAL "avx512")
        ship_microkernel(${isa} f32 bf16 ${avx512_bf16_flags})
    endif()
endforeach()
