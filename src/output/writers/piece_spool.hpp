// Holds compressed pieces of an output until rank 0 can add them to it. The place of a piece in a compressed
// file depends on the lengths of the others, so only one rank can write that file. The spool is a sparse
// temporary file beside it, with a slot for each piece.
#pragma once

#include "core/byte_buffer.hpp"
#include "output/run_outputs.hpp"
#include "output/shared_file.hpp"

namespace strata::internal {

class PieceSpool {
 public:
  /// Collective. A single rank, which may never need the file, makes it at its first put().
  PieceSpool(const RunOutputs& outputs, Index pieces, Index most_bytes_each);

  /// Several threads may put and get at once.
  void put(Index number, std::span<const std::byte> piece);
  void get(Index number, ByteBuffer& piece);

  /// Collective. Afterwards rank 0 can get what any rank has put.
  void flush();

 private:
  SharedFile& file();

  const RunOutputs& outputs_;
  Index slot_bytes_;
  Index pieces_;
  std::once_flag made_;
  std::optional<SharedFile> file_;
};

}  // namespace strata::internal
