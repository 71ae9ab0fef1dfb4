"""The enumerations of SMAUG's schema. Each value is also a name of the package: `smaug.NHWC`."""

import enum as _enum


class DataType(_enum.IntEnum):
    UnknownDataType = 0
    Int32 = 1
    Int64 = 2
    Float16 = 3
    Float32 = 4
    Float64 = 5
    Bool = 6


class DataLayout(_enum.IntEnum):
    UnknownLayout = 0
    NCHW = 1
    NHWC = 2
    NC = 4
    CN = 8
    NCT = 16
    NTC = 32
    N = 64
    X = 127


class DataStorageFormat(_enum.IntEnum):
    UnknownStorageFormat = 0
    Uncompressed = 1
    CSR = 2
    PackedCSR = 3
    UncompressedHalfPrecision = 4


class PaddingType(_enum.IntEnum):
    UnknownPadding = 0
    SamePadding = 1
    ValidPadding = 2


class HostMemoryAccessPolicy(_enum.IntEnum):
    UnknownMemoryPolicy = 0
    AllDma = 1
    AllAcp = 2
    AllAcpWithDmaForWeights = 4


class OpType(_enum.IntEnum):
    UnknownOp = 0
    Convolution3d = 1
    ConvolutionDepthwise = 2
    MaxPooling = 3
    AveragePooling = 4
    InnerProduct = 5
    BatchNorm = 6
    Data = 7
    ReLU = 8
    LReLU = 9
    ELU = 10
    SELU = 11
    Tanh = 12
    HardTanh = 13
    Sigmoid = 14
    Softmax = 15
    EltwiseAdd = 16
    Reorder = 17
    EltwiseMul = 18
    Concat = 19
    Split = 20
    Reshape = 21
    Repeat = 22
    Less = 23
    LessEqual = 24
    Greater = 25
    GreaterEqual = 26
    Switch = 27
    Merge = 28
    Padding = 29


UnknownDataType, Int32, Int64, Float16, Float32, Float64, Bool = DataType
UnknownLayout, NCHW, NHWC, NC, CN, NCT, NTC, N, X = DataLayout
UnknownStorageFormat, Uncompressed, CSR, PackedCSR, UncompressedHalfPrecision = DataStorageFormat
UnknownPadding, SamePadding, ValidPadding = PaddingType
UnknownMemoryPolicy, AllDma, AllAcp, AllAcpWithDmaForWeights = HostMemoryAccessPolicy
(
    UnknownOp,
    Convolution3d,
    ConvolutionDepthwise,
    MaxPooling,
    AveragePooling,
    InnerProduct,
    BatchNorm,
) = list(OpType)[0:7]
Data, ReLU, LReLU, ELU, SELU, Tanh, HardTanh, Sigmoid, Softmax = list(OpType)[7:16]
EltwiseAdd, Reorder, EltwiseMul, Concat, Split, Reshape, Repeat = list(OpType)[16:23]
Less, LessEqual, Greater, GreaterEqual, Switch, Merge, Padding = list(OpType)[23:30]
EndDataLayout = N
