/* dnnb for C++11: owners, tensors that are described within a call, and exceptions. The operations are the C functions.

       dnnb::check(dnnb_softmax_forward(stream, nullptr, dnnb::in(x, {m, n}), dnnb::out(y, {m, n})));

   It is all inline. A constructor that fails throws dnnb::error. An owner converts to what the C functions take, unless
   it is a temporary, whose pointer would dangle. */
#ifndef DNNB_HPP
#define DNNB_HPP

#include <initializer_list>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "dnnb.h"

#ifdef __clang__
#define DNNB_LIFETIME_BOUND [[clang::lifetimebound]]
#else
#define DNNB_LIFETIME_BOUND
#endif

namespace dnnb
{

class error : public std::runtime_error
{
public:
    error(dnnb_status status, const std::string &message) : std::runtime_error(message), status_(status) {}
    dnnb_status status() const noexcept { return status_; }

private:
    dnnb_status status_;
};

/* Throws a failure with this thread's dnnb_last_error(). */
inline void check(dnnb_status status)
{
    if (status != DNNB_OK)
        throw error(status, dnnb_last_error());
}

namespace detail
{

/* Lets a brace list mix int, size_t and int64_t, which would otherwise be narrowing. */
struct integer {
    template <typename T,
              typename = typename std::enable_if<std::is_integral<T>::value || std::is_enum<T>::value>::type>
    integer(T given) noexcept : value(static_cast<int64_t>(given))
    {
    }
    int64_t value;
};

template <typename T> struct not_deduced {
    using type = T;
};

template <typename T> constexpr dnnb_dtype dtype_of() noexcept
{
    return dnnb_dtype_for<typename std::remove_cv<typename std::remove_all_extents<T>::type>::type>::value;
}

} // namespace detail

/* Dims or strides: a copy of a brace list, a container or an array of any integers. */
class sizes
{
public:
    sizes() noexcept : count_(0) {}
    sizes(std::initializer_list<detail::integer> list) : count_(0) { append(list); }
    template <typename Range, typename = decltype(detail::integer(*std::begin(std::declval<const Range &>())))>
    sizes(const Range &range) : count_(0)
    {
        append(range);
    }

    int size() const noexcept { return count_; }
    const int64_t *data() const noexcept { return count_ > 0 ? values_ : nullptr; }

private:
    template <typename Range> void append(const Range &range)
    {
        for (const detail::integer each : range) {
            if (count_ == DNNB_MAX_RANK)
                throw error(DNNB_BAD_SHAPE, "dnnb::sizes: there are more than " + std::to_string(DNNB_MAX_RANK));
            values_[count_++] = each.value;
        }
    }

    int64_t values_[DNNB_MAX_RANK];
    int count_;
};

/* A descriptor as a value, with no heap. Dims of {} are a scalar's, and strides of {} mean packed row-major. */
class desc
{
public:
    /* Invalid until it is assigned or set. */
    desc() noexcept : storage_() {}
    desc(dnnb_dtype type, const sizes &dims, const sizes &strides = {})
    {
        if (strides.size() > 0 && strides.size() != dims.size())
            throw error(DNNB_BAD_SHAPE, "dnnb::desc: there are " + std::to_string(dims.size()) + " dims, but " +
                                            std::to_string(strides.size()) + " strides");
        check(dnnb_desc_status(dnnb_desc_init(&storage_, type, dims.size(), dims.data(), strides.data())));
    }

    dnnb_desc *get() noexcept DNNB_LIFETIME_BOUND { return reinterpret_cast<dnnb_desc *>(&storage_); }
    const dnnb_desc *get() const noexcept DNNB_LIFETIME_BOUND { return reinterpret_cast<const dnnb_desc *>(&storage_); }
    operator dnnb_desc *() &noexcept { return get(); }
    operator const dnnb_desc *() const &noexcept { return get(); }
    operator const dnnb_desc *() const && = delete;

