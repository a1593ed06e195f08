// A C++ program that leans on libstdc++ while oneDNN, which needs it too, works on several threads.
#include <algorithm>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <vector>

#include <dnnb/dnnb.hpp>

using dnnb::check;

// A team of the wrong size, as two OpenMP runtimes would give, leaves part of this product unwritten.
static bool product_is_right(dnnb_route route)
{
    const int64_t n = 256;
    const std::vector<float> ones(n * n, 1);
    std::vector<float> c(n * n);

    const dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
    const auto a = dnnb::in(ones.data(), {n, n});
    check(dnnb_stream_set_route(nullptr, route));
    check(dnnb_stream_set_threads(nullptr, 3));
    check(dnnb_matmul_forward(nullptr, &options, a, a, dnnb::out(c.data(), {n, n})));
    return std::count(c.begin(), c.end(), float(n)) == n * n;
}

static bool failure_is_thrown()
{
    try {
        check(dnnb_stream_set_threads(nullptr, -1));
    } catch (const std::runtime_error &error) {
        return std::string(error.what()).find("dnnb_stream_set_threads") == 0;
    }
    return false;
}

int main()
{
    std::ostringstream text;
    text << 2.5;
    bool right = text.str() == "2.5" && failure_is_thrown();
    right = right && product_is_right(DNNB_ROUTE_AUTO) && product_is_right(DNNB_ROUTE_ONEDNN);
#ifdef _OPENMP
#pragma omp parallel num_threads(2) reduction(&& : right)
    right = product_is_right(DNNB_ROUTE_ONEDNN);
#endif
    if (!right)
        std::cerr << "wrong results from dnnb " << dnnb_version_string() << '\n';
    return right ? 0 : 1;
}
