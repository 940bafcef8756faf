#include "features/nvlink/control/observer.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"

namespace muster::nvlink {
namespace {

constexpr size_t kReadersAtOnce = 32;
constexpr auto kEndings = std::to_array<std::string_view>({"", ".txt", ".xml", ".csv", ".log", ".out"});

bool is_this_host(const std::string& host) { return host == "localhost" || host == host_name(); }

}  // namespace

HostSource command_source(Strings ssh, std::string script, Duration timeout) {
  return [ssh = std::move(ssh), script = std::move(script), timeout](const std::string& host) {
    constexpr int kSshFailed = 255;
    Strings words = is_this_host(host) ? Strings{"sh", "-c"} : ssh;
    if (!is_this_host(host)) words.push_back(host);
    words.push_back(script);
    const ProcessResult result = run_process({.words = words}, timeout);
    if (result.timed_out) throw CouldNotTest("no answer within " + format_duration(timeout));
    // nvidia-smi also fails over one lost GPU, and its output is then what is wanted.
    if (result.status.signal != 0 || result.status.code == kSshFailed ||
        (!result.status.ok() && result.output.empty())) {
      throw CouldNotTest("{} {}: {}", words[0], result.status.describe(),
                         split(trim(result.errors), '\n').back().substr(0, 200));
    }
    return result.output;
  };
}

HostSource folder_source(std::string folder, std::optional<Duration> max_age) {
  return [folder = std::move(folder), max_age](const std::string& host) {
    for (const std::string_view ending : kEndings) {
      const std::string path = fmt::format("{}/{}{}", folder, host, ending);
      std::error_code error;
      const auto written = std::filesystem::last_write_time(path, error);
      if (error) continue;
      if (max_age && std::chrono::file_clock::now() - written > *max_age)
        throw CouldNotTest("{} is older than {}", path, format_duration(*max_age));
      return read_text_file(path);
    }
    throw CouldNotTest("{} has no file for it", folder);
  };
}

Strings hosts_in_folder(const std::string& folder) {
  std::set<std::string> hosts;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::filesystem::path name = entry.path().filename();
    if (name.string().starts_with('.') || !entry.is_regular_file(error)) continue;
    hosts.insert(std::ranges::count(kEndings, name.extension().string()) > 0 ? name.stem() : name);
  }
  if (hosts.empty()) throw InvalidInput("{}: {}", folder, error ? error.message() : "it holds no file");
  return {hosts.begin(), hosts.end()};
}

Observer::Observer(PartitionController& controller, HostSource source, Duration interval)
    : controller_(controller),
      source_(std::move(source)),
      interval_(interval),
      readings_(controller.first_readings()) {
  for (const auto& [host, reading] : readings_) queue_.emplace_back(Time(), host);
  const size_t readers = std::min(queue_.size(), kReadersAtOnce);
  for (size_t i = 0; i < readers; ++i)
    threads_.emplace_back([this](const std::stop_token& stop) { read_hosts(stop); });
  threads_.emplace_back([this](const std::stop_token& stop) { report(stop); });
}

void Observer::read_hosts(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  // There are no more readers than hosts, so the queue is never empty.
  while (!stop.stop_requested()) {
    const auto [due, host] = queue_.front();
    queue_.pop_front();
    wake_.wait_for(lock, stop, due - current_time(), [] { return false; });
    if (stop.stop_requested()) return;
    HostReading reading = readings_[host];
    lock.unlock();
    try {
      reading = read_host(host, source_(host), reading);
    } catch (const std::exception& error) {
      reading.problem = printable(error.what());
    }
    lock.lock();
    readings_[host] = std::move(reading);
    has_news_ = true;
    queue_.emplace_back(current_time() + interval_, host);
  }
}

/// Readings that arrive together become one change.
void Observer::report(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    wake_.wait_for(lock, stop, std::chrono::milliseconds(250), [] { return false; });
    if (!std::exchange(has_news_, false)) continue;
    const std::map<std::string, HostReading> readings = readings_;
    lock.unlock();
    controller_.observe(readings);
    lock.lock();
  }
}

}  // namespace muster::nvlink
