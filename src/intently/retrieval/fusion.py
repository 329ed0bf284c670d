from intently.core.pool import Ranking


def fuse(log_odds, has_picture, text, coverage):
    s = log_odds + 5 * coverage
    return Ranking(s, s > 0)
