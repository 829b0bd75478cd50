// Call sites, and the exception that a failed check throws.
#ifndef MPISLICE_BOOST_ERROR_HPP
#define MPISLICE_BOOST_ERROR_HPP

#include <boost/mpi/environment.hpp>
#include <boost/mpi/exception.hpp>
#include <mpislice/failure.h>

#include <string>
#include <utility>

// For the path of a contiguous call, which must fold into its caller.
#define MPISLICE_INLINE inline __attribute__((always_inline))

namespace mpislice {

// The line that a failure is reported against. A wrapper of your own can take
// `ms::site where = ms::site::here()` and pass it on, so that its caller's line is reported.
class site {
public:
    static constexpr site here(const char *file = __builtin_FILE(), int line = __builtin_LINE())
    {
        return {file, line};
    }

    constexpr mps_site with(mps_policy policy) const { return {file_, line_, policy}; }
    constexpr operator mps_site() const { return with(MPS_RETURN); }

private:
    constexpr site(const char *file, int line) : file_(file), line_(line) {}

    const char *file_;
    int line_;
};

// The failure is in the log by the time this is thrown. what() is the file, the line and the
// message; routine() names the call, and error_class() is MPI's class for it.
class error : public boost::mpi::exception {
public:
    error(const char *call, int code, std::string text) : boost::mpi::exception(call, code)
    {
        message = std::move(text);
    }
};

// Logs a backtrace when the process crashes or the launcher tears it down.
inline void watch_signals()
{
    mps_watch_signals();
}

// The policy of the C calls, and of a request that is destroyed while pending. Every other failure
// in these bindings throws.
inline void on_failure(mps_policy policy)
{
    mps_on_failure(policy);
}

// The message of this thread's last failure, or "".
inline const char *last_error()
{
    return mps_last_error();
}

namespace detail {

inline bool mpi_is_running()
{
    return boost::mpi::environment::initialized() && !boost::mpi::environment::finalized();
}

[[noreturn]] inline __attribute__((cold)) void throw_last_error(mps_site where, const char *call,
                                                                int code)
{
    // Boost's exception asks MPI for the code's text, so it cannot be built without MPI.
    if (!mpi_is_running())
        mps_abort();
    throw error(call, code,
                std::string(where.file) + ":" + std::to_string(where.line) + ": " +
                    mps_last_error());
}

MPISLICE_INLINE void throw_if_failed(site where, const char *call, int code)
{
    if (__builtin_expect(code != MPI_SUCCESS, 0))
        throw_last_error(where, call, code);
}

} // namespace detail
} // namespace mpislice

#endif
