# Finds oneDNN and makes sure that C and C++ programs can link it. Leaves behind:
#
#   DNNL::dnnl, dnnb::onednn   the library, with its headers
#   DNNB_ONEDNN_LIBRARY        its file, and DNNB_ONEDNN_SONAME
#   DNNB_ONEDNN_BRIDGE         a file that must stay beside it, or nothing
#   DNNB_ONEDNN_OPENMP         the SONAME of its OpenMP runtime
#   DNNB_ONEDNN_RPATH          where an installed library looks for it
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH dnnb_root)

option(DNNB_FETCH_ONEDNN "Download oneDNN into the build folder if this machine has none" OFF)

find_package(dnnl 3.1 CONFIG QUIET HINTS ${dnnb_root}/.deps/onednn)
if(NOT dnnl_FOUND AND DNNB_FETCH_ONEDNN)
    execute_process(COMMAND ${CMAKE_COMMAND} -E env DNNB_DEPS=${PROJECT_BINARY_DIR}/deps CC=${CMAKE_C_COMPILER}
                            ${dnnb_root}/scripts/setup onednn COMMAND_ERROR_IS_FATAL ANY)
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

get_target_property(DNNB_ONEDNN_LIBRARY DNNL::dnnl LOCATION)
cmake_path(GET DNNB_ONEDNN_LIBRARY PARENT_PATH onednn_libdir)
get_target_property(onednn_includedir DNNL::dnnl INTERFACE_INCLUDE_DIRECTORIES)
execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${CMAKE_READELF} --dynamic --version-info ${DNNB_ONEDNN_LIBRARY}
                OUTPUT_VARIABLE onednn_elf COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "libdnnl\\.so\\.[0-9]+" DNNB_ONEDNN_SONAME "${onednn_elf}")
string(REGEX MATCH "lib[gi]?omp5?\\.so[.0-9]*" DNNB_ONEDNN_OPENMP "${onednn_elf}")
if(NOT DNNB_ONEDNN_SONAME OR NOT DNNB_ONEDNN_OPENMP)
    message(FATAL_ERROR "${DNNB_ONEDNN_LIBRARY} is not a shared library that uses OpenMP, which dnnb needs.")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Libstdcxx.cmake)
dnnb_fit_onednn_to_libstdcxx("${onednn_elf}")

add_library(dnnb::onednn INTERFACE IMPORTED GLOBAL)
target_link_libraries(dnnb::onednn INTERFACE DNNL::dnnl)

# A oneDNN outside the system's folders may be gone tomorrow, so by default an install carries its own.
if(onednn_libdir IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    set(outside_system OFF)
else()
    set(outside_system ON)
endif()
option(DNNB_BUNDLE_ONEDNN "Install a private copy of oneDNN" ${outside_system})
if(DNNB_BUNDLE_ONEDNN OR DNNB_ONEDNN_BRIDGE)
    set(DNNB_BUNDLE_ONEDNN ON)
    set(DNNB_ONEDNN_RPATH $ORIGIN/dnnb)
elseif(outside_system)
    set(DNNB_ONEDNN_RPATH ${onednn_libdir})
endif()
