#pragma once

#include <cstdint>

#include "backends/opencl/driver/api.h"
#include "backends/opencl/driver/device_info.h"
#include "backends/opencl/driver/keyed_table.h"
#include "runtime/base/arena.h"

namespace linnet::opencl {

// The process's connection to the driver, with the programs built so far. Sessions share it, and it
// outlives them, because making it takes longer than all else in starting one.
class Context {
 public:
  static Result<Context*> Get();
  // For tests, while no session uses it: the next Get starts anew.
  static void Close();

  const Api& api() const { return api_; }
  const DeviceInfo& info() const { return info_; }
  cl_context handle() const { return context_.get(); }
  cl_device_id device() const { return info_.id; }

  // At low priority where the driver offers it, so that the screen keeps drawing.
  Result<Owned<cl_command_queue>> NewQueue(bool profile) const;

  // Null if no program of this key is built.
  cl_program FindProgram(uint64_t key);
  Result<cl_program> KeepProgram(uint64_t key, Owned<cl_program> program);

 private:
  Context() = default;
  Status Open();

  Allocator allocator_;
  Api api_ = {};
  DeviceInfo info_ = {};
  Owned<cl_context> context_;
  Arena arena_{allocator_};
  KeyedTable programs_{allocator_};
};

}  // namespace linnet::opencl
