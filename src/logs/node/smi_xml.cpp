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

/// It parses GPU by GPU, so that the reports of thousands of hosts can be mixed in one log.
class SmiXml : public SmiFormat {
 public:
  bool read(std::string_view text) override {
    text = trim(text);
    if (closed_ || (!xml_.empty() && text.starts_with("<?xml"))) return false;
    // Nine tenths of a report are these.
    if (text.starts_with("<supported_graphics_clock>") && text.ends_with("</supported_graphics_clock>"))
      return true;
    xml_.append(text) += '\n';
    closed_ = contains(text, "</nvidia_smi_log>");
    if (text == "</gpu>") xml_ += "</nvidia_smi_log>";
    if (closed_ || text == "</gpu>") parse();
    return true;
  }

  size_t held_bytes() const override { return xml_.size(); }

  GpuSnapshot finish() override {
    if (!closed_) {
      // What comes before a cut can still be judged, but not a value that the cut may have shortened.
      xml_.resize(xml_.rfind('>') + 1);
      parse();
    }
    finish_snapshot(snapshot_, well_formed_ && closed_);
    return std::move(snapshot_);
  }

 private:
  void parse() {
    pugi::xml_document document;
    const bool parsed =
        document.load_buffer_inplace(xml_.data(), xml_.size(), pugi::parse_default, pugi::encoding_utf8);
    well_formed_ &= parsed;
    const pugi::xml_node root = document.child("nvidia_smi_log");
    if (snapshot_.gpus.empty()) {
      snapshot_.driver = trim(root.child_value("driver_version")).substr(0, 100);
      snapshot_.attached_gpus = parse_int(trim(root.child_value("attached_gpus")));
    }
    for (const pugi::xml_node& node : root.children("gpu")) {
      if (snapshot_.gpus.size() == GpuSnapshot::kMaxGpus) break;
      GpuState& gpu = snapshot_.gpus.emplace_back(
          GpuState{.pci_address = short_pci_address(node.attribute("id").value())});
      read_smi_elements(node, "", 0, gpu);
    }
    std::string("<nvidia_smi_log>").swap(xml_);
  }

  std::string xml_;
  GpuSnapshot snapshot_;
  bool well_formed_ = true;
  bool closed_ = false;
};

}  // namespace

std::unique_ptr<SmiFormat> open_smi_xml(std::string_view text) {
  text = trim(text);
  return text.starts_with('<') && contains(text, "<nvidia_smi_log") ? std::make_unique<SmiXml>() : nullptr;
}

}  // namespace muster
