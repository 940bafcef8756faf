#include "run/engine/reader_factory.h"

#include <algorithm>

#include "logs/log_profile.h"

namespace muster {
namespace {

SharedLogProfile compiled_profile(const Doc& profile) {
  if (profile.is_null()) return nullptr;
  return profile.is_object() ? load_log_profile(profile, "the LogProfile")
                             : find_built_in_log_profile(profile.text());
}

/// Both kinds of results were asked for, so both must be there.
class BothReaders final : public OutputReader {
 public:
  BothReaders(std::unique_ptr<OutputReader> first, std::unique_ptr<OutputReader> second)
      : readers_{std::move(first), std::move(second)} {}

  void feed(std::string_view chunk) override {
    for (const auto& reader : readers_) reader->feed(chunk);
  }
  void set_clock(Time now) override {
    for (const auto& reader : readers_) reader->set_clock(now);
  }
  void restarted() override {
    for (const auto& reader : readers_) reader->restarted();
  }
  Progress progress() const override { return readers_[1]->progress(); }

  Observation finish() override {
    Observation both = readers_[0]->finish();
    const Observation second = readers_[1]->finish();
    both.started = both.started || second.started;
    both.complete = both.complete && second.complete;
    both.data_check = std::max(both.data_check, second.data_check);
    both.training = second.training;
    both.figures.insert(both.figures.end(), second.figures.begin(), second.figures.end());
    for (const Complaint& complaint : second.complaints) {
      if (std::ranges::find(both.complaints, complaint.message, &Complaint::message) == both.complaints.end())
        both.complaints.push_back(complaint);
    }
    return both;
  }

 private:
  std::array<std::unique_ptr<OutputReader>, 2> readers_;
};

}  // namespace

ReaderFactory::ReaderFactory(const Workload& workload)
    : format_(workload.output),
      second_format_(workload.second_output),
      profile_(compiled_profile(workload.log_profile)),
      second_profile_(compiled_profile(workload.second_log_profile)) {}

std::unique_ptr<OutputReader> ReaderFactory::make() const {
  auto reader = make_output_reader(format_, profile_);
  if (!second_format_) return reader;
  return std::make_unique<BothReaders>(std::move(reader),
                                       make_output_reader(*second_format_, second_profile_));
}

}  // namespace muster
