#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.h"

namespace muster::nvlink {

enum class Role { kReadOnly, kAdmin };
constexpr auto names_of(Role /*unused*/) { return std::to_array<std::string_view>({"read-only", "admin"}); }

struct CallerIdentity {
  std::string name;
  Role role = Role::kReadOnly;
};

/// Who may call, from a FabricAccess file.
class Access {
 public:
  /// Throws InvalidInput, with a message that holds no token.
  explicit Access(const std::string& path);

  /// By an Authorization header if there is one, else by the names in a certificate that has been verified.
  std::optional<CallerIdentity> identify(std::string_view authorization,
                                         const Strings& certificate_names) const;

 private:
  struct Entry {
    CallerIdentity identity;
    /// One of the two is set.
    std::string token_digest;
    std::string certificate_name;
  };
  std::vector<Entry> entries_;
};

/// A file's one line. Throws InvalidInput unless that can be a token.
std::string read_token(const std::string& path);

}  // namespace muster::nvlink
