#include "output/writers/stored_samples.hpp"

#include "core/threads.hpp"

namespace strata::internal {

std::span<const std::byte> samples_of(std::span<const float> values, const SampleCoding& coding,
                                      ByteBuffer& buffer) {
  if (coding.is_exact()) return std::as_bytes(values);
  coding.encode(values, buffer.resize(count_of(values) * coding.type.bytes()).data());
  return buffer.bytes();
}

void write_samples(SharedFile& file, Index offset, std::span<const float> values,
                   const SampleCoding& coding) {
  constexpr Index kPieceSamples = Index{1} << 19;
  if (coding.is_exact()) return file.write(offset, std::as_bytes(values));
  parallel_for_each(divide_up(count_of(values), kPieceSamples), [&](Index piece) {
    const Index first = piece * kPieceSamples;
    ByteBuffer buffer;
    file.write(
        offset + first * coding.type.bytes(),
        samples_of(values.subspan(first, lesser(kPieceSamples, count_of(values) - first)), coding, buffer));
  });
}

void read_samples(const File& file, Index offset, std::span<float> values, const SampleCoding& coding) {
  ByteBuffer buffer;
  file.read(offset, buffer.resize(count_of(values) * coding.type.bytes()));
  coding.decode(buffer.bytes().data(), values);
}

}  // namespace strata::internal
