// Whole arrays, cut by ms::share, on intracommunicators. Where there is a root, only its `all`
// counts; the other ranks may pass ms::none or an empty container.
#ifndef MPISLICE_BOOST_WHOLE_ARRAY_HPP
#define MPISLICE_BOOST_WHOLE_ARRAY_HPP

#include <boost/mpi/communicator.hpp>
#include <mpislice/boost/slice.hpp>
#include <mpislice/whole_array.h>

namespace mpislice {

// Rank r's share is rows ms::share(rows, ranks, r).
template <class Source, class Target>
void scatter_rows(const boost::mpi::communicator &comm, Source &&all, Target &&mine, int root,
                  site where = site::here())
{
    const auto &from = detail::to_read(all);
    const auto &to = detail::to_write(std::forward<Target>(mine));
    detail::throw_if_failed(where, "mpislice::scatter_rows",
                            mps_scatter_rows_at(where, from.c_slice(), to.c_slice(), root, comm));
}

template <class Source, class Target>
void gather_rows(const boost::mpi::communicator &comm, Source &&mine, Target &&all, int root,
                 site where = site::here())
{
    const auto &from = detail::to_read(mine);
    const auto &to = detail::to_write(std::forward<Target>(all));
    detail::throw_if_failed(where, "mpislice::gather_rows",
                            mps_gather_rows_at(where, from.c_slice(), to.c_slice(), root, comm));
}

template <class Source, class Target>
void allgather_rows(const boost::mpi::communicator &comm, Source &&mine, Target &&all,
                    site where = site::here())
{
    const auto &from = detail::to_read(mine);
    const auto &to = detail::to_write(std::forward<Target>(all));
    detail::throw_if_failed(where, "mpislice::allgather_rows",
                            mps_allgather_rows_at(where, from.c_slice(), to.c_slice(), comm));
}

// Dimension d is cut by dimension d of the grid, such as a boost::mpi::cartesian_communicator.
template <class Source, class Target>
void scatter_grid(const boost::mpi::communicator &grid, Source &&all, Target &&mine, int root,
                  site where = site::here())
{
    const auto &from = detail::to_read(all);
    const auto &to = detail::to_write(std::forward<Target>(mine));
    detail::throw_if_failed(where, "mpislice::scatter_grid",
                            mps_scatter_grid_at(where, from.c_slice(), to.c_slice(), root, grid));
}

template <class Source, class Target>
void gather_grid(const boost::mpi::communicator &grid, Source &&mine, Target &&all, int root,
                 site where = site::here())
{
    const auto &from = detail::to_read(mine);
    const auto &to = detail::to_write(std::forward<Target>(all));
    detail::throw_if_failed(where, "mpislice::gather_grid",
                            mps_gather_grid_at(where, from.c_slice(), to.c_slice(), root, grid));
}

// Fills the outer `width` layers of the grid's dimensions, edges and corners, from the neighbours.
template <class Target>
void halo_exchange(const boost::mpi::communicator &grid, Target &&padded, std::ptrdiff_t width,
                   site where = site::here())
{
    const auto &cells = detail::to_write(std::forward<Target>(padded));
    detail::throw_if_failed(where, "mpislice::halo_exchange",
                            mps_halo_exchange_at(where, cells.c_slice(), width, grid));
}

} // namespace mpislice

#endif
