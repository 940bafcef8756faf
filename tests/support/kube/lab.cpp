#include "support/kube/lab.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>

#include <csignal>
#include <filesystem>
#include <random>
#include <thread>

#include "base/files.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"

namespace muster::test {
namespace {

std::string ask_lab(const Strings& arguments) { return std::string(trim(lab("kubernetes", arguments))); }

size_t occurrences(const std::string& text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace

void KubeLabTest::SetUp() {
  if (!require_lab("kubernetes", "root, micromamba, and the packages in scripts/packages/kubernetes")) return;
  const std::string state = ask_lab({"folder"});
  const std::string control_plane(split_words(read_file(state + "/run/ctl.pid")).at(0));
  const Fd network(open(("/proc/" + control_plane + "/ns/net").c_str(), O_RDONLY | O_CLOEXEC));
  ASSERT_EQ(setns(network.get(), CLONE_NEWNET), 0) << "cannot join the lab's network";

  const std::string admin = state + "/pki/admin.conf";
  // A proxy of the machine's is not on the lab's network.
  setenv("no_proxy", "*", 1);
  setenv("NO_PROXY", "*", 1);
  client_.emplace(kube::load_config({.file = admin}));
  ns = make_namespace();
  Doc config = parse_yaml(read_file(admin), admin).at(0);
  Doc context = config["contexts"].items().at(0);
  kube::at(context, {"context"}).set("namespace", ns);
  config.set("contexts", Doc::array({context}));
  write_file(kubeconfig, to_json(config));
  std::filesystem::permissions(kubeconfig,
                               std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  client_.emplace(kube::load_config({.file = kubeconfig}));
  env["KUBECONFIG"] = kubeconfig;
  env["KUBECACHEDIR"] = env["HELM_CACHE_HOME"] = folder.path("cache");
  env["PATH"] = build_path("") + ":" + ask_lab({"ctl", "printenv", "PATH"});
}

void KubeLabTest::TearDown() {
  if (!client_) return;
  operator_.reset();
  ask_lab({"reset"});
  if (HasFailure()) {
    fmt::print(stderr, "The operator's log:\n{}\n{}", operator_log(),
               run({"kubectl", "get", "pods,events", "-o", "wide"}).output);
  }
  if (has_chart_) {
    if (HasFailure())
      fmt::print(stderr, "{}", run({"kubectl", "logs", "deployment/muster", "--tail=200"}).output);
    const Ended ended = run({"helm", "uninstall", "muster", "--ignore-not-found"});
    EXPECT_EQ(ended.status, 0) << ended.errors;
  }
  for (const std::string& name : namespaces_) clear_namespace(name);
  MusterTest::TearDown();
}

std::string KubeLabTest::make_namespace() {
  std::string name = fmt::format("test-{:08x}", std::random_device()());
  client().create(kube::kNamespaces, kube::new_object(kube::kNamespaces, {"", name}));
  namespaces_.push_back(name);
  // No pod is admitted before it exists.
  await_object({"v1", "ServiceAccount", "serviceaccounts"}, {name, "default"},
               [](const Doc&) { return true; });
  return name;
}

void KubeLabTest::clear_namespace(const std::string& name) {
  client().remove(kube::kNamespaces, {"", name});
  // No operator is left to take these off.
  const Doc no_finalizers = Doc::object({{"metadata", Doc::object({{"finalizers", Doc()}})}});
  for (const crd::Definition& definition : crd::definitions()) {
    for (const char* group : {crd::kGroup, crd::kNvcreGroup}) {
      const kube::Kind kind = crd::kind_of(definition.kind, group);
      try {
        for (const Doc& object : kind.namespaced ? client().list(kind, {name}) : std::vector<Doc>()) {
          if (object["metadata"].has("finalizers")) client().patch(kind, kube::key_of(object), no_finalizers);
        }
      } catch (const kube::ApiError& error) {
        if (!error.not_found()) throw;
      }
    }
  }
  client().remove_all(kube::kBatchJobs, {name});
  client().remove_all(kube::kPods, {name}, {.grace_seconds = 0});
}

std::string KubeLabTest::image(const std::string& kind, const Strings& files) {
  Strings arguments = {"image", kind};
  arguments.insert(arguments.end(), files.begin(), files.end());
  return ask_lab(arguments);
}

Ended KubeLabTest::run(const Strings& words, const std::string& input) {
  Strings command = {"env"};
  command.insert(command.end(), words.begin(), words.end());
  const ProcessResult result = run_process({.words = command, .env = env}, 4min, input);
  return {result.status.code + result.status.signal * 1000, result.output, result.errors};
}

std::string KubeLabTest::kubectl(const Strings& arguments, const std::string& input) {
  Strings words = arguments;
  words.insert(words.begin(), "kubectl");
  const Ended ended = run(words, input);
  EXPECT_EQ(ended.status, 0) << join(words, " ") << "\n" << ended.output << ended.errors;
  return ended.output;
}

void KubeLabTest::apply(const std::string& manifests) {
  kubectl({"apply", "--server-side", "--force-conflicts", "-f", "-"}, manifests);
}

void KubeLabTest::install_crds() {
  const Ended printed = muster({"setup", "crds", "--nvcre"});
  ASSERT_EQ(printed.status, 0) << printed.errors;
  for (const Doc& manifest : parse_yaml(printed.output, "muster setup crds")) {
    client().apply(kube::kDefinitions, manifest);
    const Doc& spec = manifest["spec"];
    const std::string version = spec["group"].text() + "/" + crd::kVersion;
    ASSERT_TRUE(
        eventually([&] { return client().discover(version, spec["names"]["kind"].text()).has_value(); }));
  }
  // The API server goes on enforcing an earlier test's admission policy for a moment after it is deleted.
  eventually([&] {
    const Ended tried = run(
        {"kubectl", "create", "--dry-run=server", "-f", "-"},
        "---\n{apiVersion: muster.dev/v1alpha1, kind: WorkloadRun, metadata: {name: trial}, spec: {image: a, "
        "numNodes: 1, framework: {exec: {command: [a]}}}}");
    return !contains(tried.errors, "has no rights in the namespace");
  });
}

void KubeLabTest::start_operator(const Strings& flags) {
  // The shell becomes the operator, once it has noted its process id.
  Strings words = {"sh", "-c", R"(echo $$ >"$0"; exec "$@")", folder.path("operator.pid")};
  words.insert(words.end(), {build_path("muster"), "operator", "--metrics-listen", "127.0.0.1:0"});
  if (!contains(flags, "--watch-namespace")) words.insert(words.end(), {"--watch-namespace", ns});
  words.insert(words.end(), flags.begin(), flags.end());
  if (!contains(flags, "--lease")) words.emplace_back("--no-leader-election");
  const Fd log(open(folder.path("operator.log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  const auto starts = [&] { return occurrences(operator_log(), " info leading\n"); };
  const size_t earlier = starts();
  operator_.emplace(ProcessSpec{.words = words, .env = env, .output = log.get(), .errors = log.get()});
  eventually([&] { return starts() > earlier || operator_->wait(); });
  if (starts() == earlier) throw std::runtime_error("the operator did not start:\n" + operator_log());
}

void KubeLabTest::install_chart(const Strings& values) {
  install_crds();
  Strings words = {"helm", "upgrade", "--install", "muster", source_path("deploy/helm/muster"), "--wait",
                   "--timeout=3m",
                   // In case a test that was killed has left its cluster-wide objects.
                   "--take-ownership", "--set=crds.install=false", "--set=image=" + image("muster")};
  for (const std::string& value : values) words.push_back("--set=" + value);
  has_chart_ = true;
  const Ended ended = run(words);
  if (ended.status != 0) throw std::runtime_error("the chart was not installed:\n" + ended.errors);
}

void KubeLabTest::kill_operator() {
  ASSERT_TRUE(operator_ && !operator_->wait()) << "the operator is not running";
  kill(static_cast<pid_t>(parse_int(trim(read_file(folder.path("operator.pid")))).value()), SIGKILL);
  EXPECT_TRUE(operator_->wait(1min));
  operator_.reset();
}

std::string KubeLabTest::operator_log() const {
  return std::filesystem::exists(folder.path("operator.log")) ? read_file(folder.path("operator.log")) : "";
}

std::string KubeLabTest::operator_metrics() const {
  constexpr std::string_view kNotice = "probes on port ";
  const std::string log = operator_log();
  const size_t port = log.rfind(kNotice) + kNotice.size();
  return http_get("http://127.0.0.1:" + log.substr(port, log.find('\n', port) - port), "/metrics");
}

Doc KubeLabTest::await_object(const kube::Kind& kind, const kube::Key& key,
                              const std::function<bool(const Doc&)>& holds, Duration patience) const {
  for (const Time end = current_time() + patience;; std::this_thread::sleep_for(100ms)) {
    const std::optional<Doc> object = client().with_patience(patience).find(kind, key);
    if (object && holds(*object)) return *object;
    if (current_time() < end) continue;
    Doc seen = object.value_or(Doc());
    if (object) kube::at(seen, {"metadata"}).erase("managedFields");
    throw std::runtime_error(
        fmt::format("gave up waiting for {} {}: {}", kind.name, key.text(), to_pretty_json(seen)));
  }
}

std::string http_get(const std::string& server, const std::string& path) {
  return kube::Client({.server = server}).with_patience({}).send({.path = path});
}

}  // namespace muster::test
