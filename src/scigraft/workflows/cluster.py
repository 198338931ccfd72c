"""Map a function over batches on a Ray cluster, in order."""

import logging
import os
import pickle
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any
from unittest.mock import patch

from scigraft.errors import ScigraftError, require

Work = Callable[[Any], Any]
Mapper = Callable[[Work, Iterable[Any]], Iterator[Any]]

# Batches go out in rounds, so that memory follows the cluster's size and not the input's.
BATCHES_PER_WORKER = 16

# On a worker: the work of the job in hand, which keeps its model loaded between batches.
_loaded: dict[str, Work] = {}


@contextmanager
def ray_mapper(address: str) -> Iterator[Mapper]:
    """Yield a `map` that runs on the cluster at `address`. "local" starts a private one here.

    A process that is already connected to Ray uses that connection, and keeps it.
    """
    require("ray.data", "cluster")
    import ray

    if ray.is_initialized():
        yield _map
        return
    try:
        _start_local() if address == "local" else _connect(address)
        yield _map
    finally:
        ray.shutdown()


def _connect(address: str) -> None:
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise ScigraftError(f"Cannot join a Ray cluster at {address}: {error}") from error


def _start_local() -> None:
    """A cluster that listens on loopback alone, and calls no other machine."""
    import ray

    # Despite its name, the second keeps a node on loopback on Linux too.
    private = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        patch.dict(os.environ, private),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # With the dashboard and usage statistics both off, this server still asks the clouds'
        # metadata addresses where it runs, and no setting stops it.
        patch("ray._private.node.Node.start_api_server"),
    ):
        ray.init(
            "local",
            include_dashboard=False,
            resources={"TPU": 0},  # Looking for TPUs asks a metadata address too.
            logging_level=logging.ERROR,
            log_to_driver=False,
        )


def _map(work: Work, batches: Iterable[Any]) -> Iterator[Any]:
    """Ray Data runs a batch again if its worker dies."""
    import ray

    run = partial(_run, uuid.uuid4().hex, ray.put(work))
    batches = iter(batches)
    while True:
        cores = int(ray.cluster_resources().get("CPU", 1))
        items = [{"data": pickle.dumps(b)} for b in islice(batches, cores * BATCHES_PER_WORKER)]
        if not items:
            return
        dataset = ray.data.from_items(items, override_num_blocks=len(items))
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = False
        for row in dataset.map(run).iter_rows():
            result = pickle.loads(row["data"])
            if isinstance(result, ScigraftError):
                raise result
            yield result


def _run(job: str, work: Any, row: dict[str, bytes]) -> dict[str, bytes]:
    import ray

    if job not in _loaded:
        _loaded.clear()
        _loaded[job] = ray.get(work)
    try:
        result = _loaded[job](pickle.loads(row["data"]))
    except ScigraftError as error:  # Returned, so that it reaches the user without a traceback.
        result = error
    return {"data": pickle.dumps(result)}
