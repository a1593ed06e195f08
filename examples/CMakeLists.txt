find_package(ZLIB REQUIRED)

add_executable(autograd autograd.c)
target_link_libraries(autograd PRIVATE dnnb::dnnb m)

# The data, the models and their training.
add_library(fashion_mnist_common STATIC fashion_mnist/dataset.c fashion_mnist/network.c fashion_mnist/settings.c
                                        fashion_mnist/training.c fashion_mnist/mlp.c fashion_mnist/resnet.c)
target_include_directories(fashion_mnist_common PUBLIC . fashion_mnist)
target_link_libraries(fashion_mnist_common PUBLIC dnnb::dnnb PRIVATE ZLIB::ZLIB m)

add_executable(fashion_mnist fashion_mnist/main.c)
target_link_libraries(fashion_mnist PRIVATE fashion_mnist_common)

add_executable(fashion_mnist_resnet fashion_mnist/main_resnet.c)
target_link_libraries(fashion_mnist_resnet PRIVATE fashion_mnist_common)

if(TARGET dnnb::mpi)
    add_library(fashion_mnist_common_mpi STATIC fashion_mnist/replica.c fashion_mnist/training_mpi.c)
    target_link_libraries(fashion_mnist_common_mpi PUBLIC fashion_mnist_common dnnb::mpi)
    add_executable(fashion_mnist_mpi fashion_mnist/main_mpi.c)
    target_link_libraries(fashion_mnist_mpi PRIVATE fashion_mnist_common_mpi)
    add_executable(fashion_mnist_resnet_mpi fashion_mnist/main_resnet_mpi.c)
    target_link_libraries(fashion_mnist_resnet_mpi PRIVATE fashion_mnist_common_mpi)
endif()

include(gpt/model.cmake)
add_executable(train_gpt gpt/main.c gpt/settings.c)
target_compile_definitions(train_gpt PRIVATE _DEFAULT_SOURCE)
target_link_libraries(train_gpt PRIVATE dnnb::dnnb)
dnnb_add_gpt_model(train_gpt)
