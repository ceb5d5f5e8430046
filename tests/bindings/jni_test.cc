// What a real VM cannot be made to do on demand: give null for an array, with or without throwing.
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "runtime/android/dev_linnet_Native.h"

namespace {

bool vm_throws;
std::vector<std::string> thrown;

template <class Pointer, class... Arguments>
Pointer Refuse(JNIEnv*, Arguments...) {
  if (vm_throws) thrown.emplace_back("java/lang/OutOfMemoryError");
  return nullptr;
}

// Any other function is null, so calling it fails the test.
JNINativeInterface_ ExhaustedVm() {
  JNINativeInterface_ vm = {};
  vm.NewByteArray = Refuse;
  vm.GetByteArrayElements = Refuse;
  vm.GetPrimitiveArrayCritical = Refuse;
  vm.ExceptionCheck = [](JNIEnv*) -> jboolean { return !thrown.empty(); };
  vm.FindClass = [](JNIEnv*, const char* name) {
    return reinterpret_cast<jclass>(const_cast<char*>(name));
  };
  vm.ThrowNew = [](JNIEnv*, jclass name, const char*) {
    thrown.emplace_back(reinterpret_cast<const char*>(name));
    return JNI_OK;
  };
  return vm;
}

TEST(Jni, AnArrayThatTheVmWithholdsLeavesOneOutOfMemoryError) {
  const JNINativeInterface_ vm = ExhaustedVm();
  JNIEnv env = {&vm};
  _jbyteArray bytes;
  _jfloatArray floats;
  const std::function<void()> calls[] = {
      [&] { Java_dev_linnet_Native_lastError(&env, nullptr); },
      [&] { Java_dev_linnet_Native_openPath(&env, nullptr, &bytes, nullptr); },
      [&] { Java_dev_linnet_Native_copyArray(&env, nullptr, 0, true, &bytes, 0); },
      [&] { Java_dev_linnet_Native_dequantize(&env, nullptr, 0, &floats); }};
  for (const bool throws : {false, true}) {
    vm_throws = throws;
    for (const auto& call : calls) {
      thrown.clear();
      call();
      EXPECT_EQ(thrown, std::vector<std::string>{"java/lang/OutOfMemoryError"}) << &call - calls;
    }
  }
}

}  // namespace
