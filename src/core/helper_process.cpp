#include "core/helper_process.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <span>

#include "core/error.hpp"

namespace strata::internal {
namespace {

constexpr char kAnswered = '+';
constexpr char kFailed = '-';

/// Calls `move`, which is like send() or recv(), until it has moved all `bytes`. Returns false if the other
/// end is closed.
template <class Byte, class Move>
bool move_all(int socket, std::span<Byte> bytes, Move move) {
  while (!bytes.empty()) {
    const ssize_t count = move(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes = bytes.subspan(count);
  }
  return true;
}

bool send_text(int socket, const std::string& text) {
  const std::size_t length = text.size();
  return move_all(socket, std::as_bytes(std::span(&length, 1)), send) &&
         move_all(socket, std::span(text), send);
}

bool receive_text(int socket, std::string& text) {
  std::size_t length = 0;
  if (!move_all(socket, std::as_writable_bytes(std::span(&length, 1)), recv)) return false;
  text.resize(length);
  return move_all(socket, std::span(text), recv);
}

[[noreturn]] void serve(int socket, const HelperProcess::Answer& answer) {
  // A signal to the whole job is for the parent to act on.
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) std::signal(number, SIG_IGN);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (std::string text; receive_text(socket, text);) {
    try {
      text = answer(text) + kAnswered;
    } catch (const std::exception& error) {
      text = std::string(error.what()) + kFailed;
    }
    if (!send_text(socket, text)) break;
  }
  _exit(0);
}

}  // namespace

HelperProcess::HelperProcess(const Answer& answer) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0 || (child_ = fork()) < 0)
    throw RunError("cannot start a process: {}", std::strerror(errno));
  close(ends.at(child_ == 0 ? 0 : 1));
  if (child_ == 0) serve(ends[1], answer);
  socket_ = ends[0];
}

HelperProcess::~HelperProcess() {
  shutdown(socket_, SHUT_RDWR);
  close(socket_);
  while (waitpid(child_, nullptr, 0) < 0 && errno == EINTR) continue;
}

std::string HelperProcess::ask(const std::string& question) const {
  std::string text;
  if (!send_text(socket_, question) || !receive_text(socket_, text))
    throw RunError("the process that opens the scans has died. Run again with <<resume>>");
  const char outcome = text.back();
  text.pop_back();
  if (outcome == kFailed) throw InputError("{}", text);
  return text;
}

}  // namespace strata::internal
