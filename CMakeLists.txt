cmake_minimum_required(VERSION 3.21)

file(STRINGS include/dnnb/base.h version REGEX "^#define DNNB_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
project(dnnb VERSION ${version} DESCRIPTION "A DNN backend for training frameworks" LANGUAGES C)

if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    message(FATAL_ERROR "dnnb needs a 64-bit target, as oneDNN does, but this compiler's pointers have "
                        "${CMAKE_SIZEOF_VOID_P} bytes.")
endif()

option(DNNB_BUILD_TESTS "Build the test suite" OFF)
option(DNNB_BUILD_EXAMPLES "Build the examples" OFF)
option(DNNB_BUILD_BENCH "Build the benchmark" OFF)
option(DNNB_INSTALL "Add dnnb's install rules" ${PROJECT_IS_TOP_LEVEL})
option(DNNB_WERROR "Treat warnings as errors" OFF)

# A parent project keeps its own build type and its own default for BUILD_SHARED_LIBS.
if(PROJECT_IS_TOP_LEVEL)
    option(BUILD_SHARED_LIBS "Build shared libraries" ON)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
    endif()
elseif(NOT DEFINED BUILD_SHARED_LIBS)
    set(BUILD_SHARED_LIBS ON)
endif()
# With no build type, dnnb's code is still optimised: unoptimised SIMD kernels are of no use to anyone.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    add_compile_options(-O3)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wshadow -Wvla $<$<BOOL:${DNNB_WERROR}>:-Werror>)

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(MPI 3.0 QUIET COMPONENTS C) # for libdnnb_mpi alone
include(cmake/OneDNN.cmake)
include(cmake/Library.cmake)

add_subdirectory(src)
if(DNNB_INSTALL)
    include(cmake/Install.cmake)
endif()
if(DNNB_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(DNNB_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
if(DNNB_BUILD_BENCH)
    add_subdirectory(bench)
endif()
