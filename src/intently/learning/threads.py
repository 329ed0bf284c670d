"""Keeping scikit-learn to one thread."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any


def one_thread() -> AbstractContextManager[Any]:
    """On small fits, the threads of BLAS and of OpenMP wait on each other, and take twice as long as one."""
    limited: AbstractContextManager[Any] = _controller().limit(limits=1)
    return limited


@cache
def _controller() -> Any:
    import sklearn.cluster  # noqa: F401 (the controller sees only the libraries that are loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
