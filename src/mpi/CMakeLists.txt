# libdnnb_mpi calls only the core's public functions, and shares the macros and arithmetic in support/'s headers. Its
# objects are a target of their own, for the tests that wrap allocation.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(dnnb_mpi_objects OBJECT ${sources})
target_include_directories(dnnb_mpi_objects PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ..)
target_compile_definitions(dnnb_mpi_objects PRIVATE _DEFAULT_SOURCE)
target_link_libraries(dnnb_mpi_objects PUBLIC MPI::MPI_C m)

# MPI libraries differ in their ABI, so an install names the very one that it was built with. A project that links only
# dnnb::dnnb then never looks for MPI. MPI's old C++ bindings would need one more library, so they are turned off.
set(definitions OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
list(TRANSFORM definitions PREPEND -D OUTPUT_VARIABLE define_flags)
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND "-isystem " OUTPUT_VARIABLE include_flags)

add_library(dnnb_mpi $<TARGET_OBJECTS:dnnb_mpi_objects>)
dnnb_public_library(dnnb_mpi NAME mpi REQUIRES dnnb CFLAGS ${define_flags} ${include_flags} LIBS ${MPI_C_LIBRARIES})
target_compile_definitions(dnnb_mpi INTERFACE ${definitions})
target_include_directories(dnnb_mpi SYSTEM INTERFACE ${MPI_C_INCLUDE_DIRS})
target_link_libraries(dnnb_mpi PUBLIC dnnb ${MPI_C_LIBRARIES} PRIVATE m)
set_target_properties(dnnb_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
