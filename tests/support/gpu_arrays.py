"""A caller's arrays and streams on a GPU, made with the driver API alone, for the simulator and for a card."""

import contextlib
import ctypes
import dataclasses
import functools
import weakref
from ctypes import byref, c_size_t, c_void_p

import numpy as np

import cuferry
from support import sim

PER_THREAD_STREAM = 2
_NON_BLOCKING = 1


@functools.cache
def _driver():
    return ctypes.CDLL("libcuda.so.1")


def cuda(function, *arguments):
    if error := getattr(_driver(), function)(*arguments):
        raise OSError(f"{function} gave CUDA error {error}")


def _retained(gpu):
    primary = c_void_p()
    cuda("cuInit", 0)
    cuda("cuDevicePrimaryCtxRetain", byref(primary), gpu)
    return primary


@contextlib.contextmanager
def context(gpu=0):
    """Make a GPU's primary context current."""
    cuda("cuCtxPushCurrent_v2", _retained(gpu))
    try:
        yield
    finally:
        cuda("cuCtxPopCurrent_v2", byref(c_void_p()))
        cuda("cuDevicePrimaryCtxRelease_v2", gpu)


@contextlib.contextmanager
def stream(gpu=0):
    """Yield a stream that the legacy default stream does not wait for, with its context current."""
    with context(gpu):
        handle = c_void_p()
        cuda("cuStreamCreate", byref(handle), _NON_BLOCKING)
        try:
            yield handle.value
        finally:
            cuda("cuStreamDestroy_v2", handle)


class Memory:
    def __init__(self, size, gpu):
        address = c_void_p()
        _retained(gpu)
        with context(gpu):
            cuda("cuMemAlloc_v2", byref(address), c_size_t(max(size, 1)))
        self.address, self.gpu = address.value, gpu
        weakref.finalize(self, _free, address, gpu).atexit = False


def _free(address, gpu):
    with sim.spared():
        with contextlib.suppress(OSError), context(gpu):  # the GPU may be lost
            cuda("cuMemFree_v2", address)
        _driver().cuDevicePrimaryCtxRelease_v2(gpu)


def upload(address, host, size, gpu):
    with context(gpu):
        cuda("cuMemcpyHtoD_v2", c_void_p(address), c_void_p(host), c_size_t(size))
        cuda("cuStreamSynchronize", None)  # from pageable memory, the copy may still be on its way


def download(address, size, gpu):
    data = np.empty(size, np.uint8)
    with context(gpu):
        cuda("cuMemcpyDtoH_v2", c_void_p(data.ctypes.data), c_void_p(address), c_size_t(size))
    return data


@dataclasses.dataclass(frozen=True, eq=False)
class StandIn:
    """An array with nothing but __cuda_array_interface__. `dataclasses.replace` makes views of it."""

    memory: object
    address: int
    shape: tuple
    strides: tuple
    dtype: np.dtype
    read_only: bool = False
    stream: int | None = None

    @property
    def __cuda_array_interface__(self):
        layout = {"shape": self.shape, "strides": self.strides, "typestr": self.dtype.str, "descr": self.dtype.descr}
        return {"version": 3, "data": (self.address, self.read_only), "stream": self.stream, **layout}

    def copy(self):
        with sim.spared():
            return to_gpu(to_host(self).copy(), self.memory.gpu)

    def tobytes(self):
        with sim.spared():
            return to_host(self).tobytes()


def extent(array):
    """Return the offsets of the lowest byte, and of that after the highest, from the first element."""
    if 0 in array.shape:
        return 0, 0
    reaches = [(length - 1) * stride for length, stride in zip(array.shape, array.strides, strict=True)]
    return sum(r for r in reaches if r < 0), sum(r for r in reaches if r > 0) + array.dtype.itemsize


def offset_in_base(array):
    """Return where a view starts in the array that owns it, as far as alignment goes."""
    base = array
    while isinstance(base.base, np.ndarray):
        base = base.base
    return array.ctypes.data - base.ctypes.data // 16 * 16


