#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "backends/reference/call.h"
#include "ops/selection.h"
#include "runtime/base/vec.h"

// Non-maximum suppression, as ONNX and TFLite define it.
namespace linnet::reference {
namespace {

struct Box {
  float top, left, bottom, right;

  static Box Around(double y, double x, double height, double width) {
    return {static_cast<float>(y - height / 2), static_cast<float>(x - width / 2),
            static_cast<float>(y + height / 2), static_cast<float>(x + width / 2)};
  }
  float Area() const { return std::max(bottom - top, 0.f) * std::max(right - left, 0.f); }
};

float IntersectionOverUnion(const Box& a, const Box& b) {
  const float shared = Box{std::max(a.top, b.top), std::max(a.left, b.left),
                           std::min(a.bottom, b.bottom), std::min(a.right, b.right)}
                           .Area();
  return shared > 0 ? shared / (a.Area() + b.Area() - shared) : 0;
}

// Memory for each box.
struct Candidates {
  static constexpr uint64_t kBytesPerBox = sizeof(Box) + sizeof(float) + 2 * sizeof(int);

  Candidates(void* memory, int count)
      : count(count),
        boxes(static_cast<Box*>(memory)),
        scores(reinterpret_cast<float*>(boxes + count)),
        waiting(reinterpret_cast<int*>(scores + count)),
        order(waiting + count) {}

  // The boxes, best first, that score at least `least` and overlap no better one by too much.
  // Few boxes are ever looked at, so each is sorted and decoded only when its turn comes.
  std::span<const int> Suppress(float least, float overlap, int64_t limit,
                                FunctionRef<Box(int)> decode) const {
    int passed = 0, kept = 0;
    for (int box = 0; box < count; ++box) {
      if (scores[box] >= least) waiting[passed++] = box;
    }
    const auto worse = [&](int a, int b) {
      return scores[a] < scores[b] || (scores[a] == scores[b] && a > b);
    };
    std::make_heap(waiting, waiting + passed, worse);
    for (; passed > 0 && kept < limit; --passed) {
      const int box = waiting[0];
      std::pop_heap(waiting, waiting + passed, worse);
      boxes[box] = decode(box);
      const bool covered = std::any_of(order, order + kept, [&](int better) {
        return IntersectionOverUnion(boxes[better], boxes[box]) > overlap;
      });
      if (!covered) order[kept++] = box;
    }
    return std::span(order, kept);
  }

  int count;
  Box* boxes;
  float* scores;
  int* waiting;
  int* order;
};

Box OnnxBox(const View& boxes, int index, bool centered) {
  double n[4];
  boxes.LoadReals(index * 4, 1, 4, n);
  if (centered) return Box::Around(n[1], n[0], n[3], n[2]);
  return {static_cast<float>(std::min(n[0], n[2])), static_cast<float>(std::min(n[1], n[3])),
          static_cast<float>(std::max(n[0], n[2])), static_cast<float>(std::max(n[1], n[3]))};
}

Status RunNonMaxSuppression(const Operands& node, DynamicWork& work) {
  const View scores = View::Of(node.in(1));
  const int batch = scores.size() == 0 ? 0 : scores.shape()[0];
  const int classes = scores.shape()[1], count = batch == 0 ? 0 : scores.shape()[2];
  const int64_t limit = node.has(2) ? IntegerAt(node.in(2), 0) : 0;
  const float overlap = node.has(3) ? RealAt(node.in(3), 0) : 0;
  const float least = node.has(4) ? std::nextafterf(RealAt(node.in(4), 0), INFINITY) : -INFINITY;

  Vec<std::array<std::byte, Candidates::kBytesPerBox>> memory(work.allocator());
  LINNET_TRY(memory.Reserve(count));
  const Candidates candidates(memory.data(), count);
  Vec<std::array<int, 3>> picks(work.allocator());
  for (int image = 0; image < batch; ++image) {
    const auto decode = [&](int box) {
      return OnnxBox(View::Of(node.in(0)), image * count + box,
                     node.As<NonMaxSuppression>().center_boxes);
    };
    for (int label = 0; label < classes; ++label) {
      for (int box = 0; box < count; ++box) {
        candidates.scores[box] = scores.Real((image * classes + label) * count + box);
      }
      for (const int box : candidates.Suppress(least, overlap, limit, decode)) {
        LINNET_TRY(picks.Push({image, label, box}));
      }
    }
  }
  const View y = {&node.out(), LINNET_UNWRAP(work.AllocateOutput(0, {picks.size(), 3}))};
  for (int i = 0; i < picks.size() * 3; ++i) y.SetInteger(i, picks[i / 3][i % 3]);
  return {};
}

// Sixteen at a time, with the last sixteen overlapping those before.
template <class T>
T LargestOfMany(const T* numbers, int count, T least) {
  constexpr int kLanes = 16;
  using Lanes [[clang::ext_vector_type(kLanes)]] = T;
  Lanes best = least;
  for (int i = 0; i < count; i += kLanes) {
    Lanes x;
    std::memcpy(&x, numbers + std::min(i, count - kLanes), sizeof x);
    best = x > best ? x : best;
  }
  return __builtin_reduce_max(best);
}

// The largest of a box's scores, NaN aside. Finding these is nearly all of an SSD's
// post-processing.
double BestScore(const View& scores, int first, int count) {
  const Value& value = *scores.value;
  if (count >= 16 && value.type == DType::kFloat32) {
    return LargestOfMany(static_cast<const float*>(scores.data) + first, count, -INFINITY);
  }
  if (count >= 16 && IsByte(value.type) && value.quantization.channel_scales.empty()) {
    const uint8_t* bytes = static_cast<const uint8_t*>(scores.data) + first;
    const uint8_t best =
        value.type == DType::kUint8
            ? LargestOfMany<uint8_t>(bytes, count, 0)
            : LargestOfMany<int8_t>(reinterpret_cast<const int8_t*>(bytes), count, INT8_MIN);
    return LoadReal(value, &best, 0);
  }
  double best = -INFINITY;
  for (int i = 0; i < count; ++i) best = std::max(best, scores.Real(first + i));
  return best;
}

struct Detection {
  int box, label;
  float score;
};

class Detector {
 public:
  static uint64_t ScratchBytes(const Operands& node) {
    return Candidates::kBytesPerBox * node.in().shape[1] +
           uint64_t{sizeof(int)} * node.As<DetectionPostProcess>().classes +
           uint64_t{sizeof(Detection)} * (node.As<DetectionPostProcess>().max_detections + 1);
  }

