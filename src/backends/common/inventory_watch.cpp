#include "backends/common/inventory_watch.h"

#include "base/error.h"
#include "base/files.h"
#include "formats/doc/parse.h"
#include "model/cluster/kubernetes_nodes.h"

namespace muster {

bool InventoryWatch::begin() {
  std::error_code error;
  std::vector<Event> trial;
  return watching_ = std::filesystem::is_regular_file(path_, error) && read(trial);
}

void InventoryWatch::collect(std::vector<Event>& events) {
  if (!watching_ || current_time() < next_look_) return;
  std::error_code error;
  const auto changed = std::filesystem::last_write_time(path_, error);
  if (!error && changed != seen_ && read(events)) seen_ = changed;
  next_look_ = current_time() + std::chrono::seconds(1);
}

bool InventoryWatch::read(std::vector<Event>& events) const {
  try {
    const std::vector<Doc> documents = parse_documents(read_text_file(path_), path_);
    const std::vector<const Doc*> objects = node_objects(documents, path_);
    for (const Doc* object : objects)
      events.emplace_back(NodeObserved{(*object)["metadata"]["name"].text(), *object});
    return !objects.empty();
  } catch (const InvalidInput&) {
    return false;
  }
}

}  // namespace muster
