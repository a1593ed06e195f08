/* Trains the classifier of main.c on several MPI processes. */
#include "mlp.h"
#include "training_mpi.h"

int main(int argc, char **argv)
{
    return train_and_test_on_processes(argc, argv, mlp_create);
}
