#include "io/zarr/zarr_metadata.hpp"

#include <fstream>
#include <map>

#include "core/file.hpp"
#include "io/safety/run_files.hpp"

namespace strata::internal {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSaveItAgain =
    "Save it with Blosc, Zstandard, gzip or no compression, in the order [z][y][x]";

/// Returns a "discarded" JSON value if the file is absent or is not JSON.
ZarrJson load_json(const fs::path& path) { return ZarrJson::parse(std::ifstream(path), nullptr, false); }

void save_json(const fs::path& path, const ZarrJson& json) {
  const std::string text = json.dump(2, ' ', false, ZarrJson::error_handler_t::replace) + "\n";
  File file(path, File::Mode::create);
  file.write(0, std::as_bytes(std::span(text)));
  file.flush();
}

ZarrJson listed(Extent extent) { return {extent.planes, extent.rows, extent.columns}; }

[[noreturn]] void refuse_storage(const ZarrArray& array, const std::string& how) {
  throw InputError("{} is stored with {:.40}, which is not read. {}", array.folder.string(), how,
                   kSaveItAgain);
}

/// A JSON number may lie beyond any integer, so it is brought into a range in which later checks refuse it.
Index integer_of(const ZarrJson& number) {
  return static_cast<Index>(clamped(number.get<double>(), -1., 0x1p40));
}

std::vector<Index> integers_of(const ZarrJson& list) {
  std::vector<Index> integers;
  for (const ZarrJson& number : list.get_ref<const ZarrJson::array_t&>())
    integers.push_back(integer_of(number));
  return integers;
}

Extent last_three(const ZarrJson& sides, const ZarrArray& array) {
  constexpr Index kLongestSide = Index{1} << 20;
  const std::vector<Index> all = integers_of(sides);
  if (all.size() < 3 || std::any_of(all.begin(), all.end() - 3, [](Index side) { return side != 1; }) ||
      std::ranges::min(all) < 1 || std::ranges::max(all) > kLongestSide) {
    throw InputError(
        "{} has the shape or the chunks {:.60}, which are not those of one volume. Save one time point and "
        "one channel, as [z][y][x]",
        array.folder.string(), sides.dump());
  }
  return {all[all.size() - 3], all[all.size() - 2], all.back()};
}

/// `name` is a codec's in either version, and `settings` are its own.
void add_codec(ZarrArray& array, std::string name, const ZarrJson& settings) {
  static const std::map<std::string, Codec> kCodecs{{"blosc", Codec::blosc},    {"zstd", Codec::zstd},
                                                    {"gzip", Codec::gzip},      {"zlib", Codec::zlib},
                                                    {"lz4", Codec::lz4_block},  {"shuffle", Codec::shuffle},
                                                    {"crc32c", Codec::checksum}};
  if (constexpr std::string_view kLibrary = "numcodecs."; name.starts_with(kLibrary))
    name.erase(0, kLibrary.size());
  const auto found = kCodecs.find(name);
  if (found == kCodecs.end()) refuse_storage(array, "the codec " + name);
  if (const char* library = missing_library_for(found->second))
    throw InputError("{} is compressed with {}, and this build has no {}. Install that, and build again",
                     array.folder.string(), name, library);
  array.codecs.push_back({found->second, integer_of(settings.value("elementsize", ZarrJson(4)))});
}

void read_version_2(const ZarrJson& json, ZarrArray& array) {
  array.chunk = last_three(json.at("chunks"), array);
  const auto dtype = json.at("dtype").get<std::string>();
  if (dtype.size() != 3) refuse_storage(array, "the type " + dtype);
  array.type = {dtype[1] == 'b' ? 'u' : dtype[1], Index{8} * (dtype[2] - '0')};
  array.is_big_endian = dtype[0] == '>';
  if (json.at("order") != "C") refuse_storage(array, "Fortran's order");
  for (const ZarrJson& filter : json.value("filters", ZarrJson())) add_codec(array, filter.at("id"), filter);
  if (const ZarrJson& compressor = json.at("compressor"); !compressor.is_null())
    add_codec(array, compressor.at("id"), compressor);
  array.separator = json.value("dimension_separator", ZarrJson()) == "/" ? '/' : '.';
}

void read_version_3(const ZarrJson& json, ZarrArray& array) {
  const auto settings_of = [](const ZarrJson& part) {
    return part.value("configuration", ZarrJson::object());
  };
  const auto name = json.at("data_type").get<std::string>();
  const std::size_t digits = lesser(name.find_first_of("123456789"), name.size());
  array.type =
      name == "bool" ? VoxelType{'u', 8} : VoxelType{name[0], std::strtoll(&name[digits], nullptr, 10)};
  array.chunk = last_three(settings_of(json.at("chunk_grid")).at("chunk_shape"), array);
  if (!json.value("storage_transformers", ZarrJson::array()).empty()) refuse_storage(array, "a transformer");
  ZarrJson codecs = json.at("codecs");
  if (codecs.size() == 1 && codecs[0].at("name") == "sharding_indexed") {
    const ZarrJson sharding = settings_of(codecs[0]);
    const Extent shard = array.shard.emplace(array.chunk);
    array.chunk = last_three(sharding.at("chunk_shape"), array);
    if (shard.planes % array.chunk.planes + shard.rows % array.chunk.rows +
            shard.columns % array.chunk.columns !=
        0)
      refuse_storage(array, "shards that cut through chunks");
    array.has_index_first = sharding.value("index_location", "end") == "start";
    for (const ZarrJson& codec : sharding.at("index_codecs")) {
      array.has_index_checksum = codec.at("name") == "crc32c";
      if (!array.has_index_checksum &&
          (codec.at("name") != "bytes" || settings_of(codec).value("endian", "") == "big"))
        refuse_storage(array, "an unusual index");
    }
    codecs = sharding.at("codecs");
  }
  for (const ZarrJson& codec : codecs) {
    const ZarrJson settings = settings_of(codec);
    if (codec.at("name") == "bytes") {
      array.is_big_endian = settings.value("endian", "") == "big";
    } else if (codec.at("name") != "transpose" ||
               !std::ranges::is_sorted(integers_of(settings.at("order")))) {
      add_codec(array, codec.at("name"), settings);
    }
  }
  const ZarrJson& keys = json.at("chunk_key_encoding");
  const bool is_as_in_version_2 = keys.at("name") == "v2";
  array.separator = settings_of(keys).value("separator", is_as_in_version_2 ? "." : "/") == "/" ? '/' : '.';
  if (!is_as_in_version_2) array.prefix = {'c', array.separator};
}

/// The name and the settings of the compressor of an array that Strata writes.
std::pair<const char*, ZarrJson> compressor_of(const ZarrArray& array) {
  const Codec codec = array.codecs.at(0).codec;
  if (codec == Codec::gzip) return {"gzip", {{"level", kCompressionLevel}}};
  if (codec == Codec::zstd)
    return {"zstd", array.shard ? ZarrJson{{"level", kCompressionLevel}, {"checksum", false}}
                                : ZarrJson{{"level", kCompressionLevel}}};
  ZarrJson settings{{"cname", "lz4"}, {"clevel", kCompressionLevel}, {"shuffle", 1}, {"blocksize", 0}};
  if (array.shard) settings.update({{"shuffle", "shuffle"}, {"typesize", array.type.bytes()}});
  return {"blosc", settings};
}

ZarrJson named(const char* name, const ZarrJson& settings) {
  return {{"name", name}, {"configuration", settings}};
}

}  // namespace

