# dnnb_public_library(<target> NAME <name> [REQUIRES <pkg-config module>...] [CFLAGS <flag>...] [LIBS <flag>...])
#
# Makes a library part of the product: dnnb::<name> for CMake, <target>.pc for pkg-config (with - for _), the public
# headers, a SONAME, and no exported symbol but those of exports.map.
function(dnnb_public_library target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" NAME "REQUIRES;CFLAGS;LIBS")
    add_library(dnnb::${arg_NAME} ALIAS ${target})
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
    set_target_properties(${target} PROPERTIES
        EXPORT_NAME ${arg_NAME}
        VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}
        LINK_DEPENDS ${exports}
        INSTALL_RPATH $ORIGIN)
    # nodelete: thread-exit and fork handlers point into the code, so dlclose must leave whatever holds it mapped.
    if(BUILD_SHARED_LIBS)
        target_link_options(${target} PRIVATE -Wl,-z,nodelete -Wl,--version-script=${exports})
    else()
        target_link_options(${target} INTERFACE -Wl,-z,nodelete)
    endif()

    if(DNNB_INSTALL)
        install(TARGETS ${target} EXPORT dnnb-targets)
        set(libs "-L\${libdir} -l${target} -Wl,-rpath,\${libdir}")
        if(NOT BUILD_SHARED_LIBS)
            string(APPEND libs " -l:${DNNB_ONEDNN_SONAME} -Wl,-z,nodelete -fopenmp -pthread -ldl -lm")
        endif()
        string(JOIN " " cflags "-I\${includedir}" ${arg_CFLAGS})
        string(JOIN " " libs "${libs}" ${arg_LIBS})
        string(REPLACE _ - module ${target})
        dnnb_install_pkg_config(${module} DESCRIPTION "${PROJECT_DESCRIPTION}" VERSION ${PROJECT_VERSION}
                                CFLAGS "${cflags}" LIBS "${libs}" REQUIRES ${arg_REQUIRES})
    endif()
endfunction()

# Installs <module>.pc. Its prefix is found from the file's own place, so the install can be moved.
function(dnnb_install_pkg_config module)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "DESCRIPTION;VERSION;CFLAGS;LIBS" REQUIRES)
    list(JOIN arg_REQUIRES " " requires)
    file(RELATIVE_PATH to_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(${PROJECT_SOURCE_DIR}/cmake/module.pc.in ${module}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
