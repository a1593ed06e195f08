# Runs the suite's numerical tests on kernels that this machine cannot execute: NEON under qemu-user when cross-compiled,
# and otherwise AVX-512 through SIMDe. Neither build has a oneDNN, so a stand-in declines every primitive.
cmake_minimum_required(VERSION 3.21)
project(dnnb_emulated LANGUAGES C)
set(CMAKE_C_STANDARD 11)
get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR}/../.. ABSOLUTE)

find_path(onednn_headers oneapi/dnnl/dnnl.h HINTS ${root}/.deps/onednn/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
add_compile_options(-Wall -Wextra -Werror "SHELL:-idirafter ${onednn_headers}")
add_library(dnnb_internal INTERFACE)
target_include_directories(dnnb_internal INTERFACE ${root}/include ${root}/src)
target_compile_definitions(dnnb_internal INTERFACE _DEFAULT_SOURCE)

set(compile_quickly -Dalways_inline=unused -DUNROLL=)
set(portable_flags ${compile_quickly}) # these kernels are linked, but never run
if(CMAKE_CROSSCOMPILING)
    set(isa neon)
else()
    set(isa avx512)
    # Inlined and unrolled, SIMDe takes many minutes to compile. With neither, it crashes one of GCC 12's passes.
    set(avx512_extensions ${compile_quickly} -fno-tree-pre -Wno-psabi -I${CMAKE_CURRENT_SOURCE_DIR}/simde)
endif()
add_subdirectory(${root}/src/kernels kernels)
target_compile_options(dnnb_dispatch PRIVATE "-D__builtin_cpu_supports(feature)=1")

file(GLOB_RECURSE library CONFIGURE_DEPENDS ${root}/src/*.c)
list(FILTER library EXCLUDE REGEX "/src/(kernels|kernels/tables|mpi)/[^/]*$")
file(GLOB harness CONFIGURE_DEPENDS ../support/*.c ../operations/*.c)
# What is left out needs oneDNN, many threads or the host's headers, or meets no kernel that the rest does not.
# Each name is whole, so no other topic goes with it.
file(GLOB topics CONFIGURE_DEPENDS ../suite/*/*.c)
list(FILTER topics EXCLUDE REGEX "/suite/(onednn|threads)/[^/]*$")
list(FILTER topics EXCLUDE REGEX "/test_(dlpack|dry_run|every_operation|extra_ones|hooks|workspace)\\.c$")
add_executable(dnnb_tests no_onednn.c ../runners/plain.c ${topics} ${harness} ${library})
target_include_directories(dnnb_tests PRIVATE ..)
target_compile_definitions(dnnb_tests PRIVATE WITHOUT_CRITERION HAS_ONEDNN=0)
target_link_libraries(dnnb_tests PRIVATE dnnb_internal dnnb_kernels -fopenmp m)

enable_testing()
# Emulation is slow, so the tests are split by their first letter into parts that can run side by side.
foreach(letters c a-b l-m d-k !a-m)
    add_test(NAME ${isa}_${letters} COMMAND dnnb_tests --filter "[${letters}]*")
    set_tests_properties(${isa}_${letters} PROPERTIES ENVIRONMENT "DNNB_MAX_ISA=${isa};OMP_WAIT_POLICY=passive")
endforeach()
