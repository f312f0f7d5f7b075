import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from engine.errors import InputError
from engine.targets import facts, kinds
from engine.targets.target import builtin_targets, find_target
from engine.targets.vocabulary import FACTS, KINDS

ROOT = Path(__file__).parents[3]
RULE = 'extends = "int8"\n[rules.mine]\nevidence = "published"\nfix = "Change it."\n'


def write(folder, text, name="board.toml"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def test_every_fact_of_a_real_chip_has_a_source():
    chips = {name: target for name, target in builtin_targets().items() if name != "int8"}
    assert len(chips) == 8
    for name, target in chips.items():
        assert target.name == name
        assert {"arithmetic", "precisions", "schemes"} <= set(target.basis)
        for table in (target.basis, target.layers, target.rules, target.layer_types):
            assert all(claim.source for claim in table.values())


def test_the_vocabulary_is_what_the_code_knows():
    assert set(facts.READERS) == {name for name, f in FACTS.items() if f.scope == "operation"}
    named = {**kinds.CURVES, **kinds.ELEMENTWISE, **kinds.RECTIFIERS}
    assert set(named.values()) <= set(KINDS)


def test_listing_targets_imports_nothing_heavy():
    code = (
        "import sys, engine.targets.target as t; from engine import Problem; t.builtin_targets();"
        "print(sorted({'numpy', 'onnx', 'networkx'} & set(sys.modules)))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert result.stdout.strip() == "[]"


def test_a_toolchain_changes_layers_schemes_and_rules():
    nvidia, tengine = find_target("nvdla-small"), find_target("NVDLA-small", "Tengine")
    assert (nvidia.toolchain, nvidia.schemes[0]) == ("nvidia", "per_tensor")
    assert (tengine.toolchain, tengine.schemes) == ("tengine", ("per_channel",))
    assert set(nvidia.layers) - set(tengine.layers) == {"concat", "deconvolution", "scale", "slice"}
    assert "format" in nvidia.rules and "format" not in tengine.rules


@pytest.mark.parametrize(
    ("name", "toolchain", "message"),
    [
        ("nvdla-small", "tvm", "use nvidia or tengine"),
        ("nvdla-large", "tengine", "use nvidia$"),
        ("hi3559a", "nvidia", "it has only one"),
        ("tda4", None, "Did you mean 'tda4vm'"),
    ],
)
def test_unknown_names_are_refused(name, toolchain, message):
    with pytest.raises(InputError, match=message):
        find_target(name, toolchain)


def test_the_example_in_the_manual_extends_its_parent(tmp_path):
    manual = (ROOT / "docs" / "targets.md").read_text(encoding="utf-8")
    write(tmp_path, re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    (tmp_path / "子 folder").mkdir()
    heir = write(tmp_path / "子 folder", "extends = '..\\board.toml'", "heir.toml")
    target, parent = find_target(heir, "osrt"), find_target("tda4vm")
    assert (target.name, target.arithmetic, target.cpu_fallback) == ("heir", "tidl", "all")
    assert set(target.layers) ^ set(parent.layers) == {"lrn", "softmax"}
    changed, inherited = target.rules["global_pool_area"], parent.rules["global_pool_area"]
    assert (changed.max, inherited.max, changed.fix) == (4096, 1024, inherited.fix)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = '# 我们的开发板\r\nextends = "hi3559a"\r\nprecisions = [8]\r\n'
    for encoding in ("utf-8-sig", "gbk", "utf-16"):
        (tmp_path / "board.toml").write_bytes(text.encode(encoding))
        assert find_target(tmp_path / "board.toml").precisions == (8,)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('extends = "int8"\nshemes = []', 2, "shemes: unknown key. Did you mean 'schemes'"),
        ('extends = "int8"\nschemes = []', 2, "schemes: .* at least 1"),
        ('extends = "hi3559"', 1, "extends: unknown target.*Did you mean 'hi3559a'"),
        ('extends = "board.toml"', 1, "in a circle"),
        ('extends = "int8"\n[layers.sofmax]\nevidence = "assumed"', 2, "Did you mean 'softmax'"),
        ('extends = "int8"\n[layers]\nlrn = true', 3, "layers.lrn: a table is needed"),
        ('extends = "hi3559a"\n[rules]\nkernal = false', 3, "to remove. Did you mean 'kernel'"),
        (RULE + 'fact = "kernal"\nmax = 3', 5, "unknown fact 'kernal'. Did you mean 'kernel'"),
        (RULE + 'fact = "kernel"\nmaks = 3', 6, "rules.mine.maks: unknown key"),
        (RULE + 'fact = "kernel"', 2, "needs a limit"),
        (RULE + 'fact = "order"\nmax = 3', 2, "'order' is text"),
        (RULE + 'fact = "segments"\nmax = 3\nkinds = ["relu"]', 2, "kinds do not apply"),
        (RULE + 'fact = "kernel"\nmax = 3\nwhen = { batch = [1] }', 2, "the same thing"),
        ('extends = "tda4vm"\n[toolchains.osrt]\nscheme = 1', 3, "toolchains.osrt.scheme: unknown"),
        ('extends = "tda4vm"\ntoolchain = "tvm"', 2, "importer or osrt"),
        ('extends = "tda4vm"\ntoolchains = 1', 2, "each toolchain is a table"),
        ("version = 1", None, "arithmetic: this key is required"),
        ("version = 1\nname = board\n", 2, "not valid TOML"),
    ],
)
def test_a_faulty_file_is_refused_at_its_line(tmp_path, text, line, message):
    path = write(tmp_path, text)
    with pytest.raises(InputError, match=message) as caught:
        find_target(path)
    assert (caught.value.file, caught.value.line) == (path, line)


def test_the_page_of_layers_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "layer_tables.py"))
    written = script["PAGE"].read_text(encoding="utf-8")
    assert written == script["page"](), "run scripts/layer_tables.py"
