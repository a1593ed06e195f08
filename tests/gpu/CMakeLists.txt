# Each DeviceTest is a CTest test of its own on the GPUs, so that a machine without one reports it as skipped by name.
function(add_gpu_tests program)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    foreach(source IN LISTS ARGN)
        file(STRINGS ${source} lines REGEX "^DeviceTest\\(")
        list(TRANSFORM lines REPLACE "^DeviceTest\\((.*), (.*)\\)$" "\\1/\\2")
        foreach(name IN LISTS lines)
            dnnb_add_test(gpu/${name} COMMAND ${program} --filter ${name} ENVIRONMENT DNNB_TEST_DEVICE=gpu LABELS gpu)
        endforeach()
    endforeach()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS ../test_*.c)
add_gpu_tests(dnnb_tests ${sources})

# What only a GPU does. test_cuda.c calls CUDA itself, so it needs the toolkit.
file(GLOB sources CONFIGURE_DEPENDS *.c)
if(NOT DNNB_CUDA)
    list(FILTER sources EXCLUDE REGEX "/test_cuda\\.c$")
endif()
add_executable(dnnb_tests_gpu ${sources})
target_link_libraries(dnnb_tests_gpu PRIVATE dnnb_test_runner dnnb_test_operations dnnb_test_support dnnb::dnnb
                                             DNNL::dnnl $<$<BOOL:${DNNB_CUDA}>:CUDA::cudart>)
add_gpu_tests(dnnb_tests_gpu ${sources})
