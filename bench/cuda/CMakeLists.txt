enable_language(CXX)

add_library(dnnb_bench_race OBJECT race.cpp)
target_link_libraries(dnnb_bench_race PUBLIC dnnb::dnnb CUDA::cudart CUDA::cublasLt)

set(DNNB_BENCH_TORCH_CUDA "" CACHE PATH "The package folder of a PyTorch that is built for CUDA, for dnnb_bench_cuda")
if(DNNB_BENCH_TORCH_CUDA)
    add_executable(dnnb_bench_cuda main.cpp ../support.c)
    set_target_properties(dnnb_bench_cuda PROPERTIES CXX_STANDARD 20)
    target_compile_definitions(dnnb_bench_cuda PRIVATE _GNU_SOURCE)
    target_include_directories(dnnb_bench_cuda SYSTEM PRIVATE ${DNNB_BENCH_TORCH_CUDA}/include)
    # No symbol of libtorch_cuda is named: loading it registers its kernels. It finds its own dependencies when it runs.
    target_link_options(dnnb_bench_cuda PRIVATE LINKER:--no-as-needed,--allow-shlib-undefined)
    foreach(library libtorch_cuda.so libtorch_cpu.so libc10.so)
        target_link_libraries(dnnb_bench_cuda PRIVATE ${DNNB_BENCH_TORCH_CUDA}/lib/${library})
    endforeach()
    target_link_libraries(dnnb_bench_cuda PRIVATE dnnb_bench_race)
endif()
