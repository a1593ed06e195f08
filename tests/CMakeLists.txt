find_package(PkgConfig REQUIRED)
pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)

# The harness. A program links it beside the library, in whichever form it tests that.
file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(dnnb_test_support STATIC ${sources})
target_include_directories(dnnb_test_support PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(dnnb_test_support PUBLIC _DEFAULT_SOURCE)
target_link_libraries(dnnb_test_support PUBLIC m)

# Random calls of each operation. They enlist themselves from constructors, which an archive would drop.
file(GLOB sources CONFIGURE_DEPENDS operations/*.c)
add_library(dnnb_test_operations OBJECT ${sources})
target_link_libraries(dnnb_test_operations PUBLIC dnnb_test_support)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(dnnb_tests ${sources})
target_link_libraries(dnnb_tests PRIVATE dnnb_test_operations dnnb::dnnb DNNL::dnnl OpenMP::OpenMP_C Threads::Threads
                                         PkgConfig::criterion)
