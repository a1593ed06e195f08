/* dnnb: a DNN backend for training frameworks. This header brings in all that needs no other project's headers. */
#ifndef DNNB_H
#define DNNB_H

#include "activation.h"
#include "attention.h"
#include "base.h"
#include "blas.h"
#include "contract.h"
#include "copy.h"
#include "cross_entropy.h"
#include "hooks.h"
#include "layer_norm.h"
#include "linear.h"
#include "matmul.h"
#include "output_kernel.h"
#include "softmax.h"
#include "stream.h"
#include "tensor.h"

#endif
