#!/usr/bin/env python3
"""Checks that each folder includes only what docs/internals/architecture.md allows."""
import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
# Each includes only itself and those before it.
ORDER = ["jit", "isel", "targets", "runtime", "sim", "tools"]
# The oracles share no analysis and no arithmetic with the compiler.
BARRED = {
    "sim/reference/": ("jit/opt/", "jit/library/", "isel/", "targets/"),
    "sim/wave/": ("jit/opt/", "jit/library/", "isel/lower/", "isel/legalise/", "sim/reference/"),
}


def family_of(path: str) -> str:
    parts = path.split("/")
    return parts[1] if parts[0] == "targets" and len(parts) > 2 else ""


def objection(path: str, included: str) -> str:
    home, theirs = path.split("/")[0], included.split("/")[0]
    if theirs not in ORDER[:ORDER.index(home) + 1]:
        return f"{home}/ comes before {theirs}/"
    if family_of(path) and family_of(included) not in ("", family_of(path)):
        return "no target includes another"
    if any(path.startswith(folder) and included.startswith(barred) for folder, barred in BARRED.items()):
        return "an oracle stays independent"
    return ""


def objections(root: pathlib.Path) -> list[str]:
    installed = {f"lockstep/{header.name}": str(header.relative_to(root))
                 for header in root.glob("*/include/lockstep/*.h")}
    found = []
    for file in sorted(file for folder in ORDER for file in (root / folder).rglob("*.[ch]*")):
        path = str(file.relative_to(root))
        for number, line in enumerate(file.read_text().splitlines(), 1):
            include = re.match(r'#include "(.+)"', line)
            if include and (why := objection(path, installed.get(include[1], include[1]))):
                found.append(f"{path}:{number}: includes {include[1]}, but {why}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(objections(pathlib.Path(sys.argv[1]) if sys.argv[1:] else ROOT)) or 0)
