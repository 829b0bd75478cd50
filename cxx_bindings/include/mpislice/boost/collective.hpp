// Collectives. Each is exactly one MPI collective, and no container is ever resized.
//
// `parts` is a container or a braced list with one part for each rank (of the remote group, on an
// intercommunicator). A part is a slice or anything that one is made from, so a vector<T> has one
// element for each rank, and a vector<vector<T>> any number. Only the root's `parts` counts.
//
// `op` is an MPI_Op or a binary functor. The standard functors and Boost's become MPI's own
// operations where MPI has them. Any other, a lambda with captures too, is applied in rank order
// unless boost::mpi::is_commutative says otherwise.
#ifndef MPISLICE_BOOST_COLLECTIVE_HPP
#define MPISLICE_BOOST_COLLECTIVE_HPP

#include <boost/mpi/communicator.hpp>
#include <boost/mpi/inplace.hpp>
#include <mpislice/boost/detail/operation.hpp>
#include <mpislice/boost/detail/part_list.hpp>
#include <mpislice/collective.h>

namespace mpislice {

// The root may pass const elements; the other ranks are refused if they do.
template <class Target>
MPISLICE_INLINE void broadcast(const boost::mpi::communicator &comm, Target &&data, int root,
                               site where = site::here())
{
    static_assert(std::is_const_v<typename detail::slice_of<Target>::element_type> ||
                      !(detail::slice_of<Target>::traits & detail::of_temporary),
                  "cannot receive into a temporary");
    const auto &all = detail::to_read(std::forward<Target>(data));
    detail::throw_if_failed(where, "mpislice::broadcast",
                            mps_bcast_at(where, all.c_slice(), root, comm));
}

// Passing the same elements as `in` and `out` means in place.
template <class Source, class Target, class Op>
MPISLICE_INLINE void reduce(const boost::mpi::communicator &comm, Source &&in, Target &&out, Op op,
                            int root, site where = site::here())
{
    const auto &from = detail::to_read(in);
    const auto &to = detail::to_write(std::forward<Target>(out));
    detail::reduce_with<decltype(from), decltype(to)>(
        where, "mpislice::reduce", op, [&](MPI_Op mpi_op) {
            return mps_reduce_at(where, from.c_slice(), to.c_slice(), mpi_op, root, comm);
        });
}

// For a rank that is not the root.
template <class Source, class Op>
void reduce(const boost::mpi::communicator &comm, Source &&in, Op op, int root,
            site where = site::here())
{
    mpislice::reduce(comm, in, none, std::move(op), root, where);
}

template <class Source, class Target, class Op>
MPISLICE_INLINE void all_reduce(const boost::mpi::communicator &comm, Source &&in, Target &&out,
                                Op op, site where = site::here())
{
    const auto &from = detail::to_read(in);
    const auto &to = detail::to_write(std::forward<Target>(out));
    detail::reduce_with<decltype(from), decltype(to)>(
        where, "mpislice::all_reduce", op, [&](MPI_Op mpi_op) {
            return mps_allreduce_at(where, from.c_slice(), to.c_slice(), mpi_op, comm);
        });
}

// Returns the result, for a value or a container that owns its elements.
template <class Value, class Op>
[[nodiscard]] MPISLICE_INLINE Value all_reduce(const boost::mpi::communicator &comm,
                                               const Value &in, Op op, site where = site::here())
{
    static_assert(detail::slice_of<Value>::traits & detail::of_temporary,
                  "a slice cannot hold the result; use ms::all_reduce(comm, in, out, op)");
    Value out = in;
    mpislice::all_reduce(comm, in, out, std::move(op), where);
    return out;
}

// In place, as `ms::all_reduce(comm, boost::mpi::inplace(data), op)`.
template <class Target, class Op>
void all_reduce(const boost::mpi::communicator &comm, boost::mpi::inplace_t<Target> data, Op op,
                site where = site::here())
{
    mpislice::all_reduce(comm, data.buffer, data.buffer, std::move(op), where);
}

// `counts` has an element count for each rank of the local group; they add up to `in`.
template <class Source, class Target, class Op, class Counts = std::initializer_list<std::size_t>>
void reduce_scatter(const boost::mpi::communicator &comm, Source &&in, Target &&out,
                    const Counts &counts, Op op, site where = site::here())
{
    const auto &from = detail::to_read(in);
    const auto &to = detail::to_write(std::forward<Target>(out));
    const detail::recycled_vector<std::size_t> sizes(std::begin(counts), std::end(counts));
    detail::reduce_with<decltype(from), decltype(to)>(
        where, "mpislice::reduce_scatter", op, [&](MPI_Op mpi_op) {
            return mps_reduce_scatter_at(where, from.c_slice(), to.c_slice(), sizes.data(),
                                         sizes.size(), mpi_op, comm);
        });
}

// The parts may overlap.
template <class Parts = detail::braced_parts, class Target>
void scatter(const boost::mpi::communicator &comm, Parts &&parts, Target &&mine, int root,
             site where = site::here())
{
    const detail::parts_to_read from(parts);
    const auto &to = detail::to_write(std::forward<Target>(mine));
    detail::throw_if_failed(
        where, "mpislice::scatter",
        mps_scatter_at(where, from.data(), from.size(), to.c_slice(), root, comm));
}

// For a rank that is not the root.
template <class Target>
void scatter(const boost::mpi::communicator &comm, Target &&mine, int root,
             site where = site::here())
{
    mpislice::scatter(comm, none, std::forward<Target>(mine), root, where);
}

template <class Source, class Parts = detail::braced_parts>
void gather(const boost::mpi::communicator &comm, Source &&mine, Parts &&parts, int root,
            site where = site::here())
{
    const auto &from = detail::to_read(mine);
    const detail::parts_to_write to(std::forward<Parts>(parts));
    detail::throw_if_failed(where, "mpislice::gather",
                            mps_gather_at(where, from.c_slice(), to.data(), to.size(), root, comm));
}

// For a rank that is not the root.
template <class Source>
void gather(const boost::mpi::communicator &comm, Source &&mine, int root,
            site where = site::here())
{
    mpislice::gather(comm, mine, none, root, where);
}

template <class Source, class Parts = detail::braced_parts>
void all_gather(const boost::mpi::communicator &comm, Source &&mine, Parts &&parts,
                site where = site::here())
{
    const auto &from = detail::to_read(mine);
    const detail::parts_to_write to(std::forward<Parts>(parts));
    detail::throw_if_failed(where, "mpislice::all_gather",
                            mps_allgather_at(where, from.c_slice(), to.data(), to.size(), comm));
}

// out[r] goes to rank r and in[r] comes from it.
template <class Out = detail::braced_parts, class In = detail::braced_parts>
void all_to_all(const boost::mpi::communicator &comm, Out &&out, In &&in, site where = site::here())
{
    const detail::parts_to_read from(out);
    const detail::parts_to_write to(std::forward<In>(in));
    // The C call takes one length for both lists, so it cannot see this.
    const int code =
        from.size() == to.size()
            ? mps_alltoall_at(where, from.data(), to.data(), to.size(), comm)
            : mps_fail_at(where, MPS_KIND_ARGUMENT, MPI_ERR_ARG,
                          "all_to_all: %zu parts to send but %zu to receive; each list needs one "
                          "for every rank (of the remote group, on an intercommunicator)",
                          from.size(), to.size());
    detail::throw_if_failed(where, "mpislice::all_to_all", code);
}

} // namespace mpislice

#endif
