#pragma once

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cstdint>

#include "runtime/base/arena.h"
#include "runtime/base/function_ref.h"
#include "runtime/base/options.h"
#include "runtime/base/status.h"
#include "runtime/threads/topology.h"

namespace linnet {

// Workers that help the calling thread. One thread at a time may use a pool.
class ThreadPool {
 public:
  static constexpr int kMaxThreads = 64;

  // Makes a pool in `arena`. `threads` counts the caller, and 0 is the power mode's default. If the
  // system refuses a thread, the pool has fewer.
  static Result<ThreadPool*> Create(Arena& arena, int threads, PowerMode power,
                                    const Topology& topology = ReadTopology(kCpuFolder,
                                                                            AllowedCores()));

  ThreadPool() = default;
  ~ThreadPool();

  int threads() const { return threads_; }
  // Whether the cores that do most of the work are in-order ones.
  bool in_order_cores() const { return in_order_cores_; }
  // Whether the threads may run on cores of different speeds, so that work should be cut finer.
  bool uneven_cores() const { return uneven_cores_; }

  // Bracket a run. In between, workers spin while they wait, and the caller and the workers flush
  // denormals. Afterwards the workers sleep, and the caller's floating-point mode is as it was.
  void BeginRun();
  void EndRun();

  // Calls `part(index, thread)` for each index below `count`, and returns when all have ended.
  // Threads claim indices as they go, and one that has not woken yet is not waited for. `count`
  // must fit in 16 bits.
  void ForEach(int count, FunctionRef<void(int index, int thread)> part);

 private:
  struct alignas(kAlignment) Worker {
    // The parts that this thread starts on, so that it tends to meet the rows that are in its
    // cache: the next one in the low half, and their end in the high half. Others take what it
    // leaves.
    std::atomic<uint32_t> parts = 0;
    ThreadPool* pool = nullptr;
    pthread_t thread = {};
  };

  void Work(int thread);
  uint32_t AwaitJob(uint32_t last_job);
  void RunParts(int thread);
  void AnnounceJob();

  Worker* workers_ = nullptr;  // The first stands for the caller.
  int threads_ = 1;
  bool in_order_cores_ = false;
  bool uneven_cores_ = false;
  uint64_t bound_cores_ = 0;  // None when unbound.

  uintptr_t caller_float_mode_ = 0;
  cpu_set_t caller_cores_ = {};
  bool caller_bound_ = false;

  const FunctionRef<void(int, int)>* part_ = nullptr;
  alignas(kAlignment) std::atomic<uint32_t> job_ = 0;
  std::atomic<bool> running_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<int> priority_ = 0;
  std::atomic<int> sleepers_ = 0;
  alignas(kAlignment) std::atomic<int> unfinished_ = 0;
};

}  // namespace linnet
