// Turns the operation of a reduction into an MPI_Op.
#ifndef MPISLICE_BOOST_DETAIL_OPERATION_HPP
#define MPISLICE_BOOST_DETAIL_OPERATION_HPP

#include <boost/mpi/operations.hpp>
#include <mpislice/boost/detail/element.hpp>
#include <mpislice/boost/detail/recycling.hpp>

#include <cstring>
#include <exception>
#include <functional>
#include <utility>

namespace mpislice::detail {

// The groups of types for which the MPI standard defines its operations.
enum : unsigned { integers = 1, reals = 2, complexes = 4, logicals = 8, bytes = 16 };

template <class T>
constexpr unsigned group_of()
{
    if constexpr (std::is_void_v<T>)
        return ~0U; // the C interface knows, and checks
    else if constexpr (std::is_same_v<T, bool>)
        return logicals;
    else if constexpr (std::is_same_v<T, std::byte>)
        return bytes;
    else if constexpr (is_struct<T> || std::is_enum_v<T> || std::is_same_v<T, char> ||
                       std::is_same_v<T, wchar_t>)
        return 0;
    else if constexpr (std::is_integral_v<T>)
        return integers;
    else
        return std::is_floating_point_v<T> ? reals : complexes;
}

template <class Op>
struct standard_op {
    using operand = void;
    static constexpr unsigned groups = 0;
};

#define MPISLICE_STANDARD_OP(functor, mpi_op, its_groups)                                          \
    template <class T>                                                                             \
    struct standard_op<functor<T>> { /* NOLINT(bugprone-macro-parentheses): a template's name */   \
        using operand = T;                                                                         \
        static constexpr unsigned groups = its_groups;                                             \
        static MPI_Op op() { return mpi_op; }                                                      \
    }
MPISLICE_STANDARD_OP(std::plus, MPI_SUM, integers | reals | complexes);
MPISLICE_STANDARD_OP(std::multiplies, MPI_PROD, integers | reals | complexes);
MPISLICE_STANDARD_OP(boost::mpi::maximum, MPI_MAX, integers | reals);
MPISLICE_STANDARD_OP(boost::mpi::minimum, MPI_MIN, integers | reals);
MPISLICE_STANDARD_OP(std::logical_and, MPI_LAND, integers | logicals);
MPISLICE_STANDARD_OP(std::logical_or, MPI_LOR, integers | logicals);
MPISLICE_STANDARD_OP(boost::mpi::logical_xor, MPI_LXOR, integers | logicals);
MPISLICE_STANDARD_OP(std::bit_and, MPI_BAND, integers | bytes);
MPISLICE_STANDARD_OP(std::bit_or, MPI_BOR, integers | bytes);
MPISLICE_STANDARD_OP(std::bit_xor, MPI_BXOR, integers | bytes);
MPISLICE_STANDARD_OP(boost::mpi::bitwise_and, MPI_BAND, integers | bytes);
MPISLICE_STANDARD_OP(boost::mpi::bitwise_or, MPI_BOR, integers | bytes);
MPISLICE_STANDARD_OP(boost::mpi::bitwise_xor, MPI_BXOR, integers | bytes);
#undef MPISLICE_STANDARD_OP

// An MPI_Op that calls a functor, for the length of one blocking reduction. MPI passes its
// callback no context, so the functor is found through the calling thread.
template <class Op, class T>
class functor_op {
public:
    explicit functor_op(Op &functor) : functor_(functor), outer_(std::exchange(current, this))
    {
        if (mpi_is_running())
            MPI_Op_create(&apply, boost::mpi::is_commutative<Op, T>::value, &op_);
    }

    functor_op(const functor_op &) = delete;
    functor_op &operator=(const functor_op &) = delete;

    ~functor_op()
    {
        current = outer_;
        if (op_ != MPI_OP_NULL)
            MPI_Op_free(&op_);
    }

    MPI_Op op() const { return op_; }

