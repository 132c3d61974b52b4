#!/usr/bin/env python3
"""Checks that whole programs print under `lockstep run` what their compiler's own build prints.

The programs of tests/programs are tried with every compiler and every set of flags, and each Csmith program
with one such pair. For SPARC and MIPS, clang-19 builds both kinds for each triple, its build runs under
QEMU, and Lockstep's under both engines. What the compilers make is kept in build/programs, so a second run
is quick.
"""
import argparse
import concurrent.futures
import dataclasses
import itertools
import os
import pathlib
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence

ROOT = pathlib.Path(__file__).resolve().parent.parent
SOURCES = ROOT / "tests/programs"
KEPT = ROOT / "build/programs"
CLANGS = ["clang-14", "clang-19", "clang-22"]
C_FLAGS = {"O0": ["-O0"], "O2": ["-O2"], "v3": ["-O2", "-march=x86-64-v3"], "debug": ["-O2", "-g"],
           "plain": ["-O2", "-Xclang", "-disable-llvm-passes"]}
RUST_FLAGS = {"O0": ["-Copt-level=0"], "O2": ["-O"], "v3": ["-O", "-Ctarget-cpu=x86-64-v3"],
              "debug": ["-O", "-g"], "plain": ["-O", "-Cno-prepopulate-passes"]}
# For each triple: the QEMU that runs glibc's programs, and the targets, which the seeds take in turn.
GUESTS = {"sparc": ("qemu-sparc32plus", ["sparc", "sparc+popc", "sparc+vis3"]),
          "sparcv9": ("qemu-sparc64", ["sparcv9", "sparcv9+popc", "sparcv9+vis3"]),
          "mipsel": ("qemu-mipsel", ["mipsel", "mipsel+dsp", "mipsel+dspr2"]),
          "mips": ("qemu-mips", ["mips+dspr2"])}
# A guest's libm is the host's, whose last bit is that of the guest's own only without FMA.
UNFUSED_LIBM = ["env", "GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2"]
# Csmith's programs end within milliseconds or practically never.
CSMITH_SECONDS = 1
SECONDS = 60
MOST_SEEDS = 50_000

Word = str | pathlib.Path


def run(words: Sequence[Word], seconds: float | None = None) -> str:
    return subprocess.run(words, cwd=KEPT, check=True, capture_output=True, text=True, errors="replace",
                          timeout=seconds).stdout


def outcome(words: Sequence[Word], seconds: float) -> str:
    """What a program prints, and its exit status if that is not 0."""
    try:
        return run(words, seconds)
    except subprocess.CalledProcessError as error:
        if error.returncode < 0 or error.stderr:
            raise
        return f"{error.stdout}exit status {error.returncode}\n"


