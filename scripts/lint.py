#!/usr/bin/env python3
"""Runs clang-format, clang-tidy, flake8 and mypy on the given files, or on the whole project, and layers.py.

A clean clang-tidy result is remembered under a hash of the file, its headers and the configuration. Most of
its time goes into the standard headers, so it reads the files of a folder in batches, joined end to end.
"""
import argparse
import concurrent.futures
import dataclasses
import functools
import hashlib
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parent.parent
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache")) / "lockstep-tidy"
BATCH_SIZE = 16


def output_of(words: list[str]) -> str:
    return subprocess.run(words, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def passes(words: list[str], files: list[str]) -> bool:
    return not files or subprocess.run(words + files, cwd=ROOT).returncode == 0


@dataclasses.dataclass
class Unit:
    """A source file that has yet to pass."""
    path: str
    flags: list[str]
    stamp: pathlib.Path
    text: str

    @functools.cached_property
    def declarations(self) -> dict[str, str]:
        """The lines at the left margin, by the names that they declare."""
        code = re.sub(r'R"\(.*?\)"', "", self.text, flags=re.S)
        found = re.finditer(r"^(?!using [\w: ]+;|namespace)[a-zA-Z\[][^(=;{\n]*?(?<![:\w])(\w+)(?: final)?"
                            r"(?:\[\w*\])?(?: [={:]|[({;]).*", code, re.M)
        imported = re.finditer(r"^using [\w:]+::(\w+);", code, re.M)
        return {match[1]: match[0] for match in [*found, *imported]}

    @functools.cached_property
    def opened_targets(self) -> set[str]:
        """Two targets' namespaces have many names in common."""
        return set(re.findall(r"^using namespace targets::(\w+);", self.text, re.M))

    def clashes_with(self, other: "Unit") -> bool:
        """An alias may be repeated, and nothing else."""
        return len(self.opened_targets | other.opened_targets) > 1 or any(
            other.declarations[name] != line or not line.startswith("using ")
            for name, line in self.declarations.items() if name in other.declarations)

    def family(self) -> str:
        """All tests include GoogleMock, which takes longer than any of them."""
        return "tests" if self.path.endswith("_test.cpp") else os.path.dirname(self.path)

    def unused_names(self) -> list[str]:
        """In a batch, clang-tidy would let another file's use count for these."""
        names = re.findall(r"^using [\w:]+::(\w+);", self.text, re.M)
        return [name for name in names if len(re.findall(rf"\b{name}\b", self.text)) == 1]


def unit_of(path: str, command: str, configuration: str) -> Unit:
    flags = [word for word in shlex.split(command) if word.startswith(("-I", "-D", "-std"))]
    rule = output_of(["clang++-19", "-MM", *flags, str(ROOT / path)])
    digest = hashlib.sha256((configuration + " ".join(flags).replace(str(ROOT), "")).encode())
    for dependency in shlex.split(rule.replace("\\\n", " "))[1:]:
        digest.update(pathlib.Path(dependency).read_bytes())
    return Unit(path, flags, CACHE / digest.hexdigest(), (ROOT / path).read_text())


def batches_of(units: list[Unit]) -> list[list[Unit]]:
    batches: list[list[Unit]] = []
    for unit in units:
        def suits(batch: list[Unit]) -> bool:
            return (len(batch) < BATCH_SIZE and batch[0].flags == unit.flags
                    and batch[0].family() == unit.family() and not any(map(unit.clashes_with, batch)))
        batch: list[Unit] = next(filter(suits, batches), [])
        if not batch:
            batches.append(batch)
        batch.append(unit)
    return batches


def tidy(batch: list[Unit]) -> bool:
    lines: list[str] = []
    places: list[str] = []
    for unit in batch:
        included = {line for line in lines if line.startswith("#include") and ".def" not in line}
        for number, line in enumerate(unit.text.splitlines(), 1):
            lines.append("" if line in included else line)
            places.append(f"{unit.path}:{number}")
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=ROOT / "build") as joined:
        print(*lines, sep="\n", file=joined, flush=True)
        result = subprocess.run(["clang-tidy-19", "--quiet", joined.name, "--", *batch[0].flags], text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    report = re.sub(re.escape(joined.name) + r":(\d+)", lambda at: places[int(at[1]) - 1], result.stdout)
    if len(batch) > 1 and "[clang-diagnostic-error]" in report:
        # The files do not get along after all.
        return all([tidy(batch[:len(batch) // 2]), tidy(batch[len(batch) // 2:])])
    unused = [f"{unit.path}: {name} is unused\n" for unit in batch for name in unit.unused_names()]
    if result.returncode or unused:
        print(report, *unused, sep="", flush=True)
        return False
    for unit in batch:
        unit.stamp.touch()
    return True


def tidy_all(files: list[str]) -> bool:
    database = json.loads((ROOT / "build/compile_commands.json").read_text())
    commands = {pathlib.Path(entry["file"]).resolve(): entry["command"] for entry in database}
    configuration = output_of(["clang-tidy-19", "--version"]) + (ROOT / ".clang-tidy").read_text()
    CACHE.mkdir(parents=True, exist_ok=True)
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        units = pool.map(lambda file: unit_of(file, commands[ROOT / file], configuration), files)
        return all(list(pool.map(tidy, batches_of([unit for unit in units if not unit.stamp.exists()]))))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fix", action="store_true", help="reformat instead of complaining")
    parser.add_argument("paths", nargs="*")
    arguments = parser.parse_args()
    listing = output_of(["git", "ls-files", "-z", "-co", "--exclude-standard", "--", *arguments.paths])
    files = [file for file in listing.split("\0") if (ROOT / file).is_file()]

    def ending(*suffixes: str) -> list[str]:
        return [file for file in files if file.endswith(suffixes)]

    format_mode = ["-i"] if arguments.fix else ["--dry-run", "--Werror"]
    results = [
        passes(["clang-format-19", *format_mode], ending(".cpp", ".h", ".c")),
        passes(["flake8"], ending(".py")),
        passes(["mypy", "--strict"], [file for file in ending(".py") if not file.startswith("tests/")]),
        subprocess.run([sys.executable, ROOT / "scripts/layers.py"]).returncode == 0,
        tidy_all(ending(".cpp")),
    ]
    print("lint: clean" if all(results) else "lint: failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
