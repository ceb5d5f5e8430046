#pragma once

#include <ctime>

namespace linnet {

// Seconds on a clock that never goes back.
inline double Now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time;
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

template <class Work>
double SecondsFor(const Work& work) {
  const double start = Now();
  work();
  return Now() - start;
}

}  // namespace linnet
