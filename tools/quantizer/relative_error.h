#pragma once

#include "tools/graph/array.h"

namespace linnet::quantizer {

// The root mean square of a sample's differences, averaged over the samples, over the standard
// deviation of all the expected numbers. Squaring across samples would let one odd sample decide.
// Of rows of probabilities only the worst tenth count: most of a recognizer's steps, or of a
// detector's anchors, are sure of nothing being there, and would hide the few that answer.
class RelativeError {
 public:
  // Numbers from 0 to 1, other than rows of probabilities, count as spread by at least this much.
  explicit RelativeError(double least_score_spread = 0) : least_score_spread_(least_score_spread) {}

  // Expected numbers that are not finite are left out. Any other such makes the error infinite.
  void Add(const Array& expected, const Array& actual);
  double value() const;

 private:
  double least_score_spread_;
  bool are_scores_ = true;
  double count_ = 0, sum_ = 0, squares_ = 0;  // Of the expected numbers.
  double samples_ = 0, differences_ = 0;
};

}  // namespace linnet::quantizer
