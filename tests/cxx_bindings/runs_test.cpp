// A list that comes again is compared with its last copy, and calls know that copy by its seal.
#include "support.hpp"

#include <list>
#include <thread>

namespace {

using range_list = std::vector<ms::range>;

constexpr int calls_to_a_plan = 12;

range_list every_third(int runs, int first = 0)
{
    range_list ranges;
    for (int lo = first; lo < first + 3 * runs; lo += 3)
        ranges.push_back({lo, lo + 1});
    return ranges;
}

template <class Ranges>
ints rows_in(const Ranges &ranges)
{
    ints rows;
    for (const auto &[lo, hi] : ranges)
        for (auto row = lo; row < hi; row++)
            rows.push_back(static_cast<int>(row));
    return rows;
}

template <class Ranges>
void check_each_change_is_seen(const job &on, Ranges ranges)
{
    const ints v = counting(200);
    const auto check = [&] {
        for (int call = 0; call < calls_to_a_plan; call++)
            CHECK_SAME(on.on_the_wire(ms::runs(v, ranges)), rows_in(ranges));
    };
    for (auto &[lo, hi] : ranges) {
        check();
        hi++;
        check();
        lo++;
    }
    check();
    ranges.pop_back();
    check();
}

std::ptrdiff_t serial_of(const ms::range *ranges, std::size_t n)
{
    const int cell[1] = {};
    return ms::runs(cell, ranges, n).selection_.asked.lo;
}

// Selects overlapping lists in turn, twice, and counts those whose copy served again.
int count_remembered(const ms::range *first, std::size_t lists, std::size_t runs)
{
    std::vector<std::ptrdiff_t> serials(lists);
    int count = 0;
    for (std::size_t i = 0; i < lists; i++)
        serials[i] = serial_of(first + i, runs);
    for (std::size_t i = 0; i < lists; i++)
        count += serial_of(first + i, runs) == serials[i];
    return count;
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(lists_of_runs, job)

BOOST_AUTO_TEST_CASE(a_change_anywhere_in_a_list_is_seen)
{
    for (const int runs : {11, 12, 21}) {
        std::vector<std::pair<int, int>> pairs;
        for (const auto &[lo, hi] : every_third(runs))
            pairs.emplace_back(lo, hi);
        const range_list ranges = every_third(runs);
        check_each_change_is_seen(*this, ranges);
        check_each_change_is_seen(*this, pairs);
        check_each_change_is_seen(*this, std::list<ms::range>(ranges.begin(), ranges.end()));
    }
}

BOOST_AUTO_TEST_CASE(a_slice_keeps_its_copy_when_the_list_changes_and_many_others_come)
{
    const ints v = counting(400);
    range_list ranges = every_third(20);
    const auto first = ms::runs(v, ranges);
    ranges.back().hi++;
    const auto second = ms::runs(v, ranges);
    std::vector<range_list> others;
    for (int shift = 0; shift < 200; shift++) {
        others.push_back(every_third(20, shift));
        CHECK_SAME(on_the_wire(ms::runs(v, others.back())), rows_in(others.back()));
    }
    CHECK_SAME(on_the_wire(first), rows_in(every_third(20)));
    CHECK_SAME(on_the_wire(second), rows_in(ranges));
}

BOOST_AUTO_TEST_CASE(a_known_list_is_checked_against_each_array)
{
    const range_list ranges = every_third(20);
    ints v = counting(58);
    for (int call = 0; call < calls_to_a_plan; call++)
        CHECK_SAME(on_the_wire(ms::runs(v, ranges)), rows_in(ranges));
    v.pop_back();
    CHECK_REFUSED("[57, 58)", on_the_wire(ms::runs(v, ranges)));
}

BOOST_AUTO_TEST_CASE(a_known_list_of_a_table_keeps_the_table_alive)
{
    const range_list ranges = every_third(20);
    std::vector<ints> table, other(60, ints{-1});
    const ints flat = counting(60);
    for (const int row : flat)
        table.push_back({row});
    CHECK_SAME(on_the_wire(ms::runs(flat, ranges)), rows_in(ranges));
    const auto selected = ms::runs(table, ranges);
    CHECK_SAME(on_the_wire(ms::runs(other, ranges)), ints(20, -1));
    CHECK_SAME(on_the_wire(selected), rows_in(ranges));
}

BOOST_AUTO_TEST_CASE(a_thread_remembers_64_lists_of_16_mib_in_all)
{
    constexpr std::size_t in_8_mib = (1 << 19) - 2; // a copy has a header
    const range_list ranges(1 << 20);
    const auto remembered_of = [&](std::size_t lists, std::size_t runs) {
        int count = 0;
        std::thread([&] { count = count_remembered(ranges.data(), lists, runs); }).join();
        return count;
    };
    CHECK_SAME(remembered_of(64, 12), 64);
    CHECK_SAME(remembered_of(200, 12), 64);
    CHECK_SAME(remembered_of(3, in_8_mib), 2);
    CHECK_SAME(remembered_of(2, in_8_mib + 1), 1);
    CHECK_SAME(remembered_of(1, ranges.size()), 0);
}

BOOST_AUTO_TEST_CASE(lists_that_no_longer_come_give_way)
{
    const range_list old(1 << 19), fresh(1 << 19);
    const auto remembered_after = [&](int rounds, std::size_t lists, std::size_t runs) {
        int count = 0;
        std::thread([&] {
            count_remembered(old.data(), lists, runs);
            for (int round = 0; round < rounds; round++)
                count = count_remembered(fresh.data(), lists, runs);
        }).join();
        return count;
    };
    CHECK_SAME(remembered_after(7, 64, 12), 0);
    CHECK_SAME(remembered_after(9, 64, 12), 64);
    CHECK_SAME(remembered_after(3, 1, 1 << 19), 0);
    CHECK_SAME(remembered_after(5, 1, 1 << 19), 1);
}

BOOST_AUTO_TEST_CASE(a_list_that_keeps_coming_outlasts_any_others)
{
    const range_list ranges(4000);
    std::ptrdiff_t first = 0, last = 1;
    std::thread([&] {
        first = serial_of(ranges.data(), 12);
        for (std::size_t other = 1; other < 3000; other++) {
            serial_of(&ranges[other], 12);
            last = serial_of(ranges.data(), 12);
        }
    }).join();
    CHECK_SAME(last, first);
}

BOOST_AUTO_TEST_CASE(a_list_may_be_volatile)
{
    volatile int pairs[12][2] = {{3, 5}};
    const ints v = counting(9);
    CHECK_SAME(on_the_wire(ms::runs(v, pairs)), ints{3, 4});
}

BOOST_AUTO_TEST_SUITE_END()
