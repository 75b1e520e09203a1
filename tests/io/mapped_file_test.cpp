#include "core/mapped_file.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include "tests/support/problems.hpp"

namespace strata::internal::testing {
namespace {

TEST(MappedFile, WritesPiecesAtAnyOffset) {
  if (access("/dev/shm", W_OK) != 0) GTEST_SKIP() << "no memory file system";
  const std::filesystem::path path = "/dev/shm/strata-test-" + std::to_string(getpid());
  std::vector<float> values = noise(9'000'001, 0);
  const auto bytes = std::as_bytes(std::span(values));
  File file(path, File::Mode::create);
  std::filesystem::resize_file(path, bytes.size());
  std::filesystem::remove(path);
  EXPECT_FALSE(MappedFile::suits(file, 4096));
  ASSERT_TRUE(MappedFile::suits(file, count_of(bytes)));
  MappedFile mapped(file, count_of(bytes));
  mapped.make_pages();
  for_each_piece({0, count_of(bytes)}, 7'000'003,
                 [&](Range piece) { mapped.write(piece.first, bytes.subspan(piece.first, piece.size())); });
  std::vector<float> stored(values.size());
  file.read(0, std::as_writable_bytes(std::span(stored)));
  EXPECT_TRUE(stored == values);
}

}  // namespace
}  // namespace strata::internal::testing
