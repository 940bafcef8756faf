#pragma once

#include <functional>
#include <stop_token>

#include "clients/kube/config.h"
#include "clients/kube/request.h"

namespace muster::kube {

/// One request, and where its answer goes.
struct Exchange {
  const Request& request;
  /// It fails after so long without a byte.
  Duration silence;
  const std::function<void(std::string_view piece)>& receive;
  std::stop_token stop;
};

/// One connection to an API server, which is opened as needed and kept open. For one thread at a time.
class Connection {
 public:
  Connection();
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Tries once, and returns a status of success. Throws ApiError, or what `receive` threw.
  int perform(const Config& config, const Credentials& credentials, const Exchange& exchange);

 private:
  void* transfer_;
  void* driver_;
};

}  // namespace muster::kube
