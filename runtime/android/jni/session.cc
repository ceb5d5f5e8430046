#include <algorithm>
#include <cstdlib>

#include "runtime/android/jni/bridge.h"

using namespace linnet::jni;

namespace {

// Stops with an OutOfMemoryError pending if a text cannot be made.
void CopySteps(JNIEnv* env, const LinnetStep* steps, int count, jobjectArray texts,
               jdoubleArray seconds) {
  for (int index = 0, place = 0; index < count; ++index) {
    const LinnetStep& step = steps[index];
    env->SetDoubleArrayRegion(seconds, index, 1, &step.seconds);
    for (const char* text : {step.node, step.op, step.kernel}) {
      jbyteArray bytes = ToBytes(env, text);
      if (bytes == nullptr) return;
      env->SetObjectArrayElement(texts, place++, bytes);
      // A native method is promised only 16 local references.
      env->DeleteLocalRef(bytes);
    }
  }
}

}  // namespace

LINNET_JNI(jint, createSession, jlong model, jint target, jboolean require_target, jint threads,
           jint power, jint gpu_precision, jboolean profile, jbyteArray cache_folder,
           jbyteArray signature, jlong memory_budget, jlong share_with, jlongArray place) {
  const Text folder(env, cache_folder);
  if (folder.failed()) return LINNET_OUT_OF_MEMORY;
  const Text entry_point(env, signature);
  if (entry_point.failed()) return LINNET_OUT_OF_MEMORY;
  const LinnetOptions options = {
      .struct_size = sizeof options,
      .target = target,
      .require_target = require_target,
      .threads = threads,
      .power = power,
      .gpu_precision = gpu_precision,
      .profile = profile,
      .cache_folder = folder.get(),
      .signature = entry_point.get(),
      .memory_budget = static_cast<size_t>(std::min<uint64_t>(memory_budget, SIZE_MAX)),
      .share_with = AsSession(share_with)};
  LinnetSession* session;
  const LinnetStatus status = LinnetSessionCreate(AsModel(model), &options, &session);
  return Deliver(env, status, session, place);
}

LINNET_JNI(void, closeSession, jlong session) { LinnetSessionClose(AsSession(session)); }

LINNET_JNI(jlong, tensor, jlong session, jboolean input, jint index) {
  return ToHandle((input ? LinnetSessionInput : LinnetSessionOutput)(AsSession(session), index));
}

LINNET_JNI(jint, prepare, jlong session) { return LinnetSessionPrepare(AsSession(session)); }
LINNET_JNI(jint, run, jlong session) { return LinnetSessionRun(AsSession(session)); }
LINNET_JNI(void, cancel, jlong session) { LinnetSessionCancel(AsSession(session)); }

LINNET_JNI(jint, feed, jlong session, jlong output, jlong input) {
  return LinnetSessionFeed(AsSession(session), AsTensor(output), AsTensor(input));
}

LINNET_JNI(jint, resetState, jlong session) { return LinnetSessionResetState(AsSession(session)); }
LINNET_JNI(void, releaseMemory, jlong session) { LinnetSessionReleaseMemory(AsSession(session)); }
LINNET_JNI(jint, target, jlong session) { return LinnetSessionTarget(AsSession(session)); }
LINNET_JNI(jint, threads, jlong session) { return LinnetSessionThreads(AsSession(session)); }
LINNET_JNI(jlong, memoryUsed, jlong session) { return LinnetSessionMemoryUsed(AsSession(session)); }

LINNET_JNI(jbyteArray, fallbackReason, jlong session) {
  return ToBytes(env, LinnetSessionFallbackReason(AsSession(session)));
}

LINNET_JNI(jint, steps, jlong session, jobjectArray texts, jdoubleArray seconds,
           jintArray count_place) {
  const jsize capacity = env->GetArrayLength(seconds);
  auto* steps = static_cast<LinnetStep*>(std::calloc(std::max(capacity, 1), sizeof(LinnetStep)));
  if (Required(env, steps) == nullptr) return LINNET_OUT_OF_MEMORY;
  jint count = 0;
  const LinnetStatus status = LinnetSessionSteps(AsSession(session), steps, capacity, &count);
  env->SetIntArrayRegion(count_place, 0, 1, &count);
  CopySteps(env, steps, std::min(count, capacity), texts, seconds);
  std::free(steps);
  return status;
}
