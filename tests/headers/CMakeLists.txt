# Each public header must compile alone, with each of its _INIT macros, as C11 and as C++11 and without a warning.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/dnnb/*.h)
list(FILTER headers EXCLUDE REGEX "/mpi\\.h$") # it needs a header that the suite does not
if(NOT DNNB_DLPACK_INCLUDE_DIR)
    list(FILTER headers EXCLUDE REGEX "/dlpack\\.h$")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})

add_library(dnnb_test_headers OBJECT)
foreach(header IN LISTS headers)
    get_filename_component(name ${header} NAME_WE)
    set(text "#include <dnnb/${name}.h>\n")
    file(READ ${header} source)
    string(REGEX MATCHALL "#define DNNB_[A-Z0-9_]+_INIT" macros "${source}")
    foreach(line IN LISTS macros)
        string(REGEX REPLACE "#define (.*)_INIT" "\\1" stem "${line}")
        string(TOLOWER ${stem} type)
        string(APPEND text "${type} initial_${type} = ${stem}_INIT;\n")
    endforeach()
    if(name STREQUAL "dnnb")
        string(APPEND text "#include \"${CMAKE_CURRENT_SOURCE_DIR}/macros.inc\"\n")
    endif()
    foreach(extension c cpp)
        file(CONFIGURE OUTPUT ${name}.${extension} CONTENT "${text}" @ONLY)
        target_sources(dnnb_test_headers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.${extension})
    endforeach()
endforeach()

# Padding matters only in the C structs, which are the binary interface.
file(CONFIGURE OUTPUT dnnb_hpp.cpp CONTENT "#include <dnnb/dnnb.hpp>\n")
target_sources(dnnb_test_headers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/dnnb_hpp.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/dnnb_hpp.cpp PROPERTIES COMPILE_OPTIONS -Wno-padded)

target_link_libraries(dnnb_test_headers PRIVATE dnnb::onednn)
target_include_directories(dnnb_test_headers PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(dnnb_test_headers SYSTEM PRIVATE ${DNNB_DLPACK_INCLUDE_DIR})
target_compile_options(dnnb_test_headers PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wpadded -Werror)
set_target_properties(dnnb_test_headers PROPERTIES C_STANDARD 11 CXX_STANDARD 11 CXX_EXTENSIONS OFF
                                                   EXPORT_COMPILE_COMMANDS OFF)
