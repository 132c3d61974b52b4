"""PyOpenCL's arrays, scans and sorts, beside NumPy. Arguments name the parts to run; the default is all."""
import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as ca
from pyopencl import algorithm, bitonic_sort, clmath, clrandom, scan

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)
same = np.testing.assert_array_equal
SIZES = (1, 255, 4097, 70001)


def integers(size, dtype=np.int32):
    values = random.integers(0, 1000, size).astype(dtype)
    return values, ca.to_device(queue, values)


def arithmetic():
    for dtype in (np.int32, np.float32, np.float64, np.complex64):
        (a, on_a), (b, on_b) = integers(5000, dtype), integers(5000, dtype)
        same((2 * on_a + on_b * on_a).get(), 2 * a + b * a)
        same(on_a[100:900].copy().get(), a[100:900])


def functions():
    for dtype, tolerance in ((np.float32, 1e-6), (np.float64, 1e-14)):
        values = random.uniform(0.1, 20, 3000).astype(dtype)
        for name in ("sin", "exp", "log", "sqrt", "tanh", "floor"):
            result = getattr(clmath, name)(ca.to_device(queue, values)).get()
            np.testing.assert_allclose(result, getattr(np, name)(values), rtol=tolerance)


def reductions():
    for size in SIZES:
        a, on_a = integers(size, np.int64)
        same([ca.sum(on_a).get(), ca.max(on_a).get(), ca.dot(on_a, on_a).get()], [a.sum(), a.max(), a @ a])


def scans():
    exclusive = scan.ExclusiveScanKernel(context, np.int32, "a + b", "0")
    for size in SIZES:
        a, on_a = integers(size)
        same(ca.cumsum(on_a).get(), np.cumsum(a))
        same(exclusive(on_a).get(), np.cumsum(a) - a)


def selections():
    for size in SIZES:
        a, on_a = integers(size)
        kept, count, _ = algorithm.copy_if(on_a, "ary[i] > 300")
        same(kept.get()[:count.get()], a[a > 300])
        kept, count, _ = algorithm.unique(ca.to_device(queue, np.sort(a)))
        same(kept.get()[:count.get()], np.unique(a))


def radix_sort():
    sort = algorithm.RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    for size in SIZES:
        a, on_a = integers(size)
        (result,), _ = sort(on_a, key_bits=10)
        same(result.get(), np.sort(a))


def bitonic():
    a, on_a = integers((4, 1024), np.float32)
    result, _ = bitonic_sort.BitonicSort(context)(on_a, axis=1)
    same(result.get(), np.sort(a, axis=1))


def random_numbers():
    values = clrandom.PhiloxGenerator(context, seed=1).uniform(queue, 50000, np.float32).get()
    np.testing.assert_allclose([values.mean(), values.var()], [1 / 2, 1 / 12], rtol=0.02)


PARTS = [arithmetic, functions, reductions, scans, selections, radix_sort, bitonic, random_numbers]
for name in sys.argv[1:] or [part.__name__ for part in PARTS]:
    globals()[name]()
    print(name, "passed on", context.devices[0].platform.name)
