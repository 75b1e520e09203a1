#include "app/shared_output.hpp"

#include "app/deck.hpp"
#include "io/layout.hpp"

namespace strata {

SharedOutput::SharedOutput(Session& session, const Options& options, const Arrays& arrays)
    : session_(session), destination_(options.output.value()), overwrite_(options.overwrite) {
  const Communicator& world = session.world();
  world.agree([&] {
    if (world.rank() != 0) return;
    std::error_code absent;
    if (options.input && std::filesystem::equivalent(*options.input, destination_, absent)) {
      throw InputError("the output {} is the input. Give another name", destination_.string());
    }
    file_.emplace(PendingFile::create_for(destination_, overwrite_));
    lay_out(arrays);
  });
  const std::string temporary = world.broadcast(file_ ? file_->path().string() : "");
  for (const auto& [path, extent] : arrays) byte_offsets_[path] = world.max(byte_offsets_[path]);
  world.agree([&] {
    if (!file_) file_.emplace(temporary);
    file_->flush();  // shows now whether this rank can reach the file
  });
}

void SharedOutput::lay_out(const Arrays& arrays) {
  Index bytes = 0;
  for (const auto& [path, extent] : arrays) bytes += bytes_of<float>(extent.size());
  file_->require_space(bytes);
  try {
    hdf5::Writer writer(file_->path(), hdf5::Writer::Mode::create);
    for (const auto& [path, extent] : arrays) byte_offsets_[path] = writer.reserve(path, extent);
    writer.close();
  } catch (const RunError& error) {
    throw InputError("{}. Write {} elsewhere", error.what(), destination_.string());
  }
  file_->claim_space();
}

void SharedOutput::write(const std::string& path, Index first, std::span<const float> values) {
  file_->write(byte_offsets_.at(path) + bytes_of<float>(first), values);
}

void SharedOutput::finish(const Options& resolved, const std::function<void(hdf5::Writer&)>& annotate) {
  const Communicator& world = session_.world();
  session_.profile().measure(Phase::write, [&] {
    world.agree([&] { file_->flush(); });
    world.agree([&] {
      if (world.rank() != 0) return file_->disown();
      hdf5::Writer writer(file_->path(), hdf5::Writer::Mode::extend);
      write_provenance(writer, info_of(resolved.command).name, deck_of(resolved));
      writer.set("/process", "backend", session_.backend_name());
      writer.set("/process", "ranks", Index{world.size()});
      annotate(writer);
      writer.close();
      file_->commit(destination_, overwrite_);
    });
  });
  session_.log().line("Wrote", destination_.string());
}

}  // namespace strata
