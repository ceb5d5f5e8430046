#include "backends/cpu/float_conv/winograd_layer.h"

#include <utility>

LINNET_TIER_BEGIN
namespace {

// The share of the second-level cache for a chunk's transformed inputs, and the tiles that a chunk
// takes even so, to pay for transforming the weights.
constexpr int kInputBytes = (kVectorBytes == 64 ? 448 : 320) << 10;
constexpr int kLeastTiles = kVectorBytes == 64 || sizeof(Real) == 2 ? 28 : 16, kMostTiles = 56;

// The tiles in each of the fewest chunks of at most `most`.
int EvenShare(int count, int most, int multiple) {
  return std::min(
      {count, most, RoundUp(DivideRoundingUp(count, DivideRoundingUp(count, most)), multiple)});
}

int ChunkTiles(const WinogradTiles& tiles, const WinogradProduct& product, int count, int depth) {
  const int fitting = kInputBytes / (tiles.positions() * sizeof(Real)) / depth;
  const int most = std::clamp(fitting, kLeastTiles, kMostTiles);
  return EvenShare(count, most - most % product.tile_multiple, product.tile_multiple);
}

// Whether a chunk's inputs are gone from that cache once a panel of weights has passed through it.
bool Spills(const WinogradTiles& tiles, int count, int depth) {
  const int elements = tiles.positions() * count + 9 * kPanelWidth;
  return static_cast<float>(depth) * elements * sizeof(Real) > 1.25f * kInputBytes;
}

// Of a slice's taps, once narrow ones are widened.
ptrdiff_t WideTapStride(const WinogradProduct& product) {
  return PositionStride(product.slice_depth * kPanelWidth);
}

// Computes a run of one image's tiles.
class Chunk {
 public:
  Chunk(const WinogradLayer& layer, const Work& work, int image, Range rows, Range tiles)
      : layer_(layer),
        work_(work),
        transform_(*layer.tiles),
        image_(image),
        rows_(rows),
        tiles_(tiles) {
    const int tall = layer.y.output / transform_.height * layer.tile_columns;
    chunk_.tiles = tiles.size();
    chunk_.tall_tiles = std::clamp(tall - tiles.begin, 0, tiles.size());
    chunk_.weights = static_cast<Real*>(work.scratch);
    chunk_.inputs = chunk_.weights + layer.product->weight_elements;
    sums_ = chunk_.inputs + layer.input_elements;
  }

  void Compute() {
    TransformInputs();
    if (layer_.product->arrange != nullptr) layer_.product->arrange(layer_, chunk_);
    for (int panel = work_.panels.begin; panel < work_.panels.end; ++panel) {
      const int begin = panel * layer_.panel_channels;
      const int end = std::min(layer_.channels, begin + layer_.panel_channels);
      for (int first = begin; first < end; first += layer_.block_channels) {
        const Range block = {first, std::min(end, first + layer_.block_channels)};
        MultiplyBlock(block);
        TransformOutputs(block);
      }
      if (!layer_.epilogue.steps.empty()) Finish({begin, end});
    }
  }

 private:
  // Calls function(indices in the chunk, top, left) for its tiles in each row of them.
  template <class Function>
  LINNET_INLINE void ForEachRun(Function function) const {
    const int columns = layer_.tile_columns;
    int top = tiles_.begin / columns * transform_.height, column = tiles_.begin % columns;
    for (int index = 0; index < chunk_.tiles; top += transform_.height, column = 0) {
      const int end = std::min(chunk_.tiles, index + columns - column);
      function(Range{std::exchange(index, end), end}, top, column * transform_.width);
    }
  }
  int PixelAt(int row, int column) const {
    return (image_ * layer_.y.output + row) * layer_.width + column;
  }
  // The part of `range` that lies in `size` positions from `first`, counted from there.
  static Range Within(Range range, int first, int size) {
    return {std::clamp(range.begin - first, 0, size), std::clamp(range.end - first, 0, size)};
  }

  void TransformInputs() {
    const TensorRef& input = work_.inputs[0];
    const WindowAxis &y = layer_.y, &x = layer_.x;
    const ptrdiff_t stride = input.pixel_stride;
    ForEachRun([&](Range tiles, int top, int left) {
      top -= y.pad_begin;
      const TileRun run = {tiles, Within({0, y.input}, top, transform_.rows()), left - x.pad_begin,
                           x.input};
      transform_.input(input.as<Real>() + (image_ * y.input + top) * stride * x.input, stride, run,
                       layer_.depth, chunk_.inputs, layer_.input_layout);
    });
  }

