#include "clients/kube/config.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <map>

#include "base/bytes/bytes.h"
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/tcp.h"
#include "base/text.h"
#include "formats/doc/parse.h"

namespace muster::kube {
namespace {

namespace fs = std::filesystem;

constexpr const char* kAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount";

/// A cluster, user or context of a kubeconfig.
struct Entry {
  std::string file;
  Doc body;

  [[noreturn]] void fail(std::string_view key, std::string_view cause) const {
    const int line = body.has(key) ? body[key].line() : body.line();
    throw InvalidInput("{}: {}: {}", place(file, line), key, cause);
  }

  std::string beside_file(const std::string& path) const {
    return path.empty() ? "" : (fs::absolute(file).parent_path() / path).string();
  }

  /// What `key`-data holds, else what the file `key` does.
  std::string pem(const std::string& key) const {
    const std::string data = body[key + "-data"].text();
    try {
      if (!data.empty()) return from_base64(data);
      return body[key].text().empty() ? "" : read_text_file(beside_file(body[key].text()));
    } catch (const InvalidInput& error) {
      fail(data.empty() ? key : key + "-data", error.what());
    }
  }

  std::string file_unless_data(const std::string& key) const {
    return body[key + "-data"].text().empty() ? beside_file(body[key].text()) : "";
  }
};

/// Several files as one. The first to name something wins.
class MergedFiles {
 public:
  explicit MergedFiles(const Strings& files) : names_(join(files, ", ")) {
    for (const std::string& file : files) {
      for (const Doc& doc : parse_documents(read_text_file(file), file)) add(file, doc);
    }
  }

  std::string context(const std::string& chosen) const {
    if (!chosen.empty() || !current_.empty()) return chosen.empty() ? current_ : chosen;
    throw InvalidInput("{}: no current-context; choose one with --context", names_);
  }

  const Entry& find(const std::string& sort, const std::string& name) {
    const auto& entries = entries_[sort];
    if (entries.contains(name)) return entries.at(name);
    Strings known;
    for (const auto& [other, entry] : entries) known.push_back(other);
    throw InvalidInput("{}: no {} '{}'{}", names_, sort, name,
                       known.empty() ? "" : "; " + suggest(name, known));
  }

 private:
  void add(const std::string& file, const Doc& doc) {
    if (!doc.is_object() || (doc.has("kind") && doc["kind"].text() != "Config"))
      throw InvalidInput("{}: not a kubeconfig", place(file, doc.line()));
    if (current_.empty()) current_ = doc["current-context"].text();
    for (const std::string sort : {"cluster", "user", "context"}) {
      for (const Doc& item : doc[sort + "s"].items())
        entries_[sort].try_emplace(item["name"].text(), Entry{file, item[sort]});
    }
  }

  std::string names_;
  std::string current_;
  std::map<std::string, std::map<std::string, Entry>> entries_;
};

void read_cluster(const Entry& cluster, Config& config) {
  config.server = cluster.body["server"].text();
  if (config.server.empty()) cluster.fail("server", "is missing");
  if (!contains(config.server, "://")) config.server.insert(0, "https://");
  if (!config.server.starts_with("https://") && !config.server.starts_with("http://"))
    cluster.fail("server", "must start with https://");
  while (config.server.ends_with('/')) config.server.pop_back();
  config.authority = cluster.pem("certificate-authority");
  config.server_name = cluster.body["tls-server-name"].text();
  config.skip_verification = cluster.body["insecure-skip-tls-verify"].boolean();
  if (config.skip_verification && !config.authority.empty())
    cluster.fail("insecure-skip-tls-verify", "cannot be combined with a certificate authority");
  config.proxy = cluster.body["proxy-url"].text();
  for (const Doc& extension : cluster.body["extensions"].items()) {
    if (extension["name"].text() == "client.authentication.k8s.io/exec")
      config.plugin_config = extension["extension"];
  }
}

void read_user(const Entry& user, Config& config) {
  for (const char* retired : {"auth-provider", "password"}) {
    if (!user.body[retired].is_null()) user.fail(retired, "is not supported; use an exec plugin or a token");
  }
  config.credentials = {user.body["token"].text(), user.pem("client-certificate"), user.pem("client-key")};
  if (!config.credentials.certificate.empty() && config.credentials.key.empty())
    user.fail("client-key", "is missing, though there is a certificate");
  config.token_file = user.beside_file(user.body["tokenFile"].text());
  config.certificate_file = user.file_unless_data("client-certificate");
  config.key_file = user.file_unless_data("client-key");
  config.as_user = user.body["as"].text();
  for (const Doc& group : user.body["as-groups"].items()) config.as_groups.push_back(group.text());
  config.plugin = user.body["exec"];
  if (config.plugin.is_null()) return;
  const std::string command = config.plugin["command"].text();
  if (command.empty()) user.fail("exec", "names no command");
  if (contains(command, "/")) config.plugin.set("command", user.beside_file(command));
}

Config from_files(const Strings& files, const std::string& chosen_context) {
  MergedFiles merged(files);
  const Doc context = merged.find("context", merged.context(chosen_context)).body;
  Config config;
  read_cluster(merged.find("cluster", context["cluster"].text()), config);
  if (!context["user"].text().empty()) read_user(merged.find("user", context["user"].text()), config);
  if (!context["namespace"].text().empty()) config.ns = context["namespace"].text();
  return config;
}

Config from_pod(const std::string& host) {
  const std::string folder = kAccountFolder;
  const std::string port = variable("KUBERNETES_SERVICE_PORT");
  return {.server = fmt::format("https://{}:{}", bracketed(host), port.empty() ? "443" : port),
          .authority = read_file(folder + "/ca.crt"),
          .ns = std::string(trim(read_file(folder + "/namespace"))),

          .token_file = folder + "/token"};
}

Config find_config(const ConfigChoice& choice) {
  if (!choice.file.empty()) return from_files({choice.file}, choice.context);
  std::string paths = variable("KUBECONFIG");
  if (paths.empty()) paths = variable("HOME") + "/.kube/config";
  Strings files;
  for (const std::string_view path : split(paths, ':')) {
    if (std::error_code ignored; fs::exists(path, ignored)) files.emplace_back(path);
  }
  if (!files.empty()) return from_files(files, choice.context);
  const std::string host = variable("KUBERNETES_SERVICE_HOST");
  if (!host.empty() && choice.context.empty()) return from_pod(host);
  throw InvalidInput("no cluster to talk to: {} does not exist; give --kubeconfig or set KUBECONFIG", paths);
}

}  // namespace

Config load_config(const ConfigChoice& choice) {
  Config config = find_config(choice);
  if (!choice.ns.empty()) config.ns = choice.ns;
  if (!choice.as_user.empty())
    std::tie(config.as_user, config.as_groups) = std::tie(choice.as_user, choice.as_groups);
  return config;
}

}  // namespace muster::kube
