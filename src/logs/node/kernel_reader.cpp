#include "logs/node/kernel_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "logs/lines/scan.h"

namespace muster {
namespace {

constexpr int kOffTheBusXid = 79;

bool fails_device(XidGroup group) { return group == XidGroup::kHardware || group == XidGroup::kNeedsReset; }

// "[ 12.345678] ", "[Sun Feb 23 16:24:18 2025] ", "kern  :warn  : " or "... kernel: ".
bool looks_like_kernel_line(std::string_view text) {
  if (text.starts_with("kern  :") || text.starts_with("kernel: ") ||
      contains(text.substr(0, 120), " kernel: ["))
    return true;
  if (!scan::take(text, "[")) {
    // syslog's time and host come before it, and no more than that.
    const size_t at = text.substr(0, 120).find(" kernel: ");
    return at != scan::kNowhere && std::ranges::count(text.substr(0, at), ':') >= 2 &&
           std::ranges::count(text.substr(0, at), ' ') <= 4;
  }
  if (text.size() > 25 && text[24] == ']' && text[3] == ' ' && text[13] == ':' && text[16] == ':')
    return true;
  scan::take_blanks(text);
  return !scan::take_digits(text).empty() && scan::take(text, ".") && scan::take_digits(text).size() == 6 &&
         text.starts_with("] ");
}

std::string kernel_host(const Line& line) {
  const size_t end = scan::find(line.text, " kernel: ");
  if (end == scan::kNowhere) return std::string(line.host.substr(0, 255));
  const std::string_view before = line.text.substr(0, end);
  const std::string_view name = before.substr(before.rfind(' ') + 1);
  return std::string((std::ranges::all_of(name, scan::is_host_char) ? name : line.host).substr(0, 255));
}

std::optional<int> take_code(std::string_view& text) {
  scan::take_blanks(text);
  const std::string_view digits = scan::take_digits(text);
  if (digits.empty() || digits.size() > 6) return {};
  return static_cast<int>(*parse_int(digits));
}

// `text` is as "PCI:0000:9b:00): 119, ...", and keeps what follows the number.
std::optional<KernelEvent> take_numbered_event(std::string_view& text) {
  scan::take(text, "PCI:");
  KernelEvent event{.pci_address = short_pci_address(text)};
  text = scan::after(text, "):");
  const auto code = take_code(text);
  // Without the comma, the number may be cut short.
  if (!code || !scan::take(text, ",")) return {};
  event.code = *code;
  event.message = trim(text).substr(0, Complaints::kMaxMessageBytes);
  return event;
}

}  // namespace

bool KernelReader::read(const Line& line) {
  if (line.nccl_info) return false;
  const bool from_kernel = looks_like_kernel_line(trim(line.text));
  recognised_ |= from_kernel;
  if (const std::string_view text = scan::after(line.text, "SXid ("); !text.empty()) {
    read_switch_xid(text, kernel_host(line));
  } else if (std::string_view rest = scan::after(line.text, "NVRM: "); !rest.empty()) {
    if (const std::string_view xid = scan::after(rest, "Xid ("); !xid.empty()) {
      read_xid(xid, kernel_host(line));
    } else {
      read_driver_message(rest, kernel_host(line));
    }
  } else {
    return false;
  }
  recognised_ = true;
  return true;
}

void KernelReader::read_xid(std::string_view text, const std::string& host) {
  auto event = take_numbered_event(text);
  if (!event) return;
  const XidMeaning meaning = meaning_of_xid(event->code, text);
  event->kind = "Xid";
  event->host = host;
  event->group = meaning.group;
  event->meaning = meaning.words;
  std::string_view cause = scan::after(text, "caused by previous Xid");
  event->caused_by = take_code(cause);
  add(std::move(*event));
}

void KernelReader::read_switch_xid(std::string_view text, const std::string& host) {
  auto event = take_numbered_event(text);
  if (!event) return;
  const bool fatal = event->message.starts_with("Fatal");
  // Other lines give the details of one of these.
  if (!fatal && !event->message.starts_with("Non-fatal")) return;
  event->kind = "SXid";
  event->host = host;
  event->group = fatal ? XidGroup::kHardware : XidGroup::kWatch;
  event->meaning = fatal ? "fatal NVSwitch error" : "NVSwitch error that is not fatal";
  add(std::move(*event));
}

void KernelReader::read_driver_message(std::string_view text, const std::string& host) {
  std::string_view named = scan::after(text, "GPU ");
  scan::take(named, "at ");
  scan::take(named, "PCI:");
  std::string address = short_pci_address(named);
  if (std::string_view uuid = scan::after(named, ": GPU-"); !uuid.empty() && uuids_.size() < kMaxEvents)
    uuids_[{host, address}] = "GPU-" + std::string(scan::take_word(uuid).substr(0, 40));
  if (text.starts_with("The NVIDIA GPU ") && subjects_.size() < kMaxEvents) subjects_[host] = address;

  KernelEvent event{.kind = "NVRM", .group = XidGroup::kHardware, .host = host};
  if (contains(text, "fallen off the bus")) {
    const auto subject = subjects_.find(host);
    if (address.empty() && subject != subjects_.end()) address = subject->second;
    // The driver says it twice, with and without the number.
    if (index_.contains({host, address, kOffTheBusXid, "Xid", XidGroup::kHardware, 0})) return;
    event.meaning = meaning_of_xid(kOffTheBusXid, "").words;
  } else if (contains(text, "RmInitAdapter failed")) {
    event.group = XidGroup::kNeedsReset;
    event.meaning = "the driver could not start the GPU";
  } else {
    return;
  }
  event.pci_address = std::move(address);
  event.message = trim(text).substr(0, Complaints::kMaxMessageBytes);
  add(std::move(event));
}

void KernelReader::add(KernelEvent event) {
  const std::tuple key(event.host, event.pci_address, event.code, event.kind, event.group,
                       event.caused_by.value_or(0));
  auto found = index_.find(key);
  if (found == index_.end()) {
    const bool grave = fails_device(event.group);
    if ((grave ? grave_events_ : events_.size() - grave_events_) >= kMaxEvents) return;
    grave_events_ += grave ? 1 : 0;
    found = index_.emplace(key, events_.size()).first;
    events_.push_back(std::move(event));
  }
  ++events_[found->second].count;
}

bool KernelReader::cause_is_missing(const KernelEvent& event) const {
  if (!event.caused_by) return false;
  const int cause = *event.caused_by;
  if (!xid_has_severity(cause) && !fails_device(meaning_of_xid(cause, "").group)) return false;
  const auto next = index_.lower_bound({event.host, event.pci_address, cause, "", XidGroup{}, 0});
  if (next == index_.end()) return true;
  const KernelEvent& found = events_[next->second];
  return found.host != event.host || found.pci_address != event.pci_address || found.code != cause;
}

Observation KernelReader::conclude(const GpuSnapshot& now) {
  Observation observation{.started = recognised_, .complete = recognised_};
  for (KernelEvent& event : events_) {
    if (const auto uuid = uuids_.find({event.host, event.pci_address}); uuid != uuids_.end())
      event.uuid = uuid->second;
    const auto gpu = std::ranges::find(now.gpus, event.pci_address, &GpuState::pci_address);
    const bool known = gpu != now.gpus.end();
    const bool recovered = known && gpu->recovery_action == "None" && gpu->lost.empty();
    Site site{.host = event.host, .device = known && !gpu->device.empty() ? gpu->device : event.pci_address};
    const FailureClass failure_class = event.kind == "SXid" ? FailureClass::kNetwork : FailureClass::kGpu;

    std::string message = event.meaning;
    if (event.kind != "NVRM") message = fmt::format("{} {}, {}", event.kind, event.code, event.meaning);
    if (event.group == XidGroup::kApplication) message += ", usually the program's fault";
    if (event.count > 1) message += fmt::format(", {} times", event.count);
    if (cause_is_missing(event)) {
      message += fmt::format("; the Xid {} that caused it is not in this log", *event.caused_by);
      observation.complete &= recovered;
    }
    const bool cured = event.group == XidGroup::kNeedsReset && recovered;
    if (cured) message += "; the driver now asks for no recovery";
    if (event.kind != "NVRM") message += ": " + event.message;
    if (fails_device(event.group) && !cured) {
      complaints().add_fault(failure_class, std::move(site), std::move(message));
    } else {
      complaints().add_warning(failure_class, std::move(site), std::move(message));
    }
  }
  return observation;
}

}  // namespace muster
