"""`mpislice diff` compares what two runs delivered, whatever calls delivered it."""

from pathlib import Path

import pytest
from harness import BUILD, IS_OPEN_MPI, MPISLICE, compile_program, mpirun
from scenarios import CASES, diff, lines_named, marked, record, report


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Records scenarios of ports.c, once for each variant."""
    folder = tmp_path_factory.mktemp("ports")

    def folder_of(variant, *scenarios):
        logs = folder / "-".join([*scenarios, variant])
        if not logs.exists():
            job = record(4, "ports", [f"{name}:{variant}" for name in scenarios], logs)
            assert job.status == 0, job.stderr
        return logs

    return folder_of


def variant_lines(scenario, variant):
    return marked("ports", scenario, rf"// VARIANT.*\b{variant}\b")


@pytest.mark.parametrize("variant", ["other_forms", "slices"])
def test_other_calls_that_deliver_the_same_data_are_equal(variant, recorded):
    scenarios = ["column_to_rank_0", "padded_structs", "rows_by_collectives"]
    result = diff(recorded("", *scenarios), recorded(variant, *scenarios))
    assert result.returncode == 0, result.stdout
    assert "The runs are equal" in result.stdout
    assert "3 messages and 5 collectives agree" in result.stdout


def test_shares_that_are_staged_with_a_gap_equal_plain_ones(recorded):
    result = diff(*(recorded(variant, "columns_by_collectives") for variant in ("", "slices")))
    assert result.returncode == 0 and "4 collectives agree" in result.stdout, result.stdout


def test_one_random_schedule_in_random_forms_is_clean_and_equal(recorded):
    first, second = recorded("1", "random_traffic"), recorded("2", "random_traffic")
    assert "No errors or warnings" in report(first).stdout
    assert "No errors or warnings" in report(second).stdout
    assert diff(first, second).returncode == 0


@pytest.mark.parametrize(
    "variant, words",
    [
        ("type", "the type differs"),
        ("length", "the length differs"),
        ("contents", "the contents differ"),
        ("tag", "one run delivers what the other does not"),
        ("operation", "the operation differs"),
        ("root", "the root differs"),
        ("result", "the contents of a reduction's result differ"),
        ("part", "the contents differ"),
        ("extra", "one run delivers what the other does not"),
    ],
)
def test_the_earliest_difference_is_named_with_its_lines(variant, words, recorded):
    runs = [recorded("", "relay"), recorded(variant, "relay")]
    for order in (runs, runs[::-1]):
        result = diff(*order)
        assert result.returncode == 1
        assert f"Earliest difference: {words}\n" in result.stdout
        assert lines_named(result.stdout, "ports") == variant_lines("relay", variant)


@pytest.mark.parametrize(
    "variant, status", [("contents", 0), ("part", 0), ("result", 0), ("length", 1), ("type", 1)]
)
def test_a_flag_ignores_contents_and_nothing_else(variant, status, recorded):
    result = diff("--ignore-contents", recorded("", "relay"), recorded(variant, "relay"))
    assert result.returncode == status


def test_a_replaced_halo_cannot_be_compared_but_the_rest_is(recorded):
    runs = [recorded("", "halo"), recorded("slices", "halo")]
    for order in (runs, runs[::-1]):
        result = diff(*order)
        assert result.returncode == 1
        assert "cannot be compared: one run uses mps_halo_exchange" in result.stdout
        assert "only in part; 6 messages and 1 collective agree" in result.stdout


def test_a_difference_beside_a_replaced_halo_is_found(recorded):
    result = diff(recorded("", "halo"), recorded("wrong", "halo"))
    assert "Earliest difference: the contents differ" in result.stdout
    assert lines_named(result.stdout, "ports") == variant_lines("halo", "wrong")


def test_two_runs_that_both_use_the_halo_exchange_are_compared_in_full(recorded):
    result = diff(recorded("slices", "halo"), recorded("slices", "halo"))
    assert result.returncode == 0 and "24 messages" in result.stdout


def test_a_halo_equals_a_sample_that_posted_its_sends_first(recorded):
    result = diff(Path(__file__).parent / "samples/v1/halo_slices", recorded("slices", "halo"))
    assert result.returncode == 0 and "24 messages" in result.stdout


def test_plain_matmul_equals_its_port_to_slices(recorded, tmp_path):
    program = BUILD / "examples/bin/matmul"
    if not program.exists():
        pytest.skip("built without the examples")
    assert mpirun(4, [MPISLICE, "run", "--record", program], tmp_path).status == 0
    assert diff(recorded("", "matmul"), tmp_path).returncode == 0


def test_a_port_that_sends_the_wrong_rows_is_pinned_to_its_line(recorded):
    result = diff(recorded("", "matmul"), recorded("wrong_rows", "matmul"))
    assert result.returncode == 1 and "the contents differ" in result.stdout
    assert lines_named(result.stdout, "ports") == variant_lines("matmul", "wrong_rows")


@pytest.mark.parametrize(
    "variant, words",
    [("short", "rank 1 takes 4 x MPI_INT"), ("floats", "rank 3 takes 8 x MPI_FLOAT")],
)
def test_a_receiver_that_takes_something_else_is_a_difference(variant, words, recorded):
    result = diff(recorded("", "careless_receivers"), recorded(variant, "careless_receivers"))
    assert result.returncode == 1 and words in result.stdout
    assert lines_named(result.stdout, "ports") == variant_lines("careless_receivers", variant)


def test_a_run_in_which_a_slice_refused_its_message_is_not_called_equal(recorded):
    result = diff(recorded("", "careless_receivers"), recorded("slice", "careless_receivers"))
    assert result.returncode == 2 and "after: a slice did not fit" in result.stdout


@pytest.mark.parametrize("variant", ["send", "broadcast"])
def test_a_port_may_drop_a_call_that_nothing_meets_but_not_add_one(variant, recorded):
    clean, stray = recorded("", "left_behind"), recorded(variant, "left_behind")
    result = diff(clean, stray)
    assert result.returncode == 1 and "a call that no other rank meets" in result.stdout
    assert lines_named(result.stdout, "ports") == variant_lines("left_behind", variant)
    assert diff(stray, clean).returncode == diff(stray, stray).returncode == 0


def test_unreceived_messages_may_vary_in_number(recorded):
    runs = [recorded(variant, "left_behind") for variant in ("send", "more_sends")]
    assert diff(*runs).returncode == 0


@pytest.mark.parametrize(
    "scenario, variant",
    [("lost_broadcast", "lost"), ("wrong_channel", "comm"), ("wrong_channel", "tag")],
)
def test_each_run_shows_the_call_where_it_departs(scenario, variant, recorded):
    runs = [recorded("", scenario), recorded(variant, scenario)]
    for order in (runs, runs[::-1]):
        assert lines_named(diff(*order).stdout, "ports") == variant_lines(scenario, variant)


@pytest.mark.parametrize("variant", ["early_copy", "late_copy"])
def test_a_copy_may_be_made_before_or_after_a_grid_of_the_same_ranks(variant, recorded):
    result = diff(recorded("", "world_beside_a_grid"), recorded(variant, "world_beside_a_grid"))
    assert result.returncode == 0 and "2 collectives agree" in result.stdout


@pytest.mark.skipif(IS_OPEN_MPI, reason="Open MPI 4 lacks these calls of MPI 4")
def test_a_nonblocking_exchange_with_a_wildcard_equals_a_blocking_one(recorded):
    assert diff(recorded("", "shift"), recorded("wildcard", "shift")).returncode == 0


@pytest.mark.skipif(IS_OPEN_MPI, reason="Open MPI 4 lacks these calls of MPI 4")
def test_runs_that_may_send_partitioned_messages_are_not_called_equal(tmp_path):
    program = compile_program(CASES / "partitioned.c", tmp_path / "app")
    assert mpirun(1, [MPISLICE, "run", "--record", program], tmp_path / "logs").status == 0
    assert diff(tmp_path / "logs", tmp_path / "logs").returncode == 2
