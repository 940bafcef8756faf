#include "node/probe/link_rates.h"

#include <algorithm>
#include <map>

#include "base/files.h"
#include "base/text.h"

namespace muster::probe {
namespace {

/// Of "400 Gb/sec (4X NDR)", "32.0 GT/s PCIe" or "16".
double leading_number(const std::filesystem::path& file) {
  const std::string text = read_kernel_file(file);
  return parse_double(text.substr(0, text.find(' '))).value_or(0);
}

}  // namespace

double network_rate(const std::filesystem::path& sys) {
  std::map<double, double> totals;
  std::error_code absent;
  for (const auto& adapter : std::filesystem::directory_iterator(sys / "class/infiniband", absent)) {
    for (const auto& port : std::filesystem::directory_iterator(adapter.path() / "ports", absent)) {
      const double gigabits = leading_number(port.path() / "rate");
      if (read_kernel_file(port.path() / "state").ends_with(": ACTIVE")) totals[gigabits] += gigabits / 8;
    }
  }
  return totals.empty() ? 0 : totals.rbegin()->second;
}

double pcie_rate(const std::filesystem::path& sys, const std::string& address) {
  const std::filesystem::path device = sys / "bus/pci/devices" / address;
  const auto of_both_ends = [&](const char* file) {
    return std::min(leading_number(device / file), leading_number(device / ".." / file));
  };
  return of_both_ends("max_link_speed") * of_both_ends("max_link_width") / 8;
}

}  // namespace muster::probe
