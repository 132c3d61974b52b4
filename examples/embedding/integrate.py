#!/usr/bin/env python3
"""Compiles a formula with the lockstep package, and integrates it natively.

Usage: integrate.py 'sqrt(1 - x * x) * 4'
"""
import ast
import sys

import lockstep

OPERATIONS = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}
FUNCTIONS = ["sqrt", "sin", "cos", "exp", "log"]

# The mean of the formula at the middles of so many equal steps from 0 to 1.
TEMPLATE = """define double @integrate(i64 %steps) {{
entry:
  %count = sitofp i64 %steps to double
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %sum = phi double [0.0, %entry], [%more, %loop]
  %whole = sitofp i64 %i to double
  %middle = fadd double %whole, 0.5
  %x = fdiv double %middle, %count
  {body}
  %more = fadd double %sum, {value}
  %next = add i64 %i, 1
  %again = icmp slt i64 %next, %steps
  br i1 %again, label %loop, label %done
done:
  %mean = fdiv double %more, %count
  ret double %mean
}}
"""


def translate(node: ast.expr, lines: list[str]) -> str:
    """Appends the node's instructions, and gives its value."""
    match node:
        case ast.Name("x"):
            return "%x"
        case ast.Constant(int() | float() as number):
            return f"{number:.17e}"
        case ast.UnaryOp(ast.USub(), operand):
            instruction = f"fneg double {translate(operand, lines)}"
        case ast.BinOp(left, operation, right) if type(operation) in OPERATIONS:
            sides = f"{translate(left, lines)}, {translate(right, lines)}"
            instruction = f"{OPERATIONS[type(operation)]} double {sides}"
        case ast.Call(ast.Name(name), [argument]) if name in FUNCTIONS:
            instruction = f"call double @llvm.{name}.f64(double {translate(argument, lines)})"
        case _:
            sys.exit(f"cannot compile {ast.unparse(node)}")
    lines.append(f"%v{len(lines)} = {instruction}")
    return f"%v{len(lines) - 1}"


def main(formula: str) -> None:
    lines: list[str] = []
    value = translate(ast.parse(formula, mode="eval").body, lines)
    module = lockstep.compile(TEMPLATE.format(body="\n  ".join(lines), value=value))
    print(f"{module.function('integrate')(10_000_000):.8f}")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
