#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "runtime/base/cpu_features.h"
#include "runtime/kernel/registry.h"
#include "runtime/threads/clock.h"
#include "tools/cli/commands.h"
#include "tools/cli/inputs.h"
#include "tools/cli/json.h"
#include "tools/cli/profile.h"
#include "tools/cli/session.h"
#include "tools/cli/text.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace linnet::cli {
namespace {

constexpr double kWarmupSeconds = 0.05, kTimedSeconds = 0.3;
constexpr size_t kLeastRuns = 3, kMostRuns = 2000;
// tools/benchmark/armcycles models what lies between the closing of these descriptors.
constexpr int kBeginMark = -4242, kEndMark = -4243;

// RssAnon plus RssShmem.
double PrivateKib() {
  double total = 0;
  std::FILE* status = std::fopen("/proc/self/status", "re");
  if (status == nullptr) return total;
  for (char line[256]; std::fgets(line, sizeof line, status) != nullptr;) {
    const std::string_view text = line;
    if (text.starts_with("RssAnon:") || text.starts_with("RssShmem:")) {
      total += std::strtod(line + text.find(':') + 1, nullptr);
    }
  }
  std::fclose(status);
  return total;
}

// Memory that was freed but is still resident would be reused without being counted.
void ReturnFreedMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

// A process does this once, whatever its models, and then keeps the driver's context.
void StartDriver(const Options& options) {
  Allocator allocator;
  Arena arena(allocator);
  for (const DeviceFactory* factory : LinkedRegistry().devices) {
    if (factory->target != options.target) continue;
    const Result<Device*> device = factory->open(options, arena);
    if (device.ok()) std::fprintf(stderr, "linnet: running on %s\n", (*device)->name());
  }
}

double TimeRun(Session& session, bool mark) {
  if (mark) close(kBeginMark);
  const double seconds = SecondsFor([&] { Check(session.Run()); });
  if (mark) close(kEndMark);
  return seconds;
}

void SleepUntil(double time) {
  if (const double rest = time - Now(); rest > 0) usleep(static_cast<useconds_t>(1e6 * rest));
}

void WarmUp(Session& session, const BenchFlags& flags) {
  const double end = Now() + kWarmupSeconds;
  for (int run = 0; flags.warmup ? run < *flags.warmup : Now() < end; ++run) {
    TimeRun(session, flags.mark);
  }
}

// Fills the start of `times`, and drops the rest.
void TimeRuns(Session& session, const BenchFlags& flags, std::vector<double>& times,
              Profile& profile) {
  const double start = Now();
  size_t done = 0;
  while (done < times.size() &&
         (flags.runs || done < kLeastRuns || Now() < start + kTimedSeconds)) {
    times[done++] = TimeRun(session, flags.mark);
    if (flags.profile) profile.Record(session);
    if (flags.rate > 0) SleepUntil(start + static_cast<double>(done) / flags.rate);
  }
  times.resize(done);
}

}  // namespace

void BenchCommand(const BenchFlags& flags) {
  Options options = OptionsOf(flags);
  options.profile = flags.profile;
  std::vector<double> times(flags.runs.value_or(kMostRuns));

  const double driver = SecondsFor([&] { StartDriver(options); });
  // An app has its inputs already, so making them counts towards neither time nor memory.
  ReturnFreedMemory();
  double private_kib = -PrivateKib();
  double startup = -Now();
  const Model model = Check(Model::Open(flags.model.c_str()));
  startup += Now();
  private_kib += PrivateKib();
  const std::vector<Array> inputs = ReadOrMakeInputs(model.module(), flags);
  ReturnFreedMemory();
  private_kib -= PrivateKib();
  startup -= Now();
  Session session = Check(model.CreateSession(options));
  SetInputs(session, inputs);
  TimeRun(session, flags.mark);
  startup += Now();

  WarmUp(session, flags);
  Profile profile;
  double cpu = -Now(CLOCK_PROCESS_CPUTIME_ID);
  TimeRuns(session, flags, times, profile);
  cpu += Now(CLOCK_PROCESS_CPUTIME_ID);
  private_kib += PrivateKib();
  // Last, since it maps every page of the file.
  Check(model.VerifyChecksum().In("%s", flags.model.c_str()));

  std::sort(times.begin(), times.end());
  const size_t last = times.size() - 1;
  const auto runs = static_cast<double>(times.size());
  const Figures figures = {
      {"median_ms", 1e3 * (times[last / 2] + times[last - last / 2]) / 2},
      {"min_ms", 1e3 * times[0]},
      {"mean_ms", 1e3 * std::accumulate(times.begin(), times.end(), 0.0) / runs},
      {"p99_ms", 1e3 * times[last - times.size() / 100]},
      {"cpu_ms", 1e3 * cpu / runs},
      {"startup_ms", 1e3 * startup},
      {"driver_ms", 1e3 * driver},
      {"private_kib", private_kib},
      {"runs", runs},
      {"threads", session.threads()}};
  if (flags.json) return Print(BenchJson(figures, profile.steps()));
  if (flags.profile)
    profile.Print(session.threads(), DetectCpuFeatures() & options.cpu_feature_mask);
  for (const auto& [name, number] : figures) {
    Print(Format("%-12s %.*f", name, std::string_view(name).ends_with("_ms") ? 3 : 0, number));
  }
}

}  // namespace linnet::cli
