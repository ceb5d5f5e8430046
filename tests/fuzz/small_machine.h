#pragma once

namespace linnet {

// While one lives, large allocations fail. A valid model may describe gigabytes of constants, which
// would take all of a fuzzer's time. A vast one that comes from no Allocator is a finding, since it
// escapes the limits on memory.
class SmallMachine {
 public:
  SmallMachine();
  SmallMachine(const SmallMachine&) = delete;
  SmallMachine& operator=(const SmallMachine&) = delete;
  ~SmallMachine();
};

}  // namespace linnet
