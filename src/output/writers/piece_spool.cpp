#include "output/writers/piece_spool.hpp"

#include "output/output_format.hpp"

namespace strata::internal {

// A slot holds the length of its piece, and then the piece.
PieceSpool::PieceSpool(const RunOutputs& outputs, Index pieces, Index most_bytes_each)
    : outputs_(outputs), slot_bytes_(bytes_of<Index>(1) + most_bytes_each), pieces_(pieces) {
  if (outputs.session().world().size() > 1) file();
}

SharedFile& PieceSpool::file() {
  std::call_once(made_, [&] {
    file_.emplace(outputs_.session().world(), temporary_beside_output(outputs_.config(), "output"),
                  [&](const PendingFile& pending) { pending.require_space(pieces_ * slot_bytes_); });
  });
  return file_.value();
}

void PieceSpool::put(Index number, std::span<const std::byte> piece) {
  const Index length = count_of(piece);
  file().file().write(number * slot_bytes_, std::as_bytes(std::span(&length, 1)));
  file().file().write(number * slot_bytes_ + bytes_of<Index>(1), piece);
}

void PieceSpool::get(Index number, ByteBuffer& piece) {
  Index length = 0;
  file().file().read(number * slot_bytes_, std::as_writable_bytes(std::span(&length, 1)));
  if (length <= 0 || length >= slot_bytes_)
    throw RunError("{} has lost a piece of the output", file().path().string());
  file().file().read(number * slot_bytes_ + bytes_of<Index>(1), piece.resize(length));
}

void PieceSpool::flush() {
  if (outputs_.session().world().size() > 1) file().flush();
}

}  // namespace strata::internal
