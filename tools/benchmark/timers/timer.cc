// Usage: timer c|cpp MODEL.lnt FOLDER THREADS. ../interfaces.py says what a timer does.
#include <linnet.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iostream>
#include <string>
#include <vector>

#include "runtime/api/linnet.h"
#include "runtime/threads/clock.h"
#include "tools/io/file.h"

namespace linnet {
namespace {

class ThroughCpp {
 public:
  ThroughCpp(const char* path, int threads)
      : session_(Check(Check(Model::Open(path)).CreateSession({.threads = threads}))) {}

  int inputs() const { return session_.input_count(); }
  int outputs() const { return session_.output_count(); }
  void* Input(int index) const { return session_.Input(index).data(); }
  std::string_view Output(int index) const {
    const Tensor output = session_.Output(index);
    return {static_cast<const char*>(output.data()), output.bytes()};
  }
  void Run() { Check(session_.Run()); }

 private:
  Session session_;
};

class ThroughC {
 public:
  ThroughC(const char* path, int threads) {
    const LinnetOptions options = {.struct_size = sizeof options, .threads = threads};
    LinnetModel* model;
    CheckC(LinnetModelOpen(path, &model));
    CheckC(LinnetSessionCreate(model, &options, &session_));
    LinnetModelClose(model);
  }
  ~ThroughC() { LinnetSessionClose(session_); }

  int inputs() const { return LinnetSessionInputCount(session_); }
  int outputs() const { return LinnetSessionOutputCount(session_); }
  void* Input(int index) const { return LinnetTensorData(LinnetSessionInput(session_, index)); }
  std::string_view Output(int index) const {
    const LinnetTensor* output = LinnetSessionOutput(session_, index);
    return {static_cast<const char*>(LinnetTensorData(output)), LinnetTensorBytes(output)};
  }
  void Run() { CheckC(LinnetSessionRun(session_)); }

 private:
  static void CheckC(LinnetStatus status) {
    if (status != LINNET_OK) throw Error(static_cast<StatusCode>(status), LinnetLastError());
  }

  LinnetSession* session_;
};

template <class Interface>
void Serve(Interface&& session, const std::string& folder) {
  std::vector<std::string> inputs(session.inputs()), outputs(session.outputs());
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = ParseFile(folder + "/" + std::to_string(i) + ".in",
                          [](std::string_view bytes) { return std::string(bytes); });
  }
  const auto frame = [&] {
    for (size_t i = 0; i < inputs.size(); ++i)
      inputs[i].copy(static_cast<char*>(session.Input(i)), inputs[i].size());
    session.Run();
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = session.Output(i);
  };
  frame();
  for (size_t i = 0; i < outputs.size(); ++i) {
    WriteFile(folder + "/" + std::to_string(i) + ".out", outputs[i]);
  }

  for (int copies, batches, frames; std::cin >> copies >> batches >> frames;) {
    double least = INFINITY;
    for (int batch = 0; batch < batches; ++batch) {
      least = std::min(least, SecondsFor([&] {
                         for (int i = 0; i < frames; ++i) copies ? frame() : session.Run();
                       }));
    }
    std::cout << least / frames << '\n';  // Reading flushes it.
  }
}

}  // namespace
}  // namespace linnet

int main(int argc, char** argv) {
  using namespace linnet;
  if (argc != 5) Fail(InvalidArgument("usage: timer c|cpp MODEL.lnt FOLDER THREADS"));
  const int threads = std::stoi(argv[4]);
  if (std::strcmp(argv[1], "c") == 0) {
    Serve(ThroughC(argv[2], threads), argv[3]);
  } else {
    Serve(ThroughCpp(argv[2], threads), argv[3]);
  }
}