  explicit Detector(const Call& call)
      : call_(call),
        op_(call.As<DetectionPostProcess>()),
        candidates_(call.scratch<void>(), call.in().shape[1]),
        labels_(candidates_.order + candidates_.count, op_.classes),
        best_(reinterpret_cast<Detection*>(labels_.data() + op_.classes)) {}

  void Run() const {
    for (int output = 0; output < 3; ++output) {
      const View y = call_.output(output);
      for (int i = 0, size = y.size(); i < size; ++i) y.SetReal(i, 0);
    }
    call_.output(3).SetReal(0, op_.per_class_nms ? DetectByClass() : DetectByBestClass());
  }

 private:
  Box Decode(int box) const {
    double code[4], anchor[4];
    call_.input(0).LoadReals(box * call_.in().shape[2], 1, 4, code);
    call_.input(2).LoadReals(box * 4, 1, 4, anchor);
    for (int i = 0; i < 4; ++i) code[i] /= op_.box_scales[i];
    return Box::Around(code[0] * anchor[2] + anchor[0], code[1] * anchor[3] + anchor[1],
                       std::exp(code[2]) * anchor[2], std::exp(code[3]) * anchor[3]);
  }

  std::span<const int> Suppress(int limit) const {
    return candidates_.Suppress(op_.score_threshold, op_.iou_threshold, limit,
                                [&](int box) { return Decode(box); });
  }

  // Past any score for the background.
  int FirstScore(int box) const { return (box + 1) * call_.in(1).shape[2] - op_.classes; }
  float Score(int box, int label) const { return call_.input(1).Real(FirstScore(box) + label); }

  void Write(int slot, const Detection& detection) const {
    const Box& box = candidates_.boxes[detection.box];
    int index = slot * 4;
    for (const float edge : {box.top, box.left, box.bottom, box.right}) {
      call_.output(0).SetReal(index++, edge);
    }
    call_.output(1).SetReal(slot, detection.label);
    call_.output(2).SetReal(slot, detection.score);
  }

  int DetectByBestClass() const {
    for (int box = 0; box < candidates_.count; ++box) {
      candidates_.scores[box] = BestScore(call_.input(1), FirstScore(box), op_.classes);
    }
    int found = 0;
    for (const int box : Suppress(op_.max_detections)) {
      std::iota(labels_.begin(), labels_.end(), 0);
      call_.input(1).Sort(labels_, FirstScore(box), 1, /*smallest_first=*/false);
      for (int k = 0; k < std::min(op_.classes, op_.max_classes_per_detection); ++k) {
        Write(found * op_.max_classes_per_detection + k, {box, labels_[k], Score(box, labels_[k])});
      }
      ++found;
    }
    return found;
  }

  int DetectByClass() const {
    int found = 0;
    for (int label = 0; label < op_.classes; ++label) {
      for (int box = 0; box < candidates_.count; ++box) candidates_.scores[box] = Score(box, label);
      for (const int box : Suppress(op_.detections_per_class)) {
        const float score = candidates_.scores[box];
        int slot = found;
        for (; slot > 0 && best_[slot - 1].score < score; --slot) best_[slot] = best_[slot - 1];
        best_[slot] = {box, label, score};
        found = std::min(found + 1, op_.max_detections);
      }
    }
    for (int slot = 0; slot < found; ++slot) Write(slot, best_[slot]);
    return found;
  }

  const Call& call_;
  const DetectionPostProcess& op_;
  const Candidates candidates_;
  const std::span<int> labels_;
  Detection* const best_;
};

Result<Task> PrepareDetection(const KernelQuery& query, KernelResources& resources) {
  return MakeTask(
      query, resources, +[](const Call& call) { Detector(call).Run(); }, 1,
      Detector::ScratchBytes(query));
}

}  // namespace

LINNET_REFERENCE_KERNEL(non_max_suppression, "NonMaxSuppression", Whole<RunNonMaxSuppression>);
LINNET_REFERENCE_KERNEL(detection_post_process, "DetectionPostProcess", PrepareDetection);

}  // namespace linnet::reference
