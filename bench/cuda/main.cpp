/* Times dnnb beside PyTorch on GPU 0: dnnb_bench_cuda [GROUP...]

   PyTorch is called from C++, without autograd, into an output that exists already. For products it runs on cuBLAS and
   on cuBLASLt, and the faster counts. A ratio is PyTorch's time over dnnb's. */
#include <cmath>
#include <cstdio>
#include <sstream>

#include <ATen/Context.h>
#include <ATen/ops/_log_softmax.h>
#include <ATen/ops/_log_softmax_backward_data.h>
#include <ATen/ops/_softmax.h>
#include <ATen/ops/_softmax_backward_data.h>
#include <ATen/ops/bmm.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/randn.h>
#include <c10/core/InferenceMode.h>
#include <dnnb/cuda.h>

#include "../support.h"
#include "race.hpp"

namespace
{

using sizes = std::vector<int64_t>;

dnnb_stream *stream;
std::vector<double> ratios; /* of the group in progress */

dnnb_dtype type_of(const at::Tensor &t)
{
    switch (t.scalar_type()) {
    case at::kFloat: return DNNB_F32;
    case at::kHalf: return DNNB_F16;
    case at::kBFloat16: return DNNB_BF16;
    default: return DNNB_F64;
    }
}

/* A framework sets its descriptors before each call, so that is timed too. */
dnnb_output described(int slot, const at::Tensor &t)
{
    static dnnb_desc *descs[3];
    if (!descs[slot])
        must(dnnb_desc_create(&descs[slot], DNNB_F32, 0, nullptr, nullptr));
    must(dnnb_desc_set(descs[slot], type_of(t), static_cast<int>(t.dim()), t.sizes().data(), t.strides().data()));
    return dnnb_out(descs[slot], t.data_ptr());
}

dnnb_input input(int slot, const at::Tensor &t)
{
    const dnnb_output tensor = described(slot, t);
    return dnnb_in(tensor.desc, tensor.data);
}

at::Tensor noise(const sizes &shape, at::ScalarType type)
{
    return at::randn(shape, at::device(at::kCUDA).dtype(type));
}

/* dnnb comes first. All write to out, and must agree before they are timed. work is a call's operations or bytes. */
void compare(const std::string &name, const std::vector<contender> &contenders, const at::Tensor &out, clock_of clock,
             double work, const char *unit)
{
    out.fill_(NAN);
    contenders[0]();
    const at::Tensor ours = out.to(at::kFloat, false, true);
    out.fill_(NAN);
    contenders[1]();
    const auto difference = ours.sub(out).norm().div(ours.norm()).item<double>();
    if (!(difference < (out.element_size() == 2 ? 1e-2 : 1e-4)))
        fail("%s: the results differ by %g of their norm", name.c_str(), difference);

    const std::vector<double> seconds = race(contenders, clock);
    const double peer = *std::min_element(seconds.begin() + 1, seconds.end());
    ratios.push_back(peer / seconds[0]);
    printf("%-4s %-42s %9.2f %9.2f %6.2f %8.2f %-7s %s\n", dnnb_dtype_name(type_of(out)), name.c_str(),
           seconds[0] * 1e6, peer * 1e6, ratios.back(), work / seconds[0] / 1e12, unit,
           dnnb_stream_last_kernel(stream));
}

/* form says which of a and b lie transposed, as in "nt". */
struct product_case {
    int64_t batch, m, n, k;
    std::string form;
};

at::Tensor matrices(int64_t batch, int64_t rows, int64_t columns, bool transposed, at::ScalarType type)
{
    const at::Tensor all = transposed ? noise({batch, columns, rows}, type).mT() : noise({batch, rows, columns}, type);
    return batch == 1 ? all[0] : all;
}

void time_product(const product_case &of, at::ScalarType type, clock_of clock)
{
    const at::Tensor a = matrices(of.batch, of.m, of.k, of.form[0] == 't', type);
    const at::Tensor b = matrices(of.batch, of.k, of.n, of.form[1] == 't', type);
    at::Tensor c = matrices(of.batch, of.m, of.n, false, type);
    const auto pytorch_on = [&](at::BlasBackend library) {
        return [&, library] {
            if (at::globalContext().blasPreferredBackend() != library)
                at::globalContext().setBlasPreferredBackend(library);
            of.batch == 1 ? at::mm_out(c, a, b) : at::bmm_out(c, a, b);
        };
    };
    std::ostringstream name;
    name << "matmul " << at::IntArrayRef({of.batch, of.m, of.n, of.k}) << ' ' << of.form;
    compare(name.str(),
            {[&] { must(dnnb_matmul_forward(stream, nullptr, input(0, a), input(1, b), described(2, c))); },
             pytorch_on(at::BlasBackend::Cublas), pytorch_on(at::BlasBackend::Cublaslt)},
            c, clock, 2.0 * static_cast<double>(c.numel() * of.k), "TFLOP/s");
}

struct softmax_case {
    sizes shape;
    int axis;
};

void time_softmax(const softmax_case &of, at::ScalarType type, bool log, clock_of clock)
{
    const int axis = of.axis;
    const at::Tensor x = noise(of.shape, type), dy = noise(of.shape, type);
    const at::Tensor y = log ? at::_log_softmax(x, axis, false) : at::_softmax(x, axis, false);
    at::Tensor out = at::empty(of.shape, x.options());
    dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
    options.axis = axis;
    options.algorithm = log ? DNNB_SOFTMAX_LOG : DNNB_SOFTMAX_ACCURATE;
    std::ostringstream name;
    name << (log ? "log " : "") << at::IntArrayRef(of.shape) << " axis " << axis;
    const auto bytes = static_cast<double>(x.nbytes());

    compare("fwd " + name.str(),
            {[&] { must(dnnb_softmax_forward(stream, &options, input(0, x), described(1, out))); },
             [&] { log ? at::_log_softmax_out(out, x, axis, false) : at::_softmax_out(out, x, axis, false); }},
            out, clock, 2 * bytes, "TB/s");
    compare("bwd " + name.str(),
            {[&] { must(dnnb_softmax_backward(stream, &options, input(0, y), input(1, dy), described(2, out))); },
             [&] {
                 log ? at::_log_softmax_backward_data_out(out, dy, y, axis, type)
                     : at::_softmax_backward_data_out(out, dy, y, axis, type);
             }},
            out, clock, 3 * bytes, "TB/s");
}

/* Cubes; a layer of a 7B Llama with its two gradients; GPT-2's layer and head; attention; and decoding. */
const product_case large_products[] = {
    {1, 2048, 2048, 2048, "nn"},  {1, 4096, 4096, 4096, "nn"},  {1, 8192, 8192, 8192, "nn"},
    {1, 8192, 11008, 4096, "nt"}, {1, 8192, 4096, 11008, "nn"}, {1, 11008, 4096, 8192, "tn"},
    {1, 16384, 3072, 768, "nt"},  {1, 16384, 768, 3072, "nn"},  {1, 768, 768, 16384, "tn"},
    {1, 8192, 50257, 768, "nt"},  {1, 8192, 768, 50257, "nn"},  {128, 2048, 2048, 128, "nt"},
    {128, 2048, 128, 2048, "nn"}, {1, 16, 28672, 8192, "nt"}};

/* Attention's scores, hidden sizes, vocabularies, classes, and the channels of images. */
const softmax_case large_softmaxes[] = {
    {{1 << 22, 10}, 1},     {{1 << 20, 32}, 1}, {{1 << 19, 128}, 1}, {{1 << 18, 197}, 1}, {{1 << 17, 512}, 1},
    {{65536, 1000}, 1},     {{65536, 1024}, 1}, {{32768, 2048}, 1},  {{16384, 4096}, 1},  {{8192, 8192}, 1},
    {{2048, 32000}, 1},     {{2048, 50257}, 1}, {{512, 128256}, 1},  {{8, 128256}, 1},    {{16, 21, 512, 512}, 1},
    {{64, 256, 56, 56}, 1}, {{8192, 8192}, 0}};

void bf16_products()
{
    for (const product_case &each : large_products)
        time_product(each, at::kBFloat16, clock_of::gpu);
}

void other_products()
{
    for (const at::ScalarType type : {at::kHalf, at::kFloat, at::kDouble})
        for (const product_case &each : {large_products[1], large_products[6], large_products[8]})
            time_product(each, type, clock_of::gpu);
}

void softmaxes()
{
    for (const softmax_case &each : large_softmaxes)
        for (const at::ScalarType type : {at::kFloat, at::kBFloat16})
            for (const bool log : {false, true})
                time_softmax(each, type, log, clock_of::gpu);
}

void other_softmaxes()
{
    for (const softmax_case &each : large_softmaxes)
        for (const at::ScalarType type : {at::kHalf, at::kDouble})
            time_softmax(each, type, false, clock_of::gpu);
}

void small_calls(clock_of clock)
{
    for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
        for (const int64_t side : {8, 32, 64, 128, 256})
            time_product({1, side, side, side, "nn"}, type, clock);
        time_product({12, 64, 64, 64, "nt"}, type, clock);
        for (const sizes &shape : {sizes{8, 10}, sizes{64, 128}, sizes{32, 1000}, sizes{4, 8192}})
            time_softmax({shape, 1}, type, false, clock);
    }
}

