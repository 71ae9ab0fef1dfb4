#pragma once

#include "smaug/passes/emitter.h"
#include "smaug/tosa/model_file.h"

namespace smaug::tosa {

/// Turns one operation, whose operands have the types and ranks of its Rule, into nodes.
class Translation : public Emitter {
 public:
  Translation(Graph& graph, const Operation& operation, Values inputs)
      : Emitter(graph, operation.outputs[0]->name, {operation.outputs[0]->name}),
        operation(operation),
        inputs(std::move(inputs)) {}

  const Operation& operation;
  /// kAbsent for shapes.
  const Values inputs;

  DType dtype(int input = 0) const { return operation.inputs[input]->type.dtype; }
  /// No size is open.
  Dims dims(int input = 0) const { return graph.dims(inputs[input]); }
  int rank() const { return static_cast<int>(dims().size()); }
  /// As the file declares it, perhaps with open sizes. The reader compares it with what the nodes
  /// give.
  const TensorType& result() const { return operation.outputs[0]->type; }

  /// T must be the table that the schema gives this operator.
  template <class T>
  const T& settings() const {
    const format::Operator& stored = *operation.stored;
    require(stored.settings() && uint32_t(stored.settings_type()) == uint32_t(stored.op()),
            "its attributes are missing, or are another operator's");
    return *static_cast<const T*>(stored.settings());
  }
  /// The attribute `axis`, which TOSA never counts from the end.
  int64_t axis() const;
  /// False for integers, though they too need a valid mode.
  bool ignoresNan(format::NanMode mode) const;

  /// The values of a constant input, which must number `count`.
  Dims integers(int input, std::string_view what, int64_t count) const;
  /// A constant input of one element, which only int8 may have other than zero.
  int64_t zeroPoint(int input, std::string_view what) const;

  /// Named apart from the operation's result, as the file's own constants are.
  ValueId scalar(double value, DType type);
  /// `reduce` applied to the first input so that NaN counts only where there is nothing else.
  /// It takes a value, and whether to find the largest or the smallest.
  ValueId skippingNan(bool largest, const std::function<ValueId(ValueId, bool)>& reduce);
};

/// Returns `list`, and refuses an entry below `least`.
Dims atLeast(int64_t least, std::string_view name, Dims list);
/// TOSA pairs the pads of each dimension; our operators list all beginnings first.
Dims beginningsFirst(const Dims& pairs);

/// What TOSA allows an operator, and how it maps on ours.
struct Rule {
  format::Op op;
  /// The types of the inputs and the result; alternatives are parted by " | ". A letter stands
  /// for one type throughout: F a float, I int8 to int32, N either, A also bool.
  const char* types;
  /// A character for each input: its rank, '*' for any, '+' for at least one, or '=' for that of
  /// the first. 'c' is a constant vector, whose values the translation reads.
  const char* ranks;
  ValueId (*translate)(Translation&);
  /// The first input may be repeated.
  bool variadic = false;
};

std::span<const Rule> tensorRules();
std::span<const Rule> elementwiseRules();
std::span<const Rule> layoutRules();

/// Refuses operands whose number, types or ranks break `rule`.
void checkSignature(const Rule& rule, const Operation& operation);

}  // namespace smaug::tosa
