"""A connection to a Ray cluster, or an instance of our own that stays on this machine."""

import os
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import ray
from ray._private import ray_constants

from ..util.errors import MLParseError


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """For a process that does nothing else: a local instance changes its environment for good."""
    with tempfile.TemporaryDirectory() as home:
        try:
            if address is None:
                _start_local(Path(home))
            else:
                _join(address)
            yield
        finally:
            ray.shutdown()


def _join(address: str) -> None:
    try:
        ray.init(address)
    except (ConnectionError, ValueError) as error:
        raise MLParseError(f"Cannot join the Ray cluster at {address}: {error}") from None


def _start_local(home: Path) -> None:
    # Even with its statistics off, Ray asks the clouds' metadata servers where it is, unless its
    # home folder describes the cluster.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.update(
        PYTHONUSERBASE=site.getuserbase(), HOME=str(home), RAY_USAGE_STATS_ENABLED="0"
    )
    # Despite its name, this switch keeps Ray to loopback on Linux too. The variable reaches child
    # processes, but this one read it on importing Ray, so the private constant must be set as well.
    # `ray.init` has no option for it: it replaces a loopback `_node_ip_address` by a routable one.
    os.environ[ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR] = "0"
    ray_constants.ENABLE_RAY_CLUSTER = False
    # The spare one is for reading and writing, so that every core can parse.
    ray.init("local", num_cpus=1 + (os.cpu_count() or 1), include_dashboard=False)
