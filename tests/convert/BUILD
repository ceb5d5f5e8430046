load("//bazel:defs.bzl", "HOST_ONLY", "linnet_test", "tool_library")

package(default_testonly = True)

tool_library(
    name = "writers",
    srcs = glob(["*_writer.cc"]),
    hdrs = glob(["*_writer.h"]),
    copts = ["-O0"],
    target_compatible_with = HOST_ONLY,
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//tools/importers/paddle:proto",
        "//tools/importers/tflite",
    ],
)

linnet_test(
    name = "convert_test",
    srcs = glob(["*_test.cc"]) + [
        "conversion.h",
        "tflite_fixture.h",
    ],
    data = ["//:docs/ops.md"],
    target_compatible_with = HOST_ONLY,
    deps = [
        ":writers",
        "//:registry",
        "//tests/files:support",
        "//tools/converter",
        "//tools/converter:ops_page",
        "//tools/graph:evaluator",
        "//tools/optimizer:testing",
    ],
)
