"""Takes and makes DLPack's capsules."""

from __future__ import annotations

import ctypes
import weakref
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

import numpy as np

from ._gpu_view import GpuView, dense_strides, named_dtype, type_name

CUDA, CUDA_MANAGED = 2, 13  # of DLDeviceType
_LEGACY_STREAM = 1
_READ_ONLY, _COPIED = 1, 2  # flags
# The types of DLDataTypeCode, with {} for the bits.
_TYPES = {0: "int{}", 1: "uint{}", 2: "float{}", 4: "bfloat{}", 5: "complex{}", 6: "bool"}
_TYPES |= {10: "float8_e4m3fn", 11: "float8_e4m3fnuz", 12: "float8_e5m2", 13: "float8_e5m2fnuz", 14: "float8_e8m0fnu"}

_Deleter = ctypes.PYFUNCTYPE(None, c_void_p)
_is_named = ctypes.PYFUNCTYPE(c_int, ctypes.py_object, c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))
_contents = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
_rename = ctypes.PYFUNCTYPE(c_int, ctypes.py_object, c_char_p)(("PyCapsule_SetName", ctypes.pythonapi))


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _Managed(ctypes.Structure):
    _fields_ = (("tensor", _Tensor), ("context", c_void_p), ("deleter", c_void_p))
    # A capsule keeps only the address of its name, so the names must live for ever.
    name, used_name = b"dltensor", b"used_dltensor"
    major, flags = 1, 0


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    )
    name, used_name = b"dltensor_versioned", b"used_dltensor_versioned"


def _opened(capsule: object) -> _Managed | _Versioned:
    kind = _Versioned if _is_named(capsule, _Versioned.name) else _Managed
    return kind.from_address(_contents(capsule, kind.name))


def imported(array: Any, library: Any) -> GpuView:  # noqa: ANN401
    """Return a view of a GPU array, whose owner has made the legacy default stream wait for it."""
    try:
        capsule = array.__dlpack__(stream=_LEGACY_STREAM, max_version=(1, 1))
    except TypeError:  # from before version 1
        capsule = array.__dlpack__(stream=_LEGACY_STREAM)
    managed = _opened(capsule)
    _rename(capsule, managed.used_name)
    if managed.deleter:
        weakref.finalize(managed, _Deleter(managed.deleter), ctypes.addressof(managed)).atexit = False
    if managed.major != 1:
        raise BufferError(f"it has version {managed.major} of DLPack, and cuferry knows only version 1")
    tensor = managed.tensor
    dtype, shape = _dtype(tensor), tuple(tensor.shape[: tensor.ndim])
    if tensor.strides:
        strides = tuple(dtype.itemsize * stride for stride in tensor.strides[: tensor.ndim])
    else:
        strides = dense_strides(shape, dtype.itemsize)
    address = (tensor.data or 0) + tensor.byte_offset
    # What is written into a copy would be lost.
    read_only = bool(managed.flags & (_READ_ONLY | _COPIED))
    gpu = tensor.device_id if tensor.device_type == CUDA else library.gpu_of(address)
    return GpuView(array, library, address, shape, strides, dtype, gpu, read_only=read_only, export=managed)


def _dtype(tensor: _Tensor) -> np.dtype[Any]:
    if tensor.code not in _TYPES or tensor.lanes != 1 or tensor.bits % 8:
        raise BufferError(f"its type is unknown (DLPack's code {tensor.code}, {tensor.lanes} x {tensor.bits} bits)")
    return named_dtype(_TYPES[tensor.code].format(tensor.bits), tensor.bits // 8)


class _Anchor(bytearray):
    """Room for one element, which keeps the true owner of a capsule's memory alive."""

    owner: object


def exported(owner: Any, address: int, gpu: int, versioned: bool) -> object:  # noqa: ANN401
    """Return a capsule for a dense array that has a shape and a dtype.

    Its destructor and deleter may run on any thread, during an exception or at exit, where no ctypes callback is safe.
    So NumPy makes the capsule, for a stand-in of the same shape, and the description is then corrected.
    """
    size, name = owner.dtype.itemsize, type_name(owner.dtype)
    code = next((code for code, pattern in _TYPES.items() if pattern.format(8 * size) == name), None)
    if code is None:
        raise BufferError(f"DLPack has no type for {name}.")
    anchor = _Anchor(1)
    anchor.owner = owner
    stand_in = np.ndarray(owner.shape, np.uint8, anchor, strides=(0,) * len(owner.shape))
    versioned = versioned and np.lib.NumpyVersion(np.__version__) >= "2.1.0"
    capsule = stand_in.__dlpack__(max_version=(1, 0)) if versioned else stand_in.__dlpack__()
    tensor = _opened(capsule).tensor
    tensor.data, tensor.device_type, tensor.device_id, tensor.code, tensor.bits = address, CUDA, gpu, code, 8 * size
    for axis, stride in enumerate(dense_strides(owner.shape, 1) if tensor.strides else ()):
        tensor.strides[axis] = stride
    return capsule
