#include "race.hpp"

#include <algorithm>
#include <chrono>

#include <cublasLt.h>
#include <cuda_runtime_api.h>

#include "../support.h"

namespace
{

constexpr int ROUNDS = 15;
constexpr double TURN_SECONDS = 0.002;
/* Few enough that CUDA's queue never fills and holds the host up. */
constexpr int MAX_CALLS_IN_TURN = 200;

void must_cuda(cudaError_t error)
{
    if (error != cudaSuccess)
        fail("CUDA: %s", cudaGetErrorString(error));
}

cudaEvent_t new_event()
{
    cudaEvent_t event = nullptr;
    must_cuda(cudaEventCreate(&event));
    return event;
}

/* An untimed call comes first, so that the GPU is busy while the host queues the timed ones. */
double take_turn(const contender &who, int calls, clock_of clock)
{
    static cudaEvent_t start = new_event(), end = new_event();
    who();
    must_cuda(cudaEventRecord(start));
    const auto host_start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; i++)
        who();
    const std::chrono::duration<double> on_host = std::chrono::steady_clock::now() - host_start;
    must_cuda(cudaEventRecord(end));
    must_cuda(cudaEventSynchronize(end));
    float milliseconds = 0;
    must_cuda(cudaEventElapsedTime(&milliseconds, start, end));
    return (clock == clock_of::host ? on_host.count() : milliseconds / 1e3) / calls;
}

} // namespace

std::vector<double> race(const std::vector<contender> &contenders, clock_of clock)
{
    const size_t count = contenders.size();
    double fastest = 1;
    for (const contender &who : contenders)
        fastest = std::min(fastest, take_turn(who, 2, clock_of::gpu));
    const int calls = std::clamp(static_cast<int>(TURN_SECONDS / fastest), 2, MAX_CALLS_IN_TURN);

    std::vector<std::vector<double>> seconds(count);
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t place = 0; place < count; place++) {
            /* Odd rounds go backwards, so that nobody always follows the same contender. */
            const size_t i = (round / 2 + (round % 2 ? count - place : place)) % count;
            seconds[i].push_back(take_turn(contenders[i], calls, clock));
        }
    std::vector<double> medians(count);
    for (size_t i = 0; i < count; i++)
        medians[i] = median(seconds[i].data(), ROUNDS);
    return medians;
}

std::string describe_gpu()
{
    cudaDeviceProp gpu{};
    int driver = 0;
    must_cuda(cudaGetDeviceProperties(&gpu, 0));
    must_cuda(cudaDriverGetVersion(&driver));
    return std::string(gpu.name) + ", a driver for CUDA " + std::to_string(driver) + ", cuBLASLt " +
           std::to_string(cublasLtGetVersion());
}
