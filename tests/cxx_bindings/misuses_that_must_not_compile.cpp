// Each line holds a call that must compile, a twin that must not, and part of the reason given.
// A compiler reports each instantiation once, so no two twins may share their types.
#include <mpislice/boost.hpp>

#include <boost/multi_array.hpp>

#include <string>

#ifdef MISUSE
#define TWINS(good, bad, reason) bad
#else
#define TWINS(good, bad, reason) good
#endif

namespace ms = mpislice;
using std::vector;

struct point {
    int x, y;
};

template <class T>
T &a();

template <class T>
T temporary();

// clang-format off
void calls(const boost::mpi::communicator &w)
{
    TWINS(ms::send(w, 1, 0, ms::view(a<double *>(), 3)), ms::send(w, 1, 0, a<double *>()), "a pointer has no size");
    TWINS(ms::rows(a<int[4]>(), 0, 1), ms::rows(a<int *>(), 0, 1), "a pointer has no size");
    TWINS(ms::row_ptrs(a<float **>(), 2, 2), ms::view(a<float **>(), 2, 2), "pointers cannot be elements");
    TWINS(ms::view(a<long *>(), 2), ms::view(a<long *>(), 2.5), "extents must be integers");
    TWINS(ms::whole(a<int[2][2][2][2]>()), ms::whole(a<int[2][2][2][2][2]>()), "at most 4 dimensions");
    TWINS(ms::whole(a<vector<char>>()), ms::whole(a<vector<bool>>()), "holds bits");
    TWINS(ms::whole(a<vector<vector<int>>>()), ms::whole(a<vector<vector<vector<int>>>>()), "their own bytes");
    TWINS(ms::whole(a<char[8]>()), ms::whole(a<std::string>()), "their own bytes");
    TWINS(ms::send(w, 1, 0, ms::typed(a<point>(), MPI_2INT)), ms::send(w, 1, 0, a<point>()), "no MPI datatype");
    TWINS(ms::recv(w, 1, 0, a<int[3]>()), ms::recv(w, 1, 0, a<const int[3]>()), "into const");
    TWINS(ms::recv(w, 1, 0, a<vector<int>>()), ms::recv(w, 1, 0, a<const vector<int>>()), "into const");
    TWINS(ms::recv(w, 1, 0, a<vector<vector<int>>>()), ms::recv(w, 1, 0, a<const vector<vector<int>>>()), "into const");
    TWINS(a<ms::request>() = ms::irecv(w, 1, 0, ms::view(a<short *>(), 1)), a<ms::request>() = ms::irecv(w, 1, 0, ms::view(a<const short *>(), 1)), "into const");
    TWINS(ms::gather(w, 1L, a<vector<long>>(), 0), ms::gather(w, 1L, a<const vector<long>>(), 0), "into const");
    TWINS(ms::recv(w, 1, 0, a<vector<float>>()), ms::recv(w, 1, 0, temporary<vector<float>>()), "into a temporary");
    TWINS(ms::all_gather(w, 1U, a<vector<unsigned>>()), ms::all_gather(w, 1U, temporary<vector<unsigned>>()), "into a temporary");
    TWINS(ms::send(w, 1, 0, temporary<vector<int>>()), a<ms::request>() = ms::isend(w, 1, 0, temporary<vector<int>>()), "would be gone");
    TWINS(a<ms::request>() = ms::isend(w, 1, 0, a<int>()), a<ms::request>() = ms::isend(w, 1, 0, 5), "would be gone");
    TWINS(ms::send(w, 1, 0, ms::rows(temporary<vector<char>>(), 0, 1)), a<ms::request>() = ms::isend(w, 1, 0, ms::rows(temporary<vector<char>>(), 0, 1)), "would be gone");
    TWINS(a<ms::request>() = ms::isend(w, 1, 0, ms::view(a<vector<long>>(), 1)), a<ms::request>() = ms::isend(w, 1, 0, ms::view(temporary<vector<long>>(), 1)), "would be gone");
    TWINS((a<ms::request>() = ms::isend(w, 1, 0, temporary<boost::multi_array_ref<int, 2>>())), (a<ms::request>() = ms::isend(w, 1, 0, temporary<boost::multi_array<int, 2>>())), "would be gone");
    TWINS(a<ms::slice<const int>>() = a<int[2]>(), a<ms::slice<int>>() = a<const int[2]>(), "lose its const");
    TWINS(a<ms::slice<float>>() = a<vector<float>>(), a<ms::slice<float>>() = temporary<vector<float>>(), "cannot be kept");
    TWINS(a<ms::request>() = temporary<ms::request>(), a<ms::request>() = a<ms::request>(), "deleted");
    TWINS(ms::wait_all(a<vector<ms::request>>()), boost::mpi::wait_all(a<ms::request *>(), a<ms::request *>()), "trivial");
    TWINS(ms::all_reduce(w, a<double>(), a<double>(), std::plus<double>()), ms::all_reduce(w, a<double>(), a<double>(), std::plus<int>()), "another type");
    TWINS(ms::send(w, 1, 0, ms::rows(a<int[2]>(), 0, 1)), w.send(1, 0, ms::rows(a<int[2]>(), 0, 1)), "use the ms:: call");
    TWINS(broadcast(w, a<ms::slice<long>>(), 0), boost::mpi::broadcast(w, a<ms::slice<long>>(), 0), "use the ms:: call");
    TWINS(mps_send(MPS_ARRAY(a<int[2]>()), 1, 0, w), mps_send(MPS_ARRAY(a<int *>()), 1, 0, w), "needs a real array");
}
// clang-format on
