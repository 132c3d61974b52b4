import array
import ctypes
import gc
import pathlib
import subprocess
import sys

import llvmlite.binding
import llvmlite.ir
import numpy as np
import pytest

import lockstep

EXAMPLES = pathlib.Path(__file__).parents[2] / "examples"
SOURCE = """
static double at(const double* x, long i) { return x[i]; }
double dot(const double* x, const double* y, long n) {
  double sum = 0;
  for (long i = 0; i < n; ++i) sum += at(x, i) * y[i];
  return sum;
}
void squares(int* out, int n) { for (int i = 0; i < n; ++i) out[i] = i * i; }
void move(long* to, const long* from) { *to = *from; }
int length(const char* text) { int n = 0; while (text[n]) ++n; return n; }
int widen(signed char a, unsigned char b, _Bool c) { return 1000 * a + b + c; }
unsigned char narrow(int x) { return x; }
_Bool is_null(void* p) { return !p; }
char* after(char* p) { return p + 1; }
long double third(float x) { return x / 3.0L; }
struct pair { long whole; double rest; } split(double x) { return (struct pair){x, x - (long)x}; }
int sum(int n, ...) { return n; }
"""


def clang(*flags):
    return subprocess.run(["clang-19", "-emit-llvm", "-o", "-", "-xc", "-", *flags], input=SOURCE.encode(),
                          stdout=subprocess.PIPE, check=True).stdout


@pytest.fixture(scope="module", params=["optimised text", "plain bitcode, lazily"])
def module(request):
    if request.param == "optimised text":
        return lockstep.compile(clang("-O2", "-S").decode())
    return lockstep.compile(clang("-O0", "-c"), lazy=True)


def test_numbers_keep_their_signs_and_widths(module):
    assert module.function("widen")(-2, 200, True) == -1799
    assert module.function("widen")(254, np.int8(-56), np.True_) == -1799
    assert module.function("narrow")(-1) == 255
    assert module.function("third")(np.float32(1.5)) == 0.5
    assert module.function("split")(-3.25) == (-3, -0.25)


def test_arrays_are_passed_in_place(module):
    out = np.zeros((2, 3), np.int32)
    assert module.function("squares")(out[1], 3) is None
    assert out.tolist() == [[0, 0, 0], [0, 1, 4]]
    fixed = np.frombuffer(array.array("d", [1, 2, 3]).tobytes())
    assert module.function("dot")(fixed, array.array("d", [4, 5, 6]), 3) == 32
    assert module.function("dot")(np.array([1 + 2j]), np.zeros(0), 0) == 0
    copy = np.zeros(1)
    module.function("move")(copy, np.array([2.5]))
    assert copy[0] == 2.5


def test_pointers_travel_both_ways(module):
    text = bytearray(b"four\0")
    assert module.function("length")(module.function("after")(text)) == 3
    assert module.function("length")(b"ab") == 2
    assert module.function("is_null")(None) is True
    assert module.function("is_null")(ctypes.byref(ctypes.c_int())) is False


@pytest.mark.parametrize("name, arguments, message", [
    ("dot", (np.ones(2, np.float32), np.ones(2), 2),
     "parameter 0 of @dot needs an array of float64, not of float32"),
    ("squares", (np.zeros(2, np.int64), 2), "an array of int32, not of int64"),
    ("squares", (bytes(8), 2), "may be written, and this bytes is read-only"),
    ("dot", (np.ones(4)[::2], np.ones(2), 2), "contiguous"),
    ("dot", (np.ones(2, ">f8"), np.ones(2), 2), "byte order"),
    ("dot", (np.ones(17, np.uint8)[1:].view(np.float64), np.ones(2), 2), "aligned"),
    ("dot", (np.ones(2, object), np.ones(2), 2), "Python objects"),
    ("dot", ([1.0], np.ones(1), 1), "needs an array, not list"),
    ("dot", (np.float64(1), np.ones(1), 1), "needs an array, not float64"),
    ("length", ("text",), "needs an array, not str"),
    ("length", (4096,), "needs an array, not int"),
    ("narrow", (1.0,), "needs an integer, not float"),
    ("third", ("1",), "needs a real number, not str"),
    ("narrow", (), "takes 1 arguments, not 0"),
    ("sum", (1,), "Python cannot call @sum"),
])
def test_wrong_types_are_refused(module, name, arguments, message):
    with pytest.raises(TypeError, match=message):
        module.function(name)(*arguments)


