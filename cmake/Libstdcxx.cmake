# conda-forge's oneDNN is built by a newer GCC than many systems have, and asks libstdc++ for a symbol version that
# theirs lacks. Bringing the newer libstdc++ along does not help: a C++ or Python process has loaded the system's
# already, and two copies under different names share their locale tables and corrupt them.
#
# So dnnb links a copy of oneDNN in which the name libstdc++.so.6 is replaced by that of a tiny bridge library. The
# bridge declares the versions, defines what is missing and loads the system's libstdc++ for all the rest.

# Whether a program links against the library and the compiler's own libstdc++, as any C++ program would have to.
function(dnnb_links_with_libstdcxx result library)
    try_compile(linked ${PROJECT_BINARY_DIR}/onednn/check ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/link_check.c
                CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${onednn_includedir}
                LINK_LIBRARIES -Wl,--no-as-needed -l:libstdc++.so.6 ${library} OUTPUT_VARIABLE log)
    set(${result} ${linked} PARENT_SCOPE)
    set(link_log "${log}" PARENT_SCOPE)
    unset(linked CACHE)
endfunction()

function(dnnb_build_bridge bridge elf)
    cmake_path(GET bridge FILENAME soname)
    string(REGEX MATCHALL "Name: (GLIBCXX|CXXABI)_[0-9.]+" versions "${elf}")
    list(TRANSFORM versions REPLACE "Name: (.*)" "\\1 {}")
    list(TRANSFORM versions REPLACE "(CXXABI_1.3.15) {}" "\\1 { __cxa_call_terminate; }")
    file(WRITE ${bridge}.map "${versions};\n")
    execute_process(COMMAND ${CMAKE_C_COMPILER} -O2 -fPIC -shared -o ${bridge}
                            ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/libstdcxx_bridge.c -l:libstdc++.so.6
                            -Wl,-soname,${soname} -Wl,--version-script=${bridge}.map COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(dnnb_find_patchelf result)
    set(hints ${dnnb_root}/.deps/patchelf/bin ${PROJECT_BINARY_DIR}/deps/patchelf/bin)
    find_program(dnnb_patchelf patchelf HINTS ${hints} NO_CACHE)
    if(NOT dnnb_patchelf AND DNNB_FETCH_ONEDNN)
        execute_process(COMMAND ${CMAKE_COMMAND} -E env DNNB_DEPS=${PROJECT_BINARY_DIR}/deps
                                ${dnnb_root}/scripts/setup patchelf)
        find_program(dnnb_patchelf patchelf HINTS ${hints} NO_CACHE)
    endif()
    if(NOT dnnb_patchelf) # scripts/setup looks for the first words of this message
        message(FATAL_ERROR
            "dnnb needs patchelf to fit ${DNNB_ONEDNN_LIBRARY} to this system's older libstdc++, and found none. "
            "Do one of these:\n"
            "  - install the package patchelf, from your distribution, conda-forge or PyPI\n"
            "  - configure with -DCMAKE_PROGRAM_PATH=<the folder that holds patchelf>\n"
            "  - configure with -DDNNB_FETCH_ONEDNN=ON, which downloads it with conda\n")
    endif()
    set(${result} ${dnnb_patchelf} PARENT_SCOPE)
endfunction()

# Points DNNL::dnnl and DNNB_ONEDNN_LIBRARY at a bridged copy if the original does not link. elf is readelf's account.
function(dnnb_fit_onednn_to_libstdcxx elf)
    dnnb_links_with_libstdcxx(fits ${DNNB_ONEDNN_LIBRARY})
    if(fits)
        return()
    endif()

    set(bridge_name libdnnb++.so.6)
    set(bridge ${PROJECT_BINARY_DIR}/onednn/${bridge_name})
    set(copy ${PROJECT_BINARY_DIR}/onednn/${DNNB_ONEDNN_SONAME})
    file(TIMESTAMP ${DNNB_ONEDNN_LIBRARY} stamp)
    if(NOT EXISTS ${copy} OR NOT DNNB_BRIDGED STREQUAL "${DNNB_ONEDNN_LIBRARY} ${stamp}")
        dnnb_find_patchelf(patchelf)
        dnnb_build_bridge(${bridge} "${elf}")
        # This renames the library in the list of needed symbol versions too.
        execute_process(COMMAND ${patchelf} --replace-needed libstdc++.so.6 ${bridge_name} --output ${copy}
                                ${DNNB_ONEDNN_LIBRARY} COMMAND_ERROR_IS_FATAL ANY)
        dnnb_links_with_libstdcxx(fits ${copy})
        if(NOT fits)
            message(FATAL_ERROR "${link_log}\nPrograms cannot link ${DNNB_ONEDNN_LIBRARY}, for the reason above. "
                                "Use an older oneDNN or a newer compiler.")
        endif()
        set(DNNB_BRIDGED "${DNNB_ONEDNN_LIBRARY} ${stamp}" CACHE INTERNAL "The original of the bridged oneDNN")
    endif()

    get_target_property(configurations DNNL::dnnl IMPORTED_CONFIGURATIONS)
    foreach(configuration IN LISTS configurations)
        set_target_properties(DNNL::dnnl PROPERTIES IMPORTED_LOCATION_${configuration} ${copy})
    endforeach()
    set(DNNB_ONEDNN_LIBRARY ${copy} PARENT_SCOPE)
    set(DNNB_ONEDNN_BRIDGE ${bridge} PARENT_SCOPE)
endfunction()
