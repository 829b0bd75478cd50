// A Boost request inside an mpislice::request. It is completed through Boost, never through its
// MPI handle: it may have an archive to unpack, or may post its receive only when it is tested.
#ifndef MPISLICE_BOOST_DETAIL_BOOST_REQUEST_HPP
#define MPISLICE_BOOST_DETAIL_BOOST_REQUEST_HPP

#include <boost/mpi/request.hpp>
#include <mpislice/boost/error.hpp>
#include <mpislice/request.h>

#include <exception>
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
    bool active() const { return has_ended() || inner_.active(); }

    // Makes progress. The outcome is kept for wait(), so that test_all can be all or nothing.
    bool is_ready()
    {
        try {
            if (!has_ended())
                status_ = inner_.test();
        } catch (const std::exception &) {
            failure_ = std::current_exception();
        }
        return has_ended() || !inner_.active();
    }

    boost::mpi::status wait()
    {
        if (failure_)
            std::rethrow_exception(failure_);
        if (status_)
            return *status_;
        return inner_.active() ? inner_.wait() : empty_status();
    }

    // Open MPI 4.1 crashes on a second MPI_Cancel of a receive.
    void cancel()
    {
        if (has_ended() || !inner_.active() || std::exchange(is_cancelled_, true))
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
        if (const auto handle = request->inner_.trivial(); handle && !request->is_cancelled_)
            MPI_Cancel(&*handle);
        static_cast<void>(request.release()); // NOLINT(bugprone-unused-return-value)
    }

private:
    bool has_ended() const { return status_ || failure_; }

    boost::mpi::request inner_;
    boost::optional<boost::mpi::status> status_;
    std::exception_ptr failure_;
    bool is_cancelled_ = false;
};

} // namespace mpislice::detail

#endif
