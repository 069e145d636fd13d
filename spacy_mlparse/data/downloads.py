"""Corpora from their publishers, or from a local folder that MLPARSE_DATA names."""

import hashlib
import http.client
import io
import os
import re
import tarfile
import urllib.request
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from ..util.errors import MLParseError
from ..util.files import open_to_read, write_whole

PUBLISHER = "https://github.com"


def _local_folder() -> Path | None:
    """Return the folder that MLPARSE_DATA names, or None if it is not set."""
    folder = os.environ.get("MLPARSE_DATA")
    if folder and not Path(folder).is_dir():
        raise MLParseError(f"MLPARSE_DATA is {folder}, which is not a folder.")
    return Path(folder) if folder else None


def _download(remote: str, wanted: str) -> bytes:
    """Download a file into memory.

    Args:
        remote: Its path under the publisher's address, or under MLPARSE_MIRROR if that is set.
        wanted: Its name in the progress bar and in errors.
    """
    url = f"{os.environ.get('MLPARSE_MIRROR', PUBLISHER).rstrip('/')}/{remote}"
    try:
        with urllib.request.urlopen(url, timeout=30) as response:
            total = int(response.headers.get("Content-Length", 0)) or None
            with tqdm.wrapattr(
                response, "read", total, desc=wanted, leave=False, disable=None
            ) as body:
                return b"".join(iter(lambda: body.read(2**16), b""))
    except (OSError, http.client.HTTPException) as error:
        folder = _local_folder()
        local = f"MLPARSE_DATA ({folder}) lacks it" if folder else "MLPARSE_DATA is not set"
        raise MLParseError(
            f"Cannot get {wanted}: downloading {url} failed ({error}), and {local}. "
            "Check the name and the network, or set MLPARSE_DATA to a folder that has it. "
            "`spacy project run demo` needs no data."
        ) from None


def _read(path: Path) -> bytes:
    """Return a file's bytes, decompressed if it is gzipped."""
    with open_to_read(path) as stream:
        return stream.read()


def local_copy(name: str) -> Path | None:
    """Return the path of `name` or `name.gz` in MLPARSE_DATA, if either exists."""
    folder = _local_folder()
    copies = (folder / name, folder / f"{name}.gz") if folder else ()
    return next(filter(Path.is_file, copies), None)


def fetch_pinned(name: str, remote: str, sha256: str, output: Path) -> Path:
    """Fetch a file and verify its checksum, unless a verified copy is already in place.

    Args:
        name: Its relative path. `name` or `name.gz` in MLPARSE_DATA is used before a download.
        remote: Its path under the publisher's address.
        sha256: The expected hex digest of its content.
        output: The folder to save it in.

    Returns:
        The path `output/name`.

    Raises:
        MLParseError: The file is unavailable, or has another checksum.
    """
    target = output / name
    if target.is_file() and hashlib.sha256(target.read_bytes()).hexdigest() == sha256:
        return target
    copy = local_copy(name)
    content = _read(copy) if copy else _download(remote, name)
    if (found := hashlib.sha256(content).hexdigest()) != sha256:
        raise MLParseError(
            f"{copy or remote} is not the expected file: its SHA-256 is {found}, "
            f"not {sha256}. Nothing was saved."
        )
    with write_whole(target) as stream:
        stream.write(content)
    return target


def fetch_treebank(name: str, release: str, output: Path) -> list[Path]:
    """Fetch a UD treebank's CoNLL-U files, licence and README, from MLPARSE_DATA if it has them.

    Args:
        name: The treebank, such as `Belarusian-HSE`, with or without `UD_`.
        release: The UD release, such as `2.15`.
        output: The files go in `output/ud/r<release>/UD_<name>`.

    Returns:
        The paths written.
    """
    name = "UD_" + re.sub(r"(?i)^ud_", "", name.strip().replace(" ", "_"))
    tag = "r" + release.lower().lstrip("rv")
    if not re.fullmatch(r"UD_\w+(-\w+)?", name, re.ASCII) or not re.fullmatch(r"r\d+\.\d+", tag):
        raise MLParseError(
            f"Expected a treebank and release such as Belarusian-HSE and 2.15, but got {name} and "
            f"{release}."
        )
    folder = _local_folder()
    copies = (
        [p for p in folder.glob(f"ud/{tag}/*") if p.name.lower() == name.lower()] if folder else []
    )
    if copies:
        name = copies[0].name
        files = {p.name.removesuffix(".gz"): _read(p) for p in copies[0].iterdir() if p.is_file()}
    else:
        remote = f"UniversalDependencies/{name}/archive/refs/tags/{tag}.tar.gz"
        files = _top_level_files(_download(remote, f"ud/{tag}/{name}"), remote)
    if not any(file.endswith(".conllu") for file in files):
        raise MLParseError(f"{name} has no CoNLL-U files in release {tag}.")
    paths = []
    for file in sorted(files):
        if re.fullmatch(r"[\w.-]+\.conllu|(LICENSE|README)(\.\w+)?", file):
            paths.append(output / "ud" / tag / name / file)
            with write_whole(paths[-1]) as stream:
                stream.write(files[file])
    return paths


def _top_level_files(archive: bytes, source: str) -> dict[str, bytes]:
    """Read the files directly inside a tar archive's root folder. Errors name `source`."""
    files = {}
    try:
        with tarfile.open(fileobj=io.BytesIO(archive)) as members:
            for member in members:
                path = PurePosixPath(member.name)
                if (
                    len(path.parts) == 2
                    and member.isfile()
                    and (file := members.extractfile(member))
                ):
                    files[path.name] = file.read()
    except (tarfile.TarError, EOFError) as error:
        raise MLParseError(f"The download of {source} is damaged ({error}). Try again.") from None
    return files
