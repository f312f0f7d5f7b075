"""Damage to the fields of a parsed model, which leaves its container whole."""

import contextlib
import enum

import numpy as np
from google.protobuf.message import Message

from tests.fuzzing.mutators import how_many, other_value

_LONGEST_LIST = 64  # a longer one holds weights, and counts as one place


def mutate_message(rng, message):
    """Change, drop or repeat the fields of a protobuf message, in place."""
    for _ in range(how_many(rng)):
        if not (places := list(_fields(message))):
            break
        # Each kind of field is as likely as the next, however often it occurs.
        kind = rng.choice(sorted({field.full_name for _, field in places}))
        places = [place for place in places if place[1].full_name == kind]
        with contextlib.suppress(ValueError):  # the field cannot hold the new value
            _change_field(rng, *rng.choice(places), [getattr(m, f.name) for m, f in places])
    return message


def _fields(message):
    for field, held in message.ListFields():
        yield message, field
        if field.type == field.TYPE_MESSAGE:
            for inner in _inner(held):
                yield from _fields(inner)


def _inner(held):
    if isinstance(held, Message):
        return [held]
    return [held[key] for key in sorted(held)] if hasattr(held, "keys") else held


def _change_field(rng, message, field, alike):
    held = getattr(message, field.name)
    if rng.random() < 0.1 or isinstance(held, Message):
        message.ClearField(field.name)
    elif hasattr(held, "keys"):
        del held[rng.choice(sorted(held))]
    elif not field.is_repeated:
        setattr(message, field.name, other_value(rng, held, alike))
    elif field.type == field.TYPE_MESSAGE:
        items = [type(item).FromString(item.SerializeToString()) for item in held]
        del held[:]
        held.extend(other_value(rng, items))
    else:
        held[:] = _other_items(rng, list(held), [item for each in alike for item in each[:8]])


def _other_items(rng, items, neighbours=()):
    if not items or rng.random() < 0.25:
        return other_value(rng, items)
    at = rng.randrange(len(items))
    return [*items[:at], other_value(rng, items[at], neighbours or items), *items[at + 1 :]]


def other_array(rng, array):
    """The same type, with another element or, for a vector, another length."""
    items = _other_items(rng, array.ravel().tolist())
    with np.errstate(all="ignore"):
        changed = np.array(items).astype(array.dtype)
    return changed.reshape(array.shape) if changed.size == array.size else changed


def mutate_objects(rng, root):
    """Change the numbers, texts, lists and arrays that plain objects hold, in place."""
    for _ in range(how_many(rng)):
        places = list(_members(root, set()))
        name = rng.choice(sorted({name for _, name in places}))
        holder = rng.choice(holders := [holder for holder, key in places if key == name])
        held, alike = holder[name], [each[name] for each in holders]
        if isinstance(held, np.ndarray):
            holder[name] = other_array(rng, held)
        elif isinstance(held, enum.Enum):
            holder[name] = rng.choice(list(type(held)))
        elif isinstance(held, list | tuple) and all(isinstance(n, int | float) for n in held):
            holder[name] = type(held)(_other_items(rng, list(held)))
        else:
            holder[name] = other_value(rng, held, alike)
    return root


def _members(item, seen):
    if isinstance(item, list) and len(item) > _LONGEST_LIST and isinstance(item[0], int | float):
        return
    if isinstance(item, list):
        for each in item:
            yield from _members(each, seen)
    elif id(item) not in seen and not isinstance(item, enum.Enum):
        seen.add(id(item))
        holder = item if isinstance(item, dict) else getattr(item, "__dict__", {})
        for name, held in holder.items():
            if isinstance(held, int | float | str | bytes | list | tuple | np.ndarray):
                yield holder, name
            yield from _members(held, seen)
