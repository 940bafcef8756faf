#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/units.h"

namespace muster::nvsentinel {

/// How to reach NVSentinel's platform connector.
struct Connector {
  /// A socket's path, unix:///PATH or HOST:PORT.
  std::string address;
  /// Read for each call, as it rotates. Without a token, only the connector's own node may be named.
  std::string token_file;
  /// If set, the connection is TLS.
  std::string authority_file;
  /// NVSentinel records the events, and acts on none.
  bool store_only = false;
  Duration patience = std::chrono::seconds(15);
};

/// The values are NVSentinel's.
enum class Advice { kNone = 0, kContactSupport = 5 };

struct HealthEvent {
  std::string node;
  /// CamelCase: a fatal event becomes a node condition of this type, and a healthy one clears it.
  std::string check;
  std::string component_class = "Node";
  bool healthy = false;
  bool fatal = false;
  Advice advice = Advice::kNone;
  std::string message;
  Strings codes;
  std::map<std::string, std::string> details;
  /// Neither cordon nor drain the node for it.
  bool skip_quarantine = false;
};

/// Sends them in one call, which is tried once. The same `key` marks a repetition. Throws CouldNotTest unless
/// they were accepted, and InvalidInput if a file cannot be read.
void send(const Connector& connector, const std::vector<HealthEvent>& events, const std::string& key);

}  // namespace muster::nvsentinel