ZarrJson attributes_of(const fs::path& folder) {
  const ZarrJson newer = load_json(folder / kZarr3File);
  const ZarrJson found =
      newer.is_object() ? newer.value("attributes", ZarrJson()) : load_json(folder / ".zattrs");
  return found.is_object() ? found : ZarrJson::object();
}

bool is_zarr_array(const fs::path& folder) {
  return load_json(folder / kZarr3File).contains("shape") || identity_of(folder / ".zarray");
}

ZarrArray open_zarr_array(const fs::path& folder) {
  constexpr double kLargestChunkBytes = 1 << 30;
  const bool is_newer = identity_of(folder / kZarr3File).has_value();
  const fs::path file = folder / (is_newer ? kZarr3File : ".zarray");
  note_input(file, InputKind::pixels);  // an array that is written again has new metadata
  const ZarrJson json = load_json(file);
  ZarrArray array;
  array.folder = folder;
  array.extent = last_three(json.at("shape"), array);
  is_newer ? read_version_3(json, array) : read_version_2(json, array);
  for (std::size_t axis = 3; axis < json.at("shape").size(); ++axis) array.prefix += {'0', array.separator};
  const auto [kind, bits] = array.type;
  if ((kind != 'f' && kind != 'u' && kind != 'i') ||
      !(bits == 16 || bits == 32 || bits == 64 || (bits == 8 && kind != 'f')))
    refuse_storage(array, "samples that are neither integers nor floats");
  if (!can_decode(array.codecs)) refuse_storage(array, "one compressor on top of another");
  if (static_cast<double>(array.chunk.size()) * static_cast<double>(array.type.bytes()) >
          kLargestChunkBytes ||
      array.shard.value_or(array.chunk).size() / array.chunk.size() > (1 << 26))
    throw InputError("{} has chunks of over 1 GiB, or too many in a shard. Save it in other chunks",
                     folder.string());
  // A fill value that is text stands for NaN or an infinity.
  const ZarrJson fill = json.value("fill_value", ZarrJson());
  array.fill = fill.is_number()                  ? fill.get<double>()
               : fill.is_string() && kind == 'f' ? NAN
               : fill == true                    ? 1
                                                 : 0;
  return array;
}

