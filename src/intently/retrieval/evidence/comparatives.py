"""English comparatives. The ending does not tell "darker" from "silver", so the adjectives are listed."""

import re

_ADJECTIVES = """
bald bare big black bland blank bleak blond blue blunt bold brave brief bright brisk broad brown calm cheap
chic clean clear close coarse cold cool crisp crude curt cute damp dark dead dear deep dense dim drab dry dull
faint fair fast fat fierce fine firm fit flat frail free fresh full gentle glad grand gray great green grey
grim hard harsh high hip hot huge humble keen kind large late lean light little long loose loud low lush mad
meek mellow mild moist narrow near neat new nice noble odd old pale pink plain plump plush poor posh proud
pure purple quaint quick quiet rare raw red rich ripe rough round sad safe scarce shallow sharp sheer short
shy simple slack sleek slick slight slim slow small smart smooth snug soft sour sparse square stark steep
stern stiff still stout straight strange strict strong subtle sweet swift tall tame tan taut thick thin tight
tough trim vague vast warm weak weird wet white wide wild wise yellow young
"""
_IRREGULAR = {"better": "good", "worse": "bad", "farther": "far", "further": "far", "elder": "old"}
_NOUNS_IN_IER = """
amplifier atelier barrier bombardier brazier carrier cartier cashier cavalier chandelier copier courier
croupier dossier flier frontier glacier harrier humidifier magnifier pacifier pier premier purifier skier
soldier sommelier supplier terrier tier
"""
_SHORT = re.compile("[^aeiou]*[aeiou][^aeiouwxy]")


def _comparative(adjective: str) -> str:
    if _SHORT.fullmatch(adjective):
        return f"{adjective}{adjective[-1]}er"
    return f"{adjective.removesuffix('e')}er"


_KNOWN = {_comparative(each): each for each in _ADJECTIVES.split()} | _IRREGULAR


def adjective_of(word: str, must_compare: bool = False) -> str | None:
    """The adjective of a comparative. With `must_compare`, as before "than", any word in -er is one."""
    if word in _KNOWN:
        return _KNOWN[word]
    if word.endswith("ier") and word.isascii() and word not in _NOUNS_IN_IER.split():
        return f"{word[:-3]}y"
    return word[:-2] if must_compare and re.fullmatch("[a-z]{3,}er", word) else None
