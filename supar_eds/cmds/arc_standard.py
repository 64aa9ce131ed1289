"""The arc-standard parser for Universal Dependencies: HEAD and DEPREL for tagged words, or for raw text."""

import sys
from collections.abc import Sequence

from supar_eds.cmds.main import run_subcommand
from supar_eds.cmds.parser_command import ParserCommand

_COMMAND = ParserCommand("arc-standard")
add_arguments = _COMMAND.add_arguments
run_command = _COMMAND.run_command


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `arc_standard` command with `argv`, and return its exit status."""
    return run_subcommand("arc_standard", argv)


if __name__ == "__main__":
    sys.exit(main())
