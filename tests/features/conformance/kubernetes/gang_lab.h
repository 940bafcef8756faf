#pragma once

#include <future>

#include "base/files.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "support/kube/lab.h"

namespace muster::test {

inline const kube::Kind kPriorities{"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", false};

class GangLab : public KubeLabTest {
 protected:
  static Strings gang_words(Strings flags) {
    flags.insert(flags.begin(), {"conformance", "gang", "--backend", "kubernetes"});
    if (!contains(flags, "--image")) flags.insert(flags.end(), {"--image", kBusybox});
    if (!contains(flags, "--window")) flags.insert(flags.end(), {"--window", "3s"});
    return flags;
  }

  /// Runs the check with -o json, beside whatever else the test does.
  std::future<Ended> check(Strings flags) {
    flags.insert(flags.end(), {"-o", "json"});
    return std::async(std::launch::async, [this, words = gang_words(flags)] { return muster(words); });
  }

  /// A kubeconfig with that user's rights.
  std::string acting_as(const std::string& name) {
    Doc config = parse_yaml(read_file(kubeconfig), kubeconfig).at(0);
    Doc user = config["users"].items().at(0);
    kube::at(user, {"user", "as"}) = name;
    config.set("users", Doc::array({user}));
    write_file(folder.path("acting"), to_json(config));
    return folder.path("acting");
  }

  static Doc phase(const Ended& ended, size_t index) { return ended.json()["phases"].items().at(index); }

  /// The pods of a gang in any namespace that is not going, once `holds` is true of one of them.
  std::vector<Doc> await_members(
      const std::string& gang,
      const std::function<bool(const Doc&)>& holds = [](const Doc&) { return true; }) {
    std::vector<Doc> pods;
    EXPECT_TRUE(eventually([&] {
      pods = client().list(kube::kPods, {.labels = "muster.dev/conformance-gang=" + gang});
      return std::ranges::any_of(pods, holds);
    })) << gang;
    return pods;
  }

  /// Its pods and PriorityClass are gone, and its namespace gone or going.
  bool is_cleared(const std::string& name) const {
    const auto found = client().find(kube::kNamespaces, {"", name});
    return !name.empty() && (!found || kube::is_deleting(*found)) &&
           client().list(kube::kPods, {name}).empty() && !client().find(kPriorities, {"", name});
  }
  bool is_cleared(const Ended& ended) const {
    return is_cleared(ended.json()["environment"]["namespace"].text());
  }
};

}  // namespace muster::test
