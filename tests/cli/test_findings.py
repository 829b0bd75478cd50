"""Which finding comes first, which are merged, and which run they are taken from."""

import pytest
from written import finding, messages, record, report, report_json, stack_at, stop, write


@pytest.mark.parametrize("effect", ["mpi", "hang", "mismatch", "assert", "signal"])
@pytest.mark.parametrize("skew", [-(10**12), 10**12])
def test_across_hosts_the_cause_comes_first_whatever_the_clocks_say(tmp_path, effect, skew):
    far = {"host": "b", "clock_ns": skew, "time_us": 10**15 + skew}
    write(tmp_path, finding(0, effect), finding(3, "extent", **far))
    assert messages(tmp_path) == ["extent", effect]


@pytest.mark.parametrize("skew", [-(10**12), 10**12])
def test_clocks_of_different_hosts_break_no_tie(tmp_path, skew):
    far = {"host": "b", "clock_ns": skew, "time_us": 10**15 + skew}
    write(tmp_path, finding(0, message="near"), finding(3, message="far", **far))
    assert messages(tmp_path) == ["near", "far"]


def test_on_one_host_the_earlier_error_comes_first_though_the_date_is_set_back(tmp_path):
    write(tmp_path, finding(0, "extent", clock_ns=9, time_us=5), finding(1, "assert", clock_ns=8))
    assert messages(tmp_path) == ["assert", "extent"]


def test_warnings_follow_errors(tmp_path):
    write(tmp_path, finding(0, "overlap", severity="warning"), finding(1, "hang", clock_ns=5))
    assert messages(tmp_path) == ["hang", "overlap"]


def test_findings_that_differ_only_in_numbers_are_merged_and_keep_them(tmp_path):
    alike = [finding(rank, message=f"row {rank - 1} of A") for rank in (0, 1, 3)]
    write(tmp_path, *alike, finding(2, message="row 1 of A", line=8))
    merged, other = report_json(tmp_path)["findings"]
    assert ([site["rank"] for site in merged["sites"]], other["sites"][0]["line"]) == ([0, 1, 3], 8)
    assert (
        "on ranks 0-1, 3 at app.c:7\n"
        "  rank 0: row -1 of A\n  rank 1: row 0 of A\n  rank 3: row 2 of A\n"
    ) in report(tmp_path).stdout


def test_crashes_without_lines_are_merged_only_if_their_stacks_are_alike(tmp_path):
    places = {0: 16, 1: 32, 2: 16}
    write(tmp_path, *(finding(r, "signal", file=None, **stack_at(at)) for r, at in places.items()))
    ranks = [[site["rank"] for site in f["sites"]] for f in report_json(tmp_path)["findings"]]
    assert ranks == [[0, 2], [1]]


def test_ranks_that_reach_one_line_by_different_ways_keep_their_stacks(tmp_path):
    places = {0: 16, 1: 32, 2: 16, 3: 48}
    write(tmp_path, *(finding(rank, **stack_at(at)) for rank, at in places.items()))
    text, whole = report(tmp_path).stdout, report("--all", tmp_path).stdout
    assert "  ranks 0, 2\n    #0  ?? at app+0x10\n  ... and 1 more stack" in text
    assert "  rank 1\n    #0  ?? at app+0x20\n  rank 3\n    #0  ?? at app+0x30\n" in whole


def test_bad_addresses_that_differ_from_rank_to_rank_make_one_stack(tmp_path):
    write(tmp_path, *(finding(rank, frames=[{"address": hex(4096 + rank)}]) for rank in range(4)))
    assert report(tmp_path).stdout.count("#0 ") == 1


def test_a_thousand_ranks_with_one_stack_fit_a_screen(tmp_path):
    write(tmp_path, finding(2, size=1024), *(stop(r, size=1024) for r in range(1024) if r != 2))
    text = report(tmp_path).stdout
    assert "\n  ranks 0-1, 3-1023\n" in text and "No log" not in text
    assert text.count("\n") <= 24
    assert report_json(tmp_path)["stacks"][0]["ranks"] == [0, 1, *range(3, 1024)]


def test_ranks_that_all_differ_are_cut_short_unless_all_is_asked_for(tmp_path):
    write(tmp_path, finding(0), *(stop(r, **stack_at(r, f"/gone/{r}")) for r in range(1, 101)))
    text, whole = report(tmp_path).stdout, report("--all", tmp_path).stdout
    assert text.count("\n") <= 30 and "94 more stacks" in text and "94 more notes" in text
    assert whole.count("\n  rank ") == whole.count("\nnote: ") == 100


def test_ranks_without_a_log_are_named(tmp_path):
    write(tmp_path, finding(1, size=2**31 - 1), stop(3))
    assert "No log from ranks 0, 2, 4-2147483646." in report(tmp_path).stdout


def test_a_failure_is_where_its_rank_ended_though_another_thread_was_stopped(tmp_path):
    write(tmp_path, stop(0, 16), finding(0, **stack_at(32)), stop(0, 48))
    (stack,) = report_json(tmp_path)["stacks"]
    assert (stack["failed"], stack["frames"][0]["address"]) == (True, "0x20")


def test_a_rank_that_carried_on_after_a_failure_is_where_it_was_stopped(tmp_path):
    write(tmp_path, finding(0, fatal=False, **stack_at(32)), stop(0, 48))
    (stack,) = report_json(tmp_path)["stacks"]
    assert (stack["failed"], stack["frames"][0]["address"]) == (False, "0x30")


def test_a_rerun_takes_nothing_from_ranks_that_only_the_old_run_logged(tmp_path):
    write(tmp_path, finding(0, run="old", time_us=1), stop(1, run="old", time_us=2))
    write(tmp_path, finding(2, message="new"))
    assert messages(tmp_path) == ["new"] and "No log from ranks 0-1, 3." in report(tmp_path).stdout


def test_a_host_with_a_fast_clock_does_not_revive_an_old_run(tmp_path):
    write(tmp_path, finding(0, run="old", time_us=1), stop(3, run="old", host="b", time_us=10**16))
    write(tmp_path, finding(0, message="new", time_us=2))
    assert messages(tmp_path) == ["new"]


def test_a_clean_rerun_that_logged_its_start_hides_the_old_failure(tmp_path):
    write(tmp_path, finding(0, run="old", time_us=1), record("start", 0))
    assert report(tmp_path).returncode == 0
