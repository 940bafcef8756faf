#pragma once

#include <functional>

#include "model/catalog/workload.h"
#include "run/engine/credentials.h"

// Which parts of a run's settings are secret. A variable's value is, unless the variable is known to be
// harmless. So is a config file, and whatever looks like a credential.

namespace muster {

/// Whether it only tunes a library or says where programs are, as NCCL_DEBUG and PATH do.
bool is_harmless_variable(std::string_view name);

/// Gets each text of some settings, which it may change, with the secrets in it.
using SecretVisitor = std::function<void(std::string& text, Secrets secrets)>;

void visit_secrets(Environment& variables, const SecretVisitor& visit);
/// The words of a command, which may set variables: `-x NAME=VALUE`, `env`, `--export`, a script.
void visit_secrets(Strings& words, const SecretVisitor& visit);
void visit_secrets(Command& command, const SecretVisitor& visit);
/// Options, a backend's settings or Kubernetes objects, with the variables and commands in them at any depth.
void visit_secrets(Doc& settings, const SecretVisitor& visit);

}  // namespace muster
