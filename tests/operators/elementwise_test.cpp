#include "tests/support/node_under_test.h"

namespace smaug {
namespace {

using enum DType;
using Values = std::vector<double>;

Tensor vectorOf(DType dtype, const Values& values) {
  return Tensor::fromValues({{std::ssize(values)}, dtype}, values);
}

void expectResult(const char* op, const std::vector<Tensor>& inputs, const Values& values,
                  const Attributes& attributes = {}, std::optional<DType> dtype = {}) {
  SCOPED_TRACE(op);
  Dice dice(0);
  NodeUnderTest(dice, op, inputs, attributes)
      .expect({std::ssize(values)}, dtype.value_or(inputs.back().dtype()), values);
}

TEST(Elementwise, FloatFunctionsFollowTheirDefinitions) {
  const std::map<std::string, double (*)(double)> definitions{
      {"Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
      {"Elu", [](double x) { return x > 0 ? x : std::expm1(x); }},
      {"Selu",
       [](double x) {
         return 1.0507009873554805 * (x > 0 ? x : 1.6732632423543772 * std::expm1(x));
       }},
      {"Gelu", [](double x) { return x * std::erfc(-x / std::sqrt(2)) / 2; }},
      {"Mish", [](double x) { return x * std::tanh(std::log(1 + std::exp(x))); }},
      {"Swish", [](double x) { return x / (1 + std::exp(-x)); }},
      {"HardSwish", [](double x) { return x * std::clamp(x + 3, 0., 6.) / 6; }},
      {"LeakyRelu", [](double x) { return std::max(x, x / 100); }},
      {"Shrink", [](double x) { return std::abs(x) > 0.5 ? x : 0; }},
      {"Round", ::rint},
      {"Atan", ::atan},
  };
  for (const auto& [op, definition] : definitions) {
    for (const DType dtype : {Float16, BFloat16, Float32, Float64}) {
      const Tensor x = randomTensor({{301}, dtype}, 1, -8, 8);
      Values values = x.toDoubles();
      std::ranges::transform(values, values.begin(), definition);
      expectResult(op.c_str(), {x}, values);
    }
  }
}

TEST(Elementwise, EveryPairOfBytesGivesTheResultOfWideArithmetic) {
  const std::map<std::string, int (*)(int, int)> definitions{
      {"Add", [](int a, int b) { return a + b; }},
      {"Sub", [](int a, int b) { return a - b; }},
      {"Mul", [](int a, int b) { return a * b; }},
      {"Max", [](int a, int b) { return std::max(a, b); }},
      {"Min", [](int a, int b) { return std::min(a, b); }},
      {"BitwiseXor", [](int a, int b) { return a ^ b; }},
  };
  for (const auto& [op, definition] : definitions) {
    for (const DType dtype : {Int8, UInt8}) {
      const auto wrapped = [&](int x) { return dtype == Int8 ? int{int8_t(x)} : int{uint8_t(x)}; };
      Values a, b, results;
      for (int pair = 0; pair < 256 * 256; ++pair) {
        a.push_back(wrapped(pair / 256));
        b.push_back(wrapped(pair));
        results.push_back(wrapped(definition(wrapped(pair / 256), wrapped(pair))));
      }
      expectResult(op.c_str(), {vectorOf(dtype, a), vectorOf(dtype, b)}, results);
    }
  }
}

TEST(Elementwise, AnyByteButZeroIsTrue) {
  const auto bools = [](const std::array<uint8_t, 3>& bytes) {
    return Tensor::copyOf({{3}, Bool}, bytes.data());
  };
  expectResult("Not", {bools({0, 2, 255})}, {1, 0, 0});
  expectResult("And", {bools({0, 2, 255}), bools({4, 4, 1})}, {0, 1, 1});
}

TEST(Trigonometry, AgreesWithTheLibraryAtEveryMagnitude) {
  std::vector<float> x{0, 1, 1 - 0x1p-24F, 1 + 0x1p-23F, INFINITY, NAN};
  for (int step = -6000; step < 6000; ++step) x.push_back(std::exp2(float(step) / 200));
  // The sine or the cosine is nearly zero at these.
  for (int quarters = 1; quarters < 70000; quarters += 7) x.push_back(float(quarters * M_PI_2));
  for (size_t i = 0, count = x.size(); i < count; ++i) x.push_back(-x[i]);
  const std::map<std::string, double (*)(double)> definitions{
      {"Sin", ::sin}, {"Cos", ::cos}, {"Asin", ::asin}, {"Acos", ::acos}, {"Atan", ::atan}};
  for (const auto& [op, definition] : definitions) {
    Dice dice(0);
    const Tensor input = Tensor::of({std::ssize(x)}, x);
    const Values found =
        runReference(NodeUnderTest(dice, op, {input}).workload(), {input}).outputs[0].toDoubles();
    for (size_t i = 0; i < x.size(); ++i) {
      const double y = definition(x[i]);
      ASSERT_TRUE(std::isnan(y) ? std::isnan(found[i])
                                : std::abs(found[i] - y) <= 1e-6 * std::abs(y) &&
                                      std::signbit(found[i]) == std::signbit(y))
          << op << " of " << x[i] << " is " << found[i];
    }
  }
}

TEST(Elementwise, OperandsBroadcast) {
  Dice dice(1);
  for (int trial = 0; trial < 60; ++trial) {
    const DType dtype = dice.among({Int32, Int64, Float16, Float32, Float64});
    Dims aDims, bDims;
    for (int64_t rank = dice.between(0, 5); rank > 0; --rank) {
      const int64_t size = dice.between(1, 5);
      aDims.push_back(dice.flip() ? size : 1);
      if (!bDims.empty() || dice.flip()) bDims.push_back(dice.flip() ? size : 1);
    }
    const Tensor a = dice.tensor(aDims, dtype), b = dice.tensor(bDims, dtype);
    const Values x = a.toDoubles(), y = b.toDoubles();
    const Dims dims = broadcastDims(aDims, bDims);
    Values values;
    forEachPoint(dims, [&](const Dims& at) {
      values.push_back(x[offsetOf(at, aDims)] - y[offsetOf(at, bDims)]);
    });
    NodeUnderTest(dice, "Sub", {a, b}).expect(dims, dtype, values);
  }
}

TEST(Elementwise, IntegersWrap) {
  expectResult("Add", {vectorOf(Int8, {127, -128}), vectorOf(Int8, {1, -1})}, {-128, 127});
  expectResult("Sub", {vectorOf(UInt32, {0}), vectorOf(UInt32, {1})}, {0x1p32 - 1});
  expectResult("Mul", {vectorOf(UInt8, {200}), vectorOf(UInt8, {2})}, {400 - 256});
  expectResult("BitwiseNot", {vectorOf(UInt16, {1})}, {65534});
  expectResult("Abs", {vectorOf(Int8, {-128, -5})}, {-128, 5});
  expectResult("Pow", {vectorOf(Int32, {2, 3, -1, 2}), vectorOf(Int32, {32, 4, -3, -1})},
               {0, 81, -1, 0});
}

TEST(Elementwise, IntegerDivisionNeverTraps) {
  const Tensor a = vectorOf(Int32, {7, -7, 7, -0x1p31}), b = vectorOf(Int32, {-2, 2, 0, -1});
  expectResult("Div", {a, b}, {-3, -3, 0, -0x1p31});
  expectResult("Mod", {a, b}, {-1, 1, 0, 0});
  expectResult("Mod", {a, b}, {1, -1, 0, 0}, {{"fmod", 1}});
}

TEST(Elementwise, LargeUnsignedNumbersKeepTheirOrder) {
  const Tensor a = Tensor::of<uint64_t>({1}, {uint64_t{1} << 63}),
               b = Tensor::of<uint64_t>({1}, {62});
  expectResult("Greater", {a, b}, {1}, {}, Bool);
  expectResult("Min", {a, b}, {62});
  expectResult("BitShift", {a, b}, {2}, {{"direction", "RIGHT"}});
  expectResult("Cast", {a}, {0x1p63}, {{"to", "fp64"}}, Float64);
}

TEST(Elementwise, PowerMixesSquaresWithOtherExponents) {
  expectResult("Pow", {vectorOf(Float32, {-3, -2}), vectorOf(Float32, {2, 3})}, {9, -8});
  expectResult("Pow", {vectorOf(Float32, {-3, 4}), vectorOf(Float32, {2, 0.5})}, {9, 2});
}

TEST(Cast, FloatsSaturateAndIntegersWrap) {
  const Tensor x = vectorOf(Float32, {-1.9, 1e30, -1e30, NAN});
  expectResult("Cast", {x}, {-1, 127, -128, 0}, {{"to", "int8"}}, Int8);
  expectResult("Cast", {x}, {-1, 0x1p31 - 1, -0x1p31, 0}, {{"to", "int32"}}, Int32);
  expectResult("Cast", {vectorOf(Int64, {200, -129})}, {-56, 127}, {{"to", "int8"}}, Int8);
  expectResult("Cast", {vectorOf(Int32, {256, 0})}, {1, 0}, {{"to", "bool"}}, Bool);
}

TEST(Cast, RoundsEvenWhenFused) {
  Graph graph;
  const ValueId half = graph.add("Cast", {graph.addInput("x", {{1}})}, {{"to", "fp16"}});
  graph.addOutput(graph.add("Cast", {half}, {{"to", "fp32"}}));
  // fp16 has 11 bits, so from 2048 on it holds only even numbers.
  const RunResult run =
      runReference(lower(graph, Fusion::AcrossNodes), {vectorOf(Float32, {2049})});
  EXPECT_EQ(run.outputs[0].toDoubles(), Values{2048});
}

TEST(Elementwise, RefusalsNameTheCause) {
  EXPECT_NE(refusal("Add", {{{2}, Int8}, {{2}, Float32}}).find("int8 and fp32"), std::string::npos);
  EXPECT_NE(refusal("Exp", {{{2}, Int32}}).find("must be floating point"), std::string::npos);
  EXPECT_NE(refusal("Where", {{{2}}, {{2}}, {{2}}}).find("the condition"), std::string::npos);
}

}  // namespace
}  // namespace smaug
