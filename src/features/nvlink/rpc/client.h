#pragma once

#include <memory>
#include <string>

#include "base/units.h"
#include "features/nvlink/model/domain.h"
#include "features/nvlink/model/requests.h"

namespace muster::nvlink {

/// Where a partition controller is, and how to prove who calls. TLS is used if a file for it is given, and
/// for every address that is not loopback.
struct ControllerEndpoint {
  std::string address = "127.0.0.1:9370";
  /// Signs the server's certificate; empty for the system's authorities.
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;
  std::string token_file;
  /// For each call.
  Duration timeout = std::chrono::seconds(10);

  static void fields(auto& self, auto&& field) {
    field("address", self.address);
    field("caFile", self.ca_file);
    field("certificateFile", self.certificate_file);
    field("keyFile", self.key_file);
    field("tokenFile", self.token_file);
    field("timeoutMs", self.timeout);
  }
};

/// Calls a partition controller, from one thread at a time. It connects and says Hello when it has to, so it
/// outlives the server's restarts. Each call throws CouldNotTest if the server is away or does not know the
/// caller, and Refusal if it denies the request.
class Client {
 public:
  /// Reads the files, and does not connect. Throws InvalidInput.
  explicit Client(const ControllerEndpoint& endpoint);
  ~Client();

  /// One domain, by name or UUID, or all.
  Snapshot snapshot(const std::string& domain = "");
  /// Follows the stream of changes: true as soon as the server's revision is another than `revision`, false
  /// after `patience`. After a failure, take a new snapshot.
  bool wait_for_change(uint64_t revision, Duration patience);
  /// The changes after a revision, or the latest ones; at most 1,000.
  std::vector<Change> changes(std::optional<uint64_t> after, const std::string& domain = "");

  Done edit(PartitionEdit::Verb verb, const PartitionEdit& edit);
  Done apply(const std::vector<Tenancy>& tenancies);
  Done set_links(const LinkEdit& edit);
  Done reset(const std::string& domain, const Strings& members);
  Done record(const std::vector<HostTraffic>& traffic);
  Done record(const std::vector<HostVerdict>& verdicts);

 private:
  struct Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace muster::nvlink
