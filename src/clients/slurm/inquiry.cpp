#include "clients/slurm/inquiry.h"

#include "base/error.h"

namespace muster::slurm {

Inquiry::Inquiry(Strings words) : give_up_(current_time() + std::chrono::seconds(15)) {
  try {
    auto [ours, theirs] = make_pipe();
    ProcessSpec spec = command(std::move(words));
    spec.output = spec.errors = theirs.get();
    process_.emplace(spec);
    pipe_ = std::move(ours);
    set_nonblocking(pipe_.get());
  } catch (const CouldNotTest& error) {
    answer_ = error.what();
  }
}

void Inquiry::watch(Poller& poller) {
  poller.wake_by(pipe_ ? give_up_ : Time());
  poller.on_readable(pipe_.get(), [this] {
    if (!read_some(pipe_.get(), answer_)) pipe_.close();
  });
}

}  // namespace muster::slurm
