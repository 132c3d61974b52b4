#!/usr/bin/env python3
"""Runs the tests of GCC's gcc.c-torture/execute from clang's unoptimised IR, so through Lockstep's optimiser.

A test that fails counts only if clang's own build passes it, both with and without optimisation. The tests
come from Debian's gcc-12-source, and their IR is kept in build/torture.
"""
import argparse
import collections
import concurrent.futures
import os
import pathlib
import re
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
KEPT = ROOT / "build/torture"
SECONDS = 20
# Of the options that a test asks for, these change what it means.
MEANING = re.compile(r"-f(?:wrapv|no-strict-\w+|gnu89-inline|signed-char|exceptions)\b|-std=\w+")


def run(words: list[str | pathlib.Path]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["timeout", str(SECONDS), *words], cwd=KEPT, capture_output=True, text=True,
                          errors="replace", stdin=subprocess.DEVNULL)


def verdict_on(test: pathlib.Path) -> str:
    options = re.findall(r"dg-(?:additional-)?options.*", test.read_text(errors="replace"))
    clang: list[str | pathlib.Path] = ["clang-19", "-w", "-std=gnu89", test]
    clang += MEANING.findall(" ".join(options))
    text, program = test.with_suffix(".ll"), test.with_suffix(".native")
    if not text.exists() and run([*clang, "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm",
                                  "-o", text]).returncode != 0:
        return "not for clang"
    ours = run([ROOT / "build/lockstep", "run", "-j1", text])
    if ours.returncode == 0:
        return "ok"
    for level in ["-O0", "-O2"]:
        if run([*clang, level, "-lm", "-o", program]).returncode != 0 or run([program]).returncode != 0:
            return "not for clang"
    if "unsupported" in ours.stderr:
        return "refused"
    print(f"{text}: status {ours.returncode}: {ours.stderr.strip()[:200]}", flush=True)
    return "failed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the tests whose names hold one of these")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    if not KEPT.exists():
        KEPT.mkdir(parents=True)
        archive = next(pathlib.Path("/usr/src/gcc-12").glob("gcc-*.tar.xz"))
        subprocess.run(["tar", "-xf", archive, "-C", KEPT, "--strip-components=3", "--wildcards",
                        "*/gcc/testsuite/gcc.c-torture/execute", "*/gcc/testsuite/gcc.dg/*.h"], check=True)
    tests = [test for test in sorted(KEPT.glob("gcc.c-torture/execute/*.c"))
             if any(word in test.name for word in arguments.words or [""])]
    with concurrent.futures.ThreadPoolExecutor(arguments.jobs) as pool:
        verdicts = collections.Counter(pool.map(verdict_on, tests))
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    return 0 if verdicts["ok"] and not verdicts["failed"] else 1


if __name__ == "__main__":
    sys.exit(main())
