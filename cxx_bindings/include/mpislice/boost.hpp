// Checked slices for Boost.MPI. This header includes all the parts, Boost.MPI and the C interface.
//
// Each call takes a slice, or anything that a slice is made from. It refuses what its C namesake
// refuses, by logging the failure and throwing mpislice::error. Its last parameter is the caller's
// file and line, which fills itself in.
#ifndef MPISLICE_BOOST_HPP
#define MPISLICE_BOOST_HPP

#include <boost/mpi.hpp>

#include <mpislice/boost/collective.hpp>
#include <mpislice/boost/error.hpp>
#include <mpislice/boost/point_to_point.hpp>
#include <mpislice/boost/request.hpp>
#include <mpislice/boost/request_lists.hpp>
#include <mpislice/boost/select.hpp>
#include <mpislice/boost/slice.hpp>
#include <mpislice/boost/unqualified.hpp>
#include <mpislice/boost/whole_array.hpp>
#include <mpislice/mpislice.h>

#endif
