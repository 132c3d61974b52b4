#!/usr/bin/env python3
"""Runs Debian's OpenCL programs, unchanged, under `lockstep exec`. What fails there is tried on PoCL.

Each program's output is kept in build/opencl.
"""
import argparse
import collections
import dataclasses
import json
import os
import pathlib
import re
import subprocess
import sys
import time
from collections.abc import Callable

ROOT = pathlib.Path(__file__).resolve().parent.parent
LOGS = ROOT / "build/opencl"
PIGLIT = pathlib.Path("/usr/lib/x86_64-linux-gnu/piglit")
ON_POCL = ["env", "OCL_ICD_VENDORS=pocl.icd"]
TIMED_OUT = 124
ROUTINES = "amax asum axpy copy dot nrm2 scal swap had gemv ger symv syr trmv omatcopy gemm".split()
PYOPENCL_PARTS = "arithmetic functions reductions scans selections radix_sort bitonic random_numbers".split()


def by_status(status: int, _output: str) -> str:
    return "pass" if status == 0 else "fail"


def by_piglit(_status: int, output: str) -> str:
    results: list[str] = re.findall(r'^PIGLIT: \{"result": "(\w+)"', output, re.MULTILINE)
    return results[-1] if results else "crash"


def by_clblast(status: int, output: str) -> str:
    return "pass" if status == 0 and re.search(r"\b[1-9]\d* test\(s\) passed", output) else "fail"


@dataclasses.dataclass
class Program:
    name: str
    words: list[str]
    judge: Callable[[int, str], str] = by_status


def piglit_api() -> list[Program]:
    return [Program(path.name, [str(path)], by_piglit) for path in sorted(PIGLIT.glob("bin/cl-api-*"))]


def piglit_programs() -> list[Program]:
    folders = [PIGLIT / "tests/cl/program", PIGLIT / "generated_tests/cl"]
    files = sorted(path for folder in folders for path in folder.rglob("*")
                   if path.suffix in (".cl", ".program_test"))
    own = sorted(path for pattern in ("bin/cl-custom-*", "bin/cl-program-*") for path in PIGLIT.glob(pattern))
    tester = PIGLIT / "bin/cl-program-tester"
    tested = [Program(f"{it.parent.name}-{it.name}", [str(tester), str(it)], by_piglit) for it in files]
    return tested + [Program(it.name, [str(it)], by_piglit) for it in own if it != tester]


def pyopencl() -> list[Program]:
    script = str(ROOT / "tests/opencl/programs/arrays.py")
    return [Program(part, ["/usr/bin/python3", script, part]) for part in PYOPENCL_PARTS]


def clblast() -> list[Program]:
    return [Program(name, [f"clblast_test_x{name}", "-q"], by_clblast) for name in ROUTINES]


def tools() -> list[Program]:
    return [Program(name, [name]) for name in ("clinfo", "clpeak")]


SUITES = {"api": piglit_api, "programs": piglit_programs, "pyopencl": pyopencl, "clblast": clblast,
          "tools": tools}


def run(program: Program, prefix: list[str], log: pathlib.Path, seconds: int) -> str:
    with log.open("w") as output:
        status = subprocess.run(["timeout", str(seconds), *prefix, *program.words], stdin=subprocess.DEVNULL,
                                stdout=output, stderr=output, check=False).returncode
    return "timeout" if status == TIMED_OUT else program.judge(status, log.read_text(errors="replace"))


def run_suite(suite: str, options: argparse.Namespace) -> bool:
    """Says whether Lockstep passes all that PoCL does."""
    folder = LOGS / suite
    folder.mkdir(parents=True, exist_ok=True)
    findings = folder / "findings.json"
    prefix = [str(options.lockstep), "exec", "-t", options.target, "--findings", str(findings)]
    prefix += ["--check", "--"] if options.check else ["--"]
    counts: collections.Counter[str] = collections.Counter()
    for program in [it for it in SUITES[suite]() if re.search(options.only, it.name)][::options.every]:
        start = time.monotonic()
        own = run(program, prefix, folder / f"{program.name}.log", options.timeout)
        seconds = time.monotonic() - start
        kinds = sorted({json.loads(line)["kind"] for line in findings.read_text().splitlines()})
        verdict = own
        if own not in ("pass", "skip"):
            peer = run(program, ON_POCL, folder / f"{program.name}.pocl.log", options.timeout)
            verdict = "fail where PoCL passes" if peer == "pass" else "fail as on PoCL"
        counts[verdict] += 1
        counts["with findings"] += bool(kinds)
        if verdict != "pass" or kinds or options.verbose:
            told = own if own == verdict else f"{verdict} ({own})"
            print(f"{program.name}: {told}, {seconds:.1f} s", *kinds, flush=True)
    summary = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()) if count)
    print(f"{suite}: {summary}", flush=True)
    return counts["fail where PoCL passes"] == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev opencl", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)}, or else all")
    parser.add_argument("-t", "--target", default="tonga")
    parser.add_argument("--check", action="store_true", help="also list the kinds of findings")
    parser.add_argument("--only", default="", metavar="REGEX", help="choose programs by name")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run every Nth program")
    parser.add_argument("--timeout", type=int, default=3600, metavar="SECONDS", help="for each program")
    parser.add_argument("--lockstep", default=ROOT / "build/lockstep", metavar="PATH")
    parser.add_argument("--verbose", action="store_true", help="also list what passes")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"there is no suite {min(unknown)}")
    os.environ["PYOPENCL_CTX"] = "0"
    return 0 if all([run_suite(suite, options) for suite in options.suites or SUITES]) else 1


if __name__ == "__main__":
    sys.exit(main())
