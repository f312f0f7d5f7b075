"""project.toml: opened, edited as a form edits it, saved and opened again."""

import tomllib

import tomlkit

from engine.config.fields import JOB_FIELDS
from engine.project import Project
from tests.fuzzing.mutators import TEXTS, mutate_fields
from tests.fuzzing.subjects._typed import damaged
from tests.typed_files import TYPED, write_typed


def case(rng, folder):
    if rng.random() < 0.5:
        damaged(rng, folder, "project.toml")
    else:
        tables = tomllib.loads(TYPED["project.toml"].spelled())
        tables["job"][0][rng.choice(JOB_FIELDS).key] = rng.choice((1, 0.5, "a", [1, 2], {"a": 1}))
        write_typed(folder, "project.toml", _text_of(mutate_fields(rng, tables)).encode())
    project = Project.open(folder)
    name, key = rng.choice(project.job_names), rng.choice(JOB_FIELDS).key
    project.value(name, key)
    match rng.randrange(4):
        case 0:
            key = rng.choice((key, "inputs.x.1.mean", "inputs.y.shape"))
            project.set_value(name, key, rng.choice((*TEXTS, "1", "2, 3", None)))
        case 1:
            project.duplicate_job(name)
        case 2:
            project.remove_job(name)
    project.save()
    _assert_opens_as(folder, project)
    for name in project.job_names:
        project.job(name)


def _text_of(tables):
    def without_none(tree):
        if isinstance(tree, dict):
            return {key: without_none(value) for key, value in tree.items()}
        return list(map(without_none, tree)) if isinstance(tree, list) else tree or 0

    return tomlkit.dumps(without_none(tables))


def _assert_opens_as(folder, project):
    try:
        assert Project.open(folder).job_names == project.job_names
    except Exception as error:
        raise AssertionError("what was saved does not open") from error
