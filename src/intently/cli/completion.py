"""Completion in shells. Click knows the commands and options; this adds methods, recipes and paths."""

import click
from click.shell_completion import (
    BashComplete,
    CompletionItem,
    FishComplete,
    ShellComplete,
    ZshComplete,
    add_completion_class,
)

from intently.encoding.recipes import RECIPES

_KINDS_OF_METHOD = {"senses": "groups", "questions": "asks", "concept": "asks"}  # other commands rank


class _WithValues(ShellComplete):
    def get_completions(self, args: list[str], incomplete: str) -> list[CompletionItem]:
        words = [word for word in args if word != "="]  # bash makes it a word of its own
        typed = incomplete.removeprefix("=")
        if (names := _names_after(words)) is not None:
            return [CompletionItem(name, help=said) for name, said in names.items() if name.startswith(typed)]
        found = super().get_completions(words, typed)
        return found if found or typed.startswith("-") else [CompletionItem(typed, "file")]


_SHELLS: dict[str, type[ShellComplete]] = {
    shell.name: add_completion_class(type(shell.__name__, (_WithValues, shell), {}))
    for shell in (BashComplete, ZshComplete, FishComplete)
}


def _names_after(words: list[str]) -> dict[str, str] | None:
    """The names that may follow these words, each with its summary. None if something else does."""
    last = words[-1] if words else ""
    if last == "--recipe":
        return dict.fromkeys(RECIPES, "")
    if last not in ("--method", "--methods") and words != ["train"]:
        return None
    from intently.answers.listing import listed_methods
    from intently.training import TRAINERS

    kind = next((_KINDS_OF_METHOD[word] for word in words[:3] if word in _KINDS_OF_METHOD), "ranks")
    return {
        each.name: each.summary
        for each in listed_methods(TRAINERS)[0]
        if (each.can_be_trained if last == "train" else each.kind == kind)
    }


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script with which Tab completes commands, options, methods and paths.

    \b
    bash, in ~/.bashrc:  eval "$(intently completion bash)"
    zsh, in ~/.zshrc:    eval "$(intently completion zsh)"
    fish, once:          intently completion fish > ~/.config/fish/completions/intently.fish
    """
    print(_SHELLS[shell](context.find_root().command, {}, "intently", "_INTENTLY_COMPLETE").source())
