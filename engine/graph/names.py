"""Unique names for layers and values."""

from collections.abc import Iterable


class Names:
    """Hands out names that nothing else has: `conv`, then `conv#2`."""

    def __init__(self, reserved: Iterable[str] = (), separator: str = "#") -> None:
        self._uses = dict.fromkeys(reserved, 1)
        self._unclaimed = set(self._uses)
        self._separator = separator

    def fresh(self, wanted: str) -> str:
        name = wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}{self._separator}{self._uses[wanted]}"
        self._uses[name] = 1
        return name

    def keep(self, name: str) -> str:
        """A reserved name for the first that asks, and a variant of it for the others."""
        if name not in self._unclaimed:
            return self.fresh(name)
        self._unclaimed.remove(name)
        return name
