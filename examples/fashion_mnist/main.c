/* Trains a classifier on Fashion-MNIST. The model, and with it every call to dnnb, is in mlp.c. */
#include "mlp.h"

int main(int argc, char **argv)
{
    return train_and_test(argc, argv, mlp_create);
}
