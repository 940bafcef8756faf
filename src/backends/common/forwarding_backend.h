#pragma once

#include <memory>

#include "run/engine/backend.h"

namespace muster {

/// Passes every call on to another backend. A wrapper overrides those that it has business with.
class ForwardingBackend : public Backend {
 public:
  explicit ForwardingBackend(std::unique_ptr<Backend> inner) : inner_(std::move(inner)) {}

  bool simulated() const override { return inner_->simulated(); }
  bool runs_containers() const override { return inner_->runs_containers(); }
  bool surveys_nodes() const override { return inner_->surveys_nodes(); }
  bool reattaches() const override { return inner_->reattaches(); }
  Time now() const override { return inner_->now(); }
  Cluster inventory() override { return inner_->inventory(); }
  Strings pick(const Strings& nodes, size_t count) override { return inner_->pick(nodes, count); }
  void open(const Strings& nodes, Cluster& cluster) override { inner_->open(nodes, cluster); }
  std::optional<Queueing> queueing() const override { return inner_->queueing(); }
  bool holds_whole_cluster() const override { return inner_->holds_whole_cluster(); }
  bool watch_nodes() override { return inner_->watch_nodes(); }
  Strings doubts_about(const Cohort& cohort, const Command& command) const override {
    return inner_->doubts_about(cohort, command);
  }
  std::vector<Invocation> describe(const Launch& launch) const override { return inner_->describe(launch); }
  std::vector<Doc> objects_of(const Launch& launch) const override { return inner_->objects_of(launch); }
  void start(const Launch& launch) override { inner_->start(launch); }
  void stop(const std::string& job) override { inner_->stop(job); }
  std::vector<Event> wait(Time until) override { return inner_->wait(until); }
  Strings close() override { return inner_->close(); }

 protected:
  std::unique_ptr<Backend> inner_;
};

}  // namespace muster
