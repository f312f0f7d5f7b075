import pytest

from tests.fuzzing.harness import SUBJECTS, run_case


@pytest.mark.parametrize("subject", SUBJECTS)
def test_damaged_input_gives_a_result_or_a_refusal(subject, tmp_path_factory):
    for seed in range(8):
        outcome = run_case(subject, seed, tmp_path_factory.mktemp(subject))
        assert outcome.kind != "failure", f"seed {seed}: {outcome.details}"
