/* dnnb and PyTorch in turns, on the same tensors and on CUDA's default stream. */
#ifndef BENCH_CUDA_RACE_HPP
#define BENCH_CUDA_RACE_HPP

#include <functional>
#include <string>
#include <vector>

using contender = std::function<void()>;

enum class clock_of {
    gpu, /* from the start of a turn's first call on the GPU to the end of its last */
    host /* what the calling thread spends on queueing a turn's calls */
};

/* Each contender's median time for a call, in seconds. */
std::vector<double> race(const std::vector<contender> &contenders, clock_of clock);

/* The GPU's name, and the versions of its driver and libraries. */
std::string describe_gpu();

#endif
