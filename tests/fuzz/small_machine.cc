#include "tests/fuzz/small_machine.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "runtime/base/allocator.h"

namespace linnet {
namespace {

constexpr size_t kLargestUncounted = 64 << 20;

thread_local size_t largest_allocation = SIZE_MAX;

}  // namespace

SmallMachine::SmallMachine() { largest_allocation = 2 << 20; }
SmallMachine::~SmallMachine() { largest_allocation = SIZE_MAX; }

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these names.
extern "C" {
decltype(posix_memalign) __real_posix_memalign;
decltype(mmap64) __real_mmap64;
void* __real__Znwm(size_t bytes);
[[gnu::weak]] decltype(__asan_poison_memory_region) __asan_poison_memory_region;

int __wrap_posix_memalign(void** memory, size_t alignment, size_t bytes) {
  return bytes > largest_allocation ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
}

// This is operator new.
void* __wrap__Znwm(size_t bytes) {
  if (bytes <= largest_allocation) return __real__Znwm(bytes);
  if (bytes <= kLargestUncounted) throw std::bad_alloc();
  std::fprintf(stderr, "a small file asks for %zu bytes, which no limit counts\n", bytes);
  std::abort();
}

// Lets AddressSanitizer see reads past a file's end, which the rest of its last page would hide.
void* __wrap_mmap64(void* address, size_t bytes, int protection, int flags, int fd,
                    off64_t offset) {
  void* pages = __real_mmap64(address, bytes, protection, flags, fd, offset);
  if (pages != MAP_FAILED && fd >= 0 && &__asan_poison_memory_region != nullptr) {
    __asan_poison_memory_region(static_cast<char*>(pages) + bytes,
                                RoundUp(bytes, getpagesize()) - bytes);
  }
  return pages;
}
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace linnet
