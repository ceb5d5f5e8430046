// Drivers that are missing, limited, failing or wrong, and the cache folder.
#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "backends/opencl/driver/context.h"
#include "ops/reduction.h"
#include "tests/opencl/support.h"

namespace linnet::opencl {
namespace {

class Drivers : public testing::Test {
 protected:
  Drivers() {
    net_.Output(net_.Conv(net_.Conv(net_.Input({1, 6, 6, 3}), 40, 3, {kRelu6}), 4, 1));
    std::filesystem::remove_all(folder_);
    options_.require_target = false;
    Restart();
  }
  ~Drivers() override { Restart(); }

  // Expects right results, and gives the reason for which they came from the CPU, if they did.
  std::string RunModel() {
    Session session = Check(net_.Open().CreateSession(options_));
    net_.ExpectResultsOf(session);
    EXPECT_EQ(session.target() == Target::kGpu, *session.fallback_reason() == 0);
    return session.fallback_reason();
  }
  void ExpectFallback(const char* cause) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, RunModel());
    Options required = options_;
    required.require_target = true;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, cause,
                        net_.Open().CreateSession(required).status().message());
  }
  // Fails the first call of a session's life, then the second, and so on.
  void FailEachCall() {
    EXPECT_EQ(RunModel(), "");
    const int objects = Driver().live_objects;
    int fallbacks = 0;
    for (int call = 1; call <= Driver().calls; ++call) {
      std::filesystem::remove_all(folder_);
      Driver().calls = 0;
      Driver().failing_call = call;
      fallbacks += !RunModel().empty();
      ASSERT_EQ(Driver().live_objects, objects) << call;
      if (Driver().calls >= call) Driver().calls = call + 1;
    }
    // Only the wait with which a session ends may fail unnoticed, and the check has a session too.
    EXPECT_GE(fallbacks, Driver().calls - 2);
  }

  Net net_;
  Options options_ = OnGpu();
  const std::string folder_ = testing::TempDir() + "gpu_cache";
};

TEST_F(Drivers, AMissingLibraryLeavesTheCpu) {
  const std::string library = std::getenv("LINNET_OPENCL_LIBRARY");
  setenv("LINNET_OPENCL_LIBRARY", "libmissing.so", 1);
  ExpectFallback("cannot load libmissing.so");
  setenv("LINNET_OPENCL_LIBRARY", "libm.so.6", 1);
  ExpectFallback("lacks clGetPlatformIDs");
  setenv("LINNET_OPENCL_LIBRARY", library.c_str(), 1);
}

TEST_F(Drivers, FailuresAreNamed) {
  const std::pair<const char*, const char*> failures[] = {
      {"GetPlatformIDs", "no device"},
      {"BuildProgram", "cannot build the kernel upload"},
      {"CreateImage", "clCreateImage failed with error -4 (out of memory)"}};
  for (const auto& [function, cause] : failures) {
    Driver().failing_function = function;
    ExpectFallback(cause);
  }
}

TEST_F(Drivers, ADeviceThatLacksAnOptionalFeatureIsRefusedByName) {
  const std::pair<cl_device_info, const char*> lacks[] = {
      {CL_DEVICE_AVAILABLE, "is not available"},
      {CL_DEVICE_IMAGE_SUPPORT, "has no images"},
      {CL_DEVICE_COMPILER_AVAILABLE, "has no compiler"},
      {CL_DEVICE_ENDIAN_LITTLE, "is big-endian"},
      {CL_DEVICE_SINGLE_FP_CONFIG, "has no infinities"}};
  for (const auto& [query, cause] : lacks) {
    Restart({.zeroed_query = query});
    ExpectFallback(cause);
  }
}

TEST_F(Drivers, HalvesAreMultipliedOnlyWhereTheyRoundToTheNearest) {
  const auto has_fp16 = [](const Faults& faults) {
    Restart(faults);
    return Check(Context::Get())->info().has_fp16;
  };
  constexpr cl_device_info kHalfFpConfig = 0x1033;
  EXPECT_TRUE(has_fp16({.extensions = "cl_khr_fp16_other cl_khr_fp16 cl_khr_icd"}));
  EXPECT_FALSE(has_fp16({.extensions = "cl_khr_fp16_other"}));
  EXPECT_FALSE(has_fp16({.extensions = "cl_khr_fp16", .zeroed_query = kHalfFpConfig}));
}

TEST_F(Drivers, AnyCallThatOpensTheContextMayFail) {
  ASSERT_TRUE(Context::Get().ok());
  for (int call = Driver().calls; call > 0; --call) {
    Restart({.failing_call = call});
    const Result<Context*> context = Context::Get();
    // The search for a GPU goes on to devices of any kind.
    EXPECT_EQ(Driver().live_objects, context.ok()) << call;
    EXPECT_TRUE(Context::Get().ok());
  }
}

TEST_F(Drivers, AnyCallOfASessionMayFail) { FailEachCall(); }

