#include "backends/cpu/simd/program.h"

#include <algorithm>
#include <utility>

LINNET_TIER_BEGIN
namespace {

using enum StepKind;

// A block of this many numbers goes through all the steps before the next begins.
constexpr int kBlockElements = 1024;

// One sweep over a block. Strides count elements from pixel to pixel.
struct Pass {
  int pixels, channels;
  const void* x;
  int x_stride;
  const void* y;
  int y_stride;
  void* to;
  int to_stride;

  // Makes one long pixel of pixels that adjoin.
  void Flatten() {
    if (x_stride != channels || y_stride != channels || to_stride != channels) return;
    channels *= std::exchange(pixels, 1);
  }
};

// Stores function(&x[i], &y[i]) at to[i], a vector at a time. For a short function, which a loop's
// own instructions would outweigh, it takes kTogether vectors as far as it can.
template <class From, int kTogether = 1, class Function>
LINNET_INLINE void Sweep(const Pass& pass, Function function) {
  const auto* x = static_cast<const From*>(pass.x);
  const auto* y = static_cast<const From*>(pass.y);
  using V = decltype(function(x, y));
  constexpr int kStep = kLanesOf<V>;
  auto* to = static_cast<LaneOf<V>*>(pass.to);
  const auto [pixels, channels, _x, x_stride, _y, y_stride, _to, to_stride] = pass;
  const ptrdiff_t together = kTogether > 1 ? channels - channels % (kTogether * kStep) : 0;
  LINNET_NO_UNROLL
  for (int pixel = 0; pixel < pixels; ++pixel, x += x_stride, y += y_stride, to += to_stride) {
    ptrdiff_t i = 0;
    LINNET_NO_UNROLL
    for (; i < together; i += kTogether * kStep) {
      V results[kTogether];
      LINNET_UNROLL
      for (int k = 0; k < kTogether; ++k)
        results[k] = function(x + i + k * kStep, y + i + k * kStep);
      LINNET_UNROLL
      for (int k = 0; k < kTogether; ++k) Store(to + i + k * kStep, results[k]);
    }
    if (kTogether > 1 && i == channels) continue;
    LINNET_NO_UNROLL
    for (;; i += kStep) {
      const V result = function(x + i, y + i);
      if (i + kStep >= channels) [[unlikely]] {
        StorePartial(to + i, result, channels - i);
        break;
      }
      Store(to + i, result);
    }
  }
}

constexpr int kShort = 4;

template <class T, int kTogether = 1, class Function>
LINNET_INLINE void Map(const Pass& pass, Function function) {
  Sweep<T, kTogether>(pass, [&](const T* x, const T* y) { return function(Load(x), Load(y)); });
}

// Map, for a long function of x alone. It takes four vectors at a time, whose instructions fill
// each other's waits: those of four pixels, or else neighbours in the one pixel.
template <class T, class Function>
LINNET_INLINE void MapInFours(Pass pass, Function function) {
  constexpr int kStep = kLanesOf<Vector<T>>;
  const bool flat = pass.pixels == 1;
  const ptrdiff_t x_gap = flat ? kStep : pass.x_stride, to_gap = flat ? kStep : pass.to_stride;
  const int step = flat ? 4 * kStep : kStep, channels = pass.channels / step * step;
  const int pixels = flat ? 1 : pass.pixels / 4 * 4;
  const T* const x = static_cast<const T*>(pass.x);
  T* const to = static_cast<T*>(pass.to);
  LINNET_NO_UNROLL
  for (ptrdiff_t pixel = 0; pixel < pixels; pixel += 4) {
    LINNET_NO_UNROLL
    for (ptrdiff_t i = 0; i < channels; i += step) {
      Vector<T> results[4];
      LINNET_UNROLL
      for (int k = 0; k < 4; ++k) results[k] = function(Load(x + (pixel + k) * x_gap + i));
      LINNET_UNROLL
      for (int k = 0; k < 4; ++k) Store(to + (pixel + k) * to_gap + i, results[k]);
    }
  }
  const Pass rests[] = {{pixels, pass.channels - channels, x + channels, pass.x_stride, x, 0,
                         to + channels, pass.to_stride},
                        {pass.pixels - pixels, pass.channels, x + pixels * x_gap, pass.x_stride, x,
                         0, to + pixels * to_gap, pass.to_stride}};
  LINNET_NO_UNROLL
  for (const Pass& rest : rests) {
    if (rest.channels > 0) Sweep<T>(rest, [&](const T* x, const T*) { return function(Load(x)); });
  }
}

template <class V>
LINNET_INLINE auto IsNan(V x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

// The steps that have an fp16 form.
template <class T>
bool RunCommonStep(const PlannedStep& step, const Pass& pass) {
  using V = Vector<T>;
  const V a = Splat<V>(step.a), b = Splat<V>(step.b);
  // clang-format off
  switch (step.kind) {
    case kAdd: Map<T, kShort>(pass, [](V x, V y) { return x + y; }); break;
    case kSub: Map<T, kShort>(pass, [](V x, V y) { return x - y; }); break;
    case kMul: Map<T, kShort>(pass, [](V x, V y) { return x * y; }); break;
    case kMin: Map<T>(pass, [](V x, V y) { return IsNan(x) ? x : Min(x, y); }); break;
    case kMax: Map<T>(pass, [](V x, V y) { return IsNan(x) ? x : Max(x, y); }); break;
    case kPrelu: Map<T, kShort>(pass, [](V x, V y) { return Prelu(x, y); }); break;
    case kClamp: Map<T, kShort>(pass, [&](V x, V) { return Clamp(x, a, b); }); break;
    case kAffine: Map<T, kShort>(pass, [&](V x, V) { return MulAdd(x, a, b); }); break;
    case kSigmoid: Map<T>(pass, [](V x, V) { return Sigmoid(x); }); break;
    case kSwish: MapInFours<T>(pass, [&](V x) { return Swish(x, a); }); break;
    case kHardSigmoid: Map<T>(pass, [&](V x, V) { return HardSigmoid(x, a, b); }); break;
    case kHardSwish: Map<T, kShort>(pass, [&](V x, V) { return HardSwish(x, a, b); }); break;
    default: return false;
  }
  // clang-format on
  return true;
}

void RunScalarStep(const PlannedStep& step, const Pass& pass) {
  for (ptrdiff_t pixel = 0; pixel < pass.pixels; ++pixel) {
    const float* x = static_cast<const float*>(pass.x) + pixel * pass.x_stride;
    const float* y = static_cast<const float*>(pass.y) + pixel * pass.y_stride;
    float* to = static_cast<float*>(pass.to) + pixel * pass.to_stride;
    for (int i = 0; i < pass.channels; ++i) {
      to[i] = step.unary != nullptr ? step.unary(x[i]) : step.binary(x[i], y[i]);
    }
  }
}

void RunStep(const PlannedStep& step, bool in_reals, const Pass& pass) {
  if (sizeof(Real) == 2 && in_reals && RunCommonStep<Real>(step, pass)) return;
  if (RunCommonStep<float>(step, pass)) return;
  using V = Floats;
  const V a = step.a;
  // clang-format off
  switch (step.kind) {
    case kDiv: return Map<float>(pass, [](V x, V y) { return x / y; });
    case kTanh: return Map<float>(pass, [](V x, V) { return Tanh(x); });
    case kGelu: return Map<float>(pass, [](V x, V) { return Gelu(x); });
    case kGeluTanh: return Map<float>(pass, [](V x, V) { return GeluTanh(x); });
    case kElu: return Map<float>(pass, [&](V x, V) { return Elu(x, a); });
    case kExp: return Map<float>(pass, [](V x, V) { return Exp(x); });
    case kErf: return Map<float>(pass, [](V x, V) { return Erf(x); });
    case kSqrt: return Map<float>(pass, [](V x, V) { return __builtin_elementwise_sqrt(x); });
    case kRsqrt: return Map<float>(pass, [](V x, V) { return 1.f / __builtin_elementwise_sqrt(x); });
    case kSquare: return Map<float>(pass, [](V x, V) { return x * x; });
    case kAbs: return Map<float>(pass, [](V x, V) { return Abs(x); });
    default: return RunScalarStep(step, pass);
  }
  // clang-format on
}

template <class T>
LINNET_INLINE void Dequantize(const Encoding& encoding, const Pass& pass) {
  const Floats zero_point = Splat(encoding.zero_point), scale = encoding.scale;
  Sweep<T, kShort>(pass,
                   [&](const T* x, const T*) { return (LoadFloats(x) - zero_point) * scale; });
}

// From `encoding` to floats.
void Decode(const Encoding& encoding, const Pass& pass) {
  switch (encoding.type) {
    case DType::kFloat32:
      return Map<float>(pass, [](Floats x, Floats) { return x; });
    case DType::kFloat16:
      return Sweep<Half, kShort>(pass, [](const Half* x, const Half*) { return LoadFloats(x); });
    case DType::kInt8:
      return Dequantize<int8_t>(encoding, pass);
    case DType::kUint8:
      return Dequantize<uint8_t>(encoding, pass);
    default:
      return Dequantize<int16_t>(encoding, pass);
  }
}

template <class T>
LINNET_INLINE void Quantize(const Encoding& encoding, const Pass& pass) {
  const Floats inverse = 1 / encoding.scale;
  const int32_t zero_point = encoding.zero_point;
  Map<float, kShort>(pass, [&](Floats x, Floats) { return RoundTo<T>(x * inverse, zero_point); });
}

// From floats to `encoding`.
void Encode(const Encoding& encoding, const Pass& pass) {
  switch (encoding.type) {
    case DType::kFloat32:
      return Decode(encoding, pass);
    case DType::kFloat16:
      return Map<float, kShort>(pass, [](Floats x, Floats) { return ToHalfBits(x); });
    case DType::kInt8:
      return Quantize<int8_t>(encoding, pass);
    case DType::kUint8:
      return Quantize<uint8_t>(encoding, pass);
    default:
      return Quantize<int16_t>(encoding, pass);
  }
}

TileView Advanced(TileView view, ptrdiff_t pixels, int channels) {
  view.data = static_cast<const char*>(view.data) +
              (pixels * view.pixel_stride + channels) * SizeOf(view.encoding.type);
  return view;
}

Pass PassOver(const Tile& tile, const TileView& x, const TileView& y, const TileView& to) {
  Pass pass = {tile.pixels,
               tile.channels,
               x.data,
               x.pixel_stride,
               y.data,
               y.pixel_stride,
               const_cast<void*>(to.data),
               to.pixel_stride};
  pass.Flatten();
  return pass;
}

// Takes one block of a tile through the steps, in float32 or else in fp16.
class Block {
 public:
  Block(const Work& work, const Tile& tile, bool in_fp16)
      : work_(work), tile_(tile), type_(in_fp16 ? DType::kFloat16 : DType::kFloat32) {}

  void Run(const ProgramPlan& plan, const TileView* values) {
    const TensorRef& tensor = work_.outputs[0];
    const TileView output =
        Advanced({tensor.data, tensor.pixel_stride, plan.output}, tile_.pixel, tile_.channel);
    const bool direct = plan.output.type == type_;
    TileView x = values != nullptr ? Decoded(*values, x_) : Fetch(plan.source, x_);
    // The steps write over x_, so one pixel in it cannot stand for all.
    if (x.data == x_ && x.pixel_stride == 0) {
      x = ViewOf(x_);
      for (int pixel = 1; pixel < tile_.pixels; ++pixel) {
        CopyPixel(x, const_cast<void*>(Advanced(x, pixel, 0).data));
      }
    }
    for (const PlannedStep& step : plan.steps) {
      const TileView y = !IsBinary(step.kind) ? x
                         : step.y.present()   ? Fetch(step.y, y_)
                                              : Repeated(step.a);
      const TileView to = direct && &step == &plan.steps.back() ? output : ViewOf(x_);
      const bool swapped = IsBinary(step.kind) && step.swapped;
      RunStep(step, type_ == DType::kFloat16,
              PassOver(tile_, swapped ? y : x, swapped ? x : y, to));
      x = to;
    }
    if (!direct || plan.steps.empty()) Encode(plan.output, PassOver(tile_, x, x, output));
  }

 private:
  TileView ViewOf(const float* buffer) const { return {buffer, tile_.channels, {type_}}; }

  // The view in the block's own type, converted into `buffer` if it has another.
  TileView Decoded(const TileView& view, float* buffer) const {
    if (view.encoding.type == type_) return view;
    TileView result = ViewOf(buffer);
    Pass pass = PassOver(tile_, view, view, result);
    if (view.pixel_stride == 0) {
      pass.pixels = 1;
      result.pixel_stride = 0;
    }
    type_ == DType::kFloat32 ? Decode(view.encoding, pass) : Encode(result.encoding, pass);
    return result;
  }

  // Writes a pixel that has one number in all channels, and may overrun it by a vector.
  void Fill(const void* pixel, float number) const {
    char* to = static_cast<char*>(const_cast<void*>(pixel));
    const Floats bits =
        type_ == DType::kFloat32 ? Splat(number) : BitCast<Floats>(Splat<Reals>(number));
    LINNET_NO_UNROLL
    for (size_t i = 0; i < tile_.channels * SizeOf(type_); i += kVectorBytes) {
      std::memcpy(to + i, &bits, kVectorBytes);
    }
  }

  TileView Repeated(float number) {
    Fill(y_, number);
    return {y_, 0, {type_}};
  }

  TileView Fetch(const ProgramOperand& operand, float* buffer) const {
    const TensorRef& input = work_.inputs[operand.input];
    const TileView whole = operand.constant != nullptr
                               ? TileView{operand.constant, operand.channels, operand.encoding}
                               : TileView{input.data, input.pixel_stride, operand.encoding};
    const bool same_for_all = operand.axes.empty();
    if (operand.has_channels && (operand.has_pixels || same_for_all)) {
      TileView view = Advanced(whole, same_for_all ? 0 : tile_.pixel, tile_.channel);
      if (same_for_all) view.pixel_stride = 0;
      return Decoded(view, buffer);
    }
    TileView result = ViewOf(buffer);
    for (int i = 0; i < (same_for_all ? 1 : tile_.pixels); ++i) {
      int pixel = operand.has_pixels ? tile_.pixel + i : 0;
      if (!operand.has_pixels) {
        for (const auto& axis : operand.axes) {
          pixel += (tile_.pixel + i) / axis.divisor % axis.extent * axis.pixels;
        }
      }
      const void* to = Advanced(result, i, 0).data;
      if (operand.has_channels) {
        CopyPixel(Advanced(whole, pixel, tile_.channel), const_cast<void*>(to));
      } else {
        Fill(to, LoadDecoded(whole.encoding, Advanced(whole, pixel, 0).data, 0)[0]);
      }
    }
    if (same_for_all) result.pixel_stride = 0;
    return result;
  }

  void CopyPixel(const TileView& from, void* to) const {
    const Pass pass = {1, tile_.channels, from.data, 0, from.data, 0, to, 0};
    if (from.encoding.type == type_) {
      std::memcpy(to, from.data, tile_.channels * SizeOf(type_));
    } else {
      type_ == DType::kFloat32 ? Decode(from.encoding, pass) : Encode({type_}, pass);
    }
  }

  const Work& work_;
  const Tile tile_;
  const DType type_;
  alignas(kAlignment) float x_[kBlockElements + kLanes];
  alignas(kAlignment) float y_[kBlockElements + kLanes];
};

void RunBlocks(const ProgramPlan& plan, const Work& work, const Tile& tile,
               const TileView* values) {
  const bool in_fp16 = sizeof(Real) == 2 && plan.all_fp16 &&
                       (values == nullptr || values->encoding.type == DType::kFloat16);
  for (int channel = 0; channel < tile.channels; channel += kBlockElements) {
    const int channels = std::min(kBlockElements, tile.channels - channel);
    const int step = kBlockElements / channels;
    for (int pixel = 0; pixel < tile.pixels; pixel += step) {
      const int pixels = std::min(step, tile.pixels - pixel);
      Block block(work, {tile.pixel + pixel, pixels, tile.channel + channel, channels}, in_fp16);
      const TileView part = values != nullptr ? Advanced(*values, pixel, channel) : TileView{};
      block.Run(plan, values != nullptr ? &part : nullptr);
    }
  }
}

}  // namespace

void RunEpilogue(const ProgramPlan& plan, const Work& work, const Tile& tile,
                 const TileView& values) {
  // A lone activation that changes no type needs no blocks.
  const DType type = plan.output.type;
  if (plan.steps.size() == 1 && !IsBinary(plan.steps[0].kind) && values.encoding.type == type &&
      (type == DType::kFloat32 || (sizeof(Real) == 2 && plan.all_fp16))) {
    const TensorRef& tensor = work.outputs[0];
    const TileView to =
        Advanced({tensor.data, tensor.pixel_stride, plan.output}, tile.pixel, tile.channel);
    return RunStep(plan.steps[0], type != DType::kFloat32, PassOver(tile, values, values, to));
  }
  RunBlocks(plan, work, tile, &values);
}

void RunProgram(const ProgramPlan& plan, const Work& work, const Tile& tile) {
  RunBlocks(plan, work, tile, nullptr);
}

LINNET_TIER_END
