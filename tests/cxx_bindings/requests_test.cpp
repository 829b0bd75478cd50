#include "support.hpp"

#include <boost/serialization/string.hpp>

#include <cstring>
#include <list>
#include <stdexcept>

BOOST_FIXTURE_TEST_SUITE(requests, job)

BOOST_AUTO_TEST_CASE(a_request_is_active_until_it_reports_completion)
{
    int value = 0;
    ms::request first = ms::irecv(self, 0, 3, value);
    BOOST_CHECK(first.active() && !first.test());
    ms::request moved = std::move(first);
    BOOST_CHECK(!first.active()); // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
    ms::send(self, 0, 3, 42);
    boost::optional<mpi::status> status;
    while (!status)
        status = moved.test();
    BOOST_CHECK(value == 42 && status->tag() == 3 && !moved.active() && !moved.test());
    CHECK_SAME(moved.wait().tag(), MPI_ANY_TAG);
}

BOOST_AUTO_TEST_CASE(a_request_outlives_its_runs_and_its_table_of_rows)
{
    std::vector<ints> m(3, ints(1));
    ms::request receive = ms::irecv_upto(self, 0, 0, ms::runs(m, {{2, 3}, {0, 2}}));
    ms::send(self, 0, 0, ints{7, 8});
    CHECK_SAME(receive.wait().count<int>(), 2);
    CHECK_SAME(m, std::vector<ints>{{8}, {0}, {7}});
}

BOOST_AUTO_TEST_CASE(irecv_of_a_vector_posts_at_once)
{
    ints in(1 << 18);
    ms::request receive = ms::irecv(world, (rank + 1) % ranks, 0, in);
    ms::send(world, (rank + ranks - 1) % ranks, 0, counting(1 << 18));
    receive.wait();
    CHECK_SAME(in, counting(1 << 18));
}

BOOST_AUTO_TEST_CASE(a_cancelled_receive_says_so)
{
    int value = 5;
    std::string text;
    ms::request all[] = {ms::irecv(self, 0, 0, value), self.irecv(0, 1, value),
                         self.irecv(0, 2, text)};
    for (ms::request &each : all) {
        each.cancel();
        each.cancel();
        BOOST_CHECK(each.wait().cancelled());
    }
    CHECK_SAME(value, 5);
}

BOOST_AUTO_TEST_CASE(wait_all_serves_slices_archives_and_plain_requests)
{
    // Long enough that a send ends only once its receive is posted, which Boost does on a test.
    const std::string text(1 << 20, 'x');
    const int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    std::string got_text;
    int column[2][2] = {}, plain = -1;
    const int out[2] = {1, 2};
    MPI_Request raw = MPI_REQUEST_NULL;
    MPI_Irecv(&plain, 1, MPI_INT, previous, 3, world, &raw);

    std::list<ms::request> all;
    all.emplace_back(world.isend(next, 1, text));
    all.emplace_back(world.irecv(previous, 1, got_text));
    all.push_back(ms::irecv(world, previous, 2, ms::cols(column, 1, 2)));
    all.push_back(ms::adopt(raw));
    all.push_back(ms::isend(world, next, 2, out));
    all.push_back(ms::isend(world, next, 3, rank));
    all.emplace_back();
    std::vector<mpi::status> statuses;
    ms::wait_all(all.begin(), all.end(), std::back_inserter(statuses));

    BOOST_CHECK(got_text == text && column[1][1] == 2 && plain == previous);
    BOOST_REQUIRE(statuses.size() == 7);
    BOOST_CHECK(statuses[1].tag() == 1 && statuses[2].tag() == 2 && statuses[3].tag() == 3);
    CHECK_SAME(statuses[1].count<std::string>(), 1);
    BOOST_CHECK(std::none_of(all.begin(), all.end(), std::mem_fn(&ms::request::active)));
}

BOOST_AUTO_TEST_CASE(test_all_completes_all_or_nothing)
{
    std::string text;
    int value = 0;
    ms::request send = self.isend(0, 1, std::string("early"));
    ms::request all[] = {self.irecv(0, 1, text), ms::irecv(self, 0, 2, value)};
    while (text.empty())
        BOOST_REQUIRE(!ms::test_all(all));
    BOOST_CHECK(all[0].active() && all[1].active());
    ms::send(self, 0, 2, 9);
    mpi::status statuses[2];
    while (!ms::test_all(all, all + 2, statuses)) {
    }
    BOOST_CHECK(statuses[0].tag() == 1 && statuses[1].tag() == 2 && value == 9);
    send.wait();
}

