/* What nvcc gives device code, declared so that clang-tidy can read a kernel as plain C++. Only scripts/lint uses it.
 */
#include <math.h>

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#define __launch_bounds__(...)
#define __noinline__
#undef __grid_constant__
#define __grid_constant__
#undef __shared__
#define __shared__ static

void __syncthreads();
int __popc(unsigned bits);
template <class T> T __shfl_xor_sync(unsigned mask, T value, int lanes);
