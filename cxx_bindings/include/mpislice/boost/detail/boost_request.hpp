// A Boost request inside an mpislice::request. It is completed through Boost, never through its
// MPI handle: it may have an archive to unpack, or may post its receive only when it is tested.
#ifndef MPISLICE_BOOST_DETAIL_BOOST_REQUEST_HPP
#define MPISLICE_BOOST_DETAIL_BOOST_REQUEST_HPP

#include <boost/mpi/request.hpp>
#include <mpislice/boost/error.hpp>
#include <mpislice/request.h>

#include <memory>
#include <utility>

namespace mpislice::detail {

// What MPI reports for a request that is not active.
inline boost::mpi::status empty_status()
{
    MPI_Request null = MPI_REQUEST_NULL;
    MPI_Status status{};
    PMPI_Wait(&null, &status);
    return status;
}

class boost_request {
public:
    explicit boost_request(boost::mpi::request inner) : inner_(std::move(inner)) {}

    // False too if it was completed through another copy of the Boost request.
    bool active() const { return status_ || inner_.active(); }

    // Makes progress. The status is kept for wait(), so that test_all can be all or nothing.
    bool is_ready()
    {
        if (!status_)
            status_ = inner_.test();
        return status_ || !inner_.active();
    }

    boost::mpi::status wait()
    {
        if (status_)
            return *status_;
        return inner_.active() ? inner_.wait() : empty_status();
    }

    void cancel()
    {
        if (status_ || !inner_.active())
            return;
        // Through a copy: Boost's cancel() drops the archive that a send may still be reading.
        boost::mpi::request(inner_).cancel();
        if (!inner_.active()) {
            status_ = empty_status();
            MPI_Status_set_cancelled(&static_cast<MPI_Status &>(*status_), 1);
        }
    }

    // A send may go on reading the archive that its request owns, so that is never freed.
    static void abandon(std::unique_ptr<boost_request> request)
    {
        if (!request->inner_.active() || !mpi_is_running())
            return;
        if (const auto handle = request->inner_.trivial())
            MPI_Cancel(&*handle);
        static_cast<void>(request.release()); // NOLINT(bugprone-unused-return-value)
    }

private:
    boost::mpi::request inner_;
    boost::optional<boost::mpi::status> status_;
};

} // namespace mpislice::detail

#endif
