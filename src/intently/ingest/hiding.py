"""Hiding pictures from every search, and showing them again. They stay in the index."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from intently.core.errors import SourceError
from intently.core.locations import is_remote, location_of, spellings_of
from intently.sources.tables.table import plain_name
from intently.store.catalogue.hiding import COLUMN, LOCATION, PICTURE, Rule, Rules, folded
from intently.store.catalogue.writer import Writer
from intently.store.store import Store


def hide(store: Store, targets: Sequence[str | Path]) -> int:
    """Add all the rules or, if one makes no sense, none. Return how many more pictures are hidden."""
    with store.writing() as writer, writer.db.transaction():
        rules, before = Rules(writer), writer.picture_count()
        for target in targets:
            rules.put(_rule_for(writer, target))
        rules.apply_afresh()
        return before - writer.picture_count()


def unhide(store: Store, targets: Sequence[str | Path]) -> int:
    """Drop rules, or release pictures that have left a rule's folder. Return how many show again."""
    with store.writing() as writer, writer.db.transaction():
        rules, before = Rules(writer), writer.picture_count()
        known, released = rules.all(), {}
        for target in targets:
            if named := [row for row, rule in known.items() if _names(writer, target, rule)]:
                for row in named:
                    rules.drop(row)
                continue
            released[target] = places = rules.covered(_rule_for(writer, target))
            if not rules.hiding(places):
                raise SourceError(f"{target} is not hidden; intently status lists the rules")
        for places in released.values():
            rules.release(places)
        rules.apply_afresh()
        for target, places in released.items():
            if hiding := rules.hiding(places):
                raise SourceError(
                    f"{target} is hidden by a rule; run: intently unhide {shlex.quote(hiding[0].target)}"
                )
        return writer.picture_count() - before


def _rule_for(writer: Writer, target: str | Path) -> Rule:
    """What is unknown is refused, since a mistyped rule would hide nothing."""
    text, rules = str(target), Rules(writer)
    if not text or "\0" in text:
        raise SourceError(f"{text!r} is not a picture id, path, URL or COLUMN=VALUE")
    if picture := isinstance(target, str) and writer.find_picture(target):
        return Rule(PICTURE, writer.picture_ids([picture])[picture])
    if is_remote(text):
        return Rule(LOCATION, location_of(text))
    name, equals, value = map(str.strip, text.partition("="))
    if isinstance(target, str) and equals and (columns := rules.columns_called(name)):
        if name.endswith(("!", "<", ">")) or not value or value.startswith("="):
            raise SourceError(f"{text} is not a rule; write it as COLUMN=VALUE")
        return Rule(COLUMN, f"{columns[0]}={value}")
    # A linked folder below a root is known by its own name.
    rule = Rule(LOCATION, os.path.abspath(os.path.expanduser(target)))
    if not writer.has_place_within(rule.target):
        rule = Rule(LOCATION, location_of(target))
    if not (os.path.exists(rule.target) or rules.covered(rule)):
        wanted = f"names no column ({name!r})" if equals else "is not a picture id, a path or a whole URL"
        raise SourceError(f"{text} {wanted} that this index knows")
    return rule


def _names(writer: Writer, target: str | Path, rule: Rule) -> bool:
    """Whether the owner means this rule, even if all that it covered is gone."""
    text = str(target)
    if not text or "\0" in text:
        return False
    if rule.kind == LOCATION:
        return rule.target.rstrip("/") in {each.rstrip("/") for each in spellings_of(target)}
    if rule.kind == PICTURE:
        picture = writer.find_picture(text)
        return text == rule.target or (bool(picture) and picture == writer.find_picture(rule.target))
    return _cell_of(text) == _cell_of(rule.target)


def _cell_of(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    return plain_name(name), folded(value)
