#include "formats/doc/yaml_writer.h"

#include <yaml.h>

#include <algorithm>
#include <cctype>

#include "base/encoding.h"
#include "base/text.h"
#include "formats/doc/write.h"

namespace muster {
namespace {

/// The emitter leaves `yes` and `1e3` bare, which a reader would take for a boolean and a number.
bool needs_no_quotes(const std::string& text) {
  const auto harmless = [](unsigned char c) {
    return std::isalnum(c) != 0 || contains("-_./ ", std::string(1, static_cast<char>(c)));
  };
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 && text.back() != ' ' &&
         std::ranges::all_of(text, harmless) &&
         !contains(Strings{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, to_lower(text));
}

/// It escapes what is not ASCII, some of which YAML 1.1 takes for line ends.
class Emitter {
 public:
  Emitter() {
    if (yaml_emitter_initialize(&emitter_) == 0) throw std::bad_alloc();
    const auto append = [](void* text, unsigned char* bytes, size_t size) {
      static_cast<std::string*>(text)->append(bytes, bytes + size);
      return 1;
    };
    yaml_emitter_set_output(&emitter_, append, &text_);
    yaml_emitter_set_width(&emitter_, -1);
  }
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  ~Emitter() { yaml_emitter_delete(&emitter_); }

  std::string write(const Doc& doc) {
    send(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    send(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
    emit(doc);
    send(yaml_document_end_event_initialize, 1);
    send(yaml_stream_end_event_initialize);
    return std::move(text_);
  }

 private:
  template <class Make, class... Arguments>
  void send(Make make, Arguments... arguments) {
    yaml_event_t event;
    // The events are in order and their text is UTF-8, so only memory can fail.
    if (make(&event, arguments...) == 0 || yaml_emitter_emit(&emitter_, &event) == 0) throw std::bad_alloc();
  }

  void emit(const Doc& doc) {
    if (doc.is_array()) {
      send(yaml_sequence_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE);
      for (const Doc& item : doc.items()) emit(item);
      send(yaml_sequence_end_event_initialize);
    } else if (doc.is_object()) {
      send(yaml_mapping_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE);
      for (const auto& [key, value] : doc.members()) {
        emit(key);
        emit(value);
      }
      send(yaml_mapping_end_event_initialize);
    } else {
      const std::string text = doc.is_string() ? repair_utf8(doc.text()) : to_json(doc);
      send(yaml_scalar_event_initialize, nullptr, nullptr, reinterpret_cast<const yaml_char_t*>(text.data()),
           static_cast<int>(text.size()), 1, 1,
           !doc.is_string() || needs_no_quotes(text) ? YAML_PLAIN_SCALAR_STYLE
                                                     : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
    }
  }

  yaml_emitter_t emitter_{};
  std::string text_;
};

}  // namespace

std::string to_yaml(const Doc& doc) { return Emitter().write(doc); }

}  // namespace muster
