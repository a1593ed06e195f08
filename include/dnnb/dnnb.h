/* dnnb: a DNN backend for training frameworks. This header brings in all that needs no other project's headers. */
#ifndef DNNB_H
#define DNNB_H

#include "activation.h"
#include "attention.h"
#include "base.h"
#include "batch_norm.h"
#include "blas.h"
#include "contract.h"
#include "convolution.h"
#include "copy.h"
#include "cross_entropy.h"
#include "group_norm.h"
#include "hooks.h"
#include "layer_norm.h"
#include "linear.h"
#include "matmul.h"
#include "output_kernel.h"
#include "pooling.h"
#include "softmax.h"
#include "stream.h"
#include "tensor.h"

#endif
