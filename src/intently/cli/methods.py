"""The command that lists the methods."""

import click

from intently.cli.options import json_flag
from intently.cli.output import print_json
from intently.cli.terminal import say
from intently.core.display.text import harmless

_HEADINGS = {"ranks": "For search, export and rerank", "groups": "For senses", "asks": "For questions"}


@click.command()
@json_flag
def methods(as_json: bool) -> None:
    """List the methods that rank, group and ask, with what each needs and its options."""
    from intently.answers.listing import listed_methods
    from intently.training import TRAINERS

    listed, problems = listed_methods(TRAINERS)
    for problem in problems:
        say(f"warning: {problem}")
    if as_json:
        print_json(listed)
        return
    width = max(len(each.name) for each in listed) + 2
    for kind, heading in _HEADINGS.items():
        print(f"{heading}:")
        for each in (each for each in listed if each.kind == kind):
            needs = f"; needs {' and '.join(each.needs)}" * bool(each.needs)
            print(
                harmless(
                    f"  {each.name:<{width}}{each.summary}{needs}{'; can be trained' * each.can_be_trained}"
                )
            )
            for name, expects in each.options.items():
                print(harmless(f"  {'':<{width}}  :{name}= {expects}"))
    print(
        "An option follows the name, as in mmr:balance=0.8. With :pool=text, a method ranks what text finds."
    )
