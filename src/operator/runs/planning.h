#pragma once

#include "backends/kubernetes/run_scope.h"
#include "clients/kube/informer.h"
#include "model/manifest/certification.h"
#include "operator/runs/settings.h"
#include "run/prepare/request.h"

namespace muster::runs {

/// In a header's `backend_config`: the Certification's `counters`, if it has them.
inline constexpr const char* kCountersKey = "counters";

/// What a Certification or WorkloadRun asks for. Throws InvalidInput or ApiError.
Certification read_resource(const kube::Client& client, const Doc& resource);

/// All the nodes, with Node Feature Discovery's labels only if the resource's spec may name one.
Cluster cluster_for(const Doc& resource, const kube::Informer& nodes);

/// The site of a Certification or WorkloadRun, with what the admin and the cluster allow there. Throws
/// ApiError.
kubernetes::RunScope survey_site(const kube::Client& client, const Doc& resource,
                                 const RunSettings& settings);

/// The run that a Certification or WorkloadRun asks for, as the command line would plan it. It holds only the
/// nodes that its target matches. Throws InvalidInput, Forbidden, ApiError or another CouldNotTest.
Run plan_run(const kube::Client& client, const Doc& resource, const kubernetes::RunScope& site,
             const kube::Informer& nodes, const RunSettings& settings, const RunHistory& history);

}  // namespace muster::runs
