"""Map a function over batches on a Ray cluster, in order."""

import logging
import os
import pickle
import shutil
import socket
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from scigraft.errors import ScigraftError, require

Work = Callable[[Any], Any]
Mapper = Callable[[Work, Iterable[Any]], Iterator[Any]]

# Batches go out in rounds, so that memory follows the cluster's size and not the input's.
BATCHES_PER_WORKER = 16
PATIENCE_SECONDS = 10

# On a worker: the work of the job in hand, which keeps its model loaded between batches.
_loaded: dict[str, Work] = {}


@contextmanager
def ray_mapper(address: str, *, gpus: bool = False) -> Iterator[Mapper]:
    """Yield a `map` that runs on the cluster at `address`. "local" starts a private one here.

    There is a worker for each core; with `gpus`, for each GPU if the cluster has any. A process
    that is already connected to Ray uses that connection, and keeps it.
    """
    require("ray.data", "cluster")
    import ray

    logging.getLogger("ray.data").setLevel(logging.ERROR)
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            if address == "local":
                stack.enter_context(_local_cluster())
            else:
                _connect(address)
        yield partial(_map, gpus=gpus)


@contextmanager
def carried(files: Mapping[str, bytes]) -> Iterator[Callable[[], Path]]:
    """Within `ray_mapper`, yield a function that writes these files to a worker's own disk."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    name = f"scigraft-{uuid.uuid4().hex}"
    try:
        yield partial(_unpack, name, ray.put(files))
    finally:
        # Ray kills its workers, so they cannot clear up after themselves.
        remove = ray.remote(num_cpus=0)(_remove)
        nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"]]
        places = [NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes]
        tasks = [remove.options(scheduling_strategy=place).remote(name) for place in places]
        ray.wait(tasks, num_returns=len(tasks), timeout=PATIENCE_SECONDS)


def _unpack(name: str, files: Any) -> Path:
    import ray

    (parent := Path(tempfile.gettempdir(), name)).mkdir(0o700, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=parent))
    for file, data in ray.get(files).items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(data)
    return folder


def _remove(name: str) -> None:
    shutil.rmtree(Path(tempfile.gettempdir(), name), ignore_errors=True)


def _connect(address: str) -> None:
    import ray

    try:
        if address != "auto":
            place = urlsplit(f"//{address}")
            if not place.port:
                raise ValueError("give HOST:PORT, 'auto' or 'local'.")
            # Ray itself would retry a wrong address for many minutes.
            socket.create_connection((place.hostname, place.port), PATIENCE_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise ScigraftError(f"Cannot join a Ray cluster at {address}: {error}") from error


@contextmanager
def _local_cluster() -> Iterator[None]:
    """A cluster that listens on loopback alone, and calls no other machine."""
    import ray

    with (
        # Despite its name, this keeps a node on loopback on Linux too.
        patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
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
        yield


def _map(work: Work, batches: Iterable[Any], *, gpus: bool) -> Iterator[Any]:
    """Ray Data runs a batch again if its worker dies. Batches travel as any Ray object does."""
    import ray

    run = partial(_run, uuid.uuid4().hex, ray.put(work))
    batches = iter(batches)
    while True:
        resources = ray.cluster_resources()
        on_gpus = gpus and "GPU" in resources
        workers = int(resources.get("GPU" if on_gpus else "CPU", 1))
        items = [{"data": pickle.dumps(b)} for b in islice(batches, workers * BATCHES_PER_WORKER)]
        if not items:
            return
        dataset = ray.data.from_items(items, override_num_blocks=len(items))
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = False
        # By default Ray ends a GPU worker after each task, and the model with it.
        needs = {"num_gpus": 1, "max_calls": 0} if on_gpus else {}
        for row in dataset.map(run, **needs).iter_rows():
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
