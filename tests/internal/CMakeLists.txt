# Tests that see the library's insides, and stand between it and oneDNN.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(dnnb_tests_internal ${sources})
target_link_libraries(dnnb_tests_internal PRIVATE dnnb_test_runner dnnb_test_operations dnnb_objects dnnb_kernels)
target_link_options(dnnb_tests_internal PRIVATE
    LINKER:--wrap=dnnl_primitive_desc_query,--wrap=dnnl_primitive_create
    LINKER:--wrap=dnnl_primitive_execute,--wrap=dnnl_primitive_destroy)
dnnb_add_test(internal COMMAND dnnb_tests_internal)
