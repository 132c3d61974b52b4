#!/usr/bin/env python3
"""Runs clang-format, clang-tidy, flake8 and mypy on the given files, or on the whole project.

A clean clang-tidy result is remembered under a hash of the file, its headers and the configuration.
"""
import argparse
import concurrent.futures
import hashlib
import json
import os
import pathlib
import shlex
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache")) / "lockstep-tidy"


def output_of(words: list[str]) -> str:
    return subprocess.run(words, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def passes(words: list[str], files: list[str]) -> bool:
    return not files or subprocess.run(words + files, cwd=ROOT).returncode == 0


def fingerprint(command: str, configuration: str) -> str:
    words = shlex.split(command)
    flags = [word for word in words if word.startswith(("-I", "-D", "-std"))]
    rule = output_of(["clang++-19", "-MM", *flags, words[-1]])
    digest = hashlib.sha256((configuration + " ".join(flags).replace(str(ROOT), "")).encode())
    for dependency in shlex.split(rule.replace("\\\n", " "))[1:]:
        digest.update(pathlib.Path(dependency).read_bytes())
    return digest.hexdigest()


def tidy(file: str, command: str, configuration: str) -> bool:
    stamp = CACHE / fingerprint(command, configuration)
    if stamp.exists():
        return True
    result = subprocess.run(["clang-tidy-19", "-p", "build", "--quiet", file], cwd=ROOT, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode:
        print(result.stdout, flush=True)
    else:
        stamp.touch()
    return result.returncode == 0


def tidy_all(files: list[str]) -> bool:
    database = json.loads((ROOT / "build/compile_commands.json").read_text())
    commands = {pathlib.Path(entry["file"]).resolve(): entry["command"] for entry in database}
    configuration = output_of(["clang-tidy-19", "--version"]) + (ROOT / ".clang-tidy").read_text()
    CACHE.mkdir(parents=True, exist_ok=True)
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(list(pool.map(lambda file: tidy(file, commands[ROOT / file], configuration), files)))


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
        tidy_all(ending(".cpp")),
    ]
    print("lint: clean" if all(results) else "lint: failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
