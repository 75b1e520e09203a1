#include "app/shared_file.hpp"

namespace strata {

SharedFile::SharedFile(const Communicator& world, const Destination& destination, const OnRankZero& begin)
    : world_(world) {
  world.agree([&] {
    if (world.rank() == 0) begin(pending_.emplace(destination, PendingFile::create_for(destination)));
  });
  const std::string temporary = world.broadcast(pending_ ? pending_->path().string() : "");
  world.agree([&] {
    if (!pending_) pending_.emplace(destination, temporary);
    file();  // shows now whether this rank can reach it
  });
}

void SharedFile::flush() {
  world_.agree([&] { file().flush(); });
}

void SharedFile::commit(const OnRankZero& end) {
  flush();
  world_.agree([&] {
    if (world_.rank() != 0) return pending_->disown();
    end(*pending_);
    pending_->commit();
  });
}

}  // namespace strata
