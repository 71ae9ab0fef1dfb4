#include "smaug/npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <ostream>

#include <boost/endian/conversion.hpp>

#include "core/files.h"
#include "core/lanes.h"
#include "core/vector.h"

namespace smaug {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kHeaderAlignment = 64;

constexpr std::pair<std::string_view, DType> kTypeCodes[] = {
    {"b1", DType::Bool},   {"i1", DType::Int8},    {"u1", DType::UInt8},   {"i2", DType::Int16},
    {"u2", DType::UInt16}, {"i4", DType::Int32},   {"u4", DType::UInt32},  {"i8", DType::Int64},
    {"u8", DType::UInt64}, {"f2", DType::Float16}, {"f4", DType::Float32}, {"f8", DType::Float64},
};

/// Removes the first `count` bytes of `rest` and returns them.
std::string_view take(std::string_view& rest, size_t count, std::string_view what) {
  require(count <= rest.size(), "truncated: {} needs {} bytes, but {} remain", what, count,
          rest.size());
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

/// The header is a Python dictionary. Returns the rest of it, from the value of `key` on.
std::string_view valueOf(std::string_view header, std::string_view key) {
  const size_t at = header.find(key);
  require(at != std::string_view::npos, "the header has no '{}'", key);
  return skip(skip(header.substr(at + key.size()), "'\""), ": ");
}

Dims parseDims(std::string_view text) {
  require(text.starts_with('('), "the header's shape is not a tuple");
  Dims dims;
  for (text = skip(text.substr(1), " "); !text.starts_with(')');) {
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), dims.emplace_back());
    require(error == std::errc{}, "the header's shape is not a tuple of sizes");
    text = skip(text.substr(end - text.data()), "L, ");
  }
  return dims;
}

struct Header {
  TensorType type;
  bool bigEndian = false, columnMajor = false;
};

Header takeHeader(std::string_view& rest) {
  require(!rest.starts_with("PK"), "found an .npz archive, expected one array from numpy.save");
  require(rest.starts_with(kMagic), "not a NumPy .npy file");
  const int version = static_cast<uint8_t>(take(rest, kMagic.size() + 2, "the version")[6]);
  require(version >= 1 && version <= 3, "found .npy version {}, expected 1, 2 or 3", version);
  const std::string_view lengthBytes = take(rest, version == 1 ? 2 : 4, "the header's length");
  uint32_t length = 0;
  std::memcpy(&length, lengthBytes.data(), lengthBytes.size());
  const std::string_view text = take(rest, length, "the header");

  std::string_view descr = skip(valueOf(text, "descr"), "'\"");
  descr = descr.substr(0, descr.find_first_of("'\""));
  const auto* known = std::ranges::find(kTypeCodes, skip(descr, "<>|="),
                                        &std::pair<std::string_view, DType>::first);
  require(known != std::end(kTypeCodes),
          "found elements of type '{}', expected booleans, integers or floats", descr);
  // Named, because GCC 12 destroys a nested aggregate twice if a later initialiser throws.
  const TensorType type{parseDims(valueOf(text, "shape")), known->second};
  return {type, descr.starts_with('>'), valueOf(text, "fortran_order").starts_with("True")};
}

Tensor fromColumnMajor(const Tensor& stored) {
  Block source = stored.block();
  int64_t stride = 1;
  for (int dim = 0; dim < source.rank; stride *= source.dims[dim++]) source.strides[dim] = stride;
  Tensor tensor = Tensor::uninitialized(stored.type());
  copyBlock(tensor.block(), source);
  return tensor;
}

Tensor parseNpy(std::string_view rest) {
  const Header header = takeHeader(rest);
  const int width = bytesOf(header.type.dtype);
  const std::string_view data = take(rest, header.type.shape.size() * width, toString(header.type));
  Tensor tensor = Tensor::uninitialized(header.type);
  if (data.empty()) return tensor;

  const std::span bytes(tensor.data<char>(), data.size());
  std::ranges::copy(data, bytes.begin());
  if (tensor.dtype() == DType::Bool)
    for (char& flag : bytes) flag = flag != 0;
  if (header.bigEndian)
    visitWidth(tensor.dtype(), [&]<class T>() {
      vectorised([elements = std::span(tensor.data<T>(), tensor.size())] {
        for (T& element : elements) element = boost::endian::endian_reverse(element);
      });
    });
  return header.columnMajor ? fromColumnMajor(tensor) : tensor;
}

std::string headerFor(const Tensor& tensor) {
  const auto* code =
      std::ranges::find(kTypeCodes, tensor.dtype(), &std::pair<std::string_view, DType>::second);
  std::string shape;
  for (const int64_t size : tensor.dims()) shape += fmt::format("{}, ", size);
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                 bytesOf(tensor.dtype()) == 1 ? '|' : '<', code->first, shape);
  const size_t preamble = kMagic.size() + 4;
  text.resize(roundUp(preamble + text.size() + 1, kHeaderAlignment) - preamble - 1, ' ');
  text += '\n';
  return std::string(kMagic) + '\1' + '\0' + char(text.size() % 256) + char(text.size() / 256) +
         text;
}

}  // namespace

Tensor readNpy(const std::filesystem::path& path) {
  const FileBytes file = readFile(path);
  return within(path.string(), [&] { return parseNpy(file.view()); });
}

void writeNpy(const std::filesystem::path& path, const Tensor& tensor) {
  Tensor dense = tensor;
  if (numpyTypeOf(tensor.dtype()) != tensor.dtype() || tensor.shape().alignment > 0) {
    dense = Tensor::uninitialized({tensor.dims(), numpyTypeOf(tensor.dtype())});
    copyBlock(dense.block(), tensor.block());
  }
  writeFile(path, [&](std::ostream& out) {
    out << headerFor(dense);
    out.write(dense.data<char>(), dense.byteSize());
  });
}

DType numpyTypeOf(DType dtype) {
  switch (dtype) {
    case DType::BFloat16: return DType::Float32;
    case DType::Int4: return DType::Int8;
    case DType::Int48: return DType::Int64;
    default: return dtype;
  }
}

}  // namespace smaug