  void MultiplyBlock(Range block) {
    const WinogradProduct& product = *layer_.product;
    const int depth = layer_.depth, width = product.slice_channels;
    const ptrdiff_t tap_stride = ptrdiff_t{depth} * kPanelWidth;
    const auto taps_at = [&](int channel, int k) {
      return layer_.weights.From(channel / kPanelWidth * 9 * tap_stride + k * kPanelWidth);
    };
    for (int k = 0; k < depth; k += product.slice_depth) {
      for (int first = block.begin; first < block.end; first += width) {
        const PanelWeights own = taps_at(first, k);
        const PanelWeights next = first + width < block.end ? taps_at(first + width, k)
                                  : k + product.slice_depth < depth
                                      ? taps_at(block.begin, k + product.slice_depth)
                                      : taps_at(block.end, 0);
        WinogradSlice slice = {{first, std::min(first + width, block.end)},
                               k,
                               std::min(product.slice_depth, depth - k),
                               own.wide,
                               tap_stride,
                               next.wide};
        if (own.narrow != nullptr) {
          Real* const room = sums_ + layer_.sum_elements;
          slice.taps = slice.next_taps = room;
          slice.tap_stride = WideTapStride(product);
          for (int tap = 0; tap < 9 * DivideRoundingUp(slice.channels.size(), kPanelWidth); ++tap) {
            Widen(own.narrow + tap * tap_stride, slice.depth * kPanelWidth,
                  next.narrow + tap * tap_stride, room + tap * slice.tap_stride);
          }
        }
        product.multiply(layer_, chunk_, slice,
                         sums_ + layer_.sum_layout.OfChannel(first - block.begin));
      }
    }
  }

  void TransformOutputs(Range block) {
    const Sink origin = layer_.SinkAt(work_, 0, block.begin);
    ForEachRun([&](Range tiles, int top, int left) {
      Sink sink = origin;
      sink.Advance(PixelAt(top, 0), 0);
      transform_.output(sums_, layer_.sum_layout, block.size(), layer_.bias + block.begin,
                        {tiles, Within(rows_, top, transform_.height), left, layer_.width}, sink);
    });
  }

  void Finish(Range channels) {
    ForEachRun([&](Range tiles, int top, int left) {
      const int pixels = std::min(layer_.width - left, tiles.size() * transform_.width);
      const Range rows = Within(rows_, top, transform_.height);
      for (int row = rows.begin; row < rows.end; ++row) {
        layer_.Finish(work_, {PixelAt(top + row, left), pixels, channels.begin, channels.size()});
      }
    });
  }

  const WinogradLayer& layer_;
  const Work& work_;
  const WinogradTiles& transform_;
  const int image_;
  const Range rows_, tiles_;
  WinogradChunk chunk_;
  Real* sums_;
};

void Run(const void* params, const Work& work) {
  const auto& layer = *static_cast<const WinogradLayer*>(params);
  const int height = layer.y.output, side = layer.tiles->height;
  for (int image = work.rows.begin / height; image * height < work.rows.end; ++image) {
    const Range rows = {std::max(0, work.rows.begin - image * height),
                        std::min(height, work.rows.end - image * height)};
    const int end = DivideRoundingUp(rows.end, side) * layer.tile_columns;
    for (int tile = rows.begin / side * layer.tile_columns; tile < end;) {
      const int count = EvenShare(end - tile, layer.chunk_tiles, layer.product->tile_multiple);
      Chunk(layer, work, image, rows, {tile, tile + count}).Compute();
      tile += count;
    }
  }
}

// Tiles are anchored at each image's origin and read whole, so that every cut gives the same bits.
Range TileInputRows(const void* params, int input, Range rows) {
  const auto& layer = *static_cast<const WinogradLayer*>(params);
  if (input != 0) return layer.InputRows(input, rows);
  const int height = layer.y.output, side = layer.tiles->height;
  const int last = (rows.end - 1) % height;
  return layer.InputRows(0, {rows.begin - rows.begin % height % side,
                             rows.end - 1 - last + std::min(height, RoundUp(last + 1, side))});
}

// Enough for any layout of so many tiles and channels.
ptrdiff_t ElementsOf(const WinogradTiles& tiles, int count, int channels) {
  return tiles.positions() * PositionStride(ptrdiff_t{RoundUp(count, TileLayout::kGroup)} *
                                            RoundUp(channels, kPanelWidth));
}

}  // namespace