def test_a_number_must_fit(module):
    with pytest.raises(OverflowError, match="32 bits, too few for 4294967296"):
        module.function("narrow")(1 << 32)


def test_llvmlite_modules_compile():
    built = llvmlite.ir.Module()
    double = llvmlite.ir.DoubleType()
    function = llvmlite.ir.Function(built, llvmlite.ir.FunctionType(double, [double.as_pointer()]), "negate")
    function.calling_convention = "fastcc"
    builder = llvmlite.ir.IRBuilder(function.append_basic_block())
    builder.ret(builder.fsub(double(0), builder.load(function.args[0])))
    for source in built, llvmlite.binding.parse_assembly(str(built)):
        assert lockstep.compile(source).function("negate")(np.array([4.0])) == -4


def test_code_uses_what_it_is_offered_for_as_long_as_it_lives():
    base = lockstep.compile("define i32 @one() { ret i32 1 }")
    function = lockstep.compile("""
        @table = external global i32
        declare i32 @one() declare i32 @alias() declare i32 @back(i32) declare i32 @abs(i32)
        define i32 @f() {
          %a = call i32 @one()  %b = call i32 @alias()  %c = load i32, ptr @table  %d = call i32 @abs(i32 %c)
          %e = add i32 %a, %b  %f = add i32 %e, %d  %r = call i32 @back(i32 %f)  ret i32 %r
        }""", link=[base], process_symbols=True, symbols={
        "table": np.array([-40], np.int32), "alias": base.function("one"),
        "back": ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(lambda n: -n)}).function("f")
    del base
    gc.collect()
    assert function() == -42


COUNTER = "@n = global i32 5 define i32 @next() { %r = load i32, ptr @n  ret i32 %r }"


def test_symbols_are_listed_and_replaced():
    module = lockstep.compile(COUNTER, replaceable=["next"])
    assert {name: (it.type, it.size, it.is_function) for name, it in module.symbols.items()} == {
        "n": ("i32", 4, False), "next": ("i32 ()", 0, True)}
    function = module.function("next")
    module.variable("n", ctypes.c_int).value += 1
    assert function() == 6
    with pytest.raises(TypeError, match="@n is i32, not c_float"):
        module.variable("n", ctypes.c_float)
    other = lockstep.compile("define i32 @nine() { ret i32 9 } define i64 @wide() { ret i64 9 }")
    module.replace("next", other.function("nine"))
    assert function() == 9
    with pytest.raises(TypeError, match="not i64"):
        module.replace("next", other.function("wide"))


def test_the_cache_is_filled_up_to_its_limit(tmp_path):
    for limit, entries in (1, 0), (None, 1), (None, 1):
        assert lockstep.compile(COUNTER, cache=tmp_path, cache_limit=limit).function("next")() == 5
        assert sum(file.stat().st_size > 100 for file in tmp_path.rglob("*") if file.is_file()) == entries


def test_errors_have_places_and_kinds(tmp_path):
    (tmp_path / "bad.ll").write_text("\n  what")
    with pytest.raises(lockstep.Error, match="bad.ll:2:3: ") as raised:
        lockstep.compile(tmp_path / "bad.ll")
    assert (raised.value.line, raised.value.column) == (2, 3)
    module = lockstep.compile("define void @f() { call void @llvm.unheard.of() ret void } @v = global i8 0",
                              lazy=True)
    with pytest.raises(lockstep.Unsupported, match="llvm.unheard.of"):
        module.function("f")
    with pytest.raises(lockstep.Error, match="@v is not a function"):
        module.function("v")
    with pytest.raises(TypeError, match="not int"):
        lockstep.compile(5)


def test_the_example_integrates_a_formula():
    command = [sys.executable, EXAMPLES / "embedding/integrate.py", "sqrt(1 - x * x) * 4"]
    assert subprocess.check_output(command, text=True) == "3.14159265\n"
