#include "app/shared_output.hpp"

#include "app/deck.hpp"
#include "app/output_format.hpp"
#include "io/layout.hpp"

namespace strata {
namespace {

std::map<std::string, Index> lay_out(PendingFile& file, const SharedOutput::Arrays& arrays,
                                     const Options& options, bool may_map) {
  const std::string& destination = options.output.value();
  Index bytes = 0;
  for (const auto& [path, extent] : arrays) bytes += bytes_of<float>(extent.size());
  const bool is_converted = output_format(options) != OutputFormat::hdf5;
  const Index coarser_levels = output_format(options) == OutputFormat::zarr ? bytes / 3 : 0;
  file.require_space(bytes + coarser_levels +
                     (is_converted ? bytes / 32 * std::stoi(options.bits.value_or("32")) : 0));
  std::map<std::string, Index> byte_offsets;
  try {
    hdf5::Writer writer(file.path(), hdf5::Writer::Mode::create);
    for (const auto& [path, extent] : arrays) byte_offsets[path] = writer.reserve(path, extent);
    writer.close();
  } catch (const RunError& error) {
    throw InputError("{}. Write {} elsewhere", error.what(), destination);
  }
  if (!may_map || !MappedFile::suits(file.file(), bytes)) file.claim_space();
  return byte_offsets;
}

}  // namespace

SharedOutput::SharedOutput(Session& session, const Options& options, const Arrays& arrays)
    : session_(session), destination_(options.output.value()) {
  const Communicator& world = session.world();
  const Destination target = output_format(options) == OutputFormat::hdf5
                                 ? Destination{destination_, options.overwrite}
                                 : temporary_beside_output(options, "output");
  world.agree([&] {
    if (world.rank() != 0) return;
    check_output(options);
    if (options.resume) PendingFile::remove_leftovers(target.path);
  });
  // Only a GPU outruns plain writes, and mapped pages would count against a limit on memory.
  const bool may_map = !session.backend().computes_on_host() && !options.memory && !options.host_memory;
  file_.emplace(world, target,
                [&](PendingFile& file) { byte_offsets_ = lay_out(file, arrays, options, may_map); });
  Index end = 0;
  for (const auto& [path, extent] : arrays) {
    byte_offsets_[path] = world.max(byte_offsets_[path]);
    end = greater(end, byte_offsets_[path] + bytes_of<float>(extent.size()));
  }
  world.agree([&] {
    if (!may_map || !MappedFile::suits(file_->file(), end)) return;
    mapped_.emplace(file_->file(), end);
    if (world.rank() == 0) mapped_->make_pages(world.size() == 1);
  });
}

void SharedOutput::write(const std::string& path, Index first, std::span<const float> values) {
  const Index offset = byte_offsets_.at(path) + bytes_of<float>(first);
  mapped_ ? mapped_->write(offset, std::as_bytes(values))
          : file_->file().write(offset, std::as_bytes(values));
}

void SharedOutput::read(const std::string& path, Index first, std::span<float> values) {
  file_->file().read(byte_offsets_.at(path) + bytes_of<float>(first), std::as_writable_bytes(values));
}

void SharedOutput::finish(const Options& resolved, const std::function<void(hdf5::Writer&)>& annotate) {
  session_.profile().measure(Phase::write, [&] {
    file_->commit([&](const PendingFile& file) {
      hdf5::Writer writer(file.path(), hdf5::Writer::Mode::extend);
      write_provenance(writer, info_of(resolved.command).name, deck_of(resolved));
      writer.set("/process", "backend", session_.backend_name());
      writer.set("/process", "ranks", Index{session_.world().size()});
      annotate(writer);
      writer.close();
    });
  });
  session_.log().line("Wrote", destination_.string());
}

}  // namespace strata
