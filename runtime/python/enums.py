"""Dtypes, layouts, memory formats and quantisation schemes, numbered as in atenbind_core.h."""

from __future__ import annotations

import builtins
from enum import Enum
from functools import cached_property

from atenbind.runtime.python.native import lib, query


class _Named(Enum):
    def __repr__(self) -> str:
        return f"atenbind.{self.name}"

    __str__ = __repr__


class dtype(_Named):
    uint8 = 0
    int8 = 1
    int16 = 2
    int32 = 3
    int64 = 4
    float16 = 5
    float32 = 6
    float64 = 7
    complex32 = 8
    complex64 = 9
    complex128 = 10
    bool = 11
    qint8 = 12
    quint8 = 13
    qint32 = 14
    bfloat16 = 15
    quint4x2 = 16
    quint2x4 = 17
    bits1x8 = 18
    bits2x4 = 19
    bits4x2 = 20
    bits8 = 21
    bits16 = 22
    float8_e5m2 = 23
    float8_e4m3fn = 24
    float8_e5m2fnuz = 25
    float8_e4m3fnuz = 26
    uint16 = 27
    uint32 = 28
    uint64 = 29
    uint1 = 30
    uint2 = 31
    uint3 = 32
    uint4 = 33
    uint5 = 34
    uint6 = 35
    uint7 = 36
    int1 = 37
    int2 = 38
    int3 = 39
    int4 = 40
    int5 = 41
    int6 = 42
    int7 = 43
    float8_e8m0fnu = 44
    float4_e2m1fn_x2 = 45

    @cached_property
    def is_floating_point(self) -> builtins.bool:
        return "float" in self.name

    @cached_property
    def is_complex(self) -> builtins.bool:
        return "complex" in self.name

    @property
    def itemsize(self) -> int:
        size: int = query("int64_t", lib.ab_dtype_size, self.value)
        return size


class layout(_Named):
    strided = 0
    sparse_coo = 1
    sparse_csr = 2
    mkldnn = 3
    sparse_csc = 4
    sparse_bsr = 5
    sparse_bsc = 6
    jagged = 7


class memory_format(_Named):
    contiguous_format = 0
    preserve_format = 1
    channels_last = 2
    channels_last_3d = 3


class qscheme(_Named):
    per_tensor_affine = 0
    per_channel_affine = 1
    per_tensor_symmetric = 2
    per_channel_symmetric = 3
    per_channel_affine_float_qparams = 4


uint8 = dtype.uint8
int8 = dtype.int8
int16 = dtype.int16
int32 = dtype.int32
int64 = dtype.int64
float16 = dtype.float16
float32 = dtype.float32
float64 = dtype.float64
complex32 = dtype.complex32
complex64 = dtype.complex64
complex128 = dtype.complex128
bool = dtype.bool
qint8 = dtype.qint8
quint8 = dtype.quint8
qint32 = dtype.qint32
bfloat16 = dtype.bfloat16
quint4x2 = dtype.quint4x2
quint2x4 = dtype.quint2x4
bits1x8 = dtype.bits1x8
bits2x4 = dtype.bits2x4
bits4x2 = dtype.bits4x2
bits8 = dtype.bits8
bits16 = dtype.bits16
float8_e5m2 = dtype.float8_e5m2
float8_e4m3fn = dtype.float8_e4m3fn
float8_e5m2fnuz = dtype.float8_e5m2fnuz
float8_e4m3fnuz = dtype.float8_e4m3fnuz
uint16 = dtype.uint16
uint32 = dtype.uint32
uint64 = dtype.uint64
uint1 = dtype.uint1
uint2 = dtype.uint2
uint3 = dtype.uint3
uint4 = dtype.uint4
uint5 = dtype.uint5
uint6 = dtype.uint6
uint7 = dtype.uint7
int1 = dtype.int1
int2 = dtype.int2
int3 = dtype.int3
int4 = dtype.int4
int5 = dtype.int5
int6 = dtype.int6
int7 = dtype.int7
float8_e8m0fnu = dtype.float8_e8m0fnu
float4_e2m1fn_x2 = dtype.float4_e2m1fn_x2
strided = layout.strided
sparse_coo = layout.sparse_coo
sparse_csr = layout.sparse_csr
mkldnn = layout.mkldnn
sparse_csc = layout.sparse_csc
sparse_bsr = layout.sparse_bsr
sparse_bsc = layout.sparse_bsc
jagged = layout.jagged
contiguous_format = memory_format.contiguous_format
preserve_format = memory_format.preserve_format
channels_last = memory_format.channels_last
channels_last_3d = memory_format.channels_last_3d
per_tensor_affine = qscheme.per_tensor_affine
per_channel_affine = qscheme.per_channel_affine
per_tensor_symmetric = qscheme.per_tensor_symmetric
per_channel_symmetric = qscheme.per_channel_symmetric
per_channel_affine_float_qparams = qscheme.per_channel_affine_float_qparams
