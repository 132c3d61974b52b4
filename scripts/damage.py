#!/usr/bin/env python3
"""Gives lockstep every .ll file below a folder, and then damaged copies of them.

Each file must be read. Each copy must end in a result or in an error with a place, with no crash or hang.
"""
import argparse
import collections
import concurrent.futures
import os
import pathlib
import random
import re
import subprocess
import sys

TARGETS = ["host", "sparc", "sparcv9+vis3", "mips+dspr2", "tahiti", "tonga", "redwood"]
TOKEN = re.compile(rb"[%@!#]?[\w.$-]+|\S")
NUMBERS = [b"0", b"-1", b"1", b"63", b"65", b"4096", b"4097", b"2147483648", b"18446744073709551616"]
SECONDS = 60


def damaged(text: bytes, chance: random.Random) -> bytes:
    """Damage to a comment would show nothing, so they go first."""
    lines = [line for line in text.splitlines(keepends=True) if not line.lstrip().startswith(b";")]
    for _ in range(chance.choice([1, 1, 2, 4])):
        row, other = chance.randrange(len(lines)), chance.choice(lines)
        line = lines[row]
        start, end = chance.choice([token.span() for token in TOKEN.finditer(line)] or [(0, 0)])
        digits = re.search(rb"\d+", line[start:])
        lines[row] = chance.choice([
            b"",
            line + line,
            other,
            line[:start] + line[end:],
            line[:start] + chance.choice(TOKEN.findall(other) or [b""]) + line[end:],
            line[:start] + chance.randbytes(1) + line[start + 1:],
            line[:start] + line[start:].replace(digits[0] if digits else b" ", chance.choice(NUMBERS), 1),
        ])
    whole = b"".join(lines)
    return whole[:chance.randrange(len(whole) + 1)] if chance.random() < 0.05 else whole


def ending(words: list[str], text: bytes) -> str:
    """One of "result" and "error", or what went wrong."""
    try:
        run = subprocess.run(words, input=text, capture_output=True, timeout=SECONDS)
    except subprocess.TimeoutExpired:
        return "a hang"
    messages = run.stderr.decode(errors="replace")
    if run.returncode == 2 and re.match(r"<stdin>:\d+:\d+: error: ", messages):
        return "error"
    refusals = [line for line in messages.splitlines() if ": error: " in line]
    if run.returncode in (0, 1, 3) and all("unsupported" in line for line in refusals):
        return "result"
    return f"status {run.returncode}: {messages[:300]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lockstep")
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("--count", type=int, default=10000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    parser.add_argument("-o", "--output", type=pathlib.Path, default=pathlib.Path("build/damaged"),
                        help="the folder for the copies that fail")
    arguments = parser.parse_args()
    files = sorted(arguments.folder.rglob("*.ll"))
    if not files:
        parser.error(f"{arguments.folder} holds no .ll file")

    def trial(number: int) -> str:
        """The first numbers stand for the files themselves."""
        chance = random.Random(f"{arguments.seed} {number}")
        file = files[number % len(files)]
        is_whole = number < len(files)
        text = file.read_bytes() if is_whole else damaged(file.read_bytes(), chance)
        target = chance.choice(TARGETS)
        end = ending([arguments.lockstep, "compile", "-", "-j1", "-t", target], text)
        if end == "result" or (end == "error" and not is_whole):
            return "whole" if is_whole else end
        arguments.output.mkdir(parents=True, exist_ok=True)
        copy = arguments.output / f"{number}-{file.name}"
        copy.write_bytes(text)
        print(f"{copy} on {target}: {end}", flush=True)
        return "failed"

    with concurrent.futures.ThreadPoolExecutor(arguments.jobs) as pool:
        counts = collections.Counter(pool.map(trial, range(len(files) + arguments.count)))
    print(f"{counts['whole']} of {len(files)} files read; of {arguments.count} damaged copies, "
          f"{counts['result']} gave a result and {counts['error']} a located error")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
