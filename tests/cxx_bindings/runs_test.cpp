// A list that comes again is compared with its last copy, and calls know that copy by its seal.
#include "support.hpp"

#include <list>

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
    const range_list ranges((1 << 20) + 1);
    const auto is_remembered_among = [&](std::size_t lists, std::size_t runs) {
        for (std::size_t i = 0; i < 64; i++) // takes all the places
            serial_of(&ranges[1000 + i], 12);
        const std::ptrdiff_t serial = serial_of(ranges.data(), runs);
        for (std::size_t i = 1; i < lists; i++)
            serial_of(&ranges[i], runs);
        return serial_of(ranges.data(), runs) == serial;
    };
    BOOST_CHECK(is_remembered_among(64, 12));
    BOOST_CHECK(!is_remembered_among(65, 12));
    BOOST_CHECK(is_remembered_among(2, 1 << 19));
    BOOST_CHECK(!is_remembered_among(2, (1 << 19) + 1));
    BOOST_CHECK(!is_remembered_among(1, ranges.size()));
}

BOOST_AUTO_TEST_SUITE_END()
