// Sending and receiving. A slice travels as one plain message, so the peer may use Boost's
// `(pointer, n)` calls or MPI's own. A vector is never resized.
#ifndef MPISLICE_BOOST_POINT_TO_POINT_HPP
#define MPISLICE_BOOST_POINT_TO_POINT_HPP

#include <boost/mpi/communicator.hpp>
#include <mpislice/boost/request.hpp>
#include <mpislice/boost/slice.hpp>
#include <mpislice/point_to_point.h>

namespace mpislice {

namespace detail {

// A slice is passed where it lies, and a status filled where it lies, because a copy of what has
// just been stored stalls the processor.
template <class Slice>
MPISLICE_INLINE decltype(auto) c_form(const Slice &given)
{
    if constexpr (is_struct<typename Slice::element_type>)
        return given.c_slice();
    else
        return (given.selection_);
}

// Valid to the end of the full expression.
MPISLICE_INLINE const mps_slice *address_of(const mps_slice &temporary)
{
    return &temporary;
}

} // namespace detail

template <class Source>
MPISLICE_INLINE void send(const boost::mpi::communicator &comm, int dest, int tag, Source &&data,
                          site where = site::here())
{
    const auto &out = detail::to_read(data);
    detail::throw_if_failed(
        where, "mpislice::send",
        mps_send_at(where, detail::address_of(detail::c_form(out)), dest, tag, comm));
}

// The message must fill the slice exactly.
template <class Target>
MPISLICE_INLINE boost::mpi::status recv(const boost::mpi::communicator &comm, int source, int tag,
                                        Target &&data, site where = site::here())
{
    const auto &in = detail::to_write(std::forward<Target>(data));
    boost::mpi::status status;
    detail::throw_if_failed(where, "mpislice::recv",
                            mps_recv_at(where, detail::address_of(detail::c_form(in)), source, tag,
                                        comm, detail::raw(status)));
    return status;
}

// A shorter message fills the first elements and leaves the rest untouched.
template <class Target>
MPISLICE_INLINE boost::mpi::status recv_upto(const boost::mpi::communicator &comm, int source,
                                             int tag, Target &&data, site where = site::here())
{
    const auto &in = detail::to_write(std::forward<Target>(data));
    boost::mpi::status status;
    detail::throw_if_failed(where, "mpislice::recv_upto",
                            mps_recv_upto_at(where, detail::address_of(detail::c_form(in)), source,
                                             tag, comm, detail::raw(status)));
    return status;
}

template <class Source, class Target>
MPISLICE_INLINE boost::mpi::status sendrecv(const boost::mpi::communicator &comm, int dest,
                                            int out_tag, Source &&out_data, int source, int in_tag,
                                            Target &&in_data, site where = site::here())
{
    const auto &out = detail::to_read(out_data);
    const auto &in = detail::to_write(std::forward<Target>(in_data));
    boost::mpi::status status;
    detail::throw_if_failed(where, "mpislice::sendrecv",
                            mps_sendrecv_at(where, detail::address_of(detail::c_form(out)), dest,
                                            out_tag, detail::address_of(detail::c_form(in)), source,
                                            in_tag, comm, detail::raw(status)));
    return status;
}

// The nonblocking forms post at once. The elements must outlive the request; the slice need not.
template <class Source>
[[nodiscard]] MPISLICE_INLINE request isend(const boost::mpi::communicator &comm, int dest, int tag,
                                            Source &&data, site where = site::here())
{
    const auto &out = detail::to_hold(std::forward<Source>(data));
    mps_request handle = nullptr;
    detail::throw_if_failed(
        where, "mpislice::isend",
        mps_isend_at(where, detail::address_of(detail::c_form(out)), dest, tag, comm, &handle));
    return request(handle, where);
}

template <class Target>
[[nodiscard]] MPISLICE_INLINE request irecv(const boost::mpi::communicator &comm, int source,
                                            int tag, Target &&data, site where = site::here())
{
    const auto &in = detail::to_write(std::forward<Target>(data));
    mps_request handle = nullptr;
    detail::throw_if_failed(
        where, "mpislice::irecv",
        mps_irecv_at(where, detail::address_of(detail::c_form(in)), source, tag, comm, &handle));
    return request(handle, where);
}

template <class Target>
[[nodiscard]] MPISLICE_INLINE request irecv_upto(const boost::mpi::communicator &comm, int source,
                                                 int tag, Target &&data, site where = site::here())
{
    const auto &in = detail::to_write(std::forward<Target>(data));
    mps_request handle = nullptr;
    detail::throw_if_failed(where, "mpislice::irecv_upto",
                            mps_irecv_upto_at(where, detail::address_of(detail::c_form(in)), source,
                                              tag, comm, &handle));
    return request(handle, where);
}

} // namespace mpislice

#endif
