/* dnnb: a DNN backend for training frameworks. This header brings in all that needs no other project's headers. */
#ifndef DNNB_H
#define DNNB_H

#include "activation.h"
#include "attention.h"
#include "base.h"
#include "batch_norm.h"
#include "binary.h"
#include "blas.h"
#include "contract.h"
#include "convolution.h"
#include "copy.h"
#include "cross_entropy.h"
#include "dropout.h"
#include "embedding.h"
#include "gated_activation.h"
#include "group_norm.h"
#include "hooks.h"
#include "layer_norm.h"
#include "linear.h"
#include "linear_cross_entropy.h"
#include "matmul.h"
#include "optimizer.h"
#include "output_kernel.h"
#include "pooling.h"
#include "random.h"
#include "rotary.h"
#include "softmax.h"
#include "stream.h"
#include "tensor.h"
#include "weights.h"

#endif
