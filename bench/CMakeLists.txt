set(DNNB_BENCH_PYTORCH "" CACHE PATH "A conda environment with libtorch, to time PyTorch too (see with-pytorch)")
option(DNNB_BENCH_EIGEN "Time Eigen's Tensor module too, if it is installed; it takes minutes to compile" OFF)

include_directories(.)

# Groups register themselves, so a new file is all that a new group needs.
file(GLOB sources CONFIGURE_DEPENDS groups/*.c harness/*.c operands/*.c peers/*.c)
file(GLOB pytorch_sources CONFIGURE_DEPENDS peers/pytorch*.cpp)
file(GLOB eigen_sources CONFIGURE_DEPENDS peers/eigen*.cpp)

set(with_eigen OFF)
if(DNNB_BENCH_EIGEN AND eigen_sources)
    find_package(Eigen3 CONFIG)
    set(with_eigen ${Eigen3_FOUND})
endif()

add_executable(dnnb_bench ${sources})
target_link_libraries(dnnb_bench PRIVATE dnnb::dnnb dnnb::onednn OpenMP::OpenMP_C m ${CMAKE_DL_LIBS})
target_compile_definitions(dnnb_bench PRIVATE
    "$<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE;WITH_PYTORCH=$<BOOL:${DNNB_BENCH_PYTORCH}>;WITH_EIGEN=$<BOOL:${with_eigen}>>")
set_source_files_properties(harness/report.c PROPERTIES COMPILE_DEFINITIONS EIGEN_VERSION="${Eigen3_VERSION}")
add_dependencies(dnnb_bench dnnb_cblas)
set_property(SOURCE groups/cblas.c PROPERTY COMPILE_DEFINITIONS DNNB_CBLAS_PATH="$<TARGET_FILE:dnnb_cblas>"
             OPENBLAS_PATH="${PROJECT_SOURCE_DIR}/.deps/openblas/lib/libopenblas.so.0")
include(../examples/gpt/model.cmake)
dnnb_add_gpt_model(dnnb_bench)
set_source_files_properties(harness/yardsticks.c PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast")

if(DNNB_BENCH_PYTORCH OR with_eigen)
    enable_language(CXX)
    set_target_properties(dnnb_bench PROPERTIES CXX_STANDARD 20)
endif()

if(DNNB_BENCH_PYTORCH)
    target_sources(dnnb_bench PRIVATE ${pytorch_sources})
    target_include_directories(dnnb_bench SYSTEM PRIVATE ${DNNB_BENCH_PYTORCH}/include)
    # libtorch needs the C++ runtime that comes with it, which may be newer than the compiler's.
    foreach(library libtorch_cpu.so libc10.so libstdc++.so.6)
        target_link_libraries(dnnb_bench PRIVATE ${DNNB_BENCH_PYTORCH}/lib/${library})
    endforeach()
    set_source_files_properties(${pytorch_sources} PROPERTIES COMPILE_OPTIONS -fopenmp)
endif()

if(with_eigen)
    target_sources(dnnb_bench PRIVATE ${eigen_sources})
    target_link_libraries(dnnb_bench PRIVATE Eigen3::Eigen Threads::Threads)
    set_source_files_properties(${eigen_sources} PROPERTIES COMPILE_OPTIONS -march=native)
endif()

add_executable(dnnb_bench_llama llama/main.c ../examples/gpt/settings.c)
target_compile_definitions(dnnb_bench_llama PRIVATE _DEFAULT_SOURCE)
target_link_libraries(dnnb_bench_llama PRIVATE dnnb::dnnb)
dnnb_add_gpt_model(dnnb_bench_llama)

add_executable(dnnb_bench_counts counts/main.c counts/meter.c harness/support.c harness/tensor.c)
target_link_libraries(dnnb_bench_counts PRIVATE dnnb_objects dnnb_kernels)
target_link_options(dnnb_bench_counts PRIVATE LINKER:--wrap=dnnb_parallel_for,--wrap=dnnb_pack,--wrap=dnnb_microkernel)

if(TARGET dnnb::mpi)
    file(GLOB mpi_sources CONFIGURE_DEPENDS mpi/*.c)
    set(example ../examples/fashion_mnist)
    add_executable(dnnb_bench_mpi ${mpi_sources} harness/support.c harness/timing.c
        ${example}/network.c ${example}/replica.c ${example}/resnet.c)
    target_include_directories(dnnb_bench_mpi PRIVATE ../examples)
    target_link_libraries(dnnb_bench_mpi PRIVATE dnnb::mpi OpenMP::OpenMP_C m)
    target_compile_definitions(dnnb_bench_mpi PRIVATE _GNU_SOURCE)
endif()
