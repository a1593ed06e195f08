# The campaign runs whichever operations it is linked with.
add_library(dnnb_campaign_driver OBJECT cases.c configurations.c main.c summary.c supervisor.c worker.c)
target_link_libraries(dnnb_campaign_driver PUBLIC dnnb_test_support dnnb::dnnb DNNL::dnnl ${CMAKE_DL_LIBS})

add_executable(dnnb_campaign)
target_link_libraries(dnnb_campaign PRIVATE dnnb_campaign_driver dnnb_test_operations)
dnnb_add_test(campaign COMMAND dnnb_campaign --calls 12500 LABELS threads)

add_executable(dnnb_campaign_of_faults faults.c ../operations/campaign.c)
target_link_libraries(dnnb_campaign_of_faults PRIVATE dnnb_campaign_driver)
dnnb_add_test(campaign_finds_faults COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/finds-faults $<TARGET_FILE:dnnb_campaign_of_faults>)
