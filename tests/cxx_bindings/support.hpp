// Every rank runs every test case. Those for a pair use ranks 0 and 1, or a rank and itself.
#ifndef TESTS_CXX_BINDINGS_SUPPORT_HPP
#define TESTS_CXX_BINDINGS_SUPPORT_HPP

#include <boost/test/unit_test.hpp>
#include <mpislice/boost.hpp>

#include <numeric>
#include <string>
#include <vector>

namespace mpi = boost::mpi;
namespace ms = mpislice;

using ints = std::vector<int>;

struct job {
    mpi::communicator world{MPI_COMM_WORLD, mpi::comm_duplicate};
    mpi::communicator self{MPI_COMM_SELF, mpi::comm_duplicate};
    const int rank = world.rank();
    const int ranks = world.size();

    // What a plain MPI receive gets when `data` is sent.
    template <class T = int, class Source>
    std::vector<T> on_the_wire(const Source &data, MPI_Datatype type = MPI_INT) const
    {
        std::vector<T> got(100);
        MPI_Request receive = MPI_REQUEST_NULL;
        MPI_Status status;
        int count = 0;
        ms::request send = ms::isend(self, 0, 0, data);
        MPI_Irecv(got.data(), 100, type, 0, 0, self, &receive);
        MPI_Wait(&receive, &status);
        send.wait();
        MPI_Get_count(&status, type, &count);
        got.resize(count);
        return got;
    }

    template <class Source, class Target>
    void copy(const Source &from, Target &&to) const
    {
        ms::sendrecv(self, 0, 0, from, 0, 0, std::forward<Target>(to));
    }
};

inline ints counting(int count, int first = 0)
{
    ints values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

// The message of the error that `call` throws, or "" if it throws none.
template <class Call>
std::string refusal_of(Call call)
{
    try {
        call();
    } catch (const ms::error &error) {
        return error.what();
    }
    return "";
}

inline void check_holds(const std::string &message, const std::string &text, int line)
{
    BOOST_CHECK_MESSAGE(!message.empty() && message.find(text) != std::string::npos,
                        "line " << line << ": \"" << message << "\" lacks \"" << text << '"');
}

#define CHECK_REFUSED(text, ...) check_holds(refusal_of([&] { __VA_ARGS__; }), text, __LINE__)
#define CHECK_SAME(actual, ...) BOOST_CHECK((actual) == (__VA_ARGS__))

// Its serialize() leaves out the first member and the last.
struct particle {
    double cached;
    int id;
    double mass;
    int mark;

    template <class Archive>
    void serialize(Archive &archive, unsigned)
    {
        archive &id &mass;
    }
};
BOOST_IS_MPI_DATATYPE(particle)

#endif
