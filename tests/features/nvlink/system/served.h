#pragma once

#include "support/fabric_server.h"
#include "support/muster.h"

namespace muster::test {

class ServedFabric : public MusterTest {
 protected:
  void serve(Strings arguments = {"--model", "nvl8", "--hosts", "worker1,worker2"}) {
    server.emplace(std::move(arguments));
  }

  /// `muster fabric --server ADDR`, then the words of `line`, then `more`.
  Ended fabric(const std::string& line, const Strings& more = {});
  /// Its output. Fails the test unless it succeeds.
  std::string done(const std::string& line, const Strings& more = {});
  /// The clique of each GPU of a host.
  std::string cliques(const std::string& host);
  /// What the server has for Prometheus now.
  std::string scrape() const;

  /// Skips the test, and returns nothing, where neither grpcurl nor micromamba is installed.
  static std::string find_grpcurl();

  std::optional<FabricServer> server;
};

/// The output of a program that must succeed.
std::string output_of(const Strings& words);

}  // namespace muster::test
