"""Measure when a model's cosines mean a match, and write that into the package's data.

    python scripts/calibrate_matches.py VARIED EVERYDAY [SET...] --work DIR [--model NAME]

A set is a folder with manifest.csv and labels.csv (path, label). The first holds photos of many kinds of
thing, and the second everyday photos, in which a thing is often not the subject. Only the pictures are used,
and not their text. Queries are the labels, the broader words that WordNet has for them, and made-up names.
Each is asked of the whole set, of the set without its answers, and of a few.
"""

import argparse
import csv
import random
import re
import string
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from intently import Index
from intently.core.arrays import sigmoid, unit
from intently.encoding.calibration import Calibration, write_calibration
from intently.encoding.recipes import DEFAULT_MODEL
from intently.encoding.siglip import SiglipEncoder, model_name
from intently.learning.linear import logistic
from intently.retrieval.scoring.confidence import traits_of
from intently.retrieval.scoring.sight import log_odds_of, without_hubs
from intently.retrieval.scoring.smoothing import smoothed
from wordnet import FOLDER, ancestry, senses, synsets

ANSWERABLE = ["top", "top ten", "top z", "error", "breadth", "rival", "name"]
LENIENCY = ["one", "breadth", "top", "top ten"]
EVERYDAY_WEIGHT = 6  # in where matches end, since such photos are what most collections hold
REFUSED = 0.05  # of answerable queries
MOST_LABELS, NAMES, DEPTH = 300, 400, 300
# Of both sexes and many countries, since the model expects a look of each name.
GIVEN_NAMES = [
    "Mary",
    "Anna",
    "Sarah",
    "Emma",
    "Linda",
    "Margaret",
    "Elena",
    "Sofia",
    "Mei",
    "Aisha",
    "Ananya",
    "Yuki",
    "Amara",
    "Ingrid",
    "Lucia",
    "Claire",
    "James",
    "David",
    "Peter",
    "Michael",
    "George",
    "Tom",
    "Carlos",
    "Ivan",
    "Omar",
    "Raj",
    "Jun",
    "Kenji",
    "Kwame",
    "Luca",
    "Hans",
    "Pierre",
]
SURNAMES = [
    "Johnson",
    "Walker",
    "Becker",
    "Moreau",
    "Silva",
    "Novak",
    "Khan",
    "Sharma",
    "Wang",
    "Sato",
    "Mensah",
]

chance = random.Random(0)


@dataclass
class Case:
    words: str
    weight: float  # such that each kind of query on each set counts the same
    traits: dict[str, float]
    log_odds: np.ndarray  # the highest, falling
    is_relevant: np.ndarray
    relevant: int
    is_everyday: bool = False


def read_set(folder: Path, work: Path, encoder: SiglipEncoder) -> tuple[np.ndarray, dict[str, set[int]]]:
    """The set's vectors, and the rows of each label. Of word/kind, the kind is used if it is a known noun."""
    with Index(work / folder.name, model=encoder) as index:
        index.add(folder / "manifest.csv")
        (target := work / f"{folder.name}.npz").unlink(missing_ok=True)
        index.export(target)
    with np.load(target) as exported, (folder / "labels.csv").open(newline="") as file:
        rows = {location: row for row, location in enumerate(exported["locations"].tolist())}
        parts, used = defaultdict(set), set()
        for entry in csv.DictReader(file):
            words = entry["label"].replace("_", " ").replace("-", " ").split("/")
            used.add(words[-1] if lemma(words[-1]) in senses() else words[0])
            if (row := rows.get(str(folder / entry["path"]))) is not None:
                for word in words:
                    parts[word].add(row)
        return exported["vectors"], {word: parts[word] for word in sorted(used)}


def lemma(words: str) -> str:
    return words.lower().replace(" ", "_")


def broader(labels: dict[str, set[int]], things: list[str]) -> dict[str, set[int]]:
    """The common words of which two labels or more are kinds, in the commonest sense of each."""
    words, kinds = (
        {senses()[lemma(thing)][0]: thing for thing in things[:2000][::-1] if lemma(thing) in senses()},
        defaultdict(list),
    )
    for label, rows in labels.items():
        for offset in ancestry(senses()[lemma(label)][0]) if lemma(label) in senses() else ():
            if offset in words:
                kinds[words[offset]].append(rows)
    return {
        word: set().union(*rows) for word, rows in sorted(kinds.items()) if 2 <= len(rows) <= len(labels) // 5
    }


