# dnnb_objects and dnnb_kernels hold all the code, and the library is linked from them. So are tests of internals.
add_library(dnnb_internal INTERFACE)
target_include_directories(dnnb_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(dnnb_internal INTERFACE _DEFAULT_SOURCE)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

add_subdirectory(kernels)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS support/*.c descriptors/*.c runtime/*.c onednn/*.c frame/*.c product/*.c
     primitives/*.c)
add_library(dnnb_objects OBJECT ${sources})
target_link_libraries(dnnb_objects PUBLIC dnnb_internal dnnb_kernels dnnb_onednn_calls OpenMP::OpenMP_C Threads::Threads
                                          ${CMAKE_DL_LIBS} m)

add_library(dnnb $<TARGET_OBJECTS:dnnb_objects> $<TARGET_PROPERTY:dnnb_kernels,INTERFACE_SOURCES>)
dnnb_public_library(dnnb NAME dnnb)
target_link_libraries(dnnb PRIVATE $<BUILD_INTERFACE:dnnb::private_onednn> Threads::Threads ${CMAKE_DL_LIBS} m)
if(BUILD_SHARED_LIBS)
    # dnnb and oneDNN must share one OpenMP runtime. Asking for the same library and symbol versions as oneDNN, whatever
    # the compiler, makes both bind to the runtime that the process loaded first.
    target_link_libraries(dnnb PRIVATE -l:${DNNB_ONEDNN_OPENMP})
else()
    # In a static link the program's own runtime comes first, for both.
    target_link_libraries(dnnb PRIVATE dnnb::private_onednn "$<BUILD_INTERFACE:${OpenMP_C_LIBRARIES}>")
    target_link_options(dnnb INTERFACE $<INSTALL_INTERFACE:-fopenmp>)
endif()

add_subdirectory(cblas)
if(MPI_C_FOUND)
    add_subdirectory(mpi)
endif()
