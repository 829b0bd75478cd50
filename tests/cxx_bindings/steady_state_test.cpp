#include "support.hpp"

#include <cstdlib>
#include <new>
#include <thread>

namespace {

thread_local long allocations, deallocations;

template <class Exchange>
long allocations_once_warm(Exchange exchange)
{
    exchange(0);
    const long before = allocations;
    for (int step = 1; step < 5; step++)
        exchange(step);
    return allocations - before;
}

} // namespace

void *operator new(std::size_t size, const std::nothrow_t &) noexcept
{
    allocations++;
    return std::malloc(size ? size : 1);
}

void *operator new(std::size_t size)
{
    void *const memory = operator new(size, std::nothrow);
    return memory ? memory : throw std::bad_alloc();
}

void operator delete(void *memory) noexcept
{
    deallocations++;
    std::free(memory);
}

void operator delete(void *memory, std::size_t) noexcept
{
    operator delete(memory);
}

BOOST_FIXTURE_TEST_SUITE(steady_state, job)

BOOST_AUTO_TEST_CASE(a_repeated_exchange_of_runs_and_rows_allocates_nothing)
{
    std::vector<ints> from(500, ints(2, 7)), to(500, ints(2));
    std::vector<ms::range> ranges(100);
    std::vector<ms::slice<int>> out(ranks), in(ranks);
    const auto exchange = [&](int step) {
        for (int peer = 0; peer < ranks; peer++) {
            for (int i = 0; i < 100; i++)
                ranges[i] = {100 * peer + i, 100 * peer + i + (i + step) % 2};
            out[peer] = in[peer] = {};
            out[peer] = ms::runs(from, ranges);
            in[peer] = ms::runs(to, ranges);
        }
        ms::all_to_all(world, out, in);
    };
    CHECK_SAME(allocations_once_warm(exchange), 0);
    CHECK_SAME(to[0], ints{7, 7});
}

BOOST_AUTO_TEST_CASE(more_lists_than_a_thread_remembers_allocate_nothing)
{
    const int cell[1] = {};
    const std::vector<ms::range> ranges(310'000);
    const auto select_all = [&](int) {
        for (std::size_t list = 0; list < 23; list++)
            ms::runs(cell, &ranges[list], list < 20 ? 40'000 : 300'000);
    };
    long count = -1;
    std::thread([&] { count = allocations_once_warm(select_all); }).join();
    CHECK_SAME(count, 0);
}

BOOST_AUTO_TEST_CASE(storage_of_an_earlier_size_gives_way)
{
    const int cell[1] = {};
    const std::vector<ms::range> ranges(40'000);
    const auto select = [&](int) { ms::runs(cell, ranges.data(), 4); };
    long count = -1;
    std::thread([&] {
        // Half are remembered, and half fill the spares.
        std::vector<ms::slice<const int>> of_1_mib(32);
        for (std::size_t i = 0; i < of_1_mib.size(); i++)
            of_1_mib[i] = ms::runs(cell, &ranges[i], 35'000);
        of_1_mib.clear();
        count = allocations_once_warm(select);
    }).join();
    CHECK_SAME(count, 0);
}

BOOST_AUTO_TEST_CASE(waiting_again_for_many_requests_allocates_nothing)
{
    ints in(100), out = counting(100);
    std::vector<ms::request> all;
    const auto exchange = [&](int) {
        all.clear();
        for (int i = 0; i < 100; i++) {
            all.push_back(ms::irecv(self, 0, i, in[i]));
            all.push_back(ms::isend(self, 0, i, out[i]));
        }
        ms::wait_all(all);
    };
    CHECK_SAME(allocations_once_warm(exchange), 0);
    CHECK_SAME(in, out);
}

BOOST_AUTO_TEST_CASE(a_thread_frees_its_spare_storage_and_a_slice_may_outlive_it)
{
    struct leak_check {
        long &leaked;
        long before = allocations - deallocations;
        ~leak_check() { leaked = allocations - deallocations - before; }
    };
    struct late_selection {
        const ints &source;
        const std::vector<ms::range> &ranges;
        ~late_selection() { ms::runs(source, ranges); } // NOLINT(bugprone-exception-escape)
    };
    const ints v = counting(9);
    const std::vector<ms::range> long_list(20, {3, 4});
    ms::slice<const int> survivor, long_survivor;
    long leaked = 1;
    std::thread([&] { survivor = ms::runs(v, {{7, 9}, {0, 1}}); }).join();
    std::thread([&] { long_survivor = ms::runs(v, long_list); }).join();
    std::thread([&] {
        static thread_local const leak_check last_to_end{leaked};
        static thread_local const late_selection after_the_cleanup{v, long_list};
        static thread_local ms::slice<const int> ends_after_the_cleanup;
        ends_after_the_cleanup = ms::runs(v, {{0, 1}});
        ms::runs(v, {{1, 2}});
        ms::runs(v, long_list);
    }).join();
    CHECK_SAME(on_the_wire(survivor), ints{7, 8, 0});
    CHECK_SAME(on_the_wire(long_survivor), ints(20, 3));
    CHECK_SAME(leaked, -1); // std::thread's own state came from this thread
}

BOOST_AUTO_TEST_SUITE_END()
