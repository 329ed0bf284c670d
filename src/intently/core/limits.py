"""Limits, each above real use. docs/limits.md states them."""

MAX_FILE_BYTES = 1 << 30
MAX_PIXELS = 500_000_000
DECODE_SECONDS = 120.0
DOWNLOAD_SECONDS = 120.0

MAX_CELL_CHARS = 1_000_000
MAX_PATH_CHARS = 4096
MAX_SHEET_ROWS, MAX_SHEET_CELLS = 1 << 20, 50_000_000

MAX_QUERY_CHARS = 10_000
MAX_QUERY_TERMS = 64
MAX_EXAMPLES = 100
MAX_FACETS = 20

POOL_SIZE = 1000
JUDGED_WHOLE = 30_000  # pictures; among more, a search judges the most promising and a sample of the rest
SHORTLIST = 3000  # those most promising
MAX_CACHE_BYTES = 1 << 30

# What callers bring: pictures to search by, and lists to re-rank.
MAX_CANDIDATES = 1000
MAX_CANDIDATE_CHARS = 10_000
MAX_OUTSIDE_BYTES = 64 << 20
MAX_OUTSIDE_PIXELS = 120_000_000
OUTSIDE_DOWNLOAD_SECONDS = 20.0

# Concepts.
MAX_CONCEPTS = 1000
MAX_CONCEPT_CHARS = 60
MAX_PROMPT_CHARS = 1000
MAX_ANSWERS = 20_000  # about one concept
MAX_QUESTIONS = 200  # at a time

# The click log.
MAX_LOGGED_QUERY_CHARS = 1000
MAX_LOGGED_NAME_CHARS = 256  # of a visit's id or a client's
MAX_LOGGED_HITS = 1000
MAX_LOG_LINE_CHARS = 1 << 20
MAX_COLUMNS = 50
MAX_RETENTION_DAYS = 36_500
VISITS_LEARNED_FROM = 500  # a query's latest
VISITS_OF_A_CLIENT = 8  # that count among those

# The server.
MAX_BODY_BYTES = 1 << 20  # of a request that holds no pictures
MAX_BODY_BYTES_AT_ONCE = 512 << 20
MAX_JSON_VALUES = 500_000
MAX_FILTERS = 100
MAX_PAGE_HITS = 1000
MAX_SELECTION = 1000