const struct {
    const char *name;
    contender run;
} groups[] = {{"bf16-products", bf16_products},
              {"other-products", other_products},
              {"softmax", softmaxes},
              {"other-softmax", other_softmaxes},
              {"launch", [] { small_calls(clock_of::host); }},
              {"small", [] { small_calls(clock_of::gpu); }}};

void run_group(const std::string &name)
{
    const auto *group = std::find_if(groups, std::end(groups), [&](const auto &each) { return name == each.name; });
    if (group == std::end(groups))
        fail("there is no group '%s'; docs/gpu.md lists them", name.c_str());
    printf("\n%-47s %9s %9s %6s\n", group->name, "dnnb, us", "PyTorch", "ratio");
    ratios.clear();
    group->run();
    double log_sum = 0;
    for (const double ratio : ratios)
        log_sum += std::log(ratio);
    printf("%s: %zu cases, geometric mean %.3f, worst %.3f\n", group->name, ratios.size(),
           std::exp(log_sum / static_cast<double>(ratios.size())), *std::min_element(ratios.begin(), ratios.end()));
}

} // namespace

int main(int argc, char **argv)
try {
    const c10::InferenceMode without_autograd;
    must(dnnb_stream_from_cuda(&stream, 0, nullptr));
    printf("%s\n", describe_gpu().c_str());
    for (int i = 1; i < argc; i++)
        run_group(argv[i]);
    if (argc == 1)
        for (const auto &group : groups)
            run_group(group.name);
    dnnb_stream_destroy(stream);
    return 0;
} catch (const std::exception &error) {
    fail("PyTorch: %s", error.what());
}
