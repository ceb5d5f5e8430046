#include <sys/time.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/fuzz/targets.h"

// libFuzzer's entry points, for the target that LINNET_FUZZ_TARGET names.
namespace {

// libFuzzer's own limits count wall time, which says little on a busy machine.
constexpr itimerval kLongestInput = {.it_value = {.tv_sec = 10}};

const linnet::FuzzTarget* target = nullptr;

std::string_view TextOf(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer looks for this name.
const char* __ubsan_default_options() { return "halt_on_error=1:print_stacktrace=1"; }
// NOLINTNEXTLINE(bugprone-reserved-identifier): likewise.
const char* __asan_default_options() { return "handle_abort=1:quarantine_size_mb=64"; }

int LLVMFuzzerInitialize(int*, char***) {
  const char* name = std::getenv("LINNET_FUZZ_TARGET");
  const std::span<const linnet::FuzzTarget> targets = linnet::FuzzTargets();
  const auto found = std::ranges::find(targets, name ? name : "", &linnet::FuzzTarget::name);
  if (found == targets.end()) {
    std::fputs("LINNET_FUZZ_TARGET must name a target of tests/fuzz/targets.cc\n", stderr);
    std::exit(1);
  }
  target = &*found;
  // At the soft limit on CPU time, libFuzzer is asked to end as it would at its own limit.
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  std::signal(SIGPROF, [](int) { std::abort(); });
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  setitimer(ITIMER_PROF, &kLongestInput, nullptr);
  target->Accepts(TextOf(data, size));
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  linnet::Random random(seed);
  if (target->takes_any_bytes && random.OneIn(4)) return LLVMFuzzerMutate(data, size, capacity);
  return target->mutate(TextOf(data, size), random).copy(reinterpret_cast<char*>(data), capacity);
}
}
