"""Finding a method by its name. Options may follow that, as in mmr:balance=0.8."""

from functools import reduce

from intently.core.errors import QueryError
from intently.ranking.asker import Asker
from intently.ranking.auto import default, doubt, senses
from intently.ranking.method import Grouper, Method, Shape
from intently.ranking.third_party import offered, plugin


def method_named(text: str) -> Method:
    return _named(default.METHOD, text, "method")


def grouper_named(text: str) -> Grouper:
    return _named(senses.GROUPER, text, "method of grouping")


def asker_named(text: str) -> Asker:
    return _named(doubt.ASKER, text, "method of asking")


def is_grouper(name: str) -> bool:
    return name == "auto" or (bool(name) and (name in _ours(Grouper) or name in offered(Grouper)))


def with_plugins(shape: type[Shape]) -> tuple[dict[str, Shape], list[str]]:
    """Ours and then third parties', and a line for each of theirs that cannot be used."""
    known, problems = dict(_ours(shape)), []
    for name in offered(shape):
        try:
            if name in known:
                raise QueryError(f"the plugin {name} is not used, since that name is taken")
            known[name] = plugin(shape, name)
        except QueryError as error:
            problems.append(str(error))
    return known, problems


def _named(auto: Shape, text: str, kind: str) -> Shape:
    name, *settings = str(text).split(":")
    shape = type(auto)
    known = {name: auto} if name == "auto" else _ours(shape)
    if name not in known and name not in offered(shape):
        choices = dict.fromkeys([*known, *offered(shape)])
        raise QueryError(f"there is no {kind} {name!r}; choose from {', '.join(choices)}")
    return reduce(shape.with_setting, settings, known.get(name) or plugin(shape, name))


def _ours(shape: type[Shape]) -> dict[str, Shape]:
    from intently.ranking.known import BY_SHAPE  # which the default search does without

    return BY_SHAPE[shape]
