#include "clients/kube/transport.h"

namespace muster::kube {

void Transport::observe(Observer observer) {
  const std::scoped_lock lock(mutex_);
  observer_ = std::move(observer);
}

void Transport::perform(const Exchange& exchange) {
  const Credentials credentials = identity_.current();
  try {
    attempt(credentials, exchange);
  } catch (const ApiError& error) {
    if (error.status != 401 || !identity_.renew(credentials)) throw;
    attempt(identity_.current(), exchange);
  }
}

void Transport::attempt(const Credentials& credentials, const Exchange& exchange) {
  constexpr size_t kMostIdle = 8;
  std::unique_ptr<Connection> connection;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    connection = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!connection) connection = std::make_unique<Connection>();
  const auto finish = [&](int status) {
    const std::scoped_lock lock(mutex_);
    if (observer_) observer_(exchange.request.method, status);
    if (status != 0 && idle_.size() < kMostIdle) idle_.push_back(std::move(connection));
  };
  try {
    finish(connection->perform(config_, credentials, exchange));
  } catch (const ApiError& error) {
    finish(error.status);
    throw;
  }
}

}  // namespace muster::kube
