#pragma once

#include <string>

#include "formats/doc/doc.h"

namespace muster::kube {

/// What proves who the client is. Certificates and keys are PEM.
struct Credentials {
  std::string token;
  std::string certificate;
  std::string key;

  bool operator==(const Credentials&) const = default;
};

/// How to reach one API server.
struct Config {
  std::string server;
  /// The certificates to trust, as PEM. Empty for the system's.
  std::string authority;
  /// The name in the server's certificate, if it is not the host of `server`.
  std::string server_name;
  bool skip_verification = false;
  std::string proxy;
  /// The context's namespace or the pod's own, else "default".
  std::string ns = "default";

  Credentials credentials;
  /// Files that are read again as they rotate.
  std::string token_file;
  std::string certificate_file;
  std::string key_file;
  /// A kubeconfig's `exec`: the plugin that prints credentials. Null if there is none.
  Doc plugin;
  /// What the cluster's entry holds for that plugin.
  Doc plugin_config;
  /// Whom to act as.
  std::string as_user;
  std::vector<std::string> as_groups;
};

/// What --kubeconfig, --context and --namespace say. Each may be empty.
struct ConfigChoice {
  std::string file;
  std::string context;
  std::string ns;
  /// Whom to act as, in place of the context's choice.
  std::string as_user;
  std::vector<std::string> as_groups;
};

/// As kubectl finds it: the chosen file, else the files in $KUBECONFIG merged, else ~/.kube/config, else the
/// pod's service account. Throws InvalidInput, naming the file and line where there is one.
Config load_config(const ConfigChoice& choice = {});

}  // namespace muster::kube
