#include "runtime/android/jni/bridge.h"

#include <cstring>

namespace linnet::jni {

jint Deliver(JNIEnv* env, LinnetStatus status, const void* pointer, jlongArray place) {
  const jlong handle = ToHandle(pointer);
  env->SetLongArrayRegion(place, 0, 1, &handle);
  return status;
}

void ThrowOutOfMemory(JNIEnv* env) {
  if (env->ExceptionCheck()) return;
  if (jclass error = env->FindClass("java/lang/OutOfMemoryError"))
    env->ThrowNew(error, "in Linnet");
}

jbyteArray ToBytes(JNIEnv* env, const char* text) {
  if (text == nullptr) return nullptr;
  const auto length = static_cast<jsize>(std::strlen(text));
  jbyteArray bytes = Required(env, env->NewByteArray(length));
  if (bytes != nullptr) {
    env->SetByteArrayRegion(bytes, 0, length, reinterpret_cast<const jbyte*>(text));
  }
  return bytes;
}

Text::Text(JNIEnv* env, jbyteArray array)
    : env_(env),
      array_(array),
      bytes_(array ? Required(env, env->GetByteArrayElements(array, nullptr)) : nullptr) {}

Text::~Text() {
  if (bytes_ != nullptr) env_->ReleaseByteArrayElements(array_, bytes_, JNI_ABORT);
}

}  // namespace linnet::jni

LINNET_JNI(jbyteArray, lastError) { return linnet::jni::ToBytes(env, LinnetLastError()); }
