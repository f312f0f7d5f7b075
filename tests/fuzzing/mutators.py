"""Ways to damage an input. Each takes a `random.Random`, so a seed repeats the damage."""

import math
import re
import struct

# Numbers at which code tends to break: ends of ranges, and sizes that exhaust memory.
INTEGERS = (0, 1, -1, 2, -2, 3, 4, 5, 7, 255, 256, 1000, 65536, 10**6, 10**9, 2**31 - 1, -(2**31))
FLOATS = (0.0, -0.0, 1.0, -1.0, 0.5, 1e-30, 1e-45, 1e9, 3e38, -3e38, math.inf, -math.inf, math.nan)
TEXTS = ("", " ", "层", "a/../b", "<script>", "=CMD()", "*/", "%s{0}", "a\0b", "a\nb", "x" * 5000)

_TOKEN = re.compile(r'"[^"\n]*"|[-+]?\d[\w.+-]*|\w+|\s+|.', re.S)
_STRAY = (*"{}[]<>:;,=#\"'\\\n\t", "1e999", "nan", "0x", "9" * 5000, str(2**63), "true", "{" * 2000)


def mutate_bytes(rng, data):
    """Change, drop, repeat or cut off bytes, in one to three places."""
    data = bytearray(data)
    for _ in range(how_many(rng)):
        at, length = rng.randrange(len(data) + 1), rng.choice((1, 1, 2, 4, 16, 256))
        match rng.randrange(10):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + length]
            case 2:
                data[at:at] = data[at : at + length]
            case 3:
                data[at : at + length] = rng.randbytes(length)
            case 4 | 5 | 6:
                data[at & ~3 : (at & ~3) + 4] = struct.pack("<i", rng.choice(INTEGERS))
            case _:
                data[at : at + 1] = [byte ^ 1 << rng.randrange(8) for byte in data[at : at + 1]]
    return bytes(data)


def mutate_tokens(rng, text):
    """Change, drop or repeat words, numbers, quoted strings and lines."""
    for _ in range(how_many(rng)):
        if rng.random() < 0.25:
            text = "".join(_rearranged(rng, text.splitlines(keepends=True)))
            continue
        tokens = _TOKEN.findall(text) or ["."]
        at = rng.choice([place for place, token in enumerate(tokens) if token.strip()] or [0])
        tokens[at] = _other_token(rng, tokens[at], tokens)
        text = "".join(tokens)
    return text


def mutate_numbers(rng, text):
    """Change numbers only, so that the syntax stays whole."""
    tokens = _TOKEN.findall(text)
    places = [place for place, token in enumerate(tokens) if re.fullmatch(r"-?\d+\.?\d*", token)]
    for at in rng.sample(places, min(how_many(rng), len(places))):
        number = float(tokens[at]) if "." in tokens[at] else int(tokens[at])
        tokens[at] = str(other_value(rng, number))
    return "".join(tokens)


def mutate_fields(rng, tree):
    """Change or drop members of nested dicts and lists, such as parsed JSON, in place."""
    for _ in range(how_many(rng)):
        if not (places := list(_places(tree))):
            break
        holder, key = rng.choice(places)
        if (chance := rng.random()) < 0.1:
            del holder[key]
        elif chance < 0.2:
            holder[key] = rng.choice((None, True, 1, 0.5, "text", [], {}))
        else:
            holder[key] = other_value(rng, holder[key], [each[name] for each, name in places])
    return tree


def other_value(rng, value, neighbours=()):
    """Another value of the same type: a near one, an extreme one, or one of the neighbours."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, list | tuple):
        return type(value)(_rearranged(rng, list(value)))
    if isinstance(value, bytes):
        return mutate_bytes(rng, value)
    alike = [each for each in neighbours if type(each) is type(value) and each != value]
    if isinstance(value, str):
        return rng.choice(alike if alike and rng.random() < 0.75 else TEXTS)
    if isinstance(value, int):
        near = (value + 1, value - 1, value * 2, -value)
        return rng.choice(rng.choice((near, INTEGERS, alike or INTEGERS)))
    if isinstance(value, float):
        return rng.choice((*FLOATS, -value, value * 1000))
    return type(value)()


def how_many(rng):
    return rng.choice((1, 1, 1, 2, 3))


def _places(tree):
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield tree, key
            yield from _places(tree[key])


def _rearranged(rng, items):
    if not items:
        return items
    here, there = rng.randrange(len(items)), rng.randrange(len(items))
    match rng.randrange(5):
        case 0:
            return items[:here]
        case 1:
            del items[here]
        case 2:
            items[here], items[there] = items[there], items[here]
        case _:
            items.insert(there, items[here])
    return items


def _other_token(rng, token, tokens):
    if rng.random() < 0.15:
        return rng.choice(("", rng.choice(_STRAY), token + rng.choice(_STRAY)))
    if re.fullmatch(r"-?\d{1,18}", token):
        return str(other_value(rng, int(token)))
    if re.match(r"[-+]?\d", token):
        return str(rng.choice(FLOATS))
    if token.startswith('"'):
        quoted = [each.strip('"') for each in tokens if each.startswith('"')]
        return '"' + other_value(rng, token.strip('"'), quoted) + '"'
    return other_value(rng, token, [each for each in tokens if each.isidentifier()])