    // An exception cannot cross MPI's frames, so it waits here until the reduction is over.
    void rethrow() const
    {
        if (thrown_)
            std::rethrow_exception(thrown_);
    }

private:
    static void apply(void *left, void *right, int *count, MPI_Datatype *type) noexcept
    {
        MPS_ASSERT(current, "MPI ran a reduction's functor outside the thread that called it");
        try {
            current->combine(static_cast<T *>(left), static_cast<T *>(right), *count, *type);
        } catch (...) {
            current->thrown_ = std::current_exception();
        }
    }

    void combine(const T *left, T *right, int count, [[maybe_unused]] MPI_Datatype type)
    {
        if constexpr (is_struct<T>) {
            // MPI's own buffers may end where the datatype's members do, short of a whole T.
            MPI_Aint first = 0;
            MPI_Aint size = 0;
            MPI_Type_get_true_extent(type, &first, &size);
            const auto copy = [first, size](void *to, const void *from) {
                std::memcpy(static_cast<char *>(to) + first,
                            static_cast<const char *>(from) + first,
                            static_cast<std::size_t>(size));
            };
            zeroed<T> a, b;
            const bool has_gaps = size != bytes_in(type);
            for (int i = 0; i < count; ++i) {
                copy(a.bytes, left + i);
                copy(b.bytes, right + i);
                const T result = functor_(a.get(), b.get());
                if (has_gaps)
                    copy_members(right + i, std::addressof(result), type);
                else
                    copy(right + i, std::addressof(result));
            }
        } else {
            for (int i = 0; i < count; ++i)
                right[i] = static_cast<T>(functor_(left[i], right[i]));
        }
    }

    static int bytes_in(MPI_Datatype type)
    {
        int bytes = 0;
        MPI_Type_size(type, &bytes);
        return bytes;
    }

    // `to` may be the caller's result, whose other members must stay as they are.
    static void copy_members(T *to, const T *from, MPI_Datatype type)
    {
        int room = 0, packed = 0, unpacked = 0;
        PMPI_Pack_size(1, type, MPI_COMM_SELF, &room);
        const scratch_array<char> buffer(static_cast<std::size_t>(room));
        PMPI_Pack(from, 1, type, buffer.data(), room, &packed, MPI_COMM_SELF);
        PMPI_Unpack(buffer.data(), packed, &unpacked, to, 1, type, MPI_COMM_SELF);
    }

    static inline thread_local functor_op *current = nullptr;

    Op &functor_;
    functor_op *outer_;
    MPI_Op op_ = MPI_OP_NULL;
    std::exception_ptr thrown_;
};

// Calls `post` with the MPI_Op for `op` on the elements of these two slice types.
template <class In, class Out, class Op, class Post>
MPISLICE_INLINE void reduce_with(site where, const char *call, Op &op, Post post)
{
    using in_element = std::remove_const_t<typename plain<In>::element_type>;
    using out_element = typename plain<Out>::element_type;
    using element = std::conditional_t<std::is_void_v<in_element>, out_element, in_element>;
    using operand = typename standard_op<Op>::operand;
    static_assert(std::is_void_v<operand> || std::is_void_v<element> ||
                      std::is_same_v<operand, in_element> || std::is_same_v<operand, out_element>,
                  "the operation is for another type than the elements'");

    if constexpr (std::is_same_v<Op, MPI_Op>) {
        throw_if_failed(where, call, post(op));
    } else if constexpr ((standard_op<Op>::groups & group_of<element>()) != 0) {
        throw_if_failed(where, call, post(standard_op<Op>::op()));
    } else if constexpr (std::is_void_v<element>) {
        static_assert(never<Op>, "a functor needs a slice whose element type is known; "
                                 "in place of ms::none, pass ms::slice<T>()");
    } else if constexpr (boost::mpi::is_mpi_op<Op, element>::value) {
        throw_if_failed(where, call, post(boost::mpi::is_mpi_op<Op, element>::op()));
    } else {
        functor_op<Op, element> wrapped(op);
        throw_if_failed(where, call, post(wrapped.op()));
        wrapped.rethrow();
    }
}

} // namespace mpislice::detail

#endif
