"""The Configs of a sweep: every combination of some fields' values, on top of a base."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import product
from typing import Any

from ...catalog import lookup
from ...config import CHOICES, LISTS, SEQUENTIAL, SUBSETS, Config, allowed
from ...errors import ConfigError
from ...scheme import Scheme

Sweep = Mapping[str, Sequence[Any]]

_FIELDS = ("profile", *(field.name for field in fields(Config)))
_LADDERS: Sweep = {  # from small to large
    "radix": CHOICES["radix"],
    "keccak": ("lane-serial", "sliced", "folded", "round", "double-round"),
}


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str


@dataclass(frozen=True)
class Candidate:
    name: str
    config: Config


def parse(texts: Iterable[str], modules: Sequence[str] = ()) -> Sweep:
    """From texts such as `radix=2,4`. A value that no Config could have is an error."""
    sweep: dict[str, list[Any]] = {}
    for text in texts:
        field, equals, values = (piece.strip() for piece in text.partition("="))
        field = field.replace("-", "_")
        if not equals:
            raise ConfigError(f"expected FIELD=A,B, not {text!r}")
        if field not in _FIELDS:
            raise ConfigError(f"unknown field {field!r}; choose from {', '.join(_FIELDS)}")
        sweep.setdefault(field, []).extend(
            _value(field, v.strip(), modules) for v in values.split(",")
        )
    return {field: list(dict.fromkeys(values)) for field, values in sweep.items()}


def neighbours(base: Config) -> Sweep:
    """The base's own radix and Keccak, and those that are a step smaller or larger."""
    places = {field: ladder.index(getattr(base, field)) for field, ladder in _LADDERS.items()}
    return {field: _LADDERS[field][max(at - 1, 0) : at + 2] for field, at in places.items()}


def combine(base: Config, sweep: Sweep) -> Iterator[Candidate | Skipped]:
    """A swept `profile` takes the place of the base. Names give only the fields that vary."""
    names: dict[Config, str] = {}
    varied = [field for field, values in sweep.items() if len(values) > 1] or list(sweep)
    for values in product(*sweep.values()):
        settings = dict(zip(sweep, values, strict=True))
        name = " ".join(f"{field}={spell(settings[field])}" for field in varied)
        start = Config.profile(settings.pop("profile")) if "profile" in settings else base
        try:
            config = replace(start, **_following(start, settings.get("radix")) | settings)
        except ConfigError as error:
            yield Skipped(name, str(error))
            continue
        first = names.setdefault(config, name)
        yield Candidate(name, config) if first == name else Skipped(name, f"the same as {first}")


def spell(value: object) -> str:
    """A field's value, as `parse` reads it."""
    if isinstance(value, tuple):
        return "+".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _value(field: str, text: str, modules: Sequence[str]) -> object:
    if field == "profile":
        Config.profile(text)
        return text
    if field in CHOICES:
        for choice in CHOICES[field]:
            if spell(choice) == text.lower():
                return choice
        raise ConfigError(f"{field} must be {allowed(field)}, not {text!r}")
    names = [*filter(None, text.split("+"))]
    if field == "algorithms" and names:
        found = sorted({lookup(name, modules) for name in names}, key=lambda each: each.number)
        if all(isinstance(each, Scheme) for each in found):
            return tuple(each.name for each in found)
    elif field in LISTS:  # the Config judges these
        return tuple(int(name) if name.isdecimal() else name for name in names)
    elif names and {*map(str.lower, names)} <= {*SUBSETS[field]}:
        return tuple(name for name in SUBSETS[field] if name in map(str.lower, names))
    raise ConfigError(f"{field} must be {allowed(field)}, joined by +, not {text!r}")


def _following(base: Config, radix: int | None) -> dict[str, Any]:
    """What a change of radix forces on other fields. Without it, few radices could be swept."""
    if radix is None:
        return {}
    lanes = {field: min(getattr(base, field), radix) for field in ("filter_lanes", "codec_lanes")}
    return lanes | SEQUENTIAL if radix == 1 else lanes
