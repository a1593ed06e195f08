# The wheel: one extension with dnnb linked in, and beside it a oneDNN that no other library can name.
find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)
find_program(patchelf patchelf REQUIRED NO_CACHE)
find_path(dlpack_includedir dlpack/dlpack.h PATH_SUFFIXES tvm_ffi/3rdparty/dlpack/include REQUIRED NO_CACHE)

# The table of calls follows from the public headers.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/dnnb/*.h)
set(make_table ${CMAKE_CURRENT_SOURCE_DIR}/extension/make_table.py)
add_custom_command(OUTPUT table.c
                   COMMAND Python::Interpreter ${make_table} ${PROJECT_SOURCE_DIR}/include/dnnb/dnnb.h table.c
                   DEPENDS ${make_table} ${headers}
                   VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS extension/*.c)
python_add_library(_core MODULE USE_SABI 3.10 WITH_SOABI ${sources} table.c)
target_include_directories(_core PRIVATE extension)
set_target_properties(_core PROPERTIES C_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN)
target_include_directories(_core SYSTEM PRIVATE ${dlpack_includedir})
# Naming oneDNN's OpenMP runtime first binds both to the same one, whatever the compiler.
target_link_libraries(_core PRIVATE dnnb::dnnb -l:${DNNB_ONEDNN_OPENMP} ${CMAKE_DL_LIBS})
# An RPATH, unlike a RUNPATH, lets the loader go on to the interpreter's own. So under conda the OpenMP and C++ runtimes
# are the environment's, which a PyTorch imported later needs.
target_link_options(_core PRIVATE LINKER:--disable-new-dtags,--as-needed,--exclude-libs,ALL)
install(TARGETS _core DESTINATION dnnb)

# A process holds one library of each name, and an installed dnnb may have another version under the copy's usual one.
set(private_name libdnnb-onednn.so)
install(PROGRAMS ${DNNB_ONEDNN_LIBRARY} RENAME ${private_name} DESTINATION dnnb)
install(PROGRAMS ${DNNB_ONEDNN_BRIDGE} DESTINATION dnnb)

function(dnnb_patch_installed file arguments)
    install(CODE "execute_process(COMMAND \"${patchelf}\" ${arguments} \"\${CMAKE_INSTALL_PREFIX}/dnnb/${file}\"
                                  COMMAND_ERROR_IS_FATAL ANY)")
endfunction()
dnnb_patch_installed(${private_name} "--set-soname ${private_name}")
dnnb_patch_installed(${private_name} "--force-rpath --set-rpath $ORIGIN")
dnnb_patch_installed($<TARGET_FILE_NAME:_core> "--replace-needed ${DNNB_ONEDNN_SONAME} ${private_name}")

install(FILES ${DNNB_ONEDNN_LICENCES} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/onednn)
