#include "operator/install/definitions.h"

#include "clients/kube/backoff.h"
#include "clients/kube/object.h"
#include "operator/crd/definition.h"

namespace muster::install {

std::vector<Doc> all_manifests(bool nvcre) {
  std::vector<Doc> all = crd::manifests(crd::kGroup);
  for (Doc& manifest : nvcre ? crd::manifests(crd::kNvcreGroup) : std::vector<Doc>())
    all.push_back(std::move(manifest));
  return all;
}

void apply_definitions(const kube::Client& client, const std::vector<Doc>& manifests) {
  for (const Doc& manifest : manifests) {
    const kube::Key key = kube::key_of(manifest);
    const auto stored = client.find(kube::kDefinitions, key);
    if (stored && !crd::is_ours(*stored)) {
      throw CouldNotTest(
          "the definition {} is not muster's, and replacing it would cut down its objects: "
          "uninstall NVCRE and its definitions first, or leave nvcre off",
          key.name);
    }
  }
  for (const Doc& manifest : manifests) client.apply(kube::kDefinitions, manifest);
  const Time deadline = current_time() + std::chrono::minutes(2);
  for (const Doc& manifest : manifests) {
    const kube::Key key = kube::key_of(manifest);
    while (!kube::is_true(client.get(kube::kDefinitions, key), "Established")) {
      if (current_time() > deadline) throw CouldNotTest("the server does not serve {}", key.name);
      kube::pause_for(Duration(200), {});
    }
  }
}

}  // namespace muster::install