BOOST_AUTO_TEST_CASE(wait_any_reports_each_request_once)
{
    int values[3] = {};
    ms::request all[] = {ms::irecv(self, 0, 0, values[0]), self.irecv(0, 1, values[1]),
                         ms::irecv(self, 0, 2, values[2])};
    BOOST_CHECK(!ms::test_any(all));
    for (const int tag : {2, 1, 0}) {
        ms::send(self, 0, tag, tag + 10);
        const auto [status, done] = ms::wait_any(all);
        BOOST_CHECK(done == all + tag && status.tag() == tag && values[tag] == tag + 10);
    }
    BOOST_CHECK(ms::wait_any(all).second == std::end(all));
}

BOOST_AUTO_TEST_CASE(wait_all_completes_the_rest_before_it_throws)
{
    int too_small = 0, fine = 0;
    ms::request all[] = {ms::irecv(self, 0, 0, too_small), ms::irecv(self, 0, 1, fine)};
    ms::send(self, 0, 0, counting(2));
    ms::send(self, 0, 1, 8);
    BOOST_CHECK_EXCEPTION(ms::wait_all(all), ms::error,
                          [](const ms::error &e) { return e.error_class() == MPI_ERR_TRUNCATE; });
    BOOST_CHECK(fine == 8 && !all[0].active() && !all[1].active());
}

BOOST_AUTO_TEST_CASE(so_do_wait_all_and_test_all_if_it_is_a_boost_request_that_fails)
{
    const int own = world.rank(), two[] = {1, 2};
    for (const bool polls : {false, true}) {
        int too_small = 0, ours = 0, theirs = 0;
        ms::request sending = ms::isend(world, own, 0, two);
        ms::request all[] = {world.irecv(own, 0, too_small), ms::irecv(world, own, 1, ours),
                             world.irecv(own, 2, theirs)};
        ms::send(world, own, 1, 8);
        ms::send(world, own, 2, 9);
        const auto complete = [&] {
            while (polls && !ms::test_all(all)) {
            }
            ms::wait_all(all);
        };
        BOOST_CHECK_THROW(complete(), mpi::exception);
        BOOST_CHECK(ours == 8 && theirs == 9);
        BOOST_CHECK(!all[0].active() && !all[1].active() && !all[2].active());
        sending.wait();
    }
}

BOOST_AUTO_TEST_CASE(of_two_failures_in_a_wait_the_error_has_the_class_of_the_one_that_it_tells)
{
    for (const bool wants_statuses : {false, true}) {
        ints too_small(1), too_large(3);
        std::vector<mpi::status> statuses;
        ms::request all[] = {ms::irecv(self, 0, 0, too_small), ms::irecv(self, 0, 1, too_large)};
        ms::send(self, 0, 0, counting(2));
        ms::send(self, 0, 1, counting(2));
        const auto complete = [&] {
            if (wants_statuses)
                ms::wait_all(all, all + 2, std::back_inserter(statuses));
            else
                ms::wait_all(all);
        };
        BOOST_CHECK_EXCEPTION(complete(), ms::error, [](const ms::error &e) {
            return e.error_class() == MPI_ERR_COUNT && std::strstr(e.what(), "too short");
        });
    }
}

BOOST_AUTO_TEST_CASE(unwinding_cancels_pending_receives_and_is_no_failure)
{
    const std::string before = ms::last_error();
    int value = 0;
    try {
        const ms::request ours = ms::irecv(self, 0, 0, value);
        const ms::request of_boost = self.irecv(0, 0, value);
        BOOST_CHECK(ours.active() && of_boost.active());
        ms::request cancelled[] = {ms::irecv(self, 0, 0, value), self.irecv(0, 0, value)};
        for (ms::request &each : cancelled)
            each.cancel();
        throw std::runtime_error("unrelated");
    } catch (const std::runtime_error &) {
    }
    CHECK_SAME(on_the_wire(6), ints{6});
    CHECK_SAME(value, 0);
    CHECK_SAME(ms::last_error(), before);
}

BOOST_AUTO_TEST_CASE(overwriting_a_pending_request_is_a_failure)
{
    int value = 0;
    mps_on_failure(MPS_RETURN);
    ms::request pending = ms::irecv(self, 0, 0, value);
    pending = ms::request();
    mps_on_failure(MPS_ABORT);
    check_holds(ms::last_error(), "destroyed while pending", __LINE__);
}

BOOST_AUTO_TEST_SUITE_END()
