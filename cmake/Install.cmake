# All that is installed besides the libraries: headers, oneDNN, the CMake package and the tarball.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/dnnb TYPE INCLUDE)

# dnnb's copy of oneDNN lies beside it. What dnnb::onednn adds is in folders where only a program that asks will find it.
set(installed_onednn_libdir ${CMAKE_INSTALL_LIBDIR}/dnnb)
set(installed_onednn_includedir ${CMAKE_INSTALL_INCLUDEDIR}/dnnb/onednn)
install(PROGRAMS ${DNNB_ONEDNN_LIBRARY} ${DNNB_ONEDNN_BRIDGE} TYPE LIB)
install(TARGETS dnnb_onednn LIBRARY DESTINATION ${installed_onednn_libdir} NAMELINK_SKIP)
file(GLOB headers ${onednn_includedir}/dnnl*.h ${onednn_includedir}/dnnl*.hpp)
install(FILES ${headers} DESTINATION ${installed_onednn_includedir})
install(DIRECTORY ${onednn_includedir}/oneapi/dnnl DESTINATION ${installed_onednn_includedir}/oneapi)

if(NOT DNNB_ONEDNN_LICENCES)
    message(WARNING "${onednn_original} came without its licence. Add it before you pass an install on.")
endif()
file(CONFIGURE OUTPUT private/CHANGES CONTENT
"${DNNB_ONEDNN_SONAME} is oneDNN ${dnnl_VERSION}. dnnb changed only names in it: the library's own, its symbols', and
where the system needed it, that of the C++ runtime.
")
install(FILES ${DNNB_ONEDNN_LICENCES} ${PROJECT_BINARY_DIR}/private/CHANGES DESTINATION ${CMAKE_INSTALL_DOCDIR}/onednn)

dnnb_install_pkg_config(dnnb-onednn DESCRIPTION "The oneDNN that dnnb runs on" VERSION ${dnnl_VERSION}
                        CFLAGS "-I\${includedir}/dnnb/onednn"
                        LIBS "-L\${libdir}/dnnb -l:libdnnl.so.3 -Wl,-rpath,\${libdir}/dnnb")

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/dnnb)
configure_package_config_file(cmake/dnnb-config.cmake.in package/dnnb-config.cmake INSTALL_DESTINATION ${package_dir}
                              PATH_VARS CMAKE_INSTALL_LIBDIR installed_onednn_libdir installed_onednn_includedir)
write_basic_package_version_file(package/dnnb-config-version.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
install(EXPORT dnnb-targets NAMESPACE dnnb:: DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
    include(CPack)
endif()
