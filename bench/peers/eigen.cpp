/* Eigen's Tensor module on its thread pool. Ranks are template arguments, so only those in use are compiled. */
#define EIGEN_USE_THREADS
#include <omp.h>
#include <unsupported/Eigen/CXX11/Tensor>

#include <functional>
#include <string>

#include "operands/contraction.h"

namespace
{

using Call = std::function<void()>;
template <int Rank> using View = Eigen::TensorMap<Eigen::Tensor<float, Rank, Eigen::RowMajor>>;

const Eigen::ThreadPoolDevice &device()
{
    static Eigen::ThreadPool pool(omp_get_max_threads());
    static const Eigen::ThreadPoolDevice on_pool(&pool, pool.NumThreads());
    return on_pool;
}

/* Eigen has no batch indices: those are looped over, and are not among these letters. */
struct Plan {
    contraction problem;
    std::string a, b, c;
    int64_t batch = 1;
};

template <int Rank> View<Rank> entry(tensor t, int64_t index)
{
    Eigen::DSizes<Eigen::Index, Rank> dims;
    for (int axis = 0; axis < Rank; axis++)
        dims[axis] = tensor_dim(t, axis - Rank);
    return View<Rank>(static_cast<float *>(t.data) + index * dims.TotalSize(), dims);
}

template <int RankA, int RankB, int Pairs> Call prepare(const Plan &plan)
{
    constexpr int RankC = RankA + RankB - 2 * Pairs;
    Eigen::array<Eigen::IndexPair<int>, Pairs> pairs;
    std::string kept;
    for (int axis = 0, count = 0; axis < RankA; axis++)
        if (const size_t other = plan.b.find(plan.a[axis]); other != std::string::npos)
            pairs[count++] = {axis, static_cast<int>(other)};
    for (const char letter : plan.a + plan.b)
        if (plan.c.find(letter) != std::string::npos)
            kept += letter;

    /* c.device() = a.contract(b).shuffle() takes the same two steps, but allocates the buffer between them. */
    const contraction p = plan.problem;
    Eigen::array<int, RankC> order;
    Eigen::DSizes<Eigen::Index, RankC> kept_dims;
    for (int axis = 0; axis < RankC; axis++) {
        order[axis] = static_cast<int>(kept.find(plan.c[axis]));
        kept_dims[order[axis]] = tensor_dim(p.c, axis - RankC);
    }
    const bool shuffle = kept != plan.c;
    auto *buffer = static_cast<float *>(scoped_alloc(shuffle ? kept_dims.TotalSize() * sizeof(float) : 0));

    return [=, batch = plan.batch] {
        for (int64_t i = 0; i < batch; i++) {
            View<RankC> c = entry<RankC>(p.c, i), product(shuffle ? buffer : c.data(), kept_dims);
            product.device(device()) = entry<RankA>(p.a, i).contract(entry<RankB>(p.b, i), pairs);
            if (shuffle)
                c.device(device()) = product.shuffle(order);
        }
    };
}

const struct {
    size_t rank_a, rank_b, rank_c;
    Call (*prepare)(const Plan &);
} forms[] = {{2, 2, 2, prepare<2, 2, 1>}, {3, 2, 3, prepare<3, 2, 1>}, {4, 2, 4, prepare<4, 2, 1>},
             {3, 3, 2, prepare<3, 3, 2>}, {4, 4, 4, prepare<4, 4, 2>}, {4, 4, 6, prepare<4, 4, 1>}};

Plan plan_for(contraction problem)
{
    const std::string equation = problem.equation;
    const size_t comma = equation.find(','), arrow = equation.find("->");
    Plan plan{problem, equation.substr(0, comma), equation.substr(comma + 1, arrow - comma - 1),
              equation.substr(arrow + 2)};
    for (int axis = 0; plan.a[0] == plan.b[0] && plan.a[0] == plan.c[0]; axis++) {
        plan.batch *= tensor_dim(problem.c, axis);
        for (std::string *letters : {&plan.a, &plan.b, &plan.c})
            letters->erase(0, 1);
    }
    return plan;
}

} // namespace

void add_eigen_contraction(contraction problem)
{
    const Plan plan = plan_for(problem);
    for (const char letter : plan.c)
        if (plan.a.find(letter) != std::string::npos && plan.b.find(letter) != std::string::npos)
            return;
    for (const auto &form : forms)
        if (form.rank_a == plan.a.size() && form.rank_b == plan.b.size() && form.rank_c == plan.c.size()) {
            auto *call = new Call(form.prepare(plan));
            defer([](void *object) { delete static_cast<Call *>(object); }, call);
            case_add(
                "eigen", [](const contender *self) { (*static_cast<Call *>(self->state))(); }, call)
                ->own_threads = true;
            return;
        }
    fail("%s: peers/eigen.cpp has no form with these ranks", problem.equation);
}
