"""A download cache built from local copies, so that benchmarks and tests run offline."""

import gzip
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from agrn_bridge.datasets import _cache, _dream5


def fill_cache(reference: Path, cache: Path) -> None:
    """Copy each file that a loader would download, plain or gzipped, from anywhere under `reference`."""
    copies = [path for path in reference.rglob("*") if path.is_file()]
    for name, entry in _cache.registry().items():
        for copy in copies:
            if (packed := copy.name == f"{Path(name).name}.gz") or copy.name == Path(name).name:
                content = gzip.decompress(copy.read_bytes()) if packed else copy.read_bytes()
                if _cache.git_hash(content) == entry["git_hash"]:
                    (cache / name).parent.mkdir(parents=True, exist_ok=True)
                    (cache / name).write_bytes(content)
    for copy in reference.rglob("null_densities.npz"):  # DREAM5's p-values need nothing else
        shutil.copyfile(copy, cache / copy.name)


@contextmanager
def reference_cache() -> Iterator[None]:
    """Point the loaders at a scratch cache with what the user's cache and `AGRN_REFERENCE_DIR` hold."""
    sources = [_cache.cache_dir(), *map(Path, filter(None, [os.environ.get("AGRN_REFERENCE_DIR")]))]
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, AGRN_DATA_DIR=folder):
        for source in sources:
            fill_cache(source, Path(folder))
        yield


def has_dream5(network: int) -> bool:
    """Whether this network loads without a download."""
    return all((_cache.cache_dir() / name).exists() for name in _dream5.file_names(network))
