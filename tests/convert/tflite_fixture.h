#pragma once

#include "tests/convert/conversion.h"
#include "tests/convert/tflite_writer.h"

namespace linnet {

class Tflite : public Conversion, protected TfliteWriter {
 protected:
  std::string Saved() { return folder.Write("model.tflite", Finish()); }
  Array ResultOf(int x, int y, const Array& input) {
    EndSubgraph({x}, {y});
    Session session = Opened(Saved());
    return RunSession(session, {input})[0];
  }
  int Reals(const Indices& shape, const std::vector<float>& elements) {
    return Constant({shape}, elements);
  }
};

}  // namespace linnet
