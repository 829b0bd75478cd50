"""`mpislice report` pairs recorded calls, and finds what is wrong between ranks."""

import pytest
from harness import BUILD, MPISLICE, mpirun
from scenarios import blamed, marked, record, report, scenarios_in

SURVIVABLE = {
    "int_received_as_float": "the types differ: rank 0 sends 4 x MPI_INT to rank 1, tag 1",
    "wildcard_gets_one_wrong_type": "rank 2 sends 2 x MPI_DOUBLE to rank 0, tag 7",
    "struct_members_swapped": "expects 1 x {MPI_FLOAT, MPI_INT}",
    "many_structs_in_two_blocks": "sends 5000 x {MPI_INT, MPI_FLOAT}",
    "too_long_on_a_split_communicator": "too long: rank 3 sends 5 x MPI_INT to rank 1",
    "too_long_from_the_rank_itself": "too long: rank 2 sends 9 x MPI_INT to rank 2",
    "types_differ_after_a_cancelled_wildcard": "sends 2 x MPI_INT to rank 1, tag 34",
    "persistent_types_differ": "the types differ",
    "matched_receive_has_wrong_type": "expects 1 x MPI_DOUBLE, with MPI_Mrecv",
    "types_differ_across_an_intercommunicator": "rank 2 sends 2 x MPI_INT to rank 1",
    "bytes_received_as_ints": "8 x MPI_BYTE",
    "one_message_too_many": "never received",
    "operations_differ": "rank 2 gives MPI_MAX",
    "reduction_types_differ": "rank 3 gives 1 x MPI_FLOAT",
    "gathered_part_is_short": "rank 1 expects 3 x MPI_INT",
    "nonblocking_broadcast_types_differ": "the types differ",
    "all_to_all_types_differ": "rank 3 expects 1 x MPI_FLOAT",
    "all_gather_types_differ": "rank 2 expects 1 x MPI_FLOAT",
    "every_rank_is_root": "the roots differ",
    "only_the_root_broadcasts": "ranks 1-3 reach MPI_Finalize without it",
}
BUFFERED = ["ring_sends_first", "tags_received_in_reverse", "send_crosses_a_barrier"]


def finding_of(scenario, findings):
    lines = marked("mismatches", scenario)
    (finding,) = [f for f in findings if blamed("mismatches", f) == lines]
    return finding


@pytest.fixture(scope="module")
def survivable(tmp_path_factory):
    return record(4, "mismatches", list(SURVIVABLE), tmp_path_factory.mktemp("logs")).findings()


@pytest.mark.parametrize("scenario", SURVIVABLE)
def test_a_mismatch_is_blamed_on_the_line_of_each_side(scenario, survivable):
    finding = finding_of(scenario, survivable)
    assert finding["kind"] == "mismatch"
    assert finding["severity"] == ("warning" if scenario.startswith("bytes") else "error")
    assert SURVIVABLE[scenario] in finding["message"]


def test_each_mismatch_is_told_once_and_its_repeats_are_counted(survivable):
    assert len(survivable) == len(SURVIVABLE)
    assert finding_of("int_received_as_float", survivable)["count"] == 3


@pytest.mark.parametrize(
    "scenario, words",
    [
        ("fatal_message_too_long", "the message is too long"),
        ("fatal_slice_is_not_filled", "too short"),
        ("fatal_collectives_out_of_order", "the calls differ in collective 1"),
    ],
)
def test_a_mismatch_comes_ahead_of_the_failure_that_it_causes(scenario, words, tmp_path):
    job = record(2, "mismatches", [scenario], tmp_path, ["--record", "--timeout", "2"])
    cause = job.findings()[0]
    assert job.status != 0
    assert cause["kind"] == "mismatch" and words in cause["message"]
    assert blamed("mismatches", cause) == marked("mismatches", scenario)


def test_a_refusal_gets_its_sender_though_the_call_spans_lines(tmp_path):
    scenario = "fatal_slice_on_several_lines"
    cause = record(2, "mismatches", [scenario], tmp_path).findings()[0]
    assert marked("mismatches", scenario) < blamed("mismatches", cause)


def test_a_run_that_relied_on_buffering_gets_warnings(tmp_path):
    findings = record(4, "mismatches", BUFFERED, tmp_path).findings()
    assert len(findings) == len(BUFFERED)
    for scenario in BUFFERED:
        finding = finding_of(scenario, findings)
        assert (finding["kind"], finding["severity"]) == ("hang", "warning")
        assert "only because MPI buffered" in finding["message"]
    assert report(tmp_path).returncode == 0


def assert_clean(job):
    assert job.status == 0, job.stderr
    assert list(job.logs.glob("*/*.rec")) and not list(job.logs.glob("*/*.live"))
    told = job.report()
    assert (told["findings"], told["notes"], told["problems"]) == ([], [], [])


def test_what_the_standard_allows_gets_no_finding(tmp_path):
    scenarios = [name for name in scenarios_in("correct") if "threads" not in name]
    assert_clean(record(4, "correct", scenarios, tmp_path))


def test_threads_that_share_a_tag_get_no_finding(tmp_path):
    assert_clean(record(2, "correct", ["threads_share_a_tag"], tmp_path, env={"WITH_THREADS": "1"}))


@pytest.mark.parametrize(
    "example, arguments",
    [("heat", [5, 5, 3]), ("spmv", [3]), ("intercomm", []), ("changing_runs", [7])],
)
def test_a_recorded_example_gets_no_finding(example, arguments, tmp_path):
    program = BUILD / "examples/bin" / example
    if not program.exists():
        pytest.skip("built without the examples")
    assert_clean(mpirun(4, [MPISLICE, "run", "--record", program, *arguments], tmp_path))