TEST_F(Drivers, AnyCallThatTunesChecksOrProfilesMayFail) {
  Restart({.is_gpu = true, .group_limit = 2});
  options_.cache_folder = folder_.c_str();
  options_.profile = true;
  FailEachCall();
}

TEST_F(Drivers, AProgramThatCannotBeSavedStillRuns) {
  options_.cache_folder = folder_.c_str();
  Driver().failing_function = "GetProgramInfo";
  EXPECT_EQ(RunModel(), "");
}

TEST_F(Drivers, TheHostWaitsForAnUploadBeforeItReusesTheMemory) {
  Net net;
  const ValueId x = net.Input({1, 4, 4, 8});
  const ValueId first = net.Conv(net.builder.Add(CumSum{1}, {x}), 8, 1);
  net.Output(net.Conv(net.builder.Add(CumSum{2}, {x}), 8, 1, {kResidual}, {first}));
  Driver().delays_writes = true;
  EXPECT_EQ(net.Check(), "cpu upload conv cpu upload conv download");
}

TEST_F(Drivers, TensorsPastTheImageLimitAreTurnedOrLeftToTheCpu) {
  Restart({.image_limit = 32});
  Net net;
  const ValueId narrow = net.Conv(net.Input({1, 20, 3, 4}), 18, 3);
  const ValueId large = net.Conv(net.Conv(narrow, 8, 3), 64, 1);
  net.Output(net.Conv(net.Conv(large, 4, 1), 4, 1));
  EXPECT_EQ(net.Check(), "upload conv conv download cpu cpu upload conv download");
}

TEST_F(Drivers, NoImageOutgrowsTheLargestAllocation) {
  Restart({.object_limit = 16 * 100});
  Net large;
  large.Output(large.Conv(large.Conv(large.Conv(large.Input({1, 8, 8, 4}), 4, 1), 8, 1), 4, 1));
  EXPECT_EQ(large.Check(), "upload conv download cpu cpu");

  // One image for tensors of both proportions would have 108 texels.
  Net shared;
  for (const Shape& shape : {Shape{1, 8, 12, 4}, Shape{1, 9, 11, 4}}) {
    shared.Output(shared.Conv(shared.Input(shape), 4, 1));
  }
  EXPECT_EQ(shared.Check(), "upload conv download upload conv download");
}

TEST_F(Drivers, TuningKeepsWithinTheLimitsAndIsDoneOnce) {
  options_.cache_folder = folder_.c_str();
  Restart({.is_gpu = true, .group_limit = 32});
  EXPECT_EQ(RunModel(), "");
  EXPECT_GT(Driver().launches, 20);
  EXPECT_LE(Driver().most_group_items, 32);
  EXPECT_LE(Driver().most_local_bytes, 16 << 10);

  Restart({.is_gpu = true, .group_limit = 32});
  EXPECT_EQ(RunModel(), "");
  EXPECT_EQ(Driver().launches, 4);
  EXPECT_EQ(Driver().compilations, 0);
}

TEST_F(Drivers, ADamagedOrStaleCacheIsRebuilt) {
  options_.cache_folder = folder_.c_str();
  EXPECT_EQ(RunModel(), "");
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    std::fstream(entry.path()).seekp(entry.file_size() / 2) << "damage";
  }
  for (const Faults& faults : {Faults{}, Faults{.has_other_version = true},
                               Faults{.failing_function = "CreateProgramWithBinary"}}) {
    Restart(faults);
    EXPECT_EQ(RunModel(), "");
    EXPECT_EQ(Driver().compilations, 2);
  }
}

TEST_F(Drivers, WrongResultsAreRememberedUntilTheDriverChanges) {
  options_.cache_folder = folder_.c_str();
  Driver().corrupts_downloads = true;
  ExpectFallback("differ from the CPU's");
  Restart();
  ExpectFallback("differ from the CPU's");
  EXPECT_EQ(Driver().launches, 0);
  Restart({.has_other_version = true});
  EXPECT_EQ(RunModel(), "");
}

TEST_F(Drivers, AModelThatMagnifiesRoundingIsNotTakenForAFault) {
  // The last bits of the products decide the sines.
  Net net;
  const Program steps = {Step::Unary(StepKind::kAffine, 1e4, 0), Step::Unary(StepKind::kSin)};
  net.Output(net.Conv(net.Input({1, 8, 8, 8}), 8, 3, steps));
  Options options = OnGpu(GpuPrecision::kFp16Storage);
  options.cache_folder = folder_.c_str();
  EXPECT_STREQ(net.Open().CreateSession(options).status().message(), "");
}

TEST_F(Drivers, ACrashIsNotRepeated) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  options_.cache_folder = folder_.c_str();
  Driver().crashes_on_launch = true;
  EXPECT_EXIT(RunModel(), testing::KilledBySignal(SIGKILL), "");
  ExpectFallback("an earlier process died");
}

}  // namespace
}  // namespace linnet::opencl
