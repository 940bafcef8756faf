#include "logs/node/dcgm_errors.h"

#include <algorithm>
#include <array>

#include "logs/crash_rules.h"
#include "logs/lines/scan.h"
#include "logs/node/xid.h"

namespace muster {
namespace {

// Every code of dcgm_errors.h in DCGM 4.6.0, by what it says of the GPU.

constexpr std::array kDcgmConvictions{
    // Memory.
    4, 5, 6, 7, 8, 52, 57, 58, 79, 80, 81, 83, 84, 85, 102, 103, 105, 106, 111, 118, 132,
    // PCIe, and copies between GPUs.
    3, 30, 31, 45, 46, 86, 87, 98, 104, 107, 113, 114, 115, 116, 120,
    // NVLink and NVSwitch.
    13, 14, 15, 16, 17, 70, 71, 88, 99, 100, 109, 119, 121, 123,
    // Heat, power and speed.
    10, 11, 12, 33, 34, 35, 36, 38, 39, 40, 41, 42, 43, 50, 62, 63, 110,
    // The InfoROM, the extended diagnostic, and a recovery that the driver asks for.
    9, 95, 125, 126, 127, 128};
/// Graphics processes, and no memory to allocate.
constexpr std::array kDcgmBusyErrors{25, 56};
constexpr std::array kDcgmSetupErrors{
    // Files, libraries, parameters and modes.
    18, 20, 21, 22, 23, 24, 28, 29, 55, 60, 61, 72, 73, 74, 75, 76, 82, 89, 90, 91, 96, 124,
    // The fabric manager and IMEX.
    108, 112, 122,
    // DCGM's own troubles, and tests that were aborted or do not apply.
    26, 27, 32, 37, 47, 48, 49, 53, 68, 69, 77, 78, 92, 93, 97, 117, 130, 131};
/// They pass on another's error or an Xid, and convict only if that does.
constexpr std::array kDcgmWrappers{1, 2, 19, 44, 51, 54, 59, 64, 65, 66, 67, 94, 101, 129};
constexpr int kLastDcgmError = 132;

constexpr bool is_among(int64_t id, const auto& codes) { return std::ranges::count(codes, id) > 0; }

static_assert([] {
  for (int id = 1; id <= kLastDcgmError; ++id) {
    const std::array lists{is_among(id, kDcgmConvictions), is_among(id, kDcgmBusyErrors),
                           is_among(id, kDcgmSetupErrors), is_among(id, kDcgmWrappers)};
    if (std::ranges::count(lists, true) != 1) return false;
  }
  return true;
}());

/// The codes that do not convict, by words of their messages in lower case.
constexpr auto kDcgmWords =
    std::to_array<std::pair<std::string_view, int>>({{"could not be accessed", 18},
                                                     {"error calling nvml", 19},
                                                     {"number of devices nvml", 20},
                                                     {"bad parameter", 21},
                                                     {"cannot open library", 22},
                                                     {"on the denylist", 23},
                                                     {"cannot get pointer", 24},
                                                     {"graphics contexts", 25},
                                                     {"connect to the host engine", 26},
                                                     {"could not query field", 27},
                                                     {"performance-limiting", 28},
                                                     {"persistence mode for", 29},
                                                     {"get field information", 32},
                                                     {"internal error during", 44},
                                                     {"aborted early", 47},
                                                     {"is skipped", 48},
                                                     {"collect stat", 49},
                                                     {"error using cuda", 51},
                                                     {"add field watches", 53},
                                                     {"no longer bound", 54},
                                                     {"skipping", 55},
                                                     {"couldn't allocate", 56},
                                                     {"corresponding cuda device", 59},
                                                     {"in a pending state", 61},
                                                     {"api call ", 64},
                                                     {"create a cuda context", 66},
                                                     {"error using dcgm", 67},
                                                     {"enforced power limit", 72},
                                                     {"bytes on the host", 73},
                                                     {"not have permissions", 96},
                                                     {"detected xid", 101},
                                                     {"fabricmanager", 108},
                                                     {"fabric manager (", 112},
                                                     {"was skipped", 117},
                                                     {"imex ", 122},
                                                     {"detected nccl error", 129},
                                                     {"had a contained error", 131}});

// These tests look only at software.
constexpr auto kDcgmSetupTests = std::to_array<std::string_view>(
    {"denylist", "blacklist", "nvml library", "cuda ", "permissions", "persistence", "environment"});

int64_t code_of(const DcgmWarning& warning, std::string_view lower) {
  if (warning.id != 0) return warning.id;
  const auto* found =
      std::ranges::find_if(kDcgmWords, [&](auto words) { return contains(lower, words.first); });
  return found == kDcgmWords.end() ? 0 : found->second;
}

bool names_a_grave_xid(std::string_view lower) {
  std::string_view rest = scan::after(lower, "xid ");
  const auto xid = static_cast<int>(parse_int(scan::take_digits(rest).substr(0, 6)).value_or(0));
  // DCGM does not pass on whether an NVLink error was fatal, but it has failed the test for it.
  return fails_device(meaning_of_xid(xid, " Fatal").group);
}

}  // namespace

FailureClass class_of(const DcgmWarning& warning, std::string_view test) {
  using enum FailureClass;
  const std::string lower = to_lower(warning.text);
  const int64_t id = code_of(warning, lower);
  if (is_among(id, kDcgmBusyErrors)) return kBusy;
  if (is_among(id, kDcgmSetupErrors)) return kConfiguration;
  const CrashRule* rule = find_crash_rule(warning.text);
  const FailureClass by_words = rule != nullptr ? rule->failure_class : kSymptom;
  if (by_words == kGpu || by_words == kBusy || by_words == kConfiguration) return by_words;
  if (is_among(id, kDcgmWrappers)) return names_a_grave_xid(lower) ? kGpu : kConfiguration;
  if (is_among(id, kDcgmConvictions)) return kGpu;
  // A newer code: categories 1 and 2 are speed, and 9 to 15 hardware.
  if (id != 0 && warning.category != 0)
    return warning.category <= 2 || (warning.category >= 9 && warning.category <= 15) ? kGpu : kConfiguration;
  const std::string name = to_lower(test);
  if (name == "graphics processes") return kBusy;
  const bool setup =
      std::ranges::any_of(kDcgmSetupTests, [&](auto start) { return name.starts_with(start); });
  return setup || (name == "software" && warning.text.empty()) ? kConfiguration : kGpu;
}

}  // namespace muster
