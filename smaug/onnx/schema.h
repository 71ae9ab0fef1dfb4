#pragma once

// ONNX's generated classes, as its library was built.
#define ONNX_ML 1
#include <onnx/onnx_pb.h>
