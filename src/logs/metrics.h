#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace muster {

/// A figure that thresholds can name.
struct Metric {
  std::string_view name;
  std::string_view unit;
  bool higher_is_better = true;
};

inline constexpr std::string_view kBusBandwidth = "busBandwidthGBps";
inline constexpr std::string_view kAlgBandwidth = "algBandwidthGBps";
inline constexpr std::string_view kGoodput = "goodputRatio";
inline constexpr std::string_view kStepTime = "avgStepTimeSec";
inline constexpr std::string_view kTrainingFlops = "avgTFLOPsPerGPU";
inline constexpr std::string_view kGemmFlops = "gemmTFLOPs";
inline constexpr std::string_view kHostToDevice = "hostToDeviceGBps";
inline constexpr std::string_view kDeviceToHost = "deviceToHostGBps";
inline constexpr std::string_view kRailBandwidth = "railBandwidthGBps";
inline constexpr std::string_view kPeerBandwidth = "peerBandwidthGBps";

inline constexpr auto kMetrics = std::to_array<Metric>({
    {kBusBandwidth, "GB/s"},
    {kAlgBandwidth, "GB/s"},
    {kGoodput, ""},
    {kStepTime, "s", false},
    {kTrainingFlops, "TFLOP/s"},
    {kGemmFlops, "TFLOP/s"},
    {"memoryBandwidthGBps", "GB/s"},
    {kHostToDevice, "GB/s"},
    {kDeviceToHost, "GB/s"},
    {kRailBandwidth, "GB/s"},
    {kPeerBandwidth, "GB/s"},
});

/// Null for an unknown name.
inline const Metric* find_metric(std::string_view name) {
  const auto* found = std::ranges::find(kMetrics, name, &Metric::name);
  return found == kMetrics.end() ? nullptr : found;
}

/// How fast `value` is beside `reference`: below 1 if it is the worse one, also where less is better.
inline double speed_ratio(std::string_view metric, double value, double reference) {
  const Metric* known = find_metric(metric);
  return known == nullptr || known->higher_is_better ? value / reference : reference / value;
}

}  // namespace muster
