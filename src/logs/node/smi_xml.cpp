#include <pugixml.hpp>

#include "logs/node/smi_formats.h"

namespace muster {
namespace {

constexpr int kMaxSmiDepth = 8;

void read_smi_elements(const pugi::xml_node& parent, const std::string& path, int depth, GpuState& gpu) {
  for (const pugi::xml_node& node : parent.children()) {
    const std::string_view name = node.name();
    // A MIG device has counters of its own, under the same names.
    if (node.type() != pugi::node_element || name == "supported_clocks" || name == "mig_devices") continue;
    const std::string its_path = path + "/" + std::string(name.substr(0, 100));
    if (!node.text().empty()) set_gpu_field(gpu, its_path, node.child_value());
    if (depth < kMaxSmiDepth) read_smi_elements(node, its_path, depth + 1, gpu);
  }
}

class SmiXml : public SmiFormat {
 public:
  bool read(std::string_view text) override {
    if (closed_ || (!xml_.empty() && trim(text).starts_with("<?xml"))) return false;
    xml_.append(trim(text)) += '\n';
    closed_ = contains(text, "</nvidia_smi_log>");
    return true;
  }

  size_t held_bytes() const override { return xml_.size(); }

  GpuSnapshot finish() override {
    // The GPUs before a cut can still be judged, but not a value that the cut may have shortened.
    if (const size_t last = xml_.rfind('>'); !closed_ && last != std::string::npos) xml_.resize(last + 1);
    pugi::xml_document document;
    const bool whole =
        document.load_buffer_inplace(xml_.data(), xml_.size(), pugi::parse_default, pugi::encoding_utf8);
    const pugi::xml_node root = document.child("nvidia_smi_log");
    GpuSnapshot snapshot{.driver = std::string(trim(root.child_value("driver_version")).substr(0, 100)),
                         .attached_gpus = parse_int(trim(root.child_value("attached_gpus")))};
    for (const pugi::xml_node& node : root.children("gpu")) {
      if (snapshot.gpus.size() == GpuSnapshot::kMaxGpus) break;
      GpuState& gpu = snapshot.gpus.emplace_back(
          GpuState{.pci_address = short_pci_address(node.attribute("id").value())});
      read_smi_elements(node, "", 0, gpu);
    }
    finish_snapshot(snapshot, whole && closed_);
    return snapshot;
  }

 private:
  std::string xml_;
  bool closed_ = false;
};

}  // namespace

std::unique_ptr<SmiFormat> open_smi_xml(std::string_view text) {
  text = trim(text);
  return text.starts_with('<') && contains(text, "<nvidia_smi_log") ? std::make_unique<SmiXml>() : nullptr;
}

}  // namespace muster
