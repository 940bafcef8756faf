#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/ipv4.h"

namespace muster::probe {

/// A network interface that is up and has an IPv4 address.
struct Interface {
  std::string name;
  Ipv4 address = 0;
  /// 0 if it gives none.
  int megabits = 0;
  /// The packets that arrived and that the host had no room for.
  uint32_t dropped = 0;
};

/// Loopback is left out.
std::vector<Interface> list_interfaces();

/// The RDMA device that the interface belongs to, from a folder that is laid out as /sys. May be empty.
std::string rdma_device_of(const std::filesystem::path& sys, const std::string& interface);

/// Prints a record for each, as part of the survey.
void print_interfaces();

}  // namespace muster::probe
