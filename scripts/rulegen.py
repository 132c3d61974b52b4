#!/usr/bin/env python3
"""Turns a file of rewrite rules into a C++ switch on `inst.op`.

docs/internals/architecture.md gives the syntax.

usage: rulegen.py RULES OUTPUT
"""
import dataclasses
import itertools
import pathlib
import re
import sys
from collections.abc import Iterator

IR = pathlib.Path(__file__).resolve().parent.parent / "jit/ir"
TYPE_CLASSES = {"i1", "i8", "i16", "i32", "i64", "v8", "v16", "v32", "v64", "int", "vec",
                "f32", "f64", "vf32", "vf64", "float", "fvec"}
TOKEN = re.compile(r"-?\d\w*|[\w.]+|\S")


def definitions(pattern: str) -> list[tuple[str, ...]]:
    return [row for path in sorted(IR.glob("*.def")) for row in re.findall(pattern, path.read_text(), re.M)]


OPS = {name.lower(): (name, count, traits)
       for name, count, traits in definitions(r'^OP\((\w+), "[^"]*", (\w+), ([^)]*)\)')}
INTRINSICS = {spelling: name for name, spelling in definitions(r'^(?:INTRINSIC|X86)\((\w+), "([^"]*)"')}


@dataclasses.dataclass(frozen=True)
class Pattern:
    head: str  # An operation, a variable, `#variable`, a number or `_`.
    operands: tuple["Pattern", ...] | None = None
    name: str = ""
    only_use: bool = False
    tests: tuple[str, ...] = ()

    def is_constant(self) -> bool:
        return self.head[0] in "#-0123456789" or self.tests == ("isConstant",)


def parse(tokens: list[str]) -> Pattern:
    """Takes one pattern off the end of `tokens`, which are in reverse."""
    def accept(token: str) -> bool:
        return bool(tokens) and tokens[-1] == token and bool(tokens.pop())

    name, head = "", "#" + tokens.pop() if accept("#") else tokens.pop()
    if accept("@"):
        name, head = head, tokens.pop()
    only_use = accept("!")
    tests: list[str] = []
    while accept("|" if tests else ":"):
        tests.append(tokens.pop())
    if not accept("("):
        return Pattern(head, None, name, only_use, tuple(tests))
    operands: list[Pattern] = []
    while not accept(")"):
        operands.append(parse(tokens))
        accept(",")
    return Pattern(head, tuple(operands), name, only_use, tuple(tests))


def operation(pattern: Pattern) -> tuple[str, str, str]:
    if pattern.head.split(".")[0] in OPS:
        return OPS[pattern.head.split(".")[0]]
    if pattern.head in INTRINSICS:
        return OPS["intrinsic"]
    raise ValueError(f"no operation is called {pattern.head}")


def orders(pattern: Pattern, guard_text: str) -> Iterator[Pattern]:
    """The pattern with its commutative operands in each order that can match something new."""
    def is_free(operand: Pattern) -> bool:
        mentions = len(re.findall(rf"\b{operand.head}\b", guard_text))
        return operand.operands is None and not operand.tests and (mentions == 1 or operand.head == "_")

    if not pattern.operands:
        yield pattern
        return
    for operands in itertools.product(*(orders(operand, guard_text) for operand in pattern.operands)):
        yield dataclasses.replace(pattern, operands=operands)
        if "kCommutative" in operation(pattern)[2]:
            first, second, *rest = operands
            if not (second.is_constant() or first == second or is_free(first) and is_free(second)):
                yield dataclasses.replace(pattern, operands=(second, first, *rest))


