"""Stored runs, listed and compared, and a sweep's stored table."""

import json
from pathlib import Path

from engine.bench.row import read_rows
from engine.config.job import Job
from engine.history import diff_runs, headline, runs_of, staleness
from engine.history.places import history_folder
from engine.history.store import read_record
from tests.fuzzing.mutators import mutate_bytes, mutate_fields

STORED = Path(__file__).parents[2] / "engine" / "stored"
RUN, SWEEP = STORED / "run_v1.json", STORED / "sweep_v1.json"


def case(rng, folder):
    if rng.random() < 0.2:
        for row in read_rows(_damaged(rng, SWEEP, folder / "bench.json")):
            assert len(row.main_metric) == len(row.main_agreement) == 2
        return
    job = Job(model=folder / "fashion.onnx", output=folder / "build" / "main.npu")
    job.model.touch()
    history_folder(job).mkdir(parents=True)
    read_record(_damaged(rng, RUN, history_folder(job) / "run-0002-0.json"))
    (run,) = runs_of(job)
    headline(run.report)
    staleness(run, job)
    diff_runs(read_record(RUN), run).most_changed()


def _damaged(rng, source, path):
    data = source.read_bytes()
    if rng.random() < 0.2:
        data = mutate_bytes(rng, data)
    else:
        tree = json.loads(data)
        part = rng.choice(("files", "settings", None)) if source == RUN else None
        mutate_fields(rng, tree[part] if part else tree)
        data = json.dumps(tree).encode()
    path.write_bytes(data)
    return path
