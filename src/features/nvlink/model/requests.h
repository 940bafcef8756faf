#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/enum_names.h"

// What a partition controller is asked, and how it answers. The .proto file explains each field.

namespace muster::nvlink {

/// In the order of the .proto file's ReturnCode.
enum class Code {
  kSuccess,
  kBadParam,
  kIdNotInUse,
  kIdInUse,
  kGpuInUse,
  kNoHello,
  kNameInUse,
  kAlreadyMember,
  kNotMember,
  kUnknownResource,
  kExhausted,
  kStorage,
  kInternal,
  kNotSupported,
  /// The caller may only read. It travels as a status of gRPC's.
  kDenied,
};
constexpr auto names_of(Code /*unused*/) {
  return std::to_array<std::string_view>(
      {"NMX_ST_SUCCESS", "NMX_ST_BADPARAM", "NMX_ST_PARTITION_ID_NOT_IN_USE", "NMX_ST_PARTITION_ID_IN_USE",
       "NMX_ST_GPU_IN_USE", "NMX_ST_CONNECTION_NOT_VALID", "NMX_ST_PARTITION_NAME_IN_USE",
       "NMX_ST_RESOURCE_USED_IN_THIS_PARTITION", "NMX_ST_RESOURCE_NOT_IN_USE", "NMX_ST_RESOURCE_BAD",
       "NMX_ST_RESOURCE_EXHAUSTED", "NMX_ST_NMX_CONTROLLER_DB_ERROR", "NMX_ST_NMX_CONTROLLER_INTERNAL_ERROR",
       "NMX_ST_NOT_SUPPORTED", "PERMISSION_DENIED"});
}

/// A request was understood and denied, and nothing was changed.
class Refusal : public std::runtime_error {
 public:
  Refusal(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Code code() const { return code_; }

 private:
  Code code_;
};

/// Each counts from 1.
struct Location {
  int slot = 0;
  int gpu = 0;
};

/// GPUs, given in one of three ways.
struct GpuSelection {
  Strings members;
  std::vector<uint64_t> uids;
  std::vector<Location> locations;

  bool empty() const { return members.empty() && uids.empty() && locations.empty(); }
};

struct PartitionEdit {
  enum class Verb { kCreate, kDelete, kAdd, kRemove };

  std::string domain;
  int id = 0;
  std::string name;
  GpuSelection gpus;
};

struct Tenant {
  std::string name;
  int id = 0;
  Strings members;
};

/// All the partitions that one domain is to have.
struct Tenancy {
  std::string domain;
  std::vector<Tenant> tenants;
  bool isolate_unlisted = false;
};

struct LinkEdit {
  std::string domain;
  bool up = false;
  /// Either GPUs and their links, or a switch and its ports. No numbers means all.
  Strings members;
  std::optional<int> switch_id;
  std::vector<int> numbers;
};

struct HostTraffic {
  std::string host;
  /// For each of its GPUs, in each direction.
  uint64_t bytes = 0;
  double busy_seconds = 0;
};

struct HostVerdict {
  std::string host;
  std::string result;
};

struct Done {
  std::string message;
  uint64_t revision = 0;
  int partition = 0;
};

/// An entry of the log.
struct Change {
  uint64_t revision = 0;
  std::string time;
  std::string who;
  std::string gateway;
  Strings domains;
  std::string description;

  static void fields(auto& self, auto&& field) {
    field("revision", self.revision);
    field("time", self.time);
    field("who", self.who);
    field("gateway", self.gateway);
    field("domains", self.domains);
    field("description", self.description);
  }
};

}  // namespace muster::nvlink
