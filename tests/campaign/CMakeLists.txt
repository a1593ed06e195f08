# The campaign runs whichever operations it is linked with.
add_library(dnnb_campaign_driver OBJECT cases.c configurations.c libraries.c main.c summary.c supervisor.c worker.c)
target_link_libraries(dnnb_campaign_driver PUBLIC dnnb_test_support dnnb::dnnb dnnb_onednn_calls ${CMAKE_DL_LIBS})
target_compile_definitions(dnnb_campaign_driver PRIVATE
    ONEDNN_COPIER="${DNNB_ONEDNN_COPIER}" ONEDNN_STEM="${DNNB_ONEDNN_STEM}" ONEDNN_SONAME="${DNNB_ONEDNN_SONAME}"
    COPIES_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

add_executable(dnnb_campaign)
target_link_libraries(dnnb_campaign PRIVATE dnnb_campaign_driver dnnb_test_operations)
set(calls 12500)
if(CMAKE_C_FLAGS MATCHES "-fsanitize") # where a call takes five times as long
    set(calls 4000)
endif()
dnnb_add_test(campaign COMMAND dnnb_campaign --calls ${calls} LABELS threads)

add_executable(dnnb_campaign_of_faults faults.c ../operations/campaign.c)
target_link_libraries(dnnb_campaign_of_faults PRIVATE dnnb_campaign_driver)
dnnb_add_test(campaign_finds_faults COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/finds-faults $<TARGET_FILE:dnnb_campaign_of_faults>)
