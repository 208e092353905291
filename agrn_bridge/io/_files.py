"""What every reader and writer does with a path."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FilePath = str | os.PathLike[str]
COMPRESSED = (".gz", ".bz2", ".xz", ".zip")


def extension(path: FilePath) -> str:
    """The extension that says what the file holds: ".tsv" for "a.TSV.gz"."""
    name = Path(Path(path).name.lower())
    return name.with_suffix("").suffix if name.suffix in COMPRESSED else name.suffix


def existing(path: FilePath) -> Path:
    """`path`, which must be there."""
    found = Path(path).expanduser()
    if not found.exists():
        raise ValueError(f"There is no file {str(found)!r}.")
    return found


def writable(path: FilePath) -> Path:
    """`path`, once it is known that a finished file can be moved there."""
    wanted = Path(path).expanduser()
    if wanted.exists() and not (wanted.is_file() and os.access(wanted, os.W_OK)):
        raise ValueError(f"Cannot write {wanted}: it is {'read-only' if wanted.is_file() else 'not a plain file'}.")
    try:
        with tempfile.TemporaryDirectory(dir=wanted.resolve().parent) as folder:
            Path(folder, wanted.name).touch()
    except OSError as error:
        raise ValueError(f"Cannot write {wanted} in the folder {wanted.resolve().parent}: {error.strerror}.") from error
    return wanted


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report whatever a library makes of a damaged file as bad input, with the file's name."""
    try:
        yield
    except UnicodeError as error:
        raise ValueError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as xlsx.") from error
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        raise ValueError(f"Cannot read {path}: {str(error).strip()}") from error