void describe_zarr_array(const ZarrArray& array) {
  const auto [kind, bits] = array.type;
  if (!array.shard) {
    ZarrJson compressor;
    if (!array.codecs.empty()) {
      const auto [name, settings] = compressor_of(array);
      compressor["id"] = name;
      compressor.update(settings);
    }
    return save_json(array.folder / ".zarray",
                     {{"zarr_format", 2},
                      {"shape", listed(array.extent)},
                      {"chunks", listed(array.chunk)},
                      {"dtype", fmt::format("{}{}{}", bits == 8 ? '|' : '<', kind, bits / 8)},
                      {"compressor", compressor},
                      {"fill_value", 0},
                      {"order", "C"},
                      {"filters", nullptr},
                      {"dimension_separator", "/"}});
  }
  const ZarrJson plain = ZarrJson::array({named("bytes", {{"endian", "little"}})});
  ZarrJson codecs = plain;
  if (!array.codecs.empty()) codecs.push_back(std::apply(named, compressor_of(array)));
  const ZarrJson sharding{{"chunk_shape", listed(array.chunk)},
                          {"codecs", codecs},
                          {"index_codecs", plain},
                          {"index_location", "end"}};
  save_json(array.folder / kZarr3File,
            {{"zarr_format", 3},
             {"node_type", "array"},
             {"shape", listed(array.extent)},
             {"data_type", fmt::format("{}{}", kind == 'f' ? "float" : "uint", bits)},
             {"chunk_grid", named("regular", {{"chunk_shape", listed(*array.shard)}})},
             {"chunk_key_encoding", named("default", {{"separator", "/"}})},
             {"fill_value", 0},
             {"codecs", ZarrJson::array({named("sharding_indexed", sharding)})},
             {"dimension_names", {"z", "y", "x"}}});
}

void describe_zarr_group(const fs::path& folder, const ZarrJson& attributes, bool in_version_3) {
  if (in_version_3)
    return save_json(folder / kZarr3File,
                     {{"zarr_format", 3}, {"node_type", "group"}, {"attributes", attributes}});
  save_json(folder / ".zgroup", {{"zarr_format", 2}});
  save_json(folder / ".zattrs", attributes);
}

}  // namespace strata::internal
