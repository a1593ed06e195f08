# All that is installed besides the libraries: headers, oneDNN, the CMake package and the tarball.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/dnnb TYPE INCLUDE)

# From here on, these two say where an install finds oneDNN. A relative path is under the prefix.
if(DNNB_BUNDLE_ONEDNN)
    set(installed_onednn_libdir ${CMAKE_INSTALL_LIBDIR}/dnnb)
    set(installed_onednn_includedir ${CMAKE_INSTALL_INCLUDEDIR}/dnnb/onednn)
    set(pc_libdir "\${libdir}/dnnb")
    set(pc_includedir "\${includedir}/dnnb/onednn")

    file(REAL_PATH ${DNNB_ONEDNN_LIBRARY} library)
    install(PROGRAMS ${library} RENAME ${DNNB_ONEDNN_SONAME} DESTINATION ${installed_onednn_libdir})
    install(PROGRAMS ${DNNB_ONEDNN_BRIDGE} DESTINATION ${installed_onednn_libdir})
    file(GLOB headers ${onednn_includedir}/dnnl*.h ${onednn_includedir}/dnnl*.hpp)
    install(FILES ${headers} DESTINATION ${installed_onednn_includedir})
    install(DIRECTORY ${onednn_includedir}/oneapi/dnnl DESTINATION ${installed_onednn_includedir}/oneapi)

    file(GLOB licences ${onednn_includedir}/../share/doc/*dnn*/LICENSE
                       ${onednn_includedir}/../share/doc/*dnn*/THIRD-PARTY-PROGRAMS)
    if(NOT licences)
        message(WARNING "The oneDNN in ${onednn_libdir} came without its licence. Add it before you pass an install on.")
    endif()
    install(FILES ${licences} DESTINATION ${CMAKE_INSTALL_DOCDIR}/onednn)
    if(DNNB_ONEDNN_BRIDGE)
        file(CONFIGURE OUTPUT onednn/CHANGES CONTENT
             "dnnb changed this copy of oneDNN in one way: it names libdnnb++.so.6 where it named libstdc++.so.6.\n")
        install(FILES ${PROJECT_BINARY_DIR}/onednn/CHANGES DESTINATION ${CMAKE_INSTALL_DOCDIR}/onednn)
    endif()
else()
    set(installed_onednn_libdir ${onednn_libdir})
    set(installed_onednn_includedir ${onednn_includedir})
    set(pc_libdir ${onednn_libdir})
    set(pc_includedir ${onednn_includedir})
endif()

dnnb_install_pkg_config(dnnb-onednn DESCRIPTION "The oneDNN that dnnb runs on" VERSION ${dnnl_VERSION}
                        CFLAGS -I${pc_includedir} LIBS "-L${pc_libdir} -l:${DNNB_ONEDNN_SONAME} -Wl,-rpath,${pc_libdir}")

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/dnnb)
configure_package_config_file(cmake/dnnb-config.cmake.in package/dnnb-config.cmake INSTALL_DESTINATION ${package_dir}
                              PATH_VARS installed_onednn_libdir installed_onednn_includedir)
write_basic_package_version_file(package/dnnb-config-version.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
install(EXPORT dnnb-targets NAMESPACE dnnb:: DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
    include(CPack)
endif()
