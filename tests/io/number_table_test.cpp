#include "io/number_table.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

#include "core/error.hpp"

namespace strata {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

NumberTable table_of(const std::string& text, Index columns) {
  struct TemporaryFile {
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / fmt::format("strata-table-{}.txt", getpid());
    ~TemporaryFile() { std::filesystem::remove(path); }
  } file;
  std::ofstream(file.path, std::ios::binary) << text;
  return read_number_table(file.path, columns, columns, "some numbers");
}

TEST(NumberTable, ReadsTheSameNumbersHoweverTheyWereSaved) {
  for (const char* text :
       {"1.5 -2\n3e1 4\n", "\uFEFF1.5,-2\r\n30,+4\r\n", "1.5\t-2\r30\t4", "1,5;-2\n;\n30;4;\n",
        "Scan 12, 2024-03-01\n\nx, y\n\"1.5\", \"-2\"\n\n,\n30, 4 # last\n",
        "# note\n  1.5   -2  \n30 4.\n\n"}) {
    EXPECT_EQ(table_of(text, 2), (NumberTable{{1.5, -2}, {30, 4}})) << text;
  }
}

TEST(NumberTable, ReadsAListFromOneLine) {
  EXPECT_EQ(table_of("angles\n0, 1.5, 3\n", 1), (NumberTable{{0}, {1.5}, {3}}));
}

TEST(NumberTable, NamesTheLineThatItCannotRead) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"0\n0,5\n1\n", "line 2"},  {"0.O\n1\n", "line 1"},         {"0\n1\nnan\n", "line 3"},
      {"0\n\nend\n", "line 3"},   {"title only\n", "no numbers"}, {"#N/A\n1\n", "line 1"},
      {"0\n#DIV/0!\n", "line 2"}, {"0\n,1\n", "line 2"},          {std::string("0\0\n\0", 4), "UTF-8"}};
  for (const auto& example : cases)
    EXPECT_THAT([&] { table_of(example.first, 1); }, ThrowsMessage<InputError>(HasSubstr(example.second)));
  EXPECT_THAT([] { table_of("1,2\n3,,4\n", 2); }, ThrowsMessage<InputError>(HasSubstr("line 2")));
}

}  // namespace
}  // namespace strata
