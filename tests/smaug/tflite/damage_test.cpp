#include <fstream>
#include <random>

#include <gtest/gtest.h>

#include "core/files.h"
#include "core/workload.h"
#include "smaug/tflite/reader.h"

namespace smaug {
namespace {

namespace fs = std::filesystem;

TEST(TfliteDamage, AChangedByteGivesAModelOrARefusal) {
  const fs::path path = fs::path(::testing::TempDir()) / fmt::format("damaged-{}.tflite", getpid());
  std::mt19937 random(1);
  int accepted = 0, refused = 0;
  for (const char* name : {"batch_matmul_argmax_int8", "cnn_int16x8", "conv_hybrid_perchannel",
                           "fc_sparse_1x16_hybrid", "layout_int8", "lstm_8x8_16_single_step_op",
                           "lstm_8x8_8", "svdf_int8", "transpose_conv_int8"}) {
    const FileBytes whole = readFile(fs::path("tests/smaug/tflite/cases") / name / "model.tflite");
    // Most of a file is weights. Its tables are the words that hold small numbers.
    std::vector<int64_t> words;
    for (int64_t at = 0; at + 4 <= whole.size; at += 4)
      if (whole.view()[at + 3] == 0) words.push_back(at);
    for (int trial = 0; trial < 120; ++trial) {
      std::string bytes(whole.view());
      const int64_t at = words[random() % words.size()] + (trial % 2 == 0 ? 0 : random() % 4);
      bytes[at] = static_cast<char>(trial % 3 == 0 ? random() : random() % 8);
      remove(path);  // some file systems flush a file that is overwritten
      std::ofstream(path, std::ios::binary) << bytes;
      try {
        lower(readTflite(path), Fusion::AcrossNodes);
        ++accepted;
      } catch (const InputError&) {
        ++refused;
      } catch (const std::exception& error) {
        ADD_FAILURE() << name << ", byte " << at << ": " << error.what();
      }
    }
  }
  remove(path);
  EXPECT_GT(accepted, 100);
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace smaug
