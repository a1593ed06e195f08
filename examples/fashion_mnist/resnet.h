/* A small ResNet. Each convolution is followed by batch norm, and all but the shortcut's by ReLU.

       stem      3 x 3 to 32 channels, and a max pool                  28 x 28 pixels, then 14 x 14
       block 1   two 3 x 3, added to the block's input
       block 2   two 3 x 3 to 64 channels, the first with a stride     7 x 7
                 of 2, added to a 1 x 1 shortcut
       head      a global average, a linear layer and cross-entropy */
#ifndef FASHION_MNIST_RESNET_H
#define FASHION_MNIST_RESNET_H

#include "training.h"

classifier *resnet_create(uint64_t *random);

#endif
