"""The one way in which kernels are compiled."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event

from .._core.reporting import note

F = TypeVar("F", bound=Callable[..., Any])

# numba's cache notices a change in a kernel's own file, but not in a kernel that it calls. So names carry a checksum.
_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def kernel(**options: Any) -> Callable[[F], F]:
    """`numba.njit` without the GIL, cached on disk. Never pass `parallel`: it kills forked R workers."""

    def compile_lazily(function: F) -> F:
        function.__qualname__ += f"_{_CHECKSUM:x}"
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        with suppress(RuntimeError):  # no folder is writable, as in some containers
            compiled.enable_caching()
        return compiled

    return compile_lazily


class _Announcer(event.Listener):
    """Says why the first run waits."""

    announced = False

    def on_start(self, event: event.Event) -> None:
        if not self.announced and event.data["dispatcher"].py_func.__qualname__.endswith(f"_{_CHECKSUM:x}"):
            self.announced = True
            note("Compiling for this processor. That takes some seconds, and later runs reuse the result.")

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
