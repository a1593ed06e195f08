# One plain MPI program, run on 1 to 4 processes. It links the libraries' objects, so that it can fail their allocations.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(dnnb_test_mpi ${sources})
target_link_libraries(dnnb_test_mpi PRIVATE dnnb_test_operations dnnb_test_support dnnb_mpi_objects dnnb_objects dnnb_kernels)
target_link_options(dnnb_test_mpi PRIVATE LINKER:--wrap=posix_memalign,--wrap=free)

# MPI libraries leak from plug-ins that they have unloaded, which no suppression can name. The program counts dnnb's
# blocks itself.
set(environment MPIEXEC=${MPIEXEC_EXECUTABLE} ASAN_OPTIONS=detect_leaks=0)
function(dnnb_add_mpi_test name processes)
    dnnb_add_test(${name} COMMAND ${PROJECT_SOURCE_DIR}/scripts/mpi-local ${processes} $<TARGET_FILE:dnnb_test_mpi>
                  ENVIRONMENT ${environment} ${ARGN} LABELS mpi)
    set_tests_properties(${name} PROPERTIES PROCESSORS ${processes})
endfunction()

foreach(processes 1 2 3 4)
    dnnb_add_mpi_test(mpi_${processes} ${processes})
endforeach()
dnnb_add_mpi_test(mpi_tcp 2 TRANSPORT=tcp)
dnnb_add_test(mpi_killed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/killed $<TARGET_FILE:dnnb_test_mpi>
              ENVIRONMENT ${environment} LABELS mpi)
