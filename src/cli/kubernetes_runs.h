#pragma once

#include "cli/preparation.h"
#include "clients/kube/client.h"
#include "run/prepare/backend_config.h"

// `--backend kubernetes`: the operator carries the run out, and the command line submits and follows it.

namespace muster::cli {

inline bool is_on_kubernetes(const Arguments& arguments) { return chosen_backend(arguments).on_kubernetes(); }

/// By `cluster_flags`. Throws InvalidInput or CouldNotTest.
kube::Client connect_to_cluster(const Arguments& arguments);

/// Those of a run that is carried out, beside `cluster_flags`.
std::vector<Parameter> kubernetes_run_parameters();
/// Throws InvalidInput for a flag of Kubernetes' with another backend.
void check_kubernetes_flags(const Arguments& arguments);

/// For `render`. The nodes are the inventory's, or else the cluster's.
std::unique_ptr<Backend> make_kubernetes_preview(const Arguments& arguments,
                                                 const Certification& certification,
                                                 const BackendConfig& config);

/// Submits a run, or with --resume finds one, follows it, prints its report and returns the exit status.
/// Throws InvalidInput or CouldNotTest.
int execute_on_kubernetes(const Arguments& arguments, const Adjustment& adjust);

/// Submits a run, and returns it when it has ended. Throws InvalidInput or CouldNotTest.
Run run_on_kubernetes(const Arguments& arguments, const Adjustment& adjust);

/// Prints the report of the Certification or WorkloadRun of that name, or else of the latest, as it stands.
int report_from_kubernetes(const Arguments& arguments, const std::string& name);

}  // namespace muster::cli
