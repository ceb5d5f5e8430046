#pragma once

#include <jni.h>
#include <linnet.h>

#include <cstdint>

// javac writes it from Native.java, so the compiler checks each function against its declaration.
#include "runtime/android/dev_linnet_Native.h"

// Defines a method of dev.linnet.Native. The VM finds it by name: a JNI_OnLoad would also run for
// each of the app's libraries that links this one and has none of its own.
#define LINNET_JNI(result, name, ...)                                \
  result Java_dev_linnet_Native_##name([[maybe_unused]] JNIEnv* env, \
                                       jclass __VA_OPT__(, ) __VA_ARGS__)
#define LINNET_JAVA(constant) dev_linnet_Native_##constant

namespace linnet::jni {

inline LinnetModel* AsModel(jlong handle) {
  return __builtin_bit_cast(LinnetModel*, static_cast<uintptr_t>(handle));
}
inline LinnetSession* AsSession(jlong handle) {
  return __builtin_bit_cast(LinnetSession*, static_cast<uintptr_t>(handle));
}
inline LinnetTensor* AsTensor(jlong handle) {
  return __builtin_bit_cast(LinnetTensor*, static_cast<uintptr_t>(handle));
}
inline jlong ToHandle(const void* pointer) {
  return static_cast<jlong>(reinterpret_cast<uintptr_t>(pointer));
}

// Puts the pointer in the first element of `place`, and passes the status on.
jint Deliver(JNIEnv* env, LinnetStatus status, const void* pointer, jlongArray place);

// Unless an exception is pending already.
void ThrowOutOfMemory(JNIEnv* env);

// Passes on what was just allocated or borrowed. If that is null, an OutOfMemoryError is then
// pending, and the native method must return. JNI lets the VM give null without throwing one.
template <class Pointer>
Pointer Required(JNIEnv* env, Pointer obtained) {
  if (obtained == nullptr) ThrowOutOfMemory(env);
  return obtained;
}

// Null for null text, or with an OutOfMemoryError pending.
jbyteArray ToBytes(JNIEnv* env, const char* text);

// Borrows the text in a byte array that ends in a zero, or in none.
class Text {
 public:
  Text(JNIEnv* env, jbyteArray array);
  Text(const Text&) = delete;
  ~Text();

  // Once it has, an exception is pending, and the native method must return.
  bool failed() const { return array_ != nullptr && bytes_ == nullptr; }
  const char* get() const { return reinterpret_cast<const char*>(bytes_); }

 private:
  JNIEnv* const env_;
  const jbyteArray array_;
  jbyte* const bytes_;
};

// The arguments of Native.setImage and Native.setBitmap that say what to do with the picture.
struct ImageRequest {
  jlong tensor;
  jintArray settings;
  jfloatArray normalization;
  jfloatArray to_image;
};

jint SetImage(JNIEnv* env, const LinnetImage& image, const ImageRequest& request);

}  // namespace linnet::jni
