"""Turn a preprocessed CUDA source into C++ for the simulator.

Macros can express most of CUDA (see shim.h). This does the rest: it registers the entry points,
gives shared variables their storage and poison, and makes loops advance the virtual clock.
Line numbers are kept, so the host compiler's messages point into the .cu file.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

TOKEN = re.compile(
    r"""(?P<space>(?:^\#[^\n]*|\s)*)
        (?P<text>"(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | \d[\w.']* | \w+ | \S | \Z)""",
    re.MULTILINE | re.VERBOSE,
)
LINE_MARKER = re.compile(r'^# (\d+) ("[^\n]*").*$', re.MULTILINE)
UNROLL = re.compile(r"^#pragma unroll\b(.*)$", re.MULTILINE)
CLOSERS = {"(": ")", "[": "]", "{": "}"}
ATTRIBUTES = {"__launch_bounds__", "__align__", "__attribute__", "alignas"}


class Source:
    """The tokens of a source, and the text that is to replace each."""

    def __init__(self, text: str) -> None:
        matches = list(TOKEN.finditer(text))
        self.spaces = [match["space"] for match in matches]
        self.tokens = [match["text"] for match in matches]
        self.output = list(self.tokens)

    def closer(self, opener: int) -> int:
        """Return the position of the bracket that closes the one at `opener`."""
        return self.find(opener + 1, CLOSERS[self.tokens[opener]])

    def level(self, start: int) -> Iterator[int]:
        """Yield positions from `start` on, stepping over what brackets enclose."""
        at = start
        while at < len(self.tokens):
            yield at
            at = self.closer(at) + 1 if self.tokens[at] in CLOSERS else at + 1

    def find(self, start: int, *wanted: str) -> int:
        """Return the first position of a wanted token outside brackets."""
        for at in self.level(start):
            if self.tokens[at] in wanted:
                return at
        context = " ".join(self.tokens[max(start - 5, 0) : start + 10])
        raise SystemExit(f"translate.py: expected {' or '.join(wanted)} after: {context}")

    def render(self) -> str:
        """Return the rewritten text."""
        spaces = (UNROLL.sub("", LINE_MARKER.sub(r"#line \1 \2", s)) for s in self.spaces)
        return "".join(space + text for space, text in zip(spaces, self.output, strict=False))


def count_loop(source: Source, keyword: int) -> None:
    """Make each iteration of a `for` or `while` loop charge the clock."""
    pragma = UNROLL.search(source.spaces[keyword])
    unrolled = pragma is not None and pragma[1].strip() != "1"
    count = "::cusim::count_unrolled_iteration()" if unrolled else "::cusim::count_iteration()"
    opener = keyword + 1
    if source.tokens[keyword] == "while":
        source.output[opener] += f"{count}, "
        return
    first = source.find(opener + 1, ";", ")")
    if source.tokens[first] == ")":
        return  # A range-based loop has no step to extend; it is short, being over an array.
    step = source.find(first + 1, ";")
    source.output[step] += count if source.tokens[step + 1] == ")" else f"{count},"


def declared_names(source: Source, start: int, end: int) -> Iterator[str]:
    """Yield the variables of the declaration between `start` and its semicolon at `end`."""
    name = ""
    template_depth = 0
    for at in source.level(start):
        token = source.tokens[at]
        template_depth += (token == "<") - (token == ">")
        if at == end or (token == "," and template_depth == 0):
            yield name
        elif token.isidentifier() and token not in ATTRIBUTES:
            name = token
        if at == end:
            return


def place_shared(source: Source, keyword: int) -> None:
    """Give a `__shared__` declaration storage that one block at a time uses."""
    end = source.find(keyword, ";")
    if source.tokens[keyword - 1] == "extern":
        if list(declared_names(source, keyword, end)) != ["dynamic_shared"]:
            raise SystemExit("translate.py: dynamic shared memory must be named dynamic_shared")
        source.output[keyword - 1 : end] = [""] * (end - keyword + 1)
        return
    neighbours = source.tokens[keyword - 1], source.tokens[keyword + 1]
    source.output[keyword] = "" if "static" in neighbours else "static"
    for name in declared_names(source, keyword, end):
        source.output[end] += (
            f" [[maybe_unused]] const bool cusim_shared_{name} = ::cusim::declare_shared(&{name}, sizeof {name});"
        )


def register_kernel(source: Source, keyword: int) -> None:
    """Register a `__global__` function after its definition."""
    end = source.find(keyword, "{", ";")
    if source.tokens[end] == ";":
        return
    name = bounds = ""
    opener = source.find(keyword, "(", "{")
    while opener < end:
        before, closer = source.tokens[opener - 1], source.closer(opener)
        if before == "__launch_bounds__":
            bounds = ", " + "".join(
                (" " if source.spaces[at] else "") + source.tokens[at] for at in range(opener + 1, closer)
            )
        elif before not in ATTRIBUTES:
            name = before
        opener = source.find(closer + 1, "(", "{")
    source.output[source.closer(end)] += (
        f' static const bool cusim_kernel_{name} = ::cusim::Entry<{name}>::add("{name}"{bounds});'
    )


def translate(text: str, namespace: str) -> str:
    """Return the C++ for preprocessed CUDA `text`, inside a namespace of its own."""
    source = Source(text)
    for at, token in enumerate(source.tokens):
        if token in ("for", "while"):
            count_loop(source, at)
        elif token == "__shared__":
            place_shared(source, at)
        elif token == "__global__":
            register_kernel(source, at)
    return (
        f'#include "abi.h"\nnamespace {namespace} {{}}\nusing namespace {namespace};\n'
        f'namespace {namespace} {{\n#include "shim.h"\n{source.render()}\n}}\n'
    )


def main() -> None:
    """Translate the file named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preprocessed", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("namespace")
    arguments = parser.parse_args()
    text = arguments.preprocessed.read_text(encoding="utf-8")
    arguments.output.write_text(translate(text, arguments.namespace), encoding="utf-8")


if __name__ == "__main__":
    main()
