"""Repeatable training with PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager

lazy import torch


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Sums that are split among threads round differently for each count."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
