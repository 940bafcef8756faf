#pragma once

#include <optional>
#include <string>

#include "formats/doc/doc.h"

namespace muster {

/// What a pod tells torchrun, or a program with the same flags, about its world. Each is as written, after
/// variables, and is absent if the pod does not say.
struct Rendezvous {
  std::optional<std::string> nodes;
  std::optional<std::string> node_rank;
  std::optional<std::string> processes;
  std::optional<std::string> backend;

  /// A fixed number of nodes, if that is what `nodes` is.
  std::optional<int> node_count() const;
  /// Otherwise the ranks are given out when the job starts.
  bool is_static() const { return backend.value_or("static") == "static"; }
};

/// From the first container that says any of it. Flags come before variables, as in torchrun.
Rendezvous rendezvous_of_pod(const Doc& pod);

/// `text` as a number from 0 to kMaxWorldSize.
std::optional<int> small_count(const std::optional<std::string>& text);

}  // namespace muster
