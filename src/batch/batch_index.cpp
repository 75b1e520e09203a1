#include "batch/batch_index.hpp"

#include "core/text.hpp"
#include "io/report/html.hpp"
#include "output/run_outputs.hpp"

namespace strata::internal {
namespace {

std::string card_of(const Outcome& outcome, const std::filesystem::path& folder) {
  OutputConfig output;
  output.path = outcome.output;
  const std::filesystem::path report = RunOutputs::page_of(output);
  std::error_code absent;
  const bool has_report =
      outcome.status == ExitStatus::done && std::filesystem::is_regular_file(report, absent);
  const std::string icon = has_report ? icon_of_page(report) : "";
  std::string html = html_text(outcome.name);
  if (!icon.empty()) {
    html = fmt::format(R"(<a href="{}"><img alt="" src="{}">{}</a>)", link_to(report, folder),
                       html_text(icon), html);
  }
  std::string notes = status_text(outcome);
  if (!outcome.warnings.empty()) notes += ", with " + counted(count_of(outcome.warnings), "warning");
  if (!outcome.error.empty()) notes += ": " + outcome.error;
  const bool is_odd = outcome.status != ExitStatus::done || !outcome.warnings.empty();
  return fmt::format("<figure class=\"card\">{}<figcaption{}>{}</figcaption></figure>\n", html,
                     is_odd ? R"( class="warning")" : "", html_text(notes));
}

}  // namespace

std::string batch_index(const std::vector<Outcome>& outcomes, const std::filesystem::path& path) {
  std::string cards;
  for (const Outcome& outcome : outcomes) cards += card_of(outcome, folder_of(path));
  return html_page("A batch of " + counted(count_of(outcomes), "scan"), "",
                   "<div class=\"row\">\n" + cards + "</div>\n");
}

}  // namespace strata::internal
