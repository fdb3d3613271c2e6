"""Timing, and printing the results."""

import gc
import time

THREADS = 2


def timed(action, repeats=3, patience=4.0):
    """The shortest of some runs in seconds, and the last result. Slow actions are repeated less."""
    times = []
    while len(times) < repeats and sum(times) < patience:
        gc.collect()
        started = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - started)
    return min(times), result


def best_time(action, repeats=3):
    return timed(action, repeats, patience=float("inf"))[0]


def warm_timed(action, repeats=5):
    """For plaintree: a first run, which may compile or load kernels, is left out."""
    action()
    return timed(action, repeats)


def seconds_text(seconds):
    return (
        f"{seconds:.2f} s"
        if seconds >= 1
        else f"{seconds * 1e3:.3g} ms"
        if seconds >= 1e-3
        else f"{seconds * 1e6:.3g} µs"
    )


def print_row(*cells, widths=(44, 16, 10, 8, 10, 10)):
    """Text goes to the left of the first two columns, figures to the right of the rest."""
    padded = (
        f"{cell:{'<' if index < 2 else '>'}{width}}"
        for index, (cell, width) in enumerate(zip(cells, widths, strict=False))
    )
    print(" ".join(padded).rstrip(), flush=True)


def print_pair(case, seconds, peer, peer_seconds, leaves=None):
    """plaintree's time, then a peer's with its multiple of that. A peer with no time was not installed."""
    sizes = [[f"{count or 0:,}"] for count in leaves] if leaves else [[], []]
    print_row(case, "plaintree", seconds_text(seconds), "1.0×", *sizes[0])
    if peer_seconds is None:
        print_row("", peer, "skipped")
    else:
        print_row("", peer, seconds_text(peer_seconds), f"{peer_seconds / seconds:.1f}×", *sizes[1])