def made_up_names(count: int) -> list[str]:
    """Shuffled halves of people's and places' names, and short codes."""
    named = [
        synset.words
        for synset in synsets().values()
        if synset.is_named and synset.kind in ("person", "location")
    ]
    pairs = [word.split("_") for words in named for word in words if word.count("_") == 1 and "." not in word]

    def spliced() -> str:
        first, second = (chance.choice(pairs)[1] for _ in range(2))
        return first[: len(first) // 2 + 1] + second[len(second) // 2 :]

    makers = [
        lambda: f"{chance.choice(pairs)[0]} {chance.choice(pairs)[1]}",
        lambda: f"{chance.choice(pairs)[0]} {spliced()}",
        spliced,
        lambda: (
            "".join(chance.choices(string.ascii_uppercase, k=chance.randint(1, 3)))
            + str(chance.randint(1, 99))
        ),
    ]
    return [makers[number % len(makers)]() for number in range(count)]


def name_probe(encoder: SiglipEncoder) -> np.ndarray:
    """Ridge regression from a text's vector to whether it is a made-up name."""
    things = encoder.vocabulary().things
    phrases = [
        f"{chance.choice(encoder.vocabulary().qualities)} {thing}"
        for thing in chance.sample(things[:2000], NAMES // 2)
    ]
    sentences = re.findall(r'"([a-z ]{15,50})"', (FOLDER / "data.verb").read_text())
    texts = [
        *made_up_names(NAMES),
        *chance.sample(things, NAMES),
        *phrases,
        *chance.sample(sentences, NAMES // 2),
    ]
    vectors = np.stack([encoder.encode_text(text) for text in texts])
    return np.linalg.solve(vectors.T @ vectors + 0.3 * np.eye(vectors.shape[1]), vectors[:NAMES].sum(axis=0))


def strangers(encoder: SiglipEncoder) -> np.ndarray:
    names = (f"{given} {surname}" for given in GIVEN_NAMES for surname in chance.sample(SURNAMES, 3))
    return np.stack([encoder.encode_text(name) for name in names])


def cases_of(
    vectors: np.ndarray, queries: dict[str, set[int]], encoder: SiglipEncoder, calibration: Calibration
) -> list[Case]:
    cases = []
    for words, relevant in queries.items():
        text, others = encoder.encode_text(words), sorted(set(range(len(vectors))) - relevant)
        few = chance.sample(others, chance.choice([3, 30]))
        collections = [(others, 1), (few, 0.25)]
        if relevant:
            collections += [([*others, *relevant], 1), ([*few, chance.choice(sorted(relevant))], 0.25)]
        for rows, weight in collections:
            chosen = vectors[rows]
            log_odds = smoothed(
                log_odds_of(chosen @ without_hubs(text, encoder), encoder.space), chosen.__getitem__
            )
            traits = traits_of(words, text, log_odds, chosen.__getitem__, encoder.vocabulary(), calibration)
            is_relevant, top = np.isin(rows, list(relevant)), np.argsort(-log_odds)[:DEPTH]
            cases.append(
                Case(
                    words,
                    weight / max(len(queries), 10),
                    traits,
                    log_odds[top],
                    is_relevant[top],
                    is_relevant.sum(),
                )
            )
    return cases


def table(cases: list[Case], names: list[str]) -> np.ndarray:
    return np.array([[case.traits[name] for name in names] for case in cases])


def fit_answerable(cases: list[Case]) -> dict[str, float]:
    """M30: logistic regression, and a conformal threshold from the queries that each fold left out."""
    traits, is_answerable = table(cases, ANSWERABLE), np.array([case.relevant > 0 for case in cases])
    weights, held_out = np.array([case.weight for case in cases]), np.zeros(len(cases))

    def fitted(rows: np.ndarray | slice) -> LogisticRegression:
        model = LogisticRegression(C=100, max_iter=5000)
        return model.fit(traits[rows], is_answerable[rows], weights[rows] / weights.mean())

    for rest, fold in GroupKFold(5).split(traits, groups=[case.words for case in cases]):
        held_out[fold] = fitted(rest).decision_function(traits[fold])
    threshold = np.quantile(
        held_out[is_answerable], REFUSED, weights=weights[is_answerable], method="inverted_cdf"
    )
    refused = np.average(held_out[~is_answerable] < threshold, weights=weights[~is_answerable])
    print(f"{len(cases)} cases; the threshold {threshold:.2f} refuses {refused:.0%} of the unanswerable")
    model = fitted(slice(None))
    return dict(zip([*ANSWERABLE, "one"], [*model.coef_[0], model.intercept_[0] - threshold], strict=True))


def fit_leniency(cases: list[Case]) -> tuple[dict[str, float], float]:
    """The bar with the best mean F1 where there are answers, and the slope of the log-odds around it."""
    cases = [case for case in cases if case.relevant and len(case.log_odds) == DEPTH]
    traits = table(cases, LENIENCY)

    def loss(weights: np.ndarray) -> float:
        shown = (
            sigmoid(3 * (case.log_odds + lift)) for case, lift in zip(cases, traits @ weights, strict=True)
        )
        scores = [
            2 * each @ case.is_relevant / (each.sum() + case.relevant)
            for each, case in zip(shown, cases, strict=True)
        ]
        return -np.average(
            scores, weights=[case.weight * EVERYDAY_WEIGHT**case.is_everyday for case in cases]
        )

    weights = minimize(loss, np.zeros(len(LENIENCY))).x
    scores = np.concatenate(
        [case.log_odds + lift for case, lift in zip(cases, traits @ weights, strict=True)]
    )
    slope, _ = logistic(scores[:, None], np.concatenate([case.is_relevant for case in cases]))
    return dict(zip(LENIENCY, weights, strict=True)), slope


def fit_examples(sets: list[tuple[np.ndarray, dict[str, set[int]]]], mean: np.ndarray) -> tuple[float, float]:
    """The cosine that best tells which pictures share a label with an example, and the slope there."""
    bars, scores, slopes = np.arange(0.2, 0.9, 0.01), [], []
    for vectors, labels in sets:
        has = np.array([np.isin(np.arange(len(vectors)), list(rows)) for rows in labels.values()], np.float32)
        centred, is_other = unit(vectors - mean), ~np.eye(len(vectors), dtype=bool)
        cosines, shares = centred @ centred.T * is_other, (has.T @ has > 0) & is_other
        if shares.sum() > len(vectors):
            shown = (cosines >= bar for bar in bars)
            scores.append(
                [
                    np.mean(2 * (each & shares).sum(1) / (each.sum(1) + shares.sum(1)).clip(1))
                    for each in shown
                ]
            )
            slopes.append(logistic(cosines[is_other][:, None], shares[is_other])[0])
    return bars[np.mean(scores, axis=0).argmax()], np.median(slopes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="where the sets' indexes are kept")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    arguments = parser.parse_args()
    encoder = SiglipEncoder(model_name(arguments.model))
    sets = [read_set(folder.resolve(), arguments.work, encoder) for folder in arguments.sets]
    mean = sets[0][0].mean(axis=0)
    calibration, cases = (
        Calibration(mean_picture=mean, name_probe=name_probe(encoder), strangers=strangers(encoder)),
        [],
    )
    for number, (vectors, labels) in enumerate(sets):
        own = {label: labels[label] for label in chance.sample(sorted(labels), min(len(labels), MOST_LABELS))}
        names = {name: set() for name in made_up_names(NAMES // 8)}
        labelled = cases_of(vectors, own, encoder, calibration)
        cases += [replace(case, is_everyday=number == 1) for case in labelled]
        cases += cases_of(vectors, names, encoder, calibration)
        # Labels miss many of a broad word's pictures, so a whole set is never known to lack them.
        broad = cases_of(vectors, broader(labels, encoder.vocabulary().things), encoder, calibration)
        cases += [case for case in broad if case.relevant or len(case.log_odds) < DEPTH]
    # If the best picture is not among a query's answers, the labels may be at fault as well as the model.
    cases = [case for case in cases if case.is_relevant[0] or not case.relevant]
    (leniency, slope), (example_cosine, example_slope) = fit_leniency(cases), fit_examples(sets, mean)
    errors = np.quantile([case.traits["error"] for case in cases if case.relevant], np.linspace(0, 1, 21))
    calibration = replace(
        calibration,
        answerable=fit_answerable(cases),
        leniency=leniency,
        slope=slope,
        errors=errors.tolist(),
        example_cosine=example_cosine,
        example_slope=example_slope,
    )
    write_calibration(encoder.space.id, calibration)


if __name__ == "__main__":
    main()
