# Tests that see the library's insides, and stand between it and oneDNN.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(dnnb_tests_internal ${sources})
target_link_libraries(dnnb_tests_internal PRIVATE dnnb_test_runner dnnb_test_operations dnnb_objects dnnb_kernels)
foreach(function primitive_desc_query primitive_create primitive_execute primitive_destroy)
    set(name ${DNNB_ONEDNN_STEM}_${function})
    target_link_options(dnnb_tests_internal PRIVATE LINKER:--wrap=${name})
    set_property(SOURCE test_onednn_failures.c APPEND PROPERTY COMPILE_DEFINITIONS
                 __wrap_dnnl_${function}=__wrap_${name} __real_dnnl_${function}=__real_${name})
endforeach()
target_link_options(dnnb_tests_internal PRIVATE
    LINKER:--wrap=dnnb_microkernel,--wrap=dnnb_plan_product,--wrap=dnnb_plan_channel_norm,--wrap=dnnb_cpu)
dnnb_add_test(internal COMMAND dnnb_tests_internal)
dnnb_add_test(internal_avx2 COMMAND dnnb_tests_internal --filter "microkernels/bytes_on*" ENVIRONMENT DNNB_MAX_ISA=avx2)
dnnb_add_test(int8_kernels_avx2 COMMAND dnnb_tests_internal --filter "int8_kernels/*" ENVIRONMENT DNNB_MAX_ISA=avx2)
dnnb_add_test(internal_portable COMMAND dnnb_tests_internal --filter "microkernels/f32*" ENVIRONMENT DNNB_MAX_ISA=portable)
dnnb_add_test(shared_packing COMMAND dnnb_tests_internal --filter "plans/*pool*" LABELS threads)

# They are the same source at every vector width, so the portable one will do. But VNNI's packing has instructions of its
# own on AVX2, which no other test reaches unless the CPU has AVX-VNNI.
set(vnni_isa portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(vnni_isa avx2)
    set(vnni_flags -mavx2 -mfma -mf16c)
endif()
dnnb_add_microkernel(plain_microkernel_s16 portable s32 s16)
dnnb_add_microkernel(plain_microkernel_u8_s8 ${vnni_isa} s32 u8_s8 ${vnni_flags})
dnnb_add_microkernel(plain_microkernel_s8_u8 ${vnni_isa} s32 s8_u8 ${vnni_flags})
dnnb_add_microkernel(plain_microkernel_bf16 portable f32 bf16)
target_link_libraries(dnnb_tests_internal PRIVATE plain_microkernel_s16 plain_microkernel_u8_s8 plain_microkernel_s8_u8
                                                  plain_microkernel_bf16)
