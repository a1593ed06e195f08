# Finds oneDNN, and has PrivateOneDNN.cmake make dnnb's copy of it. DNNB_ONEDNN_OPENMP is the SONAME of its OpenMP
# runtime, and DNNB_ONEDNN_LICENCES are the files that must go wherever it does.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH dnnb_root)

option(DNNB_FETCH_ONEDNN "Download oneDNN into the build folder if this machine has none" OFF)

set(setup ${CMAKE_COMMAND} -E env DNNB_DEPS=${PROJECT_BINARY_DIR}/deps CC=${CMAKE_C_COMPILER} ${dnnb_root}/scripts/setup)

# A wheel's users cannot swap its oneDNN, so it takes conda-forge's newest if it can, and else the machine's. The last
# resort is the one from 2023 that pip brings, which CMake finds through PATH.
if(SKBUILD AND DNNB_FETCH_ONEDNN AND NOT dnnl_DIR)
    execute_process(COMMAND ${setup} newest-onednn)
    find_package(dnnl 3.1 CONFIG QUIET HINTS ${PROJECT_BINARY_DIR}/deps/newest-onednn NO_SYSTEM_ENVIRONMENT_PATH)
endif()

find_package(dnnl 3.1 CONFIG QUIET HINTS ${dnnb_root}/.deps/onednn)
if(NOT dnnl_FOUND AND DNNB_FETCH_ONEDNN)
    execute_process(COMMAND ${setup} onednn COMMAND_ERROR_IS_FATAL ANY)
    find_package(dnnl 3.1 CONFIG QUIET HINTS ${PROJECT_BINARY_DIR}/deps/onednn)
endif()
if(NOT dnnl_FOUND)
    message(FATAL_ERROR
        "dnnb needs oneDNN 3.1 or later, built for OpenMP, and found none. Do one of these:\n"
        "  - configure with -DCMAKE_PREFIX_PATH=<the folder where oneDNN is installed>\n"
        "  - configure with -DDNNB_FETCH_ONEDNN=ON, which downloads it with conda or pip\n"
        "  - install libdnnl-dev (Debian 13, Ubuntu 24.04) or onednn-devel (Fedora)\n")
endif()
if(NOT DNNL_CPU_THREADING_RUNTIME STREQUAL "OMP")
    message(FATAL_ERROR "dnnb needs a oneDNN built for OpenMP, but the one in ${dnnl_DIR} is built for "
                        "${DNNL_CPU_THREADING_RUNTIME}. Name another with -Ddnnl_DIR=<its lib/cmake/dnnl>.")
endif()
message(STATUS "Found oneDNN ${dnnl_VERSION}: ${dnnl_DIR}")

get_target_property(onednn_original DNNL::dnnl LOCATION)
get_target_property(onednn_includedir DNNL::dnnl INTERFACE_INCLUDE_DIRECTORIES)
execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C
                        ${CMAKE_READELF} --wide --dynamic --version-info --dyn-syms ${onednn_original}
                OUTPUT_VARIABLE onednn_elf COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "lib[gi]?omp5?\\.so[.0-9]*" DNNB_ONEDNN_OPENMP "${onednn_elf}")
if(NOT DNNB_ONEDNN_OPENMP)
    message(FATAL_ERROR "${onednn_original} is not a shared library that uses OpenMP, which dnnb needs.")
endif()

set(share ${onednn_includedir}/../share)
file(GLOB DNNB_ONEDNN_LICENCES ${share}/doc/*dnn*/LICENSE ${share}/doc/*dnn*/THIRD-PARTY-PROGRAMS
                               ${share}/doc/libdnnl3*/copyright ${share}/licenses/onednn/*)

include(${CMAKE_CURRENT_LIST_DIR}/PrivateOneDNN.cmake)
