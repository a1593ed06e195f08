# The back end joins the library's objects. Without DNNB_CUDA, absent.c takes its place.
if(NOT DNNB_CUDA)
    target_sources(dnnb_objects PRIVATE absent.c)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/absent\\.c$")
add_library(dnnb_cuda OBJECT ${sources})
target_link_libraries(dnnb_cuda PRIVATE dnnb_internal)
target_include_directories(dnnb_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

# The kernels are C++ for the sake of templates. Their host code needs no C++ runtime, so dnnb stays a C library.
file(GLOB sources CONFIGURE_DEPENDS kernels/*.cu)
add_library(dnnb_cuda_kernels OBJECT ${sources})
target_link_libraries(dnnb_cuda_kernels PRIVATE dnnb_internal)
set_target_properties(dnnb_cuda_kernels PROPERTIES CUDA_VISIBILITY_PRESET hidden)
target_compile_options(dnnb_cuda_kernels PRIVATE -Xcompiler=-Wall,-Wextra,-fno-exceptions,-fno-threadsafe-statics
                                                 $<$<BOOL:${DNNB_WERROR}>:--Werror=all-warnings>)

target_sources(dnnb_kernels INTERFACE $<TARGET_OBJECTS:dnnb_cuda> $<TARGET_OBJECTS:dnnb_cuda_kernels>)
target_link_libraries(dnnb_kernels INTERFACE ${DNNB_CUDA_LIBRARIES})
