// Prints one core's multiply limit, in billions of multiply-adds a second: fp32, then int8.
#include <cstdio>

#include "runtime/base/cpu_features.h"
#include "tools/cli/multiply_limit.h"

int main() {
  using linnet::DType;
  const auto limit = [](DType type) {
    return 1e-9 * linnet::cli::MeasureMultiplyLimit(type, linnet::DetectCpuFeatures());
  };
  std::printf("%.0f,%.0f\n", limit(DType::kFloat32), limit(DType::kInt8));
}
