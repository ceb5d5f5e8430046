#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "backends/opencl/driver/device_info.h"
#include "runtime/base/shape.h"

namespace linnet::opencl {

// Where a tensor lies in an RGBA image. A texel holds a slice: four channels of one pixel, with
// zeros past the last channel. Each slice is a rectangle of `width` by `rows`, and the slices lie
// below one another, or side by side if only that fits the device. The image may be larger.
struct ImageLayout {
  int32_t width, rows, channels;
  bool side_by_side = false;
  int32_t top = 0;

  // None if the tensor is empty or too large.
  static std::optional<ImageLayout> Of(const Shape& shape, const DeviceInfo& device) {
    if (shape.Elements() <= 0) return {};
    ImageLayout layout = {shape.width(), shape.rows(), shape.channels()};
    if (layout.image_width() * layout.image_height() > device.image_texels) return {};
    for (const bool side_by_side : {false, true}) {
      layout.side_by_side = side_by_side;
      if (layout.image_width() <= device.image_width &&
          layout.image_height() <= device.image_height) {
        return layout;
      }
    }
    return {};
  }

  int slices() const { return DivideRoundingUp(channels, 4); }
  size_t image_width() const { return side_by_side ? width * slices() : width; }
  size_t image_height() const { return side_by_side ? rows : rows * slices(); }

  // What kernels take beside the image; see tensor.cl.
  std::array<int32_t, 8> Argument() const {
    const int32_t step_x = side_by_side ? width : 0, step_y = side_by_side ? 0 : rows;
    return {width, rows, channels, slices(), step_x, step_y, top, -1 - step_x * slices()};
  }
};

}  // namespace linnet::opencl