@dataclasses.dataclass
class Case:
    source: pathlib.Path
    compiler: str
    flags: str
    seed: int | None = None
    guest: str = ""

    def path(self, suffix: str) -> pathlib.Path:
        return KEPT / f"{self.source.stem}-{self.compiler}-{self.flags}-{self.guest or 'x86'}{suffix}"

    def arguments(self) -> list[Word]:
        scripts = sorted(SOURCES.glob("*.js"))
        return [] if self.seed is not None else ["2", *scripts]

    def build(self) -> None:
        """Writes the IR, and the program that the compiler makes of that IR."""
        text, program = self.path(".ll"), self.path(".native")
        if self.compiler == "rustc":
            panic = "abort" if "#![no_std]" in self.source.read_text() else "unwind"
            run(["rustc", "--edition=2021", f"-Cpanic={panic}", "-Clto=fat", "-Ccodegen-units=1",
                 *RUST_FLAGS[self.flags], f"--emit=llvm-ir={text},link={program}", self.source])
            return
        cross = [f"--target={self.guest}-linux-gnu", "-static", "-fno-pic"] if self.guest else []
        run([self.compiler, *cross, *C_FLAGS[self.flags], "-w", "-I/usr/include/csmith", "-S", "-emit-llvm",
             self.source, "-o", text])
        # Now and then the optimiser finds undefined behaviour, and the build must not pass over it by luck.
        run([self.compiler, *cross, "-mllvm", "-trap-unreachable", text, "-lm", "-o", program])

    def places(self) -> list[list[str]]:
        """The flags of each run."""
        if not self.guest:
            return [["-t", "host"]] + ([] if self.flags == "v3" else [["-t", "x86-64+sse4.1"]])
        targets = GUESTS[self.guest][1]
        return [["-t", targets[(self.seed or 0) % len(targets)], "--engine", engine]
                for engine in ["unicorn", "qemu"]]

    def expected(self) -> str:
        """What the native program prints; nothing for a Csmith program that does not finish."""
        output = self.path(".out")
        if self.seed is not None and not self.source.exists():
            self.source.write_text(run(["csmith", "--seed", str(self.seed)]))
        inputs = [self.source] if self.seed is not None else [self.source, *SOURCES.glob("*.[hj]*")]
        if not output.exists() or any(file.stat().st_mtime > output.stat().st_mtime for file in inputs):
            self.build()
            seconds = SECONDS if self.seed is None else CSMITH_SECONDS
            try:
                emulator = GUESTS[self.guest][:1] if self.guest else ()
                output.write_text(outcome([*emulator, self.path(".native"), *self.arguments()], seconds))
            except subprocess.SubprocessError:
                if self.seed is None:
                    raise
                output.write_text("")
            self.path(".native").unlink()
        return output.read_text()

    def check(self) -> str:
        """Gives ok, skipped or failed, and prints the command that shows a failure."""
        expected = self.expected()
        if not expected:
            return "skipped"
        for place in self.places():
            words: list[Word] = [*(UNFUSED_LIBM if self.guest else []), ROOT / "build/lockstep", "run",
                                 self.path(".ll"), *place, "--", *self.arguments()]
            try:
                fault = "" if outcome(words, SECONDS) == expected else f"differs from {self.path('.out')}"
            except subprocess.CalledProcessError as error:
                fault = f"status {error.returncode}: {error.stderr.strip()[:300]}"
            except subprocess.TimeoutExpired:
                fault = "does not finish"
            if fault:
                print(f"{shlex.join(map(str, words))}\n  {fault}", flush=True)
                return "failed"
        return "ok"


def own_cases() -> list[Case]:
    # What sets the rounding mode needs flags of its own, which the tests give it.
    programs = [file for file in sorted(SOURCES.glob("*.c"))
                if "int main(" in file.read_text() and "fenv.h" not in file.read_text()]
    return [*(Case(*choice) for choice in itertools.product(programs, CLANGS, C_FLAGS)),
            *(Case(file, "rustc", flags) for file in SOURCES.glob("*.rs") for flags in RUST_FLAGS),
            # A guest has no files.
            *(Case(file, "clang-19", flags, guest=guest) for file in programs for guest in GUESTS
              for flags in ["O2", "plain"] if "fopen" not in file.read_text())]


def csmith_cases() -> Iterator[Case]:
    for seed, (flags, clang) in enumerate(itertools.cycle(itertools.product(C_FLAGS, CLANGS)), 1):
        yield Case(KEPT / f"csmith{seed}.c", clang, flags, seed)


def guest_csmith_cases(guest: str) -> Iterator[Case]:
    for seed in itertools.count(1):
        yield Case(KEPT / f"csmith{seed}.c", "clang-19", ["O0", "O2", "plain", "O2"][seed % 4], seed, guest)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the cases whose names hold all of these, such as "
                        "sort, csmith, clang-14, O0, plain, x86 or sparcv9")
    parser.add_argument("--csmith", type=int, default=500, help="how many Csmith programs must finish")
    parser.add_argument("--guest-csmith", type=int, default=200, help="the same for each of the four triples")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    KEPT.mkdir(parents=True, exist_ok=True)

    def is_chosen(case: Case) -> bool:
        return all(word in case.path("").name for word in arguments.words)

    with concurrent.futures.ThreadPoolExecutor(arguments.jobs) as pool:
        verdicts = list(pool.map(Case.check, filter(is_chosen, own_cases())))
        campaigns = [(csmith_cases(), arguments.csmith),
                     *((guest_csmith_cases(guest), arguments.guest_csmith) for guest in GUESTS)]
        for generated, wanted in campaigns:
            chosen = filter(is_chosen, itertools.islice(generated, MOST_SEEDS))
            while wanted > 0:
                batch = list(pool.map(Case.check, itertools.islice(chosen, wanted)))
                verdicts += batch
                wanted = batch.count("skipped")
    print(", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in ["ok", "failed", "skipped"]))
    return 0 if "ok" in verdicts and "failed" not in verdicts else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as failure:
        sys.exit(f"{failure}\n{failure.stderr}")