    friend bool operator==(const desc &a, const desc &b) noexcept { return dnnb_desc_equal(a, b) != 0; }
    friend bool operator!=(const desc &a, const desc &b) noexcept { return !(a == b); }

private:
    dnnb_desc_storage storage_;
};

/* A descriptor of its own, and borrowed data. A dnnb_input or a dnnb_output that is made from one points into it, and
   so is valid only as long as it lives: for a temporary, to the end of the statement. Keep one with auto. */
class input
{
public:
    input(dnnb_dtype type, const void *data, const sizes &dims, const sizes &strides = {})
        : desc_(type, dims, strides), data_(data)
    {
    }
    input(const input &) = default;
    input &operator=(const input &) = default;
    /* Leaves an invalid descriptor, so that a call refuses a dangling argument unless the memory has been reused. The
       asm keeps the compiler from dropping the stores. */
    ~input()
    {
        desc_ = desc();
        __asm__ __volatile__("" : : "m"(desc_));
    }

    operator dnnb_input() const noexcept DNNB_LIFETIME_BOUND { return dnnb_in(desc_, data_); }

private:
    friend class output;
    desc desc_;
    const void *data_;
};

/* It serves as an input too, for a call in place or the next call. */
class output : public input
{
public:
    output(dnnb_dtype type, void *data, const sizes &dims, const sizes &strides = {}) : input(type, data, dims, strides)
    {
    }
    operator dnnb_output() const noexcept DNNB_LIFETIME_BOUND { return dnnb_out(desc_, const_cast<void *>(data_)); }
};

/* The type is the one that data points to, even through the rows of a C array. */
template <typename T> input in(const T *data, const sizes &dims, const sizes &strides = {})
{
    return {detail::dtype_of<T>(), data, dims, strides};
}

template <typename T> output out(T *data, const sizes &dims, const sizes &strides = {})
{
    return {detail::dtype_of<T>(), data, dims, strides};
}

/* For halves, and for a type that is known only at run time. */
inline input in(dnnb_dtype type, const void *data, const sizes &dims, const sizes &strides = {})
{
    return {type, data, dims, strides};
}

inline output out(dnnb_dtype type, void *data, const sizes &dims, const sizes &strides = {})
{
    return {type, data, dims, strides};
}

/* The only owner of an object of the C interface. It moves, and is then empty. */
template <typename T, void (*destroy)(T *)> class owner
{
public:
    owner() = default;
    explicit owner(T *adopted) noexcept : pointer_(adopted) {}
    /* Calls create(&object, arguments...), which is any C function that makes such an object. */
    template <typename... Parameters>
    explicit owner(dnnb_status (*create)(T **, Parameters...),
                   typename detail::not_deduced<Parameters>::type... arguments)
    {
        T *made = nullptr;
        check(create(&made, arguments...));
        pointer_.reset(made);
    }

    T *get() const noexcept DNNB_LIFETIME_BOUND { return pointer_.get(); }
    T *release() noexcept { return pointer_.release(); }
    operator T *() const &noexcept { return get(); }
    operator T *() const && = delete;

private:
    struct deleter {
        void operator()(T *object) const noexcept { destroy(object); }
    };
    std::unique_ptr<T, deleter> pointer_;
};

/* By default, a new stream on the CPU. An empty one is NULL, and so stands for the thread's default stream. */
class stream : public owner<dnnb_stream, dnnb_stream_destroy>
{
public:
    using owner::owner;
    stream() : owner(dnnb_stream_create, DNNB_CPU, 0) {}
};

/* Packed weights, which are also the w of a call. By default it is empty, and so an absent tensor. */
class weights : public owner<dnnb_weights, dnnb_weights_destroy>
{
public:
    using owner::owner;
    operator dnnb_input() const &noexcept { return dnnb_in_weights(get()); }
    operator dnnb_input() const && = delete;
};

} // namespace dnnb

#undef DNNB_LIFETIME_BOUND

#endif
