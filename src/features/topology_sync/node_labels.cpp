#include "features/topology_sync/node_labels.h"

#include <algorithm>
#include <atomic>
#include <future>

#include "base/hostlist.h"
#include "clients/kube/informer.h"
#include "model/cluster/topology/label_writer.h"

namespace muster::topology_sync {
namespace {

void keep_only_labels(Doc& node) {
  Doc metadata = Doc::object();
  for (const char* key : {"name", "uid", "resourceVersion", "labels"}) {
    if (node["metadata"].has(key)) metadata.add(key, node["metadata"][key]);
  }
  node = Doc::object({{"metadata", metadata}});
}

class LabelFollower final : public SyncTarget {
 public:
  explicit LabelFollower(const kube::Client& client)
      : client_(client), nodes_(client, kube::kNodes, {}, keep_only_labels) {
    nodes_.subscribe([this](const Doc& /*before*/, const Doc& /*after*/) { touched_ = true; });
    nodes_.start();
  }

  std::string name() const override { return "kubernetes"; }
  bool was_touched() const override { return touched_; }

  Update follow(const Sources& sources) override {
    nodes_.wait_until_synced(std::chrono::seconds(15));
    touched_ = false;
    const Strings names = each_of(nodes_.keys(), &kube::Key::name);
    const Strings told = nodes_in(sources, names);
    Update update;
    const topology::Graph graph =
        graph_for(sources, told.empty() ? names : told, "Kubernetes", update.warnings);

    Strings changed;
    std::vector<Doc> patches;
    for (const auto& [node, labels] : topology::wanted_labels(graph)) {
      const Doc object = nodes_.find({.name = node}).value_or(Doc());
      const Doc& present = object["metadata"]["labels"];
      if (std::ranges::all_of(labels.members(),
                              [&](const Doc::Member& label) { return present[label.key] == label.value; }))
        continue;
      changed.push_back(node);
      patches.push_back(Doc::object({{"metadata", Doc::object({{"labels", labels}})}}));
    }
    send(changed, patches);
    if (!changed.empty()) update.change = "labelled " + brief_hostlist(changed);
    return update;
  }

 private:
  void send(const Strings& nodes, const std::vector<Doc>& patches) const {
    constexpr size_t kWriters = 8;
    std::atomic<size_t> next = 0;
    const auto write = [&] {
      for (size_t i = next++; i < nodes.size(); i = next++) {
        try {
          client_.patch(kube::kNodes, {.name = nodes[i]}, patches[i]);
        } catch (const kube::ApiError& error) {
          if (!error.not_found()) throw;
        }
      }
    };
    std::vector<std::future<void>> writers;
    while (writers.size() < std::min(kWriters, nodes.size()))
      writers.push_back(std::async(std::launch::async, write));
    for (std::future<void>& writer : writers) writer.get();
  }

  kube::Client client_;
  std::atomic<bool> touched_ = false;
  kube::Informer nodes_;
};

}  // namespace

std::unique_ptr<SyncTarget> follow_in_node_labels(const kube::Client& client) {
  return std::make_unique<LabelFollower>(client);
}

}  // namespace muster::topology_sync
