#pragma once

#include <string>
#include <string_view>
#include <vector>

// Recognises credentials by their names and their shapes.

namespace muster {

inline constexpr std::string_view kHidden = "[hidden]";

/// A stretch of some text that must not be shown.
struct Secret {
  enum class Kind {
    /// People choose these, so one may be short, or an ordinary word.
    kPassword,
    /// A key, or the value of a variable that is not known to be harmless.
    kValue,
    /// What a variable such as DATA_DIR points at.
    kPath,
    /// The content of a file.
    kFile,
  };
  size_t start = 0;
  size_t size = 0;
  Kind kind = Kind::kValue;
};
using Secrets = std::vector<Secret>;

// Each takes a variable, a flag or a key, in any of the usual spellings.
/// It can only be a credential: PGPASSWORD, --hf-token, apiKey.
bool names_password(std::string_view name);
/// It may be one: those, and TOPOLOGY_KEY or NCCL_AUTH_MODE.
bool names_credential(std::string_view name);
/// DATA_DIR, --token-file.
bool names_path(std::string_view name);

/// `$TOKEN`, `${TOKEN}` or `$(cat token)`, which say where a value is and not what it is.
bool refers_to_variable(std::string_view value);

/// What looks like a credential in any text: the user and the query of a URL, `password=...`, a bearer token.
/// They may overlap, and none goes past the end of a line.
Secrets find_credentials(std::string_view text);

/// `text` with kHidden in place of each.
std::string hide(std::string_view text, Secrets secrets);

}  // namespace muster
