import pathlib

import numpy as np
import pytest

import lockstep

KERNELS = pathlib.Path(__file__).parents[2] / "examples/kernels"
SOURCE = """typedef struct { int count; float scale; } Step;

kernel void shift(global const int* in, global int* out) {
  out[get_global_id(0)] = in[get_global_id(0) + STEP];
}
kernel void collide(global int* out) { *out = get_global_id(0); }
kernel void by_value(global float* out, Step step, half_t small, long wide) {
  *out = step.count * step.scale + small + wide;
}
kernel void spin(volatile global int* flag) { while (!*flag); }
"""


@pytest.fixture(scope="module")
def kernels():
    return lockstep.Device().load(SOURCE, "faults.cl", flags=["-DSTEP=1", "-Dhalf_t=short"])


@pytest.mark.parametrize("target", ["tonga", "redwood", "gfx1100"])
def test_saxpy_agrees_with_numpy(target):
    x = np.arange(300, dtype=np.float32)
    y = np.ones(300, np.float32)
    lockstep.Device(target).load_file(KERNELS / "saxpy.cl").launch("saxpy", 320, 2, x, y, 300)
    assert np.array_equal(y, 2 * x + 1)


def test_local_memory_and_two_dimensions():
    gpu = lockstep.Device()
    sums = np.zeros(2, np.int32)
    gpu.load_file(KERNELS / "reduce.cl", checks=False).launch(
        "reduce", 256, np.arange(256, dtype=np.int32), sums, lockstep.Local(512), local=128, seed=3)
    assert sums.tolist() == [sum(range(128)), sum(range(128, 256))]
    matrix = np.arange(64, dtype=np.int32).reshape(8, 8)
    out = np.empty_like(matrix)
    gpu.load_file(KERNELS / "transpose.hip").launch(
        "transpose", (8, 8), matrix, lockstep.Unset(out), 8, local=(4, 4))
    assert np.array_equal(out, matrix.T)


def test_values_are_converted(kernels):
    out = np.zeros(1, np.float32)
    kernels.launch("by_value", 1, out, np.array((3, 0.5), "i4, f4"), -2, np.int8(-10))
    assert out[0] == -10.5
    assert kernels.names == ["shift", "collide", "by_value", "spin"]


def test_variables_and_ir():
    module = lockstep.Device().load("""@total = addrspace(1) global float 0.0
        define amdgpu_kernel void @add(ptr addrspace(1) %p) {
          %a = load float, ptr addrspace(1) %p  %b = load float, ptr addrspace(1) @total
          %c = fadd float %a, %b  store float %c, ptr addrspace(1) @total  ret void
        }""", "add.ll")
    value = np.array([1.5], np.float32)
    module.write("total", np.array([2], np.float32))
    module.launch("add", 1, value)
    module.read("total", value)
    assert value[0] == 3.5
    with pytest.raises(TypeError, match="p of add needs an array of float32, not of float64"):
        module.launch("add", 1, np.ones(1))
    with pytest.raises(ValueError, match="total has 4 bytes"):
        module.write("total", np.ones(1))


def findings_of(kernels, *arguments):
    with pytest.raises(lockstep.KernelError) as raised:
        kernels.launch(*arguments)
    assert str(raised.value.findings[0]) in str(raised.value)
    return [(finding.kind, finding.file, finding.line) for finding in raised.value.findings]


def test_bugs_raise_with_their_lines(kernels):
    a = np.arange(65, dtype=np.int32)
    b = np.zeros(64, np.int32)
    assert findings_of(kernels, "shift", 64, a[:64], b) == [("out-of-bounds", "faults.cl", 4)]
    assert b[:63].tolist() == list(range(1, 64))
    assert findings_of(kernels, "shift", 64, lockstep.Unset(a), b) == [("uninitialized", "faults.cl", 4)]
    assert findings_of(kernels, "collide", 64, b) == [("race", "faults.cl", 6)]
    with pytest.raises(lockstep.KernelError):
        kernels.launch("spin", 1, np.zeros(1, np.int32), seconds=0.1)


def test_arrays_that_overlap_share_memory(kernels):
    a = np.arange(66, dtype=np.int32)
    assert findings_of(kernels, "shift", 64, a[1:], a[:64]) == [("race", "faults.cl", 4)]
    a = np.arange(4, dtype=np.int32)
    kernels.launch("shift", 1, a[2:], a)
    assert a.tolist() == [3, 1, 2, 3]


def test_wrong_arguments_are_refused(kernels):
    ints = np.zeros(2, np.int32)
    with pytest.raises(TypeError, match="out of shift needs an array of int32, not of int64"):
        kernels.launch("shift", 1, ints, np.zeros(2, np.int64))
    with pytest.raises(TypeError, match="shift takes 2 arguments, not 1"):
        kernels.launch("shift", 1, ints)
    with pytest.raises(TypeError, match="small of by_value needs an integer, not float"):
        kernels.launch("by_value", 1, np.zeros(1, np.float32), bytes(8), 1.5, 1)
    with pytest.raises(ValueError, match="changed out, whose array is read-only"):
        kernels.launch("shift", 1, ints + 1, bytes(4))
    with pytest.raises(ValueError, match="size cannot be negative"):
        kernels.launch("collide", -1, ints)
    with pytest.raises(lockstep.Error, match="no kernel 'shfit'"):
        kernels.launch("shfit", 1)
    with pytest.raises(lockstep.Error, match="undeclared identifier 'STEP'"):
        kernels.device.load(SOURCE)
