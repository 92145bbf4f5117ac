"""The caller's own kernels and expressions."""

from ctypes import byref, c_char_p

import numpy as np
import pytest

from array_binding import INEXACT_DTYPES, Operand, assert_same, operand, random_shape, sample
from binding import Array, Context, Error, Handle, call, struct, vector

KernelParams = struct("kernel_params")
LaunchParams = struct("launch_params")

REVERSE = """template <class T> __global__ void reverse(T *x, short n, float gain, double offset) {
    extern __shared__ T kept[];
    kept[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = SIGN * gain * kept[n - 1 - threadIdx.x] + offset;
}"""


class Kernel(Handle):
    kind = "kernel"

    def __init__(self, context, source, name, *options):
        params = KernelParams(source=source, name=name, options=vector(c_char_p, [*options, None]))
        super().__init__(context, "kernel_create", context, byref(params))

    def launch(self, *arguments, **params):
        call(
            "kernel_launch",
            self,
            byref(LaunchParams(**{"grid": (1,), "block": (1,)} | params)),
            vector(Operand, [*map(operand, arguments)]),
            len(arguments),
        )


def evaluate(expression, *inputs, out=None):
    context = next(x.context for x in inputs if isinstance(x, Array))
    return Array(context, "evaluate", expression.encode(), vector(Operand, [*map(operand, inputs)]), len(inputs), out)


@pytest.fixture
def gpu(context, tmp_path, monkeypatch):
    if context.device != "gpu":
        pytest.skip("CUDA source needs a GPU")
    monkeypatch.setenv("GPUSIG_CACHE_DIR", str(tmp_path / "new" / "cache"))
    return context


def test_the_cpu_says_that_it_cannot():
    context = Context("cpu")
    for attempt in (lambda: Kernel(context, REVERSE, "reverse"), lambda: evaluate("a", context.array(np.ones(0)))):
        with pytest.raises(Error, match="needs a GPU") as error:
            attempt()
        assert error.value.status == "unsupported"


def check_reverse(context, sign=-1):
    x = context.array(np.arange(100.0))
    kernel = Kernel(context, REVERSE, "reverse<double>", b"-DSIGN=%d" % sign)
    kernel.launch(x, 100, 0.5, 0.25, block=(100,), shared=60_000)
    assert_same(x, sign * 0.5 * np.arange(100.0)[::-1] + 0.25)
    return kernel, x


def test_arguments_are_checked(gpu):
    kernel, x = check_reverse(gpu)
    faults = {
        "takes 4 arguments, not 1": lambda: kernel.launch(x),
        "argument 2 does not fit": lambda: kernel.launch(x, 70_000, 0.5, 0.5),
        "argument 3 does not fit": lambda: kernel.launch(x, 1, x, 0.5),
        "not contiguous": lambda: kernel.launch(x[::2], 1, 0.5, 0.5),
        r"blocks of \(5000, 1, 1\)": lambda: kernel.launch(x, 1, 0.5, 0.5, block=(5000,)),
        "with 9000000 bytes": lambda: kernel.launch(x, 1, 0.5, 0.5, shared=9_000_000),
    }
    for words, fault in faults.items():
        with pytest.raises(Error, match=words):
            fault()
    check_reverse(gpu)


def test_the_cache_is_used_and_mended(gpu, tmp_path):
    check_reverse(gpu)
    [file] = (tmp_path / "new" / "cache").iterdir()
    first, whole = file.stat().st_ino, file.read_bytes()
    check_reverse(gpu)
    assert file.stat().st_ino == first
    for damaged in (b"", whole[:-100], whole[:-100] + bytes(range(100))):
        file.write_bytes(damaged)
        check_reverse(gpu)
        assert len(file.read_bytes()) == len(whole) and file.read_bytes() != damaged
    check_reverse(gpu, sign=1)
    assert len(list(file.parent.iterdir())) == 2


def test_a_compile_error_gives_the_log(gpu):
    with pytest.raises(Error, match=r'kernel.cu\(1\): error: identifier "missing0"') as error:
        Kernel(gpu, "__global__ void k() {" + "".join(f"missing{i}++;\n" for i in range(60)) + "}", "k")
    assert error.value.status == "invalid" and b"missing59" in call("kernel_log")
    with pytest.raises(Error, match="absent"):
        Kernel(gpu, "__global__ void k() {}", "absent")
    with pytest.raises(Error, match=r'expression\(1\): error: identifier "b"'):
        evaluate("a + b", gpu.array(np.ones(1)))


@pytest.mark.parametrize("dtype", INEXACT_DTYPES)
def test_expressions(gpu, dtype):
    rng = np.random.default_rng(1)
    for shape in [(), (0,), (5000,), *(random_shape(rng) for _ in range(4))]:
        a, on_a = sample(rng, gpu, shape, dtype)
        b, on_b = sample(rng, gpu, shape[1:], np.finfo(dtype).dtype)
        number = 0.5 - 1j if "complex" in dtype else 0.5
        expected = (a.astype(complex) * np.exp(-b * b.astype(float)) / number + 3).astype("complex128")
        result = evaluate("a * exp(-b * b) / c + d", on_a, on_b, number, 3)
        assert_same(result, (expected if "complex" in dtype else expected.real).astype(dtype), 8, 4)
        assert_same(evaluate("abs(a) > 1", on_a, out=gpu.empty(shape, bool)), abs(a) > 1)


def test_expressions_on_integers_and_in_place(gpu):
    x = np.arange(3000, dtype="int32")
    on_device = gpu.array(x)
    evaluate("(a ^ b) << c", on_device, on_device[::-1], 2, out=on_device)
    assert_same(on_device, (x ^ x[::-1]) << 2)
    with pytest.raises(Error, match="would give float64"):
        evaluate("a + b", on_device, gpu.array(np.ones(1, "float32")))
