# libFuzzer needs coverage from the code under test, so the parser's few sources are compiled again here.
set(sources primitives/contraction/equation.c primitives/contraction/einsum.c descriptors/shape.c support/error.c)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_executable(dnnb_fuzz_equation EXCLUDE_FROM_ALL equation.c ${sources})
target_link_libraries(dnnb_fuzz_equation PRIVATE dnnb_internal dnnb::onednn)
target_compile_options(dnnb_fuzz_equation PRIVATE -fsanitize=fuzzer)
target_link_options(dnnb_fuzz_equation PRIVATE -fsanitize=fuzzer)
