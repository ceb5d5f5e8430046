#include <algorithm>
#include <cstring>

#include "runtime/android/jni/bridge.h"

using namespace linnet::jni;

namespace {

// A bound buffer may be copied to itself.
void Copy(const LinnetTensor* tensor, bool write, void* memory, jint offset) {
  const size_t bytes = LinnetTensorBytes(tensor);
  void *ours = LinnetTensorData(tensor), *theirs = static_cast<char*>(memory) + offset;
  if (bytes > 0) std::memmove(write ? ours : theirs, write ? theirs : ours, bytes);
}

template <class T>
void Dequantize(const LinnetTensor* tensor, float* reals) {
  const auto* stored = static_cast<const T*>(LinnetTensorData(tensor));
  const float scale = LinnetTensorScale(tensor);
  const int zero_point = LinnetTensorZeroPoint(tensor);
  const size_t count = LinnetTensorBytes(tensor) / sizeof(T);
  std::transform(stored, stored + count, reals, [&](T q) { return scale * (q - zero_point); });
}

}  // namespace

LINNET_JNI(jbyteArray, name, jlong tensor) {
  return ToBytes(env, LinnetTensorName(AsTensor(tensor)));
}
LINNET_JNI(jint, type, jlong tensor) { return LinnetTensorType(AsTensor(tensor)); }
LINNET_JNI(jint, rank, jlong tensor) { return LinnetTensorRank(AsTensor(tensor)); }
LINNET_JNI(jint, dim, jlong tensor, jint axis) { return LinnetTensorDim(AsTensor(tensor), axis); }
LINNET_JNI(jfloat, scale, jlong tensor) { return LinnetTensorScale(AsTensor(tensor)); }
LINNET_JNI(jint, zeroPoint, jlong tensor) { return LinnetTensorZeroPoint(AsTensor(tensor)); }

LINNET_JNI(jlong, bytes, jlong tensor) {
  if (LinnetTensorData(AsTensor(tensor)) == nullptr) return -1;
  return static_cast<jlong>(LinnetTensorBytes(AsTensor(tensor)));
}

LINNET_JNI(jint, resize, jlong tensor, jintArray shape) {
  jint dims[LINNET_MAX_RANK];
  const jsize rank = env->GetArrayLength(shape);
  env->GetIntArrayRegion(shape, 0, std::min(rank, LINNET_MAX_RANK), dims);
  return LinnetTensorResize(AsTensor(tensor), dims, rank);
}

LINNET_JNI(jint, bind, jlong tensor, jobject buffer, jint capacity) {
  if (buffer == nullptr) return LinnetTensorBind(AsTensor(tensor), nullptr, 0);
  void* memory = env->GetDirectBufferAddress(buffer);
  return memory ? LinnetTensorBind(AsTensor(tensor), memory, capacity) : LINNET_JAVA(UNREADABLE);
}

// Between taking a critical array and releasing it, nothing may block or call the VM.
LINNET_JNI(void, copyArray, jlong tensor, jboolean write, jobject array, jint offset) {
  void* elements =
      Required(env, env->GetPrimitiveArrayCritical(static_cast<jarray>(array), nullptr));
  if (elements == nullptr) return;
  Copy(AsTensor(tensor), write, elements, offset);
  env->ReleasePrimitiveArrayCritical(static_cast<jarray>(array), elements, write ? JNI_ABORT : 0);
}

LINNET_JNI(void, dequantize, jlong handle, jfloatArray array) {
  auto* reals = static_cast<float*>(Required(env, env->GetPrimitiveArrayCritical(array, nullptr)));
  if (reals == nullptr) return;
  const LinnetTensor* tensor = AsTensor(handle);
  const LinnetType type = LinnetTensorType(tensor);
  if (type == LINNET_INT8) Dequantize<int8_t>(tensor, reals);
  if (type == LINNET_UINT8) Dequantize<uint8_t>(tensor, reals);
  if (type == LINNET_INT16) Dequantize<int16_t>(tensor, reals);
  env->ReleasePrimitiveArrayCritical(array, reals, 0);
}

LINNET_JNI(jint, copyBuffer, jlong tensor, jboolean write, jobject buffer, jint offset) {
  void* memory = env->GetDirectBufferAddress(buffer);
  if (memory == nullptr) return LINNET_JAVA(UNREADABLE);
  Copy(AsTensor(tensor), write, memory, offset);
  return LINNET_OK;
}
