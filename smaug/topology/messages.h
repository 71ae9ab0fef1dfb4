#pragma once

#include "core/graph.h"
#include "smaug/topology/topology.pb.h"

/// Between the schema's messages and the graph's own types. Each `read` has its `write`.
namespace smaug::topology {

/// The version of the extension that is written, and the newest that is read.
constexpr uint32_t kFormat = 1;

Layout readLayout(proto::DataLayout layout);
Shape readShape(const proto::TensorShapeProto& shape);
DType readDType(const proto::TensorProto& tensor);
/// With layout and alignment.
TensorType readType(const proto::TensorProto& tensor);
/// Refuses an element type that SMAUG lacks.
void writeType(const TensorType& type, proto::TensorProto& tensor);

/// `message` is a Declaration or an Element.
template <class Message>
Element readElement(const Message& message);
template <class Message>
void writeElement(const Element& element, Message& message);

Attributes readAttributes(const proto::NodeProto& node);
void writeAttributes(const Attributes& attributes, proto::NodeProto& node);

}  // namespace smaug::topology
