#pragma once

#include <vector>

#include "base/text.h"
#include "clients/kube/client.h"

namespace muster::install {

/// One Deployment of the operator.
struct Operator {
  std::string ns;
  std::string release;
  std::string image;
  int64_t replicas = 0;
  int64_t ready = 0;
  /// The pod that holds the lease.
  std::string leader;
  /// The one namespace in which it acts; empty for all.
  std::string watched_namespace;
  /// Where it holds the rights that runs need; * is everywhere. Only `survey` fills it in.
  Strings namespaces;

  bool serves(const std::string& other) const {
    return watched_namespace.empty() ? contains(namespaces, "*") || contains(namespaces, other)
                                     : watched_namespace == other;
  }

  static void fields(auto& self, auto&& field) {
    field("namespace", self.ns);
    field("release", self.release);
    field("image", self.image);
    field("replicas", self.replicas);
    field("ready", self.ready);
    field("leader", self.leader);
    field("watchNamespace", self.watched_namespace);
    field("namespaces", self.namespaces);
  }
};

/// Those that the chart has installed in `ns`, or anywhere if that is empty.
std::vector<Operator> find_operators(const kube::Client& client, const std::string& ns);

/// That of an installed operator, which every node can pull. Empty if none is to be seen. Throws ApiError.
std::string operator_image(const kube::Client& client);

/// What keeps an operator's pod from starting or from staying up, though it may be ready just now; else
/// empty.
std::string pod_trouble(const Doc& pod, Time now);

/// What there is of muster in a cluster.
struct Installation {
  std::vector<Operator> operators;
  /// The names of muster's definitions.
  Strings definitions;
  /// Certifications and WorkloadRuns that have not ended, as "Kind namespace/name".
  Strings active_runs;
  /// Why a run that is created now might not be carried out.
  Strings problems;
  Strings warnings;

  static void fields(auto& self, auto&& field) {
    field("operators", self.operators);
    field("definitions", self.definitions);
    field("activeRuns", self.active_runs);
    field("problems", self.problems);
    field("warnings", self.warnings);
  }
};

Installation survey(const kube::Client& client, const std::string& ns);

/// Deletes every run. While an operator is there, it waits until that has stopped their work, and throws
/// CouldNotTest after `patience`; otherwise it takes muster's finalizers off.
void delete_runs(const kube::Client& client, const Installation& installation, Duration patience);

/// Deletes what an operator in `ns` made for itself: its ledger, the key to its journals, and its lease.
void delete_own_state(const kube::Client& client, const std::string& ns);

/// Until it and its pods are gone. Throws CouldNotTest after `patience`.
void await_removal(const kube::Client& client, const Operator& removed, Duration patience);

}  // namespace muster::install
