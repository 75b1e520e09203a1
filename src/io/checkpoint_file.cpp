#include "io/checkpoint_file.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "core/error.hpp"
#include "io/layout.hpp"

namespace strata::internal {
namespace {

std::string head_line(Index version, Index offset, Checksum checksum) {
  return fmt::format("{:<{}}\n", fmt::format("{} {} {} {}", kCheckpointMagic, version, offset, checksum),
                     kCheckpointHeadBytes - 1);
}

Checksum checksum_of(const std::string& text) { return crc32_of(std::as_bytes(std::span(text))); }

std::string read_text(const File& file, Index offset, Index length) {
  std::string text(length, '\0');
  file.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

std::string read_record_text(const std::filesystem::path& path) {
  constexpr Index kLongestRecord = Index{1} << 30;
  const File file(path, File::Mode::read);
  const std::string head = read_text(file, 0, kCheckpointHeadBytes);
  std::string magic;
  Index version = 0;
  Index offset = 0;
  Checksum checksum = 0;
  std::istringstream(head) >> magic >> version >> offset >> checksum;
  if (magic == kCheckpointMagic) require_known_format(path.string(), static_cast<double>(version));
  if (version < 1 || head != head_line(version, offset, checksum))
    throw RunError("it does not begin as a checkpoint does");
  const Index length = static_cast<Index>(std::filesystem::file_size(path)) - greater<Index>(offset, 0);
  if (offset < kCheckpointHeadBytes || length <= 0 || length > kLongestRecord)
    throw RunError("it has the wrong length");
  std::string text = read_text(file, offset, length);
  if (checksum_of(text) != checksum) throw RunError("its record fails its checksum");
  return text;
}

}  // namespace

void write_checkpoint_record(File& file, Index offset, const CheckpointRecord& record) {
  nlohmann::json json{{"identity", record.identity},
                      {"block", {record.run.block.first, record.run.block.end}},
                      {"misfits", record.run.misfits},
                      {"finished_misfits", record.run.finished_misfits},
                      {"finished_slices", record.finished_slices},
                      {"volumes", record.volumes},
                      {"numbers", record.numbers}};
  if (!record.scans.empty()) json["scans"] = record.scans;
  if (!record.alignment.empty()) json["alignment"] = record.alignment;
  const std::string text = json.dump();
  const std::string head = head_line(kFormatVersion, offset, checksum_of(text));
  file.write(offset, std::as_bytes(std::span(text)));
  file.write(0, std::as_bytes(std::span(head)));
}

CheckpointRecord read_checkpoint_record(const std::filesystem::path& path) {
  try {
    const auto json = nlohmann::json::parse(read_record_text(path));
    return {
        json.at("identity"),
        {{json.at("block").at(0), json.at("block").at(1)}, json.at("misfits"), json.at("finished_misfits")},
        json.at("finished_slices"),
        json.at("volumes"),
        json.at("numbers"),
        json.value("scans", std::map<std::string, Checksum>{}),
        json.value("alignment", "")};
  } catch (const RunError& error) {
    refuse_damaged_checkpoint(path, error.what());
  } catch (const nlohmann::json::exception& error) {
    refuse_damaged_checkpoint(path, error.what());
  }
}

void refuse_damaged_checkpoint(const std::filesystem::path& path, const std::string& cause) {
  throw InputError("the checkpoint {} is damaged: {}. Restore it from a copy, or remove it to start afresh",
                   path.string(), cause);
}

}  // namespace strata::internal
