"""Connecting to a Ray cluster, or starting a local instance on loopback."""

import os
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import ray
from ray._private import ray_constants
from ray._private.utils import get_num_cpus

from ..util.errors import MLParseError


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Connect to Ray for the duration of the block.

    Use it only in a process that does nothing else: starting a local instance permanently changes
    the process's environment, including its home folder.

    Args:
        address: A cluster's address, `auto`, or None to start a local instance.
    """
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
    """Connect to the running cluster at `address`."""
    try:
        ray.init(address)
    except (ConnectionError, ValueError) as error:
        raise MLParseError(f"Cannot join the Ray cluster at {address}: {error}") from None


def _start_local(home: Path) -> None:
    """Start Ray on loopback, with no dashboard, usage statistics or cloud metadata requests.

    Args:
        home: An empty folder that becomes the home folder. It must outlast the instance.
    """
    # Even with its statistics off, Ray asks the clouds' metadata servers where it is, unless its
    # home folder describes the cluster.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.update(PYTHONUSERBASE=site.getuserbase(), RAY_USAGE_STATS_ENABLED="0")
    os.environ.update(HOME=str(home), USERPROFILE=str(home))  # Windows reads the second.
    # Despite its name, this switch keeps Ray to loopback on Linux too. The variable reaches child
    # processes, but this one read it on importing Ray, so the private constant must be set as well.
    # `ray.init` has no option for it: it replaces a loopback `_node_ip_address` by a routable one.
    os.environ[ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR] = "0"
    ray_constants.ENABLE_RAY_CLUSTER = False
    # Ray's own count heeds a container's limit, but has no public name before Ray has started.
    cores = max(1, int(get_num_cpus(override_docker_cpu_warning=True)))
    # The extra CPU is for reading and writing, so that every core can parse.
    ray.init("local", num_cpus=1 + cores, include_dashboard=False)
