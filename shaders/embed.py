#!/usr/bin/env python3
"""Turns shaders and other assets into C, or prints one shader as a compiler would get it."""
import argparse
import re
import sys
from pathlib import Path
from typing import List, Set

ROOT = Path(__file__).resolve().parent
SHADER_SUFFIXES = (".vert", ".frag")
PREAMBLES = {
    "core": "#version 330 core\n",
    "es": "#version 300 es\nprecision highp float;\nprecision highp sampler2D;\n",
}


def expand(path: Path, seen: Set[Path]) -> str:
    """The file's text with each #include "folder/name.glsl" replaced, the first time only."""
    if path in seen:
        return ""
    seen.add(path)
    return re.sub(r'^#include "(.+)"$', lambda line: expand(ROOT / line[1], seen),
                  path.read_text(encoding="utf-8"), flags=re.MULTILINE)


def as_c(paths: List[Path], dialect: str) -> str:
    arrays: List[str] = []
    rows: List[str] = []
    for path in paths:
        if path.suffix == ".glsl":
            continue
        if path.suffix in SHADER_SUFFIXES:
            name = path.resolve().relative_to(ROOT).as_posix()
            data = (PREAMBLES[dialect] + expand(path, set())).encode()
        else:
            name, data = path.name, path.read_bytes()
        array = f"ASSET_{len(rows)}"
        arrays.append(f"static const unsigned char {array}[] = {{{','.join(map(str, data))},0}};")
        rows.append(f'    {{"{name}", {array}}},')
    return "\n".join(['#include "assets.h"', *arrays, "const asset ASSETS[] = {", *rows,
                      "    {0},", "};", ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dialect", choices=PREAMBLES, default="core")
    parser.add_argument("--output", type=Path, help="the C file; without it, print the first file")
    parser.add_argument("files", nargs="+", type=Path)
    arguments = parser.parse_args()
    if arguments.output:
        arguments.output.write_text(as_c(arguments.files, arguments.dialect), encoding="utf-8")
    else:
        sys.stdout.write(PREAMBLES[arguments.dialect] + expand(arguments.files[0], set()))


if __name__ == "__main__":
    main()
