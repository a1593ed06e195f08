/* Trains a ResNet on Fashion-MNIST. The model, and with it every call to dnnb, is in resnet.c. */
#include "resnet.h"

int main(int argc, char **argv)
{
    return train_and_test(argc, argv, resnet_create);
}
