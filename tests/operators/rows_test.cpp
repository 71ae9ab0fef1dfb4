#include <numeric>

#include "tests/support/node_under_test.h"

// Operators that work on rows, against their definitions, whole and in random tiles.
namespace smaug {
namespace {

using enum DType;
using Values = std::vector<double>;

double sumOf(const Values& row) { return std::accumulate(row.begin(), row.end(), 0.); }

template <class F>
Values each(Values row, F function) {
  std::ranges::transform(row, row.begin(), function);
  return row;
}

/// Replaces each row of `x` along `axes` by the first entries of `rule` of it.
Values byRows(const Tensor& x, const Dims& axes, const Dims& resultDims,
              const std::function<Values(Values)>& rule) {
  const auto rowOf = [&](Dims at) {
    for (const int64_t axis : axes) at[axis] = 0;
    return at;
  };
  const Values elements = x.toDoubles();
  std::map<Dims, Values> rows;
  forEachPoint(x.dims(), [&](const Dims& at) {
    rows[rowOf(at)].push_back(elements[offsetOf(at, x.dims())]);
  });
  for (auto& [at, row] : rows) row = rule(row);
  std::map<Dims, int> taken;
  Values values;
  forEachPoint(resultDims,
               [&](const Dims& at) { values.push_back(rows[rowOf(at)].at(taken[rowOf(at)]++)); });
  return values;
}

/// Up to four dimensions, of which one may be long.
Dims randomDims(Dice& dice, int leastRank = 1) {
  Dims dims(dice.between(leastRank, 4));
  for (int64_t& size : dims) size = dice.between(1, 4);
  dims[dice.between(0, dims.size() - 1)] = dice.between(1, 70);
  return dims;
}

Values standardized(const Values& row) {
  const double mean = sumOf(row) / row.size();
  const double variance =
      sumOf(each(row, [&](double x) { return (x - mean) * (x - mean); })) / row.size();
  return each(row, [&](double x) { return (x - mean) / std::sqrt(variance + 1e-5); });
}

TEST(Reduce, AnyAxesGiveTheDefinition) {
  const std::map<std::string, double (*)(Values)> definitions{
      {"ReduceSum", [](Values row) { return sumOf(row); }},
      {"ReduceMean", [](Values row) { return sumOf(row) / row.size(); }},
      {"ReduceMax", [](Values row) { return std::ranges::max(row); }},
      {"ReduceMin", [](Values row) { return std::ranges::min(row); }},
      {"ReduceL1", [](Values row) { return sumOf(each(row, ::fabs)); }},
      {"ReduceL2",
       [](Values row) { return std::sqrt(sumOf(each(row, [](double x) { return x * x; }))); }},
  };
  Dice dice(1);
  for (const auto& [op, definition] : definitions) {
    for (int trial = 0; trial < 25; ++trial) {
      const Tensor x =
          dice.tensor(randomDims(dice), dice.among({Float32, Float16, Float64, Int32, Int64}));
      Dims axes, dims = x.dims();
      for (int axis = 0; axis < std::ssize(dims); ++axis) {
        if (dice.flip() && (!axes.empty() || axis + 1 < std::ssize(dims))) continue;
        axes.push_back(axis);
        dims[axis] = 1;
      }
      SCOPED_TRACE(op + " of " + toString(x.type()) + " to " + toString(dims));
      const auto rule = [&, total = definition](Values row) {
        return Values{isFloat(x.dtype()) ? total(row) : std::trunc(total(row))};
      };
      NodeUnderTest(dice, op, {x}, {{"axes", axes}})
          .expect(dims, x.dtype(), byRows(x, axes, dims, rule));
    }
  }
}

TEST(Reduce, NoElementsGiveTheIdentity) {
  Dice dice(2);
  const Attributes columns{{"axes", 1}};
  NodeUnderTest(dice, "ReduceProd", {Tensor({{2, 0}})}, columns).expect({2, 1}, Float32, {1, 1});
  NodeUnderTest(dice, "ReduceMin", {Tensor({{1, 0}, Int8})}, columns).expect({1, 1}, Int8, {127});
  NodeUnderTest(dice, "ReduceLogSumExp", {Tensor({{1, 0}})}, columns)
      .expect({1, 1}, Float32, {-INFINITY});
}

TEST(Softmax, RowsMayBeCutAnywhere) {
  Dice dice(3);
  for (int trial = 0; trial < 60; ++trial) {
    const Dims dims = randomDims(dice);
    const int64_t axis = dice.between(0, dims.size() - 1);
    // Large values would overflow without the running maximum.
    const Tensor x =
        randomTensor({dims, dice.among({Float32, Float16, Float64})}, trial, 990, 1010);
    const bool logarithm = dice.flip();
    const auto rule = [&](Values row) {
      const double total = sumOf(each(row, [](double v) { return std::exp(v - 1000); }));
      row = each(row, [&](double v) { return std::exp(v - 1000) / total; });
      return logarithm ? each(row, ::log) : row;
    };
    NodeUnderTest(dice, logarithm ? "LogSoftmax" : "Softmax", {x}, {{"axis", axis}})
        .expect(dims, x.dtype(), byRows(x, {axis}, dims, rule));
  }
}

TEST(Softmax, ATileMayBeAllMasked) {
  Dice dice(4);
  const Tensor x = Tensor::of<float>({5}, {-INFINITY, -INFINITY, 3, -INFINITY, 3});
  for (int trial = 0; trial < 10; ++trial)
    NodeUnderTest(dice, "Softmax", {x}).expect({5}, Float32, {0, 0, .5, 0, .5});
}

TEST(LayerNorm, RowsMayBeCutAnywhere) {
  Dice dice(5);
  for (int trial = 0; trial < 60; ++trial) {
    Dims dims = randomDims(dice);
    dims.back() += 8;
    Dims axes(dice.between(1, dims.size()));
    std::iota(axes.begin(), axes.end(), dims.size() - axes.size());
    // A mean of 100 deviations: subtracting sums of squares would lose three more digits.
    const Tensor x = randomTensor({dims, dice.among({Float32, Float64})}, trial, 98, 102);
    NodeUnderTest(dice, "LayerNormalization", {x}, {{"axis", axes[0]}})
        .expect(dims, x.dtype(), byRows(x, axes, dims, standardized), 30);
  }
}

TEST(InstanceNorm, ChannelsMayComeLast) {
  Dice dice(6);
  const Tensor x = dice.tensor({2, 5, 7, 3}, Float32), scale = Tensor::of<float>({3}, {1, 2, 3});
  Values values = byRows(x, {1, 2}, x.dims(), standardized);
  for (size_t i = 0; i < values.size(); ++i) values[i] = (values[i] + 1) * double(i % 3 + 1);
  NodeUnderTest(dice, "InstanceNormalization", {x, scale, scale}, {{"axis", 3}})
      .expect(x.dims(), Float32, values);
}

TEST(BatchNorm, ConstantParametersLeaveOneStage) {
  Graph graph;
  const auto constant = [&](const char* name, float value) {
    return graph.addConstant(name, Tensor::of<float>({1}, {value}));
  };
  graph.addOutput(graph.add("BatchNormalization",
                            {graph.addInput("x", {{2, 1}}), constant("scale", 6),
                             constant("bias", 1), constant("mean", 5), constant("variance", 3)},
                            {{"epsilon", 1.}}));
  const Workload workload = lower(graph, Fusion::WithinNodes);
  ASSERT_EQ(workload.nests.size(), 1);
  EXPECT_EQ(workload.nests[0].stages.size(), 1);
  // 6 (x - 5) / sqrt(3 + 1) + 1
  EXPECT_EQ(runReference(workload, {Tensor::of<float>({2, 1}, {5, 7})}).outputs[0].toDoubles(),
            (Values{1, 7}));
}

TEST(Lrn, WindowsCrossTiles) {
  Dice dice(7);
  for (int trial = 0; trial < 40; ++trial) {
    const Tensor x = dice.tensor(randomDims(dice), Float32);
    const int64_t axis = dice.between(0, x.dims().size() - 1), size = dice.between(1, 7);
    const auto rule = [&](const Values& row) {
      Values result;
      for (int64_t i = 0; i < std::ssize(row); ++i) {
        double squares = 0;
        for (int64_t j = i - (size - 1) / 2; j <= i + size / 2; ++j)
          squares += j >= 0 && j < std::ssize(row) ? row[j] * row[j] : 0;
        result.push_back(row[i] / std::pow(1 + 2 * squares / size, 0.75));
      }
      return result;
    };
    NodeUnderTest(dice, "LRN", {x}, {{"size", size}, {"alpha", 2.}, {"axis", axis}})
        .expect(x.dims(), Float32, byRows(x, {axis}, x.dims(), rule));
  }
}

TEST(CumSum, LongLinesAreSummedInPieces) {
  Dice dice(8);
  for (int trial = 0; trial < 30; ++trial) {
    const Dims dims = trial == 0 ? Dims{1100} : randomDims(dice);
    const Tensor x = dice.tensor(dims, dice.among({Int32, Float64}));
    const int64_t axis = dice.between(0, dims.size() - 1);
    const bool exclusive = dice.flip(), backwards = dice.flip();
    const auto rule = [&](Values row) {
      if (backwards) std::ranges::reverse(row);
      if (exclusive) row.insert(row.begin(), 0), row.pop_back();
      std::partial_sum(row.begin(), row.end(), row.begin());
      if (backwards) std::ranges::reverse(row);
      return row;
    };
    NodeUnderTest(dice, "CumSum", {x},
                  {{"axis", axis}, {"exclusive", exclusive}, {"reverse", backwards}})
        .expect(dims, x.dtype(), byRows(x, {axis}, dims, rule), 10);
  }
}

TEST(Selection, TheBestSurviveAnyCut) {
  Dice dice(9);
  for (int trial = 0; trial < 40; ++trial) {
    // Few distinct values, so that there are ties.
    const Tensor x = dice.tensor(randomDims(dice), dice.among({Int4, Float16}));
    const int64_t axis = dice.between(0, x.dims().size() - 1);
    Dims dims = x.dims();
    dims[axis] = dice.between(1, dims[axis]);
    const auto sorted = [](Values row) { return std::ranges::sort(row, std::greater{}), row; };
    NodeUnderTest(dice, "TopK", {x}, {{"axis", axis}, {"k", dims[axis]}})
        .expect(dims, x.dtype(), byRows(x, {axis}, dims, sorted), 0);

    dims[axis] = 1;
    const auto lastLeast = [](Values row) {
      return Values{double(row.rend() - std::min_element(row.rbegin(), row.rend()) - 1)};
    };
    NodeUnderTest(dice, "ArgMin", {x}, {{"axis", axis}, {"select_last_index", 1}})
        .expect(dims, Int64, byRows(x, {axis}, dims, lastLeast));
  }
}

TEST(Selection, ExtremesZerosAndNanKeepTheirRanks) {
  Dice dice(12);
  const auto expectAt = [&](const char* op, const Tensor& x, const Attributes& how, double at) {
    for (int trial = 0; trial < 5; ++trial)
      NodeUnderTest(dice, op, {x}, how).expect({1}, Int64, {at});
  };
  for (const DType dtype : {Float32, Float64}) {
    const Tensor x = Tensor::fromValues({{5}, dtype}, Values{NAN, -INFINITY, INFINITY, -NAN, -1});
    expectAt("ArgMin", x, {}, 0);
    expectAt("ArgMax", x, {{"select_last_index", 1}}, 3);
    expectAt("ArgMin", x, {{"ignore_nan", 1}}, 1);
    expectAt("ArgMax", x, {{"ignore_nan", 1}}, 2);
    expectAt("ArgMax", Tensor::fromValues({{3}, dtype}, Values{-1, -0., 0.}), {}, 1);
  }
  expectAt("ArgMin", Tensor::of<int32_t>({3}, {0, INT32_MIN, INT32_MAX}), {}, 1);
  expectAt("ArgMax", Tensor::of<uint64_t>({3}, {5, uint64_t{1} << 63, 0}), {}, 1);
}

TEST(Scatter, MergesUnderAnyCut) {
  Dice dice(13);
  for (int trial = 0; trial < 40; ++trial) {
    const int64_t rows = dice.between(1, 9), count = dice.between(1, 20),
                  width = dice.between(1, 6);
    const bool wholeRows = dice.flip();
    const Tensor x = dice.tensor({rows, width}, Int32),
                 updates = dice.tensor({count, width}, Int32);
    const Tensor indices =
        randomTensor({{count, wholeRows ? 1 : width}, Int64}, trial, 0, rows - 1);
    const Values at = indices.toDoubles(), added = updates.toDoubles();
    Values values = x.toDoubles();
    for (int64_t i = 0; i < count * width; ++i)
      values[int64_t(at[wholeRows ? i / width : i]) * width + i % width] += added[i];
    NodeUnderTest(dice, wholeRows ? "ScatterND" : "ScatterElements", {x, indices, updates},
                  {{"reduction", "add"}})
        .expect(x.dims(), Int32, values);
  }
}

TEST(Resize, LinearFiltersCrossTiles) {
  Dice dice(10);
  for (int trial = 0; trial < 80; ++trial) {
    Dims dims = randomDims(dice);
    const int64_t axis = dice.between(0, dims.size() - 1), periods = dice.between(1, 9);
    const int64_t in = dims[axis] = periods * dice.between(2, 7),
                  out = periods * dice.between(2, 7);
    const Tensor x = dice.tensor(dims, Float32);
    dims[axis] = out;
    const bool corners = dice.flip();
    const auto rule = [&](const Values& row) {
      Values result;
      for (int64_t i = 0; i < out; ++i) {
        const double at =
            std::clamp(corners ? i * (in - 1.) / (out - 1) : (i + .5) * in / out - .5, 0., in - 1.);
        result.push_back(
            std::lerp(row[int64_t(at)], row[int64_t(std::ceil(at))], at - std::floor(at)));
      }
      return result;
    };
    const Attributes attributes{
        {"sizes", dims},
        {"mode", "linear"},
        {"coordinate_transformation_mode", corners ? "align_corners" : "half_pixel"}};
    NodeUnderTest(dice, "Resize", {x}, attributes)
        .expect(dims, Float32, byRows(x, {axis}, dims, rule));
  }
}

TEST(Pad, BordersMayExceedTheTensor) {
  Dice dice(11);
  for (int trial = 0; trial < 80; ++trial) {
    const Tensor x = dice.tensor(randomDims(dice), Int16);
    const int64_t axis = dice.between(0, x.dims().size() - 1), size = x.dims()[axis];
    const int64_t before = dice.between(0, 9), after = dice.between(0, 9);
    const std::string mode = dice.among({"constant", "edge", "reflect", "symmetric", "wrap"});
    const auto rule = [&](const Values& row) {
      Values result;
      for (int64_t i = -before; i < size + after; ++i) {
        int64_t at = mode == "edge" || size == 1 ? std::clamp<int64_t>(i, 0, size - 1) : i;
        if (mode == "wrap") at = (at + 9 * size) % size;
        const int64_t edge = mode == "symmetric" ? 1 : 0;
        while (at < 0 || at >= size) at = at < 0 ? -at - edge : 2 * (size - 1) - at + edge;
        result.push_back(mode == "constant" && (i < 0 || i >= size) ? 7 : row[at]);
      }
      return result;
    };
    Dims dims = x.dims();
    dims[axis] += before + after;
    NodeUnderTest(dice, "Pad", {x},
                  {{"pads", Dims{before, after}}, {"axes", axis}, {"mode", mode}, {"value", 7}})
        .expect(dims, Int16, byRows(x, {axis}, dims, rule));
  }
}

}  // namespace
}  // namespace smaug
