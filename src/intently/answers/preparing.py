"""Learning keywords' signatures ahead of time."""

from collections.abc import Sequence

from intently.answers.questions import Inquiries, Question
from intently.core.errors import QueryError
from intently.core.reports import OnProgress, Progress
from intently.ranking import method_named
from intently.ranking.signatures import classifiers


def prepare(
    inquiries: Inquiries, keywords: Sequence[str], progress: OnProgress
) -> dict[str, tuple[str, ...]]:
    classes = {}
    for done, keyword in enumerate(keywords):
        progress(Progress("Learning signatures", done, len(keywords)))
        inquiry = inquiries.open(Question(keyword), method_named("signatures"))
        if not inquiry.query.words:
            raise QueryError(f"{keyword!r} has no words to learn")
        has_pictures = inquiry.pool.has_picture.any()
        classes[keyword] = classifiers(inquiry.pool, inquiry.query.words).classes if has_pictures else ()
    return classes