float WinogradLayer::Cost(const KernelQuery& query, const WinogradTiles& tiles,
                          const WinogradProduct& product,
                          FunctionRef<float(int tiles)> chunk_cycles) {
  const auto& conv = query.As<Conv>();
  const auto [batch, y, x] = conv.Geometry(query);
  for (const WindowAxis& axis : {y, x}) {
    if (axis.kernel != 3 || axis.stride != 1 || axis.dilation != 1) return kNotApplicable;
  }
  if (conv.groups != 1 || !Supports(query, conv.epilogue)) return kNotApplicable;
  const int depth = query.in().shape.channels(), channels = query.out().shape.channels();
  const int count =
      DivideRoundingUp(y.output, tiles.height) * DivideRoundingUp(x.output, tiles.width);
  const int chunk = ChunkTiles(tiles, product, count, depth);
  const float positions = tiles.positions(), all = static_cast<float>(count) * batch;
  if (!ScratchFits(query, positions * chunk * depth)) return kNotApplicable;
  const float vectors =
      DivideRoundingUp(depth, kRealLanes) + DivideRoundingUp(channels, kRealLanes);
  const float spilled = kVectorBytes < 64 && Spills(tiles, chunk, depth)
                            ? positions * chunk * depth * sizeof(Real) * (1 + channels / 64.f)
                            : 0;
  return OverheadCycles(query, query, conv.epilogue) +
         VectorCycles(query, all * (positions * vectors * (4 + tiles.rows() * 0.7f) + 80)) +
         all / chunk * (chunk_cycles(chunk) + WeightCycles(spilled));
}

Result<Task> WinogradLayer::PrepareTask(const KernelQuery& query, const WinogradTiles& tiles,
                                        const WinogradProduct& product,
                                        KernelResources& resources) {
  const auto& conv = query.As<Conv>();
  auto& layer = *LINNET_ALLOCATED(resources.arena().New<WinogradLayer>());
  const auto [batch, y, x] = conv.Geometry(query);
  LINNET_TRY(layer.Prepare(query, query, conv.epilogue, &y, resources));
  layer.weights = LINNET_UNWRAP(PanelWeights::Of(query.in(kWeightsInput), 1, resources));
  layer.tiles = &tiles;
  layer.product = &product;
  layer.y = y;
  layer.x = x;
  layer.depth = query.in().shape.channels();
  const int tile_rows = DivideRoundingUp(y.output, tiles.height);
  layer.tile_columns = DivideRoundingUp(x.output, tiles.width);
  layer.chunk_tiles = ChunkTiles(tiles, product, tile_rows * layer.tile_columns, layer.depth);
  layer.input_elements = ElementsOf(tiles, layer.chunk_tiles, layer.depth);
  // Inputs that the cache cannot keep are read once for several blocks of weights.
  const bool spills = Spills(tiles, layer.chunk_tiles, layer.depth);
  const int wide = layer.chunk_tiles > 8 ? 64 : 128;
  layer.block_channels = spills ? wide - wide % kBlockChannels : kBlockChannels;
  layer.input_layout = product.lay_out(layer.chunk_tiles, layer.depth);
  layer.sum_layout = product.lay_out(layer.chunk_tiles, layer.block_channels);

  // A part of the grid should have enough tiles to pay for transforming the weights, but an even
  // share for each thread matters more. Each thread with panels of its own transforms the input.
  const int part_tiles = query.threads > 1 ? kLeastTiles / 2 : layer.chunk_tiles;
  const int step = std::max(1, part_tiles / layer.tile_columns);
  const bool rows_suffice = batch * DivideRoundingUp(tile_rows, step) >= 4 * query.threads;
  layer.panel_channels =
      RoundUp(DivideRoundingUp(layer.channels, rows_suffice ? 1 : query.threads), kPanelWidth);
  Task task = layer.MakeTask(query, Run, DivideRoundingUp(layer.channels, layer.panel_channels));
  task.row_step = step * tiles.height;
  task.input_rows = TileInputRows;
  task.in_place_inputs = layer.ReusableAddend(query);
  layer.sum_elements = ElementsOf(tiles, layer.chunk_tiles, layer.block_channels);
  const int wide_taps =
      layer.weights.narrow != nullptr ? 9 * product.slice_channels / kPanelWidth : 0;
  task.scratch_bytes = sizeof(Real) * (product.weight_elements + layer.input_elements +
                                       layer.sum_elements + wide_taps * WideTapStride(product));
  return task;
}

LINNET_TIER_END
