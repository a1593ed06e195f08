# A project of a user's, which takes dnnb::mpi from an install. ./run drives it.
cmake_minimum_required(VERSION 3.21)
project(outside_mpi LANGUAGES C CXX)

find_package(dnnb 0.1 REQUIRED COMPONENTS mpi)

add_executable(sharded_c ${PROGRAM})
target_link_libraries(sharded_c PRIVATE dnnb::mpi)

add_executable(sharded_cxx sharded.cpp)
target_link_libraries(sharded_cxx PRIVATE dnnb::mpi)
target_compile_options(sharded_cxx PRIVATE -std=c++11 -Wall -Wextra -Wpedantic -Wconversion -Wpadded -Werror)
