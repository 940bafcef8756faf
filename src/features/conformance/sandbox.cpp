#include "features/conformance/sandbox.h"

#include <fmt/core.h>

#include <random>

#include "clients/kube/backoff.h"
#include "clients/kube/object.h"
#include "formats/doc/fields.h"
#include "formats/doc/yaml_writer.h"

namespace muster::conformance {
namespace {

constexpr std::string_view kSandboxPrefix = "muster-gang-";
constexpr const char* kExpiresAnnotation = "muster.dev/expires";

Doc priority_class_for(const Doc& ns) {
  // Autoscalers add no node for a pod whose priority is this low.
  constexpr int kPriority = -1'000'000;
  const std::string name = kube::key_of(ns).name;
  Doc priority = kube::new_object(kPriorityClasses, {"", name});
  // The namespace owns the PriorityClass, so deleting it by hand removes both.
  kube::at(priority, {"metadata", "ownerReferences"})
      .push(Doc::object(
          {{"apiVersion", "v1"}, {"kind", "Namespace"}, {"name", name}, {"uid", kube::uid_of(ns)}}));
  priority.add("value", kPriority);
  priority.add("preemptionPolicy", "Never");
  return priority;
}

void copy_secret(const kube::Client& client, const kube::Key& from, const std::string& ns) {
  const Doc secret = client.get(kube::kSecrets, from);
  // Nothing else may be read through the check.
  if (!secret["type"].text().starts_with("kubernetes.io/docker"))
    throw CouldNotTest("the Secret {} is not one for pulling images", from.text());
  Doc copy = kube::new_object(kube::kSecrets, {ns, from.name});
  copy.add("type", secret["type"]);
  copy.add("data", secret["data"]);
  client.create_if_absent(kube::kSecrets, copy);
}

void sweep(const kube::Client& client, const std::string& owner, Recorder& recorder) {
  try {
    for (const std::string& name : abandoned_sandboxes(client, owner)) {
      delete_sandbox(client, name);
      recorder.say(fmt::format("deleted the namespace {}, which an earlier check had left", name));
    }
  } catch (const kube::ApiError& error) {
    recorder.say(fmt::format("cannot look for what earlier checks have left: {}", error.what()));
  }
}

}  // namespace

Sandbox::Sandbox() {
  std::random_device random;
  name_ = fmt::format("{}{:08x}{:08x}", kSandboxPrefix, random(), random());
}

void Sandbox::create(const kube::Client& client, const KubernetesCheck& check, Recorder& recorder) {
  sweep(client, check.owner, recorder);
  if (!check.janitor.empty()) {
    auto [theirs, ours] = make_pipe();
    ProcessSpec spec{.words = {"sh", "-c", R"(read -r _ || exec "$@")", "janitor"},
                     .input = theirs.get(),
                     .linger = 3 * kCleanUpPatience};
    spec.words.insert(spec.words.end(), check.janitor.begin(), check.janitor.end());
    spec.words.push_back(name_);
    janitor_.emplace(spec);
    line_ = std::move(ours);
  }
  Doc ns = kube::new_object(kube::kNamespaces, {"", name_});
  kube::at(ns, {"metadata", "labels"}) = to_doc(check.namespace_labels);
  kube::at(ns, {"metadata", "labels", kSandboxLabel}) = check.owner.empty() ? "gang" : check.owner;
  kube::at(ns, {"metadata", "annotations", kExpiresAnnotation}) =
      format_time(current_time() + check.pace.budget() + std::chrono::minutes(10));
  attempted_ = true;
  client.create_if_absent(kube::kNamespaces, ns);
  const Doc priority = priority_class_for(client.get(kube::kNamespaces, {"", name_}));
  recorder.attach({"Applied", "kubectl create -f -", to_yaml(ns) + "---\n" + to_yaml(priority)});
  client.create_if_absent(kPriorityClasses, priority);
  for (const std::string& secret : check.pull_secrets) copy_secret(client, {check.home, secret}, name_);
}

std::string Sandbox::remove(const kube::Client& client, Recorder& recorder) {
  // The janitor stays to the end, since this process may yet be killed.
  const auto dismiss = [this] {
    if (line_) write_all(line_.get(), "\n");
  };
  try {
    std::string done = delete_and_wait(client, recorder);
    dismiss();
    return done;
  } catch (const CouldNotTest&) {
    dismiss();
    throw;
  }
}

std::string Sandbox::delete_and_wait(const kube::Client& client, Recorder& recorder) const {
  if (!attempted_) return "nothing had been created";
  const TimeLimit time_limit(kCleanUpPatience);
  const kube::Client patient = client.with_patience(kCleanUpPatience).until(time_limit.token());
  const Time give_up = current_time() + kCleanUpPatience - std::chrono::seconds(1);
  bool pods_left = true;
  try {
    delete_sandbox(patient, name_);
    do {
      if (!patient.find(kube::kNamespaces, {"", name_}))
        return fmt::format("the namespace and the PriorityClass {} are gone", name_);
      pods_left = !patient.list(kube::kPods, {name_}).empty();
    } while (current_time() < give_up && kube::pause_for(Duration(300), time_limit.token()));
    if (pods_left) throw CouldNotTest("its pods are still there");
  } catch (const CouldNotTest& error) {
    if (pods_left)
      throw CouldNotTest("the namespace {0} is left ({1}); remove it with `muster conformance clean -n {0}`",
                         name_, error.what());
  }
  recorder.warn(fmt::format("the namespace {} is deleted and has no pods, but is still terminating", name_));
  return fmt::format("the pods and the PriorityClass are gone, and the namespace {} is going", name_);
}

Strings abandoned_sandboxes(const kube::Client& client, const std::string& owner) {
  Strings names;
  for (const Doc& ns : client.list(kube::kNamespaces, {.labels = kSandboxLabel})) {
    const Doc& metadata = ns["metadata"];
    const auto expires = kube::parse_time(metadata["annotations"][kExpiresAnnotation].text());
    const bool over = (expires && *expires < current_time()) ||
                      (!owner.empty() && metadata["labels"][kSandboxLabel].text() == owner);
    if (over && !kube::is_deleting(ns) && metadata["name"].text().starts_with(kSandboxPrefix))
      names.push_back(metadata["name"].text());
  }
  return names;
}

void delete_sandbox(const kube::Client& client, const std::string& name) {
  const std::optional<Doc> ns = client.find(kube::kNamespaces, {"", name});
  if (!name.starts_with(kSandboxPrefix) || (ns && !(*ns)["metadata"]["labels"].has(kSandboxLabel)))
    throw InvalidInput("the namespace '{}' is not one that a gang check made", name);
  if (ns) {
    // The namespace goes first, after which no controller can add a pod to it.
    if (!kube::is_deleting(*ns)) client.remove(kube::kNamespaces, {"", name});
    client.remove_all(kube::kPods, {name}, {.grace_seconds = 0});
  }
  client.remove(kPriorityClasses, {"", name});
}

}  // namespace muster::conformance
