"""What the commands share: their parser and their way of speaking."""

import argparse
import re
import sys
from functools import partial
from typing import Any, NoReturn

from ..errors import Error

KEEP_HELP = "only these products, separated by commas; shell patterns are allowed"


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str | None, description: str, **keywords: Any) -> None:
        super().__init__(
            prog=f"hetreco {command}" if command else "hetreco-python",
            description=description,
            formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=100),
            add_help=False,
            allow_abbrev=False,
            **keywords,
        )
        self.add_argument("--help", "-h", action="help", help="show this text")

    def error(self, message: str) -> NoReturn:
        """In the words of hetreco's other commands."""
        if bad_value := re.fullmatch(r"argument (--[a-z-]+): ('.*)", message, re.S):
            raise Error(f"{bad_value[1]}: {bad_value[2]}")
        message = re.sub(r"^unrecognized arguments: (-\S*).*", r"unknown option '\1'", message)
        message = re.sub(
            r"^argument (--[a-z-]+)\S*: expected one argument", r"a value must follow '\1'", message
        )
        raise Error(f"{message}; see '{self.prog} --help'")

    def format_help(self) -> str:
        return super().format_help().replace("usage:", "Usage:", 1)

    def add_output(self, help_text: str) -> None:
        self.add_argument("--output", "-o", required=True, metavar="OUT", help=help_text)

    def add_keep(self) -> None:
        self.add_argument(
            "--keep",
            type=comma_list,
            action="extend",
            default=[],
            metavar="LABELS",
            help=KEEP_HELP,
        )


def comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,20}", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number, from 0")
    return int(text)


def say(message: str) -> None:
    """No control character of a name from a file reaches the terminal."""
    print(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", message), file=sys.stderr)


def events_in_words(number: int) -> str:
    return f"{number} event{'' if number == 1 else 's'}"
