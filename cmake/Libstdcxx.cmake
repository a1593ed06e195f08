# conda-forge's oneDNN is built by a newer GCC than many systems have, and asks libstdc++ for a symbol version that
# theirs lacks. Bringing the newer libstdc++ along does not help: a C++ or Python process has loaded the system's
# already, and two copies under different names share their locale tables and corrupt them.
#
# So in dnnb's copy of oneDNN, the name libstdc++.so.6 is replaced by that of a tiny bridge library. The
# bridge declares the versions, defines what is missing and loads the system's libstdc++ for all the rest.

# Whether a program links against the library and the compiler's own libstdc++, as any C++ program would have to.
function(dnnb_links_with_libstdcxx result library stem)
    try_compile(linked ${PROJECT_BINARY_DIR}/private/check ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/link_check.c
                CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${onednn_includedir} COMPILE_DEFINITIONS -Ddnnl_version=${stem}_version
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
