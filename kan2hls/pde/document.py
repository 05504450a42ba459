"""A YAML file as entries that know their line, so that every message can point at one.

Scalars stay text: YAML's own types would read `1e-4` as a word and an axis named `on` as true.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import yaml

from kan2hls.errors import InputError
from kan2hls.pde.parser import suggest

MAX_BYTES = 64 * 2**10
MAX_ITEMS = 256


@dataclass(frozen=True)
class Entry:
    path: Path
    node: yaml.Node
    key: str  # what messages call it

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.node.start_mark.line + 1}"

    def fail(self, message: str) -> NoReturn:
        raise InputError(f"{self.place}: {message}") from None

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put this entry's place before the message of any InputError raised inside."""
        try:
            yield
        except InputError as error:
            self.fail(str(error))

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            self.fail(f"`{self.key}` takes a single value here, not a list or a mapping.")
        if not self.node.value:
            self.fail(f"`{self.key}` has no value. Write one after a colon and a space.")
        return self.node.value

    def items(self) -> list["Entry"]:
        """Return the items of a list. Anything else is a list of one, or of none if empty."""
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]
        self._limit(nodes)
        return [Entry(self.path, node, self.key) for node in nodes if node.value != ""]

    def mapping(
        self, known: Sequence[str] | None = None, required: Sequence[str] = ()
    ) -> dict[str, "Entry"]:
        if not isinstance(self.node, yaml.MappingNode) and self.node.value != "":
            self.fail(f"`{self.key}` takes a mapping, written as {{name: value, ...}}.")
        self._limit(self.node.value)
        entries: dict[str, Entry] = {}
        for key_node, node in self.node.value:
            key = Entry(self.path, key_node, self.key)
            name = key.text()
            if name in entries:
                key.fail(f"{name!r} is given twice. Keep one.")
            if name.count(")") > name.count("("):
                key.fail("a comma inside {...} ends the value. Put the expression in quotes.")
            if name[:1].isdigit() and node.value == "":
                key.fail("a comma ends a value here. Write decimals with a point.")
            if known is not None and name not in known:
                key.fail(f"unknown key {name[:40]!r} in `{self.key}`. {suggest(name, known)}")
            entries[name] = Entry(self.path, node, name)
        for name in required:
            if name not in entries:
                self.fail(f"the key `{name}` is missing. Add it.")
        return entries

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def _limit(self, nodes: Sequence[object]) -> None:
        if len(nodes) > MAX_ITEMS:
            self.fail(f"`{self.key}` has {len(nodes)} entries, and the limit is {MAX_ITEMS}.")


def read(path: Path) -> Entry:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES >> 10} kB, the limit for a problem file.")
        with path.open("rb") as stream:
            node = yaml.compose(stream, yaml.BaseLoader)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path} is not UTF-8 text ({error.reason}). Save it as UTF-8.") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a problem file.") from None
    if node is None:
        raise InputError(f"{path} is empty. A problem needs `axes`, `fields` and `equations`.")
    return Entry(path, node, path.name)