class Matcher:
    """Writes the statements that match one pattern. Each leaves by `break` if it fails."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.bound: set[str] = set()

    def require(self, condition: str) -> None:
        self.lines.append(f"if (!({condition})) break;")

    def bind(self, name: str, kind: str, expression: str) -> None:
        if name in self.bound:
            self.require(f"{name} == {expression}")
        elif name not in ("", "_"):
            self.bound.add(name)
            self.lines.append(f"[[maybe_unused]] const {kind} {name} = {expression};")

    def test(self, tests: tuple[str, ...], subject: str, inst: str) -> None:
        classes = " | ".join(f"opt::k{test.capitalize()}Class" for test in tests if test in TYPE_CLASSES)
        choices = [f"{test}({subject})" for test in tests if test not in TYPE_CLASSES]
        if classes:
            choices.append(f"(opt::classOf({inst}.type) & ({classes})) != 0")
        if choices:
            self.require(" || ".join(choices))

    def operand(self, pattern: Pattern, value: str) -> None:
        inst = f"def({value})"
        if pattern.operands is not None:
            self.require(f"{inst}.op == ir::Op::{operation(pattern)[0]}")
            if pattern.only_use:
                self.require(f"canAbsorb({value})")
            self.instruction(pattern, value, inst)
        elif pattern.head[0] == "#":
            self.require(f"opt::isSmallConstant({inst})")
            self.bind(pattern.head[1:], "i64", f"{inst}.constant()")
            self.test(pattern.tests, f"{inst}.constant()", inst)
        elif pattern.head[0] in "-0123456789":
            self.require(f"opt::equalsConstant({inst}, {pattern.head})")
        else:
            self.test(pattern.tests, value, inst)
            self.bind(pattern.head, "ir::Value", value)

    def instruction(self, pattern: Pattern, value: str, inst: str) -> None:
        name, count, _ = operation(pattern)
        if name == "Intrinsic" and pattern.head != "intrinsic":
            self.require(f"ir::intrinsicOf({inst}) == ir::Intrinsic::{INTRINSICS[pattern.head]}")
        elif "." in pattern.head:
            self.require(f"{inst}.cond() == ir::Cond::{pattern.head.split('.')[1].capitalize()}")
        self.test(pattern.tests, value, inst)
        self.bind(pattern.name, "ir::Value", value)
        if count != "kList" and int(count) != len(pattern.operands or ()):
            raise ValueError(f"{pattern.head} takes {count} operands")
        for position, operand in enumerate(pattern.operands or ()):
            operands = f"body().operands({inst})" if count == "kList" else f"{inst}.args"
            self.operand(operand, f"{operands}[{position}]")


def translate(expression: str) -> str:
    expression = re.sub(r"\b(and|or|xor|not)\(", lambda match: f"bit{match[1].capitalize()}(", expression)
    expression = re.sub(r"(?<![\w:])([A-Z]\w*)\(\)", r"make(\1)", expression)
    return re.sub(r"(?<![\w:])([A-Z]\w*)\(", r"make(\1, ", expression)


def compile_rule(rule: str) -> Iterator[tuple[str, str]]:
    """The root operation and the code, for each order of the rule's operands."""
    left, right = rule.split("->", 1)
    replacement, _, condition = right.partition(" if ")
    tokens = TOKEN.findall(left)[::-1]
    root = parse(tokens)
    if tokens:
        raise ValueError(f"unexpected {tokens[-1]}")
    for pattern in orders(root, left + condition):
        matcher = Matcher()
        matcher.instruction(pattern, "root()", "inst")
        if condition:
            matcher.require(condition.strip())
        body = " ".join(matcher.lines)
        made = translate(replacement.strip())
        yield operation(root)[0], f"do {{ {body} return result({made}); }} while (false);"


def main() -> int:
    source, output = map(pathlib.Path, sys.argv[1:])
    cases: dict[str, list[str]] = {}
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if not (rule := line.split("//")[0].strip()):
            continue
        try:
            for op, code in compile_rule(rule):
                cases.setdefault(op, []).append(f'#line {number} "{source.name}"\n{code}\n')
        except (ValueError, IndexError) as error:
            print(f"{source}:{number}: error: {error}", file=sys.stderr)
            return 1
    text = "".join(f"case ir::Op::{op}:\n{''.join(rules)}break;\n" for op, rules in cases.items())
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(f"switch (inst.op) {{\n{text}default: break;\n}}\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
