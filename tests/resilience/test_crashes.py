"""`python -m benchmarks.crashes` is the same with 200 kills, and with training."""

from tests.resilience.crashing import crash


def test_kills_at_random_moments_lose_no_write_and_leave_no_process(tmp_path):
    counts = crash(tmp_path, kills=4, seed=1)
    assert (counts["of retrieval"], counts["of redis"], counts["while optimising"]) == (2, 1, 1)
    assert counts["writes"] > 3 * counts["kills"]
