#pragma once

#include "cli/command_line.h"
#include "features/nvlink/model/views.h"
#include "features/nvlink/rpc/client.h"

// The verbs of `muster fabric`. Each returns the exit status, and may throw Refusal.

namespace muster::cli {

struct FabricCall {
  const Arguments& arguments;
  /// Those after the verb.
  Strings words;

  bool wants_json() const;
  std::string domain() const { return arguments.value("--domain"); }
  nvlink::Client connect() const;
  /// Prints one of its forms, and returns `status`.
  int show(const nvlink::View& view, int status = 0) const;
  int show(const nvlink::Done& done) const;
};

std::vector<Parameter> fabric_serve_parameters();
int serve_fabric(const FabricCall& call);

int edit_fabric_partition(const FabricCall& call, nvlink::PartitionEdit::Verb verb);
int set_fabric_links(const FabricCall& call);
int set_fabric_ports(const FabricCall& call);
int reset_fabric_gpus(const FabricCall& call);

int diff_fabric_tenants(const FabricCall& call);
int apply_fabric_tenants(const FabricCall& call);

}  // namespace muster::cli
