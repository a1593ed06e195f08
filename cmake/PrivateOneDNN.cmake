# A framework may have another oneDNN in the process, and the loader binds each name to the first library that has it.
# So dnnb runs on a copy of oneDNN in which the library and all its symbols have other names; copy-onednn says how.
#
#   dnnb::private_onednn    the copy, whose file is DNNB_ONEDNN_LIBRARY
#   dnnb_onednn_calls       for dnnb's own code: the copy, oneDNN's headers, and a header that renames the calls
#   dnnb::onednn            for programs: oneDNN's headers, and a libdnnl.so.3 that passes each call on to the copy
#   DNNB_ONEDNN_BRIDGE      a file that must stay beside the copy, or nothing
include(${CMAKE_CURRENT_LIST_DIR}/Libstdcxx.cmake)

# The wheel has names of its own, since it may share a process with an installed dnnb.
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
    set(DNNB_ONEDNN_STEM doMl)
else()
    set(DNNB_ONEDNN_STEM dnoK)
endif()
set(DNNB_ONEDNN_SONAME libdnnb-o.so) # as long as libdnnl.so.3
set(DNNB_ONEDNN_COPIER ${CMAKE_CURRENT_LIST_DIR}/copy-onednn)
set(private_dir ${PROJECT_BINARY_DIR}/private)
set(DNNB_ONEDNN_LIBRARY ${private_dir}/${DNNB_ONEDNN_SONAME})

function(dnnb_list_onednn_functions)
    string(REGEX MATCHALL "FUNC +GLOBAL [^\n]* [0-9]+ dnnl_[a-z0-9_]+" symbols "${onednn_elf}")
    list(TRANSFORM symbols REPLACE ".* dnnl_" "")
    list(TRANSFORM symbols REPLACE ".+" "#pragma redefine_extname dnnl_\\0 ${DNNB_ONEDNN_STEM}_\\0\n" OUTPUT_VARIABLE names)
    list(TRANSFORM symbols REPLACE ".+" "FORWARD(dnnl_\\0, ${DNNB_ONEDNN_STEM}_\\0)\n" OUTPUT_VARIABLE functions)
    string(JOIN "" names ${names})
    string(JOIN "" functions ${functions})
    file(CONFIGURE OUTPUT ${private_dir}/onednn_names.h CONTENT "${names}")
    file(CONFIGURE OUTPUT ${private_dir}/onednn_functions.inc CONTENT "${functions}")
endfunction()

function(dnnb_copy_onednn)
    unset(bridge)
    unset(bridge_name)
    dnnb_links_with_libstdcxx(fits ${onednn_original} dnnl)
    if(NOT fits)
        set(bridge_name libdnnb++.so.6) # as long as libstdc++.so.6
        set(bridge ${private_dir}/${bridge_name})
        dnnb_build_bridge(${bridge} "${onednn_elf}")
    endif()
    execute_process(COMMAND ${CMAKE_COMMAND} -E env READELF=${CMAKE_READELF} ${DNNB_ONEDNN_COPIER} ${onednn_original}
                            ${DNNB_ONEDNN_LIBRARY} ${DNNB_ONEDNN_STEM} ${DNNB_ONEDNN_SONAME} ${bridge_name}
                    COMMAND_ERROR_IS_FATAL ANY)
    dnnb_links_with_libstdcxx(fits ${DNNB_ONEDNN_LIBRARY} ${DNNB_ONEDNN_STEM})
    if(NOT fits)
        message(FATAL_ERROR "${link_log}\nPrograms cannot link a copy of ${onednn_original}, for the reason above. "
                            "Use an older oneDNN or a newer compiler.")
    endif()
    set(DNNB_ONEDNN_BRIDGE "${bridge}" CACHE INTERNAL "The bridge to an older libstdc++, if oneDNN needs it")
endfunction()

dnnb_list_onednn_functions()
file(TIMESTAMP ${onednn_original} original_time)
file(MD5 ${DNNB_ONEDNN_COPIER} copier_hash)
set(copied_from "${onednn_original} ${original_time} ${copier_hash} ${DNNB_ONEDNN_STEM}")
if(NOT EXISTS ${DNNB_ONEDNN_LIBRARY} OR NOT DNNB_ONEDNN_COPIED_FROM STREQUAL copied_from)
    dnnb_copy_onednn()
    set(DNNB_ONEDNN_COPIED_FROM "${copied_from}" CACHE INTERNAL "What dnnb's copy of oneDNN was made from")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${onednn_original} ${DNNB_ONEDNN_COPIER})

add_library(dnnb::private_onednn SHARED IMPORTED GLOBAL)
set_target_properties(dnnb::private_onednn PROPERTIES IMPORTED_LOCATION ${DNNB_ONEDNN_LIBRARY}
                                                      IMPORTED_SONAME ${DNNB_ONEDNN_SONAME})

add_library(dnnb_onednn_calls INTERFACE)
target_include_directories(dnnb_onednn_calls SYSTEM INTERFACE ${onednn_includedir})
target_compile_options(dnnb_onednn_calls INTERFACE "SHELL:-include \"${private_dir}/onednn_names.h\"")
target_link_libraries(dnnb_onednn_calls INTERFACE dnnb::private_onednn)

# It has a folder of its own, so that a search path which leads to dnnb leads to no libdnnl.so.3.
add_library(dnnb_onednn SHARED ${CMAKE_CURRENT_LIST_DIR}/onednn_forwarder.c)
add_library(dnnb::onednn ALIAS dnnb_onednn)
target_include_directories(dnnb_onednn PRIVATE ${private_dir})
target_include_directories(dnnb_onednn SYSTEM INTERFACE ${onednn_includedir})
target_compile_options(dnnb_onednn PRIVATE -fno-lto) # which would not see the symbols that assembly defines
target_link_libraries(dnnb_onednn PRIVATE dnnb::private_onednn)
set_target_properties(dnnb_onednn PROPERTIES OUTPUT_NAME dnnl SOVERSION 3 LIBRARY_OUTPUT_DIRECTORY ${private_dir}/dnnb
                                             INSTALL_RPATH $ORIGIN/..)
