#pragma once

#include <functional>
#include <memory>

#include "cli/command_line.h"
#include "model/manifest/certification.h"
#include "run/engine/backend.h"
#include "run/engine/run.h"

namespace muster::cli {

/// Lets a command change the Certification after the common flags have been applied.
using Adjustment = std::function<void(const Arguments&, Certification&)>;

/// How far preparing may go.
enum class Contact { kNone, kOpenBackend };

/// A run that has not started, and the backend for it.
struct PreparedRun {
  Run run;
  std::unique_ptr<Backend> backend;
};

/// The parameters that prepare_run reads.
std::vector<Parameter> run_parameters();

/// Everything up to the first launch, shared by the commands that run and the one that previews. All input is
/// checked before any node is touched. Throws InvalidInput or CouldNotTest.
PreparedRun prepare_run(const Arguments& arguments, Contact contact, const Adjustment& adjust = {});

}  // namespace muster::cli
