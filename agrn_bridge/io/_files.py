"""What every reader does with a path."""

import os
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
