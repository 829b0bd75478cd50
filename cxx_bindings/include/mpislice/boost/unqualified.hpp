// An unqualified call finds Boost's collectives too, through the communicator. For the arguments
// below Boost's templates would be the closer match, so these are closer still. Should a slice
// reach Boost anyway, slice::serialize stops the build.
#ifndef MPISLICE_BOOST_UNQUALIFIED_HPP
#define MPISLICE_BOOST_UNQUALIFIED_HPP

#include <mpislice/boost/collective.hpp>

#include <utility>
#include <vector>

namespace mpislice {

template <class T, unsigned Traits>
void broadcast(const boost::mpi::communicator &comm, slice<T, Traits> &data, int root,
               site where = site::here())
{
    mpislice::broadcast(comm, mpislice::whole(data), root, where);
}

template <class T, unsigned Traits>
void broadcast(const boost::mpi::communicator &comm, const slice<T, Traits> &data, int root,
               site where = site::here())
{
    mpislice::broadcast(comm, mpislice::whole(data), root, where);
}

template <class T, unsigned Traits, class Op>
void reduce(const boost::mpi::communicator &comm, const slice<T, Traits> &in, slice<T, Traits> &out,
            Op op, int root, site where = site::here())
{
    mpislice::reduce(comm, in, std::as_const(out), std::move(op), root, where);
}

template <class T, unsigned Traits, class Op>
void reduce(const boost::mpi::communicator &comm, const slice<T, Traits> &in, Op op, int root,
            site where = site::here())
{
    mpislice::reduce(comm, in, none, std::move(op), root, where);
}

template <class T, unsigned Traits, class Op>
void all_reduce(const boost::mpi::communicator &comm, const slice<T, Traits> &in,
                slice<T, Traits> &out, Op op, site where = site::here())
{
    mpislice::all_reduce(comm, in, std::as_const(out), std::move(op), where);
}

template <class T, unsigned Traits, class Op>
void all_reduce(const boost::mpi::communicator &comm, boost::mpi::inplace_t<slice<T, Traits>> data,
                Op op, site where = site::here())
{
    mpislice::all_reduce(comm, data.buffer, std::as_const(data.buffer), std::move(op), where);
}

template <class T, unsigned Traits>
void scatter(const boost::mpi::communicator &comm, const std::vector<slice<T, Traits>> &parts,
             slice<T, Traits> &mine, int root, site where = site::here())
{
    mpislice::scatter(comm, parts, std::as_const(mine), root, where);
}

template <class T, unsigned Traits>
void scatter(const boost::mpi::communicator &comm, slice<T, Traits> &mine, int root,
             site where = site::here())
{
    mpislice::scatter(comm, none, mine, root, where);
}

template <class T, unsigned Traits>
void gather(const boost::mpi::communicator &comm, const slice<T, Traits> &mine,
            std::vector<slice<T, Traits>> &parts, int root, site where = site::here())
{
    mpislice::gather(comm, mine, std::as_const(parts), root, where);
}

template <class T, unsigned Traits>
void gather(const boost::mpi::communicator &comm, const slice<T, Traits> &mine, int root,
            site where = site::here())
{
    mpislice::gather(comm, mine, none, root, where);
}

template <class T, unsigned Traits>
void all_gather(const boost::mpi::communicator &comm, const slice<T, Traits> &mine,
                std::vector<slice<T, Traits>> &parts, site where = site::here())
{
    mpislice::all_gather(comm, mine, std::as_const(parts), where);
}

template <class T, unsigned Traits>
void all_to_all(const boost::mpi::communicator &comm, const std::vector<slice<T, Traits>> &out,
                std::vector<slice<T, Traits>> &in, site where = site::here())
{
    mpislice::all_to_all(comm, out, std::as_const(in), where);
}

} // namespace mpislice

#endif
