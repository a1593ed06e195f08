/* Trains the ResNet on several MPI processes. */
#include "resnet.h"
#include "training_mpi.h"

int main(int argc, char **argv)
{
    return train_and_test_on_processes(argc, argv, resnet_create);
}
