# Finds the CUDA toolkit and turns its compiler on. Leaves behind:
#
#   DNNB_CUDA_LIBRARIES   the files of the CUDA runtime and of cuBLASLt

# Code for each family of GPUs from Turing on. The driver compiles the last for those that come later.
if(NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90-real 100-real 120 CACHE STRING "The GPUs to compile kernels for")
endif()
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_language(CUDA)
find_package(CUDAToolkit 12.8 REQUIRED)

# They are named by file, so that a project that links a static dnnb need not look for the toolkit.
set(DNNB_CUDA_LIBRARIES ${CUDA_cudart_LIBRARY} ${CUDA_cublasLt_LIBRARY})
