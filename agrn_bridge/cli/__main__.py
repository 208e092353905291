"""`python -m agrn_bridge.cli`, for where `agrn` is not on the path."""

from . import main

main(prog_name="agrn")
