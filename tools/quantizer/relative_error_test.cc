#include "tools/quantizer/relative_error.h"

#include <gtest/gtest.h>

#include <cmath>

namespace linnet::quantizer {
namespace {

// Twenty rows of {sure, 0}, of which the first two have moved by 0.1.
double ErrorOfTwoRowsInTwenty(float sure) {
  const auto rows = [&](float moved) {
    std::vector<float> numbers;
    for (int row = 0; row < 20; ++row) {
      const float shift = row < 2 ? moved : 0;
      numbers.insert(numbers.end(), {sure * (1 - shift), sure * shift});
    }
    return Array(Shape{20, 2}, numbers);
  };
  RelativeError error;
  error.Add(rows(0), rows(0.1f));
  return error.value();
}

TEST(RelativeError, SureRowsOfProbabilitiesHideNothing) {
  EXPECT_NEAR(ErrorOfTwoRowsInTwenty(1), 0.2, 1e-6);
}

TEST(RelativeError, OnlyScoresGetTheLeastSpread) {
  const auto error_of = [](const std::vector<float>& expected, double least_spread) {
    std::vector<float> actual = expected;
    for (float& number : actual) number += 1e-3f;
    RelativeError error(least_spread);
    error.Add({Shape{2}, expected}, {Shape{2}, actual});
    return error.value();
  };
  EXPECT_NEAR(error_of({1e-3f, 1e-3f}, 0), 1, 1e-3);
  EXPECT_NEAR(error_of({1e-3f, 1e-3f}, 1), 1e-3, 1e-6);
  EXPECT_NEAR(error_of({1e-3f, -1e-3f}, 1), 1, 1e-3);
  EXPECT_NEAR(error_of({.5f, .5f}, 1), 2e-3, 1e-6);
}

TEST(RelativeError, OtherNumbersAllCount) {
  EXPECT_NEAR(ErrorOfTwoRowsInTwenty(2), 0.2 / std::sqrt(10), 1e-6);
}

}  // namespace
}  // namespace linnet::quantizer
