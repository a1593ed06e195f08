# libdnnb_cblas calls only the core's public functions.
add_library(dnnb_cblas gemm.c gemv.c errors.c)
dnnb_public_library(dnnb_cblas NAME cblas REQUIRES dnnb)
target_link_libraries(dnnb_cblas PUBLIC dnnb)
