"""The program hetreco-python, to which `hetreco` hands these commands."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence

from . import __version__
from .commands import from_root, plot, to_root
from .commands.common import Parser, say
from .errors import Error, WriteError

EXIT_FAILURE, EXIT_USAGE, EXIT_SIGNAL_BASE = 1, 2, 128
_COMMANDS = {"plot": plot.main, "from-root": from_root.main, "to-root": to_root.main}


def _stop(number: int, _frame: object) -> None:
    """As an exception, a signal lets the temporary output be removed."""
    raise SystemExit(EXIT_SIGNAL_BASE + number)


def _dispatch(words: Sequence[str]) -> None:
    parser = Parser(None, "Reads, draws and converts event files.", usage="%(prog)s COMMAND ...")
    parser.add_argument("command", choices=_COMMANDS, help="each has its own --help")
    parser.add_argument("--version", action="version", version=f"hetreco {__version__}")
    _COMMANDS[parser.parse_args(words[:1]).command](words[1:])


def run(words: Sequence[str]) -> int:
    """Returns the exit status."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"hetreco: warning: {message}")
            _dispatch(words)
    except Error as error:
        say(f"hetreco: error: {error}")
        return EXIT_FAILURE if isinstance(error, WriteError) else EXIT_USAGE
    except MemoryError:
        say("hetreco: error: out of memory")
        return EXIT_FAILURE
    return os.EX_OK


def main() -> int:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    return run(sys.argv[1:])