def to_gpu(array, gpu=0):
    """Return a copy of a view, with its strides, its alignment and whatever lies between its elements."""
    low, high = extent(array)
    lead = (offset_in_base(array) + low) % 256
    memory = Memory(lead + high - low, gpu)
    if high > low:
        upload(memory.address + lead, array.ctypes.data + low, high - low, gpu)
    return StandIn(
        memory, memory.address + lead - low, array.shape, array.strides, array.dtype, not array.flags.writeable
    )


def to_host(array):
    """Return a NumPy copy of a `StandIn` or a `cuferry.GpuArray`."""
    if isinstance(array, cuferry.GpuArray):
        address, gpu = array.__cuda_array_interface__["data"][0], array.__dlpack_device__()[1]
        result = np.empty(array.shape, array.dtype)
        return download(address, result.nbytes, gpu).view(array.dtype).reshape(array.shape) if result.size else result
    low, high = extent(array)
    if low == high:
        return np.empty(array.shape, array.dtype)
    data = download(array.address + low, high - low, array.memory.gpu)
    return np.ndarray(array.shape, array.dtype, data, -low, array.strides)


def on_host(array):
    """Like `to_host`, for an array that may be in host memory already."""
    return array if isinstance(array, np.ndarray) else to_host(array)


def queue_copy(target, source, handle):
    """Queue a copy between dense arrays on a stream, whose context is current."""
    size = c_size_t(extent(source)[1])
    cuda("cuMemcpyDtoDAsync_v2", c_void_p(target.address), c_void_p(source.address), size, c_void_p(handle))


def _struct(**fields):
    return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})


_i32, _u8, _u32, _u64, _axes = (
    ctypes.c_int32,
    ctypes.c_uint8,
    ctypes.c_uint32,
    ctypes.c_uint64,
    ctypes.POINTER(ctypes.c_int64),
)
_Deleter = ctypes.CFUNCTYPE(None, c_void_p)
_DataType = _struct(code=_u8, bits=_u8, lanes=ctypes.c_uint16)
_Tensor = _struct(data=c_void_p, device=_i32 * 2, ndim=_i32, dtype=_DataType, shape=_axes, strides=_axes, offset=_u64)
_Managed = _struct(tensor=_Tensor, context=c_void_p, deleter=_Deleter)
_Versioned = _struct(version=_u32 * 2, context=c_void_p, deleter=_Deleter, flags=_u64, tensor=_Tensor)
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}


class DLPackOnly:
    """A `StandIn` with nothing but DLPack, from before version 1 if `version` is None.

    It records the stream of each export, and counts the deletions. Its capsules have no destructor to make up for one
    that a consumer forgets.
    """

    def __init__(self, array, version=(1, 0), code=None):
        self.array, self.version = array, version
        self.code = _CODES[array.dtype.kind] if code is None else code
        self.streams, self.deletions, self._exports = [], 0, []

    def __dlpack_device__(self):
        return 2, self.array.memory.gpu

    def __dlpack__(self, stream=None, **newer):
        if newer and self.version is None:
            raise TypeError("__dlpack__() got an unexpected keyword argument")
        array, size = self.array, self.array.dtype.itemsize
        axes = ctypes.c_int64 * len(array.shape)
        tensor = _Tensor(array.memory.address, self.__dlpack_device__(), len(array.shape), (self.code, 8 * size, 1))
        tensor.shape, tensor.strides = axes(*array.shape), axes(*(stride // size for stride in array.strides))
        tensor.offset = array.address - array.memory.address
        if "max_version" in newer:
            managed, name = _Versioned(self.version, flags=array.read_only, tensor=tensor), b"dltensor_versioned"
        else:
            managed, name = _Managed(tensor), b"dltensor"
        managed.deleter = _Deleter(self._delete)
        self.streams.append(stream)
        self._exports.append((managed, tensor, name))
        return _new_capsule(ctypes.addressof(managed), name, None)

    def _delete(self, _managed):
        self.deletions += 1
