#include "clients/kube/identity.h"

#include <fmt/core.h>

#include "base/bytes/bytes.h"
#include "base/files.h"
#include "base/process.h"
#include "clients/kube/object.h"
#include "clients/kube/request.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"

namespace muster::kube {
namespace {

/// What a plugin finds in KUBERNETES_EXEC_INFO.
Doc plugin_request(const Config& config) {
  Doc spec = Doc::object({{"interactive", false}});
  if (config.plugin["provideClusterInfo"].boolean()) {
    Doc cluster = Doc::object({{"server", config.server}, {"config", config.plugin_config}});
    if (!config.authority.empty()) cluster.add("certificate-authority-data", to_base64(config.authority));
    if (!config.server_name.empty()) cluster.add("tls-server-name", config.server_name);
    if (!config.proxy.empty()) cluster.add("proxy-url", config.proxy);
    if (config.skip_verification) cluster.add("insecure-skip-tls-verify", true);
    spec.add("cluster", cluster);
  }
  return Doc::object(
      {{"apiVersion", config.plugin["apiVersion"]}, {"kind", "ExecCredential"}, {"spec", spec}});
}

Doc plugin_answer(const Config& config) {
  const Doc& plugin = config.plugin;
  ProcessSpec spec{.words = {plugin["command"].text()}};
  if (!find_program(spec.words[0]))
    throw CouldNotTest(std::string(trim("it is not installed. " + plugin["installHint"].text())));
  if (plugin["interactiveMode"].text() == "Always")
    throw CouldNotTest("it always asks for input, and muster gives it no terminal");
  for (const Doc& word : plugin["args"].items()) spec.words.push_back(word.text());
  for (const Doc& entry : plugin["env"].items()) spec.env[entry["name"].text()] = entry["value"].text();
  spec.env["KUBERNETES_EXEC_INFO"] = to_json(plugin_request(config));
  const ProcessResult result = run_process(spec, std::chrono::minutes(2));
  if (result.timed_out || !result.status.ok()) {
    throw CouldNotTest("it {}: {}", result.timed_out ? "timed out" : result.status.describe(),
                       trim(result.errors));
  }
  try {
    return parse_json(result.output, "")["status"];
  } catch (const InvalidInput&) {
    // The parser's message could quote a secret.
    throw CouldNotTest("it did not print JSON");
  }
}

}  // namespace

Credentials Identity::current() {
  const std::scoped_lock lock(mutex_);
  if (current_time() >= good_until_) refresh();
  return current_;
}

bool Identity::renew(const Credentials& used) {
  const std::scoped_lock lock(mutex_);
  if (current_ == used) refresh();
  return current_ != used;
}

void Identity::refresh() {
  // As in kubectl, a plugin is only for a user who has nothing else.
  const bool by_plugin =
      !config_.plugin.is_null() && config_.credentials == Credentials() && config_.token_file.empty();
  try {
    by_plugin ? run_plugin() : read_files();
  } catch (const std::runtime_error& error) {
    if (!by_plugin && current_ != Credentials()) return;
    const std::string source = by_plugin ? "the plugin " + config_.plugin["command"].text() : "a file";
    throw ApiError(401, "Unauthorized", fmt::format("no credentials from {}: {}", source, error.what()));
  }
}

void Identity::read_files() {
  Credentials read = config_.credentials;
  if (!config_.token_file.empty()) read.token = trim(read_text_file(config_.token_file));
  if (!config_.certificate_file.empty()) read.certificate = read_text_file(config_.certificate_file);
  if (!config_.key_file.empty()) read.key = read_text_file(config_.key_file);
  current_ = std::move(read);
  good_until_ = current_time() + std::chrono::minutes(1);
}

void Identity::run_plugin() {
  const Doc status = plugin_answer(config_);
  const Credentials printed{status["token"].text(), status["clientCertificateData"].text(),
                            status["clientKeyData"].text()};
  if (printed.token.empty() && (printed.certificate.empty() || printed.key.empty()))
    throw CouldNotTest("it printed neither a token nor a certificate and its key");
  current_ = printed;
  good_until_ = parse_time(status["expirationTimestamp"].text()).value_or(Time::max());
}

}  // namespace muster::kube
