import pytest

from engine.errors import InputError
from engine.net.hardware import Hardware
from engine.targets.target import builtin_targets, find_target


def board(folder, text, parent="tda4vm"):
    (folder / "board.toml").write_text(f'extends = "{parent}"\n[hardware]\n{text}', "utf-8")
    return find_target(folder / "board.toml")


def test_a_file_without_the_table_is_the_nominal_npu():
    assert find_target("int8").hardware == Hardware()


def test_published_and_fitted_facts_name_their_source():
    for target in builtin_targets().values():
        assert all(f.source for f in target.hardware_facts.values() if f.evidence != "assumed")


def test_a_file_changes_only_what_it_states_and_says_that_it_did(tmp_path):
    parent = find_target("tda4vm").hardware
    target = board(tmp_path, "clock_mhz = 500\npacks_kernel = false\nshared_bytes = false")
    hardware = target.hardware
    assert (hardware.clock_mhz, hardware.packs_kernel, hardware.shared_bytes) == (500, False, 0)
    assert hardware.local_bytes == parent.local_bytes
    assert target.hardware_facts["clock_mhz"].evidence == "assumed"
    assert hardware.calibration.startswith(parent.calibration)
    assert "board changes clock_mhz" in hardware.calibration


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clock_mz = 1", "unknown key.*clock_mhz"),
        ('clock_mhz = "fast"', "clock_mhz: expected float, not 'fast'"),
        ("clock_mhz = nan", "clock_mhz: expected float"),
        ("input_lanes = 0", "input_lanes: expected int >= 1, not 0"),
        ("array_efficiency = 80", "expected float <= 1"),
        ('layout = "nchw"', "channels_last or planar"),
        ("burst_bytes = { valu = 8 }", "unknown key.*value"),
        ('burst_bytes = { value = 8, evidence = "guessed" }', "fitted"),
    ],
)
def test_a_bad_fact_is_refused_at_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as refusal:
        board(tmp_path, text)
    assert refusal.value.line == 3


def test_the_local_memory_holds_a_bank(tmp_path):
    with pytest.raises(InputError, match="less than one bank"):
        board(tmp_path, "local_bytes = 100", "int8")
