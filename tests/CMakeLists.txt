# The harness. A program links it before the library, in whichever form it tests that.
file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(dnnb_test_support STATIC ${sources})
target_include_directories(dnnb_test_support PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(dnnb_test_support PUBLIC _DEFAULT_SOURCE)
target_link_libraries(dnnb_test_support PUBLIC m Threads::Threads)

# Random calls of each operation. They enlist themselves from constructors, which an archive would drop.
file(GLOB sources CONFIGURE_DEPENDS operations/*.c)
add_library(dnnb_test_operations OBJECT ${sources})
target_link_libraries(dnnb_test_operations PUBLIC dnnb_test_support)

# runners/plain.c says why these builds do not use Criterion.
add_library(dnnb_test_runner OBJECT)
target_link_libraries(dnnb_test_runner PUBLIC dnnb_test_support)
if(CMAKE_CROSSCOMPILING OR CMAKE_C_FLAGS MATCHES "-fsanitize")
    target_sources(dnnb_test_runner PRIVATE runners/plain.c)
    target_compile_definitions(dnnb_test_runner PUBLIC WITHOUT_CRITERION)
else()
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)
    target_sources(dnnb_test_runner PRIVATE runners/criterion.c)
    target_link_libraries(dnnb_test_runner PUBLIC PkgConfig::criterion)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS suite/*.c)
list(FILTER sources EXCLUDE REGEX "/test_dlpack\\.c$")
add_executable(dnnb_tests ${sources})
target_link_libraries(dnnb_tests PRIVATE dnnb_test_runner dnnb_test_operations dnnb_test_support dnnb::cblas dnnb::dnnb
                                         dnnb::onednn OpenMP::OpenMP_C Threads::Threads)

if(CMAKE_C_FLAGS MATCHES "-fsanitize=address")
    target_compile_definitions(dnnb_tests PRIVATE UNDER_ADDRESS_SANITIZER)
elseif(CMAKE_C_FLAGS MATCHES "-fsanitize=thread")
    target_compile_definitions(dnnb_test_runner PRIVATE UNDER_THREAD_SANITIZER)
endif()

# DLPack's header is the host's, and what is built on it is the same on every CPU.
if(NOT CMAKE_CROSSCOMPILING)
    find_path(DNNB_DLPACK_INCLUDE_DIR dlpack/dlpack.h HINTS ${PROJECT_SOURCE_DIR}/.deps/dlpack/include REQUIRED)
    target_include_directories(dnnb_tests SYSTEM PRIVATE ${DNNB_DLPACK_INCLUDE_DIR})
    target_sources(dnnb_tests PRIVATE suite/interface/test_dlpack.c)
endif()

# What cannot share a process with Criterion is a plain program.
file(GLOB sources CONFIGURE_DEPENDS programs/*.c)
foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(dnnb_test_${name} ${source})
    target_link_libraries(dnnb_test_${name} PRIVATE dnnb_test_operations dnnb_test_support)
    if(name STREQUAL "allocations")
        target_link_libraries(dnnb_test_${name} PRIVATE dnnb_objects dnnb_kernels)
        target_link_options(dnnb_test_${name} PRIVATE LINKER:--wrap=posix_memalign,--wrap=free)
    else()
        target_link_libraries(dnnb_test_${name} PRIVATE dnnb::dnnb)
    endif()
endforeach()

include(../examples/gpt/model.cmake)
dnnb_add_gpt_model(dnnb_test_gpt)
target_compile_definitions(dnnb_test_gpt PRIVATE GPT_REAL=double)

# The warnings are those that dnnb.hpp promises to be free of, which its templates show only when they are used.
enable_language(CXX)
add_executable(dnnb_test_cpp programs/cpp.cpp)
target_link_libraries(dnnb_test_cpp PRIVATE dnnb::dnnb)
target_compile_options(dnnb_test_cpp PRIVATE -Wpedantic -Wconversion -Werror)
set_target_properties(dnnb_test_cpp PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)

add_subdirectory(headers)
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
    add_subdirectory(fuzz)
endif()

# dnnb_add_test(name COMMAND ... [ENVIRONMENT ...] [LABELS ...])
# Criterion only warns of what happens once a test has returned, such as a leak report, so the output is searched too.
function(dnnb_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT;LABELS")
    add_test(NAME ${name} COMMAND ${test_COMMAND})
    set_tests_properties(${name} PROPERTIES
        ENVIRONMENT "OMP_WAIT_POLICY=passive;${test_ENVIRONMENT}"
        LABELS "${test_LABELS}"
        SKIP_RETURN_CODE 77
        FAIL_REGULAR_EXPRESSION "(ERROR|WARNING): [A-Za-z]+Sanitizer;runtime error:;setup or teardown;Tested: 0 ")
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(instruction_sets portable avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    set(instruction_sets portable neon)
else()
    set(instruction_sets portable)
endif()
foreach(isa IN LISTS instruction_sets)
    dnnb_add_test(suite_${isa} COMMAND dnnb_tests ENVIRONMENT DNNB_MAX_ISA=${isa})
endforeach()

# ThreadSanitizer runs only the tests with this label, so it needs these parts of the suite by themselves.
if(CMAKE_C_FLAGS MATCHES "-fsanitize=thread")
    dnnb_add_test(threads COMMAND dnnb_tests --filter "threads/*" LABELS threads)
    dnnb_add_test(pool COMMAND dnnb_tests --filter "pool/*" LABELS threads)
    dnnb_add_test(teams COMMAND dnnb_tests --filter "every_operation/results_repeat*" LABELS threads)
endif()

dnnb_add_test(omp_thread_limit COMMAND dnnb_tests --filter "openmp/*" ENVIRONMENT OMP_THREAD_LIMIT=2 OMP_NUM_THREADS=4)
dnnb_add_test(omp_dynamic COMMAND dnnb_tests --filter "openmp/*" ENVIRONMENT OMP_DYNAMIC=true OMP_NUM_THREADS=16)
dnnb_add_test(allocations COMMAND dnnb_test_allocations)
dnnb_add_test(at_exit COMMAND dnnb_test_at_exit)
dnnb_add_test(cpp COMMAND dnnb_test_cpp)
dnnb_add_test(gpt COMMAND dnnb_test_gpt)
dnnb_add_test(verbose COMMAND dnnb_test_verbose ENVIRONMENT DNNB_VERBOSE=1)
dnnb_add_test(silent COMMAND dnnb_test_verbose ENVIRONMENT DNNB_VERBOSE=0)

add_subdirectory(campaign)

add_custom_target(test-large COMMAND dnnb_test_large USES_TERMINAL COMMENT "Checking tensors beyond 2^31 elements")

add_subdirectory(internal)
if(TARGET dnnb::mpi)
    add_subdirectory(mpi)
endif()
