"""Settings at the ends of what they take, through a whole run of a tiny classifier."""

from engine.config.fields import JOB_FIELDS
from engine.pipeline import run_job
from engine.project import open_job
from tests.fuzzing.mutators import FLOATS, INTEGERS, TEXTS
from tests.scored_projects import write_classifier

_NAMES = ("x", "y", "flat", "x=1", "y=-1:1", "y=-1e308:1e308", "y=0:1e-300", "Gemm", *TEXTS)
_FILES = ("net.onnx", "test.txt", "pictures", "project.toml", "pictures/图 0.png", "x" * 300, ".")


def case(rng, folder):
    write_classifier(folder, count=2)
    specs = rng.sample(JOB_FIELDS, rng.choice((1, 1, 2, 3)))
    chosen = {spec.key: _value(rng, spec, folder) for spec in specs if spec.key != "plugins"}
    target = rng.choice(("int8", "int8", "tda4vm", "hi3559a"))
    run_job(open_job(folder, None, {"target": target, **chosen}))


def _value(rng, spec, folder):
    match spec.kind:
        case "choice":
            return rng.choice(spec.choices)[0]
        case "boolean":
            return rng.choice(("true", "false"))
        case "text" | "names":
            return rng.choice(_NAMES)
        case "integer" | "number" | "numbers":
            count = rng.choice((1, 2, 4)) if spec.kind == "numbers" else 1
            return ",".join(str(rng.choice((*INTEGERS, *FLOATS, 10**30))) for _ in range(count))
    return str(folder / rng.choice(_FILES))
