#include "core/tiled_tensor.h"
#include "smaug/python/bindings.h"

namespace smaug::python {
namespace {

using Pair = std::array<int64_t, 2>;

/// Tiles share their elements with the workspace's, so it need not outlive this call.
TiledTensor tile(const InputArray& array, const Dims& tileDims, bool channelsLast, Pair field,
                 Pair stride, bool same) {
  const Layout image = channelsLast ? Layout::NHWC : Layout::NCHW;
  const Layout layout = array.ndim() == 4 ? image : Layout::Any;
  Workspace workspace;
  return generateTiledTensorWithStrideAndPadding(
      workspace.addTensor("array", toTensor(array, layout)), {tileDims, layout}, workspace, "tile",
      field[0], field[1], stride[0], stride[1], same ? Padding::Same : Padding::Valid, true);
}

TiledTensor tileRuns(const InputArray& array, int64_t length) {
  Workspace workspace;
  return generateTiledTensorPerBatchNC(workspace.addTensor("array", toTensor(array)),
                                       {{1, length}, Layout::NC}, workspace, "tile");
}

}  // namespace

void bindTiles(nb::module_& module) {
  nb::class_<TiledTensor>(module, "TiledTensor")
      .def("size", &TiledTensor::size)
      .def("grid", [](const TiledTensor& tiled) { return tiled.shape().dims; })
      .def("origin", &TiledTensor::origin)
      .def("tile", [](const TiledTensor& tiled, int64_t index) { return toArray(tiled[index]); })
      .def("untile", [](const TiledTensor& tiled) {
        tiled.untile();
        return toArray(tiled.whole());
      });
  module.def("tile", tile);
  module.def("tile_runs", tileRuns);
  module.def("padded_tile_size", computePaddedTileDim);
  module.def("copy_region", [](const InputArray& target, const InputArray& source, const Dims& to,
                               const Dims& from, const Dims& size) {
    const Tensor result = toTensor(target);
    copyTensorRegion(result, toTensor(source), to, from, size);
    return toArray(result);
  });
  module.def("copy_run", [](const InputArray& target, const InputArray& source, const Dims& to,
                            const Dims& from, int64_t count) {
    const Tensor result = toTensor(target);
    copyTensorData(result, toTensor(source), to, from, count);
    return toArray(result);
  });
}

}  // namespace smaug::python
