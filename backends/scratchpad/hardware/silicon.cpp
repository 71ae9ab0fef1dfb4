#include "backends/scratchpad/hardware/silicon.h"

#include <cmath>

#include "backends/scratchpad/hardware/units.h"

namespace smaug {
namespace {

constexpr double kTableNm = 45;
constexpr double kPico = 1e-12, kMicro = 1e-6, kMilli = 1e-3;

/// The factor from the tables' node to the hardware's, for a quantity that follows CACTI.
double shrinkage(const proto::Hardware& hardware, double exponent) {
  const proto::Scaling& scaling = hardware.scaling();
  const double knee = std::max(hardware.process_nm(), scaling.knee_nm());
  return std::pow(knee / kTableNm, exponent) *
         std::pow(hardware.process_nm() / knee, exponent * scaling.below_knee());
}

double kib(int64_t bytes) { return static_cast<double>(bytes) / 1024; }

double sramJoulesPerByte(const proto::Hardware& hardware, int64_t bytes) {
  const proto::EnergyTable& table = hardware.energy();
  return kPico * table.sram_pj_per_byte() * std::pow(kib(bytes), table.sram_exponent()) *
         shrinkage(hardware, hardware.scaling().sram_energy());
}

/// A multiplier is as large as its largest type needs. Types slower than the full rate, or than the
/// best rate if that is lower, reuse it over several cycles.
double multiplierUm2(const proto::AreaTable& table, const proto::Rates& rates) {
  using enum DType;
  constexpr std::array kTypes{Int4, Int8, Int16, Int32, Float16, BFloat16, Float32, Float64};
  double best = 0, largest = 0;
  for (const DType dtype : kTypes) best = std::max(best, ofType(rates, dtype));
  for (const DType dtype : kTypes) {
    const double rate = ofType(rates, dtype);
    if (rate < std::min(best, 1.0)) continue;
    largest = std::max(largest, std::max(rate, 1.0) * ofType(table.mac_um2(), dtype));
  }
  return largest + table.register_um2();
}

Area areaOf(const proto::Hardware& hardware) {
  const proto::AreaTable& table = hardware.area();
  const proto::Array& array = hardware.array();
  const double scale = shrinkage(hardware, hardware.scaling().area());
  const auto logic = [&](int64_t units, const proto::Rates& rates) {
    return scale * kMicro * static_cast<double>(hardware.cores() * units) *
           multiplierUm2(table, rates);
  };
  const auto sram = [&](int64_t bytes) {
    return bytes == 0 ? 0 : scale * table.sram_mm2() * std::pow(kib(bytes), table.sram_exponent());
  };
  Area area{.matrixMm2 = logic(array.count() * array.rows() * array.cols(), array.rates()),
            .vectorMm2 = logic(hardware.vector().lanes(), hardware.vector().rates())};
  for (const proto::Scratchpad& scratchpad : hardware.scratchpads()) {
    area.scratchpadMm2 += static_cast<double>(hardware.cores()) * sram(scratchpad.size());
  }
  area.otherMm2 = table.control_share() * area.mm2();
  area.cacheMm2 = sram(hardware.cache().size());
  return area;
}

}  // namespace

Silicon::Silicon(const proto::Hardware& hardware)
    : table_(hardware.energy()), area_(areaOf(hardware)) {
  const double cycleSeconds = kMicro / hardware.clock_mhz();
  perWeight_ =
      kPico * std::pow(hardware.process_nm() / kTableNm, hardware.scaling().logic_energy());
  perCacheByte_ = sramJoulesPerByte(hardware, hardware.cache().size());
  perDramByte_ = 8 * kPico * hardware.dram().pj_per_bit();
  perHostCycle_ = hardware.host().watts() * cycleSeconds;
  for (int i = 0; i < hardware.scratchpads_size(); ++i) {
    perScratchpadByte_[i] = sramJoulesPerByte(hardware, hardware.scratchpads(i).size());
  }
  const double sramMm2 = area_.scratchpadMm2 + area_.cacheMm2;
  const double leakageMw =
      sramMm2 * table_.sram_mw_per_mm2() + (area_.mm2() - sramMm2) * table_.logic_mw_per_mm2();
  perCycle_ = kMilli * leakageMw * cycleSeconds;
}

double Silicon::macWeight(DType dtype) const {
  return ofType(table_.mac_pj(), dtype) + table_.register_pj();
}

double Silicon::vectorWeight(VectorOp op, DType dtype) const {
  return ofOperation(table_.vector_macs(), op) * ofType(table_.mac_pj(), dtype) +
         table_.register_pj();
}

Energy Silicon::energy(const Activity& activity, Cycles elapsed) const {
  Energy energy{.matrixJoules = activity.weightedMacs * perWeight_,
                .vectorJoules = activity.weightedVectorOps * perWeight_,
                .cacheJoules = static_cast<double>(activity.cacheBytes) * perCacheByte_,
                .dramJoules = static_cast<double>(activity.dramBytes) * perDramByte_,
                .hostJoules = static_cast<double>(activity.hostCycles) * perHostCycle_,
                .leakageJoules = static_cast<double>(elapsed) * perCycle_};
  for (int i = 0; i < kMaxScratchpads; ++i) {
    energy.scratchpadJoules +=
        static_cast<double>(activity.scratchpadBytes[i]) * perScratchpadByte_[i];
  }
  return energy;
}

}  // namespace smaug
