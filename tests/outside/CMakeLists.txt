# A project of a user's, which takes dnnb from an install or, given DNNB_URL, from git. ./run drives it.
cmake_minimum_required(VERSION 3.21)
project(outside LANGUAGES C CXX)

if(DNNB_URL)
    include(FetchContent)
    FetchContent_Declare(dnnb GIT_REPOSITORY ${DNNB_URL} GIT_TAG main)
    FetchContent_MakeAvailable(dnnb)
else()
    find_package(dnnb 0.1 REQUIRED)
endif()
find_package(OpenMP REQUIRED)

add_executable(plain_c plain.c)
target_link_libraries(plain_c PRIVATE dnnb::dnnb)

add_executable(plain_cxx plain.cpp)
target_link_libraries(plain_cxx PRIVATE dnnb::dnnb)

add_executable(openmp_cxx plain.cpp)
target_link_libraries(openmp_cxx PRIVATE dnnb::dnnb OpenMP::OpenMP_CXX)

add_executable(interop interop.c)
target_link_libraries(interop PRIVATE dnnb::dnnb dnnb::onednn)
