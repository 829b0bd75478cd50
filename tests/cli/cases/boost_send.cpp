// Crashes deep inside MPI, below Boost.MPI's templates.
#include <boost/mpi/communicator.hpp>
#include <mpislice/failure.h>

int main()
{
    MPI_Init(nullptr, nullptr);
    mps_watch_signals();
    int into[4];
    MPI_Request request;
    MPI_Irecv(into, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    boost::mpi::communicator().send(0, 0, reinterpret_cast<const int *>(64), 4); // sends
}
