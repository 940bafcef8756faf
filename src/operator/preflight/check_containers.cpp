#include "operator/preflight/check_containers.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/shell_words.h"
#include "clients/kube/object.h"
#include "formats/doc/fields.h"
#include "operator/preflight/check_settings.h"
#include "operator/preflight/checked_pod.h"

namespace muster::preflight {
namespace {

constexpr const char* kProgramVolume = "muster-bin";
constexpr const char* kProgramFolder = "/muster/bin";
constexpr const char* kMapVolume = "muster-map";
constexpr const char* kMapFolder = "/muster/map";

std::string installed_program() { return fmt::format("{}/{}", kProgramFolder, kPreflightProgram); }

/// Adds `item` to a list of `object`, unless an item has the same `key`.
void add_if_new(Doc& object, const char* list, const char* key, Doc item) {
  if (std::ranges::none_of(object[list].items(), [&](const Doc& other) { return other[key] == item[key]; }))
    kube::at(object, {list}).push(std::move(item));
}

void mount(Doc& container, const char* volume, const char* folder, bool read_only) {
  for (const Doc& other : container["volumeMounts"].items()) {
    const std::string path = other["mountPath"].text();
    if (other["name"].text() != kMapVolume && (path == "/muster" || path.starts_with("/muster/")))
      throw CouldNotTest("the container {} mounts something at {}", container["name"].text(), path);
  }
  Doc entry = Doc::object({{"name", volume}, {"mountPath", folder}});
  if (read_only) entry.add("readOnly", true);
  add_if_new(container, "volumeMounts", "mountPath", std::move(entry));
}

void offer_map(Doc& container) {
  mount(container, kMapVolume, kMapFolder, true);
  add_if_new(container, "env", "name",
             Doc::object({{"name", variables::kMap}, {"value", fmt::format("{}/{}", kMapFolder, kMapFile)}}));
}

/// A pod's images can be changed while it waits, but not its commands. So this one also works in the job's
/// image, where it leaves a script that says that nothing was tested.
Strings install_command(bool block) {
  const std::string message = "muster's probe could not be installed, so nothing was tested";
  const std::string stand_in =
      fmt::format("#!/bin/sh\necho {} >&2\necho {} >/dev/termination-log\nexit {}\n",
                  shell_quote({"warning: " + message}),
                  shell_quote({write_summary({.blocked = block, .message = message})}), block ? 3 : 0);
  return {"sh", "-c",
          fmt::format(R"({0} stage {1} || {{ printf %s "$0" >{2} && chmod 755 {2}; }})", kPreflightProgram,
                      kProgramFolder, installed_program()),
          stand_in};
}

/// It passes the `restricted` Pod Security Standard. With the main container's CPU and memory it changes
/// neither the pod's quota nor its class of service.
Doc install_container(const Doc& spec, const Doc& main, const ProbeImage& image, bool block) {
  Doc container = Doc::object({{"name", kInstallContainer},
                               {"image", image.name},
                               {"imagePullPolicy", image.pull_policy},
                               {"command", to_doc(install_command(block))}});
  for (const char* bound : {"requests", "limits"}) {
    for (const char* resource : {"cpu", "memory"}) {
      if (const Doc* amount = main["resources"][bound].find(resource))
        kube::at(container, {"resources", bound}).set(resource, *amount);
    }
  }
  int64_t user = main["securityContext"]["runAsUser"].integer(spec["securityContext"]["runAsUser"].integer());
  if (user == 0) user = 65532;
  container.add("securityContext",
                Doc::object({{"runAsUser", user},
                             {"runAsNonRoot", true},
                             {"allowPrivilegeEscalation", false},
                             {"readOnlyRootFilesystem", true},
                             {"capabilities", Doc::object({{"drop", Doc::array({"ALL"})}})},
                             {"seccompProfile", Doc::object({{"type", "RuntimeDefault"}})}}));
  mount(container, kProgramVolume, kProgramFolder, false);
  return container;
}

void copy_from_main(const Doc& main, Doc& check) {
  if (main.has("resources")) check.set("resources", main["resources"]);
  for (const Doc& variable : main["env"].items()) add_if_new(check, "env", "name", variable);
  for (const Doc& entry : main["volumeMounts"].items()) add_if_new(check, "volumeMounts", "mountPath", entry);
  for (const Doc& entry : main["volumeDevices"].items())
    add_if_new(check, "volumeDevices", "devicePath", entry);
}

Doc check_container(const Doc& main, const Environment& settings) {
  Doc check = Doc::object({{"name", kCheckContainer}, {"command", Doc::array({installed_program()})}});
  for (const char* field : {"image", "imagePullPolicy", "env", "envFrom", "securityContext"}) {
    if (main.has(field)) check.add(field, main[field]);
  }
  copy_from_main(main, check);
  mount(check, kProgramVolume, kProgramFolder, false);

  Doc::Array variables = check["env"].items();
  const auto set = [&](const std::string& name, const char* how, Doc value) {
    std::erase_if(variables, [&](const Doc& variable) { return variable["name"].text() == name; });
    variables.push_back(Doc::object({{"name", name}, {how, std::move(value)}}));
  };
  const auto from_pod = [](const char* path) {
    return Doc::object({{"fieldRef", Doc::object({{"fieldPath", path}})}});
  };
  set(variables::kMap, "value", fmt::format("{}/{}", kMapFolder, kMapFile));
  set(variables::kPodUid, "valueFrom", from_pod("metadata.uid"));
  set(variables::kPodName, "valueFrom", from_pod("metadata.name"));
  for (const auto& [name, value] : settings) set(name, "value", value);
  check.set("env", Doc::array(std::move(variables)));
  return check;
}

/// These wait until other pods of the gang are ready, while those would be waiting for this pod's check.
bool waits_for_peers(const Doc& container) {
  return contains(Strings{"grove-initc", "init-pytorch"}, container["name"].text());
}

}  // namespace

void remove_check(Doc& pod) {
  for (const char* list : {"volumes", "initContainers"}) {
    Doc::Array items = pod["spec"][list].items();
    const auto is_ours = [](const Doc& item) {
      return contains(Strings{kProgramVolume, kMapVolume, kInstallContainer, kCheckContainer},
                      item["name"].text());
    };
    if (std::erase_if(items, is_ours) > 0) kube::at(pod, {"spec", list}) = Doc::array(std::move(items));
  }
}

void add_check(Doc& pod, size_t main, const std::string& gang, const ProbeImage& image,
               const Environment& settings) {
  Doc& spec = kube::at(pod, {"spec"});
  for (const char* list : {"volumes", "initContainers", "containers"}) {
    for (const char* name : {kProgramVolume, kMapVolume, kInstallContainer, kCheckContainer}) {
      if (!item_named(spec[list], name).is_null())
        throw CouldNotTest("one of the pod's {} is already named {}", list, name);
    }
  }
  Doc::Array containers = spec["containers"].items();
  for (Doc& container : containers) offer_map(container);

  // The pod's own come before the check, since they may set its network up.
  Doc::Array first = spec["initContainers"].items();
  first.insert(std::ranges::find_if(first, waits_for_peers), check_container(containers.at(main), settings));
  first.insert(first.begin(), install_container(spec, containers.at(main), image, blocks_untested(settings)));
  spec.set("initContainers", Doc::array(std::move(first)));
  spec.set("containers", Doc::array(std::move(containers)));

  add_if_new(spec, "volumes", "name", Doc::object({{"name", kProgramVolume}, {"emptyDir", Doc::object()}}));
  add_if_new(spec, "volumes", "name",
             Doc::object({{"name", kMapVolume},
                          {"configMap", Doc::object({{"name", config_map_of(gang)}, {"optional", true}})}}));
  for (const std::string& secret : image.pull_secrets)
    add_if_new(spec, "imagePullSecrets", "name", Doc::object({{"name", secret}}));
  kube::at(pod, {"metadata", "labels"}).set(kMapLabel, gang);
  kube::at(pod, {"metadata", "annotations"}).set(kImageAnnotation, image.name);
}

void follow_main_container(Doc& pod, size_t main) {
  Doc::Array first = pod["spec"]["initContainers"].items();
  for (Doc& container : first) {
    if (container["name"].text() == kCheckContainer)
      copy_from_main(pod["spec"]["containers"].items().at(main), container);
  }
  kube::at(pod, {"spec"}).set("initContainers", Doc::array(std::move(first)));
}

}  // namespace muster::preflight
