# dnnb_add_gpt_model(target): compiles the model and its optimiser into a program. The demo, a test and the benchmark
# each do, and any of them can be built without the others.
function(dnnb_add_gpt_model target)
    set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    target_sources(${target} PRIVATE ${folder}/gpt.c ${folder}/layers.c ${folder}/memory.c ${folder}/adamw.c)
    target_include_directories(${target} PRIVATE ${folder}/..)
    target_link_libraries(${target} PRIVATE m)
endfunction()
