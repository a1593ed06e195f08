# dnnb_objects and dnnb_kernels hold all the code, and the library is linked from them. So are tests of internals.
add_library(dnnb_internal INTERFACE)
target_include_directories(dnnb_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(dnnb_internal INTERFACE _DEFAULT_SOURCE)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

add_subdirectory(kernels)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS support/*.c descriptors/*.c onednn/*.c primitives/*.c)
add_library(dnnb_objects OBJECT ${sources})
target_link_libraries(dnnb_objects PUBLIC dnnb_internal dnnb_kernels DNNL::dnnl OpenMP::OpenMP_C Threads::Threads m)

add_library(dnnb SHARED $<TARGET_OBJECTS:dnnb_objects> $<TARGET_PROPERTY:dnnb_kernels,INTERFACE_SOURCES>)
add_library(dnnb::dnnb ALIAS dnnb)
target_include_directories(dnnb PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(dnnb PRIVATE DNNL::dnnl OpenMP::OpenMP_C Threads::Threads m)
