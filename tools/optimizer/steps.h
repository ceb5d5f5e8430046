#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "ops/program.h"
#include "tools/optimizer/graph_view.h"

// The algebra of elementwise steps.
namespace linnet {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Steps whose `operand` is a ValueId, and not the index of a node's input.
using Steps = std::vector<Step>;

Steps StepsOf(const Program& program, const Node& node);
// Appends the operands to `inputs`, where those from `first_operand` on may serve already. Throws
// Error if there are too many steps.
Program ProgramOf(const Steps& steps, std::vector<ValueId>& inputs, size_t first_operand);

// The one spelling of a step that has several.
Step Canonical(const Step& step);

// Whether a small change of a step's input can cause a large one of its result.
bool HasJumps(const Step& step);

// a * x + b
struct Linear {
  float a = 1, b = 0;

  Linear Then(Linear next) const { return {a * next.a, b * next.a + next.b}; }
};
// The step as a linear function of x. For a division that is not exact.
std::optional<Linear> AsLinear(const Step& step);
// The same for each channel, where a step's operand may be a constant along the last axis.
std::optional<std::vector<Linear>> AsChannelLinear(const GraphView& graph, const Step& step,
                                                   const Shape& shape);
// Whether a constant broadcasts to the shape along its last axis alone.
bool IsPerChannel(const Value& operand, const Shape& shape);

struct Interval {
  float min = -kInfinity, max = kInfinity;
};
// The numbers that the value's encoding can hold.
Interval Representable(const Value& value);
// Bounds on the result of the steps, whatever goes into them.
Interval BoundsAfter(const Steps& steps);

// Follows `first` by `second`, in place of storing the value `between` them. If that is quantized,
// it no longer rounds, but it still clamps.
Steps Joined(Steps first, const Value& between, const Steps& second);

// Merges neighbouring steps, and drops those that do nothing to what is stored as `output`.
Steps Simplified(const Steps& steps, const Value& output);

}  // namespace linnet
