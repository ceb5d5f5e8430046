#include "ops/resize.h"

#include <algorithm>

#include "ops/indexing.h"
#include "tools/importers/onnx/op_table.h"

namespace linnet::onnx {
namespace {

// Whether an entry of the scales or sizes is known to leave its axis as it is.
bool KeepsSize(const Lowering& g, ValueId target, int entry, int32_t dim) {
  if (IsFloat(g.type(target)))
    return g.is_constant(target) && g.Reals(target, "scales")[entry] == 1;
  const auto sizes = g.Elements(target);
  if (!sizes) return false;
  const Known& size = (*sizes)[entry];
  return dim < 0 ? size.symbol == dim : size.is_number() && size.number == dim;
}

// `target` has an entry for each of `axes`, and `region` may be kNoValue.
ValueId AddResize(Lowering& g, Resize op, ValueId x, const Integers& axes, ValueId target,
                  ValueId region) {
  const int rank = g.rank(x);
  op.axes = SortedAxes(axes, rank);
  const int64_t length = g.shape(target).Elements();
  if (op.axes.size() != axes.size() || g.rank(target) != 1 ||
      (length >= 0 && length != axes.size())) {
    Fail(InvalidModel("the scales or sizes do not fit the axes"));
  }
  Integers entry_of(rank, -1);
  for (size_t entry = 0; entry < axes.size(); ++entry) entry_of[Axis(axes[entry], rank)] = entry;

  // Kernels are tuned for the two axes of an image, so leave out the others where they stay.
  const bool can_drop = op.aspect == AspectPolicy::kStretch &&
                        op.coordinates < CoordinateMode::kTfHalfPixelForNearest;
  const auto stays = [&](int axis) {
    return entry_of[axis] < 0 ||
           (can_drop && KeepsSize(g, target, entry_of[axis], g.shape(x)[axis]));
  };
  const auto resizes_only = [&](int first) {
    return rank == 4 && entry_of[first] >= 0 && entry_of[first + 1] >= 0 && stays(0) &&
           stays(first == 2 ? 1 : 3);
  };
  const bool channels_first = resizes_only(2);
  if (channels_first || resizes_only(1)) op.axes = channels_first ? Axes{2, 3} : Axes{1, 2};

  Integers entries(op.axes.size());
  for (int i = 0; i < op.axes.size(); ++i) entries[i] = entry_of[op.axes[i]];
  const auto chosen = [&](ValueId list) { return g.Add(Gather{}, {list, g.AddIntegers(entries)}); };
  std::vector<ValueId> inputs = {channels_first ? ToChannelsLast(g, x) : x, chosen(target)};
  if (op.coordinates == CoordinateMode::kCropAndResize) {
    if (region == kNoValue) Fail(InvalidModel("roi is missing"));
    const std::vector<ValueId> halves = SplitEvenly(g, region, 0, 2);
    inputs.push_back(Join(g, {chosen(halves[0]), chosen(halves[1])}));
  }
  if (!channels_first) return g.Add(op, inputs);
  op.axes = {1, 2};
  return ToChannelsFirst(g, g.Add(op, inputs));
}

// Upsample, and Resize in opset 10, whose nearest mode rounds up where it shrinks.
void LowerEarlyResize(Call& call, bool may_shrink) {
  Lowering& g = call.g;
  const ValueId x = call.Stored();
  const std::vector<float> listed = call.Has(1) ? std::vector<float>() : call.Floats("scales");
  const ValueId scales =
      call.Has(1) ? call.In(1) : g.AddConstant(Shape{Narrow(listed.size())}, listed);
  const bool is_nearest = call.Choice("mode", {"nearest", "linear", "bilinear"}) == 0;
  Resize op = {.kind = is_nearest ? ResizeKind::kNearest : ResizeKind::kLinear,
               .coordinates = CoordinateMode::kAsymmetric,
               .nearest = NearestMode::kFloor};
  if (is_nearest && may_shrink) {
    const std::vector<float> factors = g.Reals(scales, "in opset 10, scales");
    const bool shrinks = std::ranges::any_of(factors, [](float factor) { return factor < 1; });
    if (shrinks && std::ranges::max(factors) > 1)
      Fail(Unsupported("in opset 10, growing and shrinking at once"));
    if (shrinks) op.nearest = NearestMode::kCeil;
  }
  call.Out(AddResize(g, op, x, Iota(0, g.rank(x)), scales, kNoValue));
}

void LowerResize(Call& call) {
  if (call.opset() < 11) return LowerEarlyResize(call, /*may_shrink=*/true);
  Lowering& g = call.g;
  // Each list of choices is in the order of its enum.
  const Resize op = {
      .kind = static_cast<ResizeKind>(call.Choice("mode", {"nearest", "linear", "cubic"})),
      .coordinates = static_cast<CoordinateMode>(
          call.Choice("coordinate_transformation_mode",
                      {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                       "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"})),
      .nearest = static_cast<NearestMode>(call.Choice(
          "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
      .aspect = static_cast<AspectPolicy>(
          call.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"})),
      .cubic_coefficient = call.Float("cubic_coeff_a", -0.75f),
      .extrapolation = call.Float("extrapolation_value", 0),
      .exclude_outside = call.Flag("exclude_outside"),
      .antialias = call.Flag("antialias")};
  const auto given = [&](int input) {
    return call.Has(input) && g.shape(call.In(input)).Elements() != 0 ? call.In(input) : kNoValue;
  };
  const ValueId scales = given(2), sizes = given(3);
  if ((scales == kNoValue) == (sizes == kNoValue))
    Fail(InvalidModel("it needs either scales or sizes"));
  // Where a scale gives a fractional size, ONNX's tests align the corners to that. PyTorch and ONNX
  // Runtime align them to the whole size, as the core op does and as exported models expect.
  if (op.coordinates == CoordinateMode::kAlignCorners && scales != kNoValue &&
      !g.is_constant(scales)) {
    Fail(Unsupported("with align_corners, scales must be a constant"));
  }
  const bool crops = op.coordinates == CoordinateMode::kCropAndResize;
  // The specification scales the region, and ONNX Runtime the whole input.
  if (crops && scales != kNoValue) Fail(Unsupported("tf_crop_and_resize needs sizes, not scales"));
  const ValueId x = crops ? call.In() : call.Stored();
  call.Out(AddResize(g, op, x, call.Ints("axes", Iota(0, g.rank(x))),
                     scales == kNoValue ? sizes : scales, given(1)));
}

constexpr OnnxOp kOps[] = {
    {"Resize", "Resize", LowerResize},
    {"Upsample", "Resize", [](Call& c) { LowerEarlyResize(c, /*may_shrink=*/false); }},
};

}  // namespace

OpFamily ResizeOps() { return kOps; }

}  // namespace linnet::onnx
