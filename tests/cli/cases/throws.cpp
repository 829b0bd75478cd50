// throws WAY: ends by an exception that nothing catches.
#include <mpislice/failure.h>

#include <exception>
#include <stdexcept>
#include <string>

__attribute__((noinline)) static void check(const std::string &way)
{
    if (way == "rethrown")
        std::rethrow_exception(std::make_exception_ptr(std::runtime_error(way)));
    throw std::runtime_error(way);
}

__attribute__((noinline)) static void promise_not_to_throw(const std::string &way) noexcept
{
    check(way);
}

int main(int, char **argv)
{
    mps_watch_signals();
    const std::string way = argv[1];
    if (way == "forbidden")
        promise_not_to_throw(way);
    check(way);
}
