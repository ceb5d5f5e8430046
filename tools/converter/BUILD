load("//bazel:defs.bzl", "HOST_ONLY", "tool_binary", "tool_library")

package(default_visibility = ["//:__subpackages__"])

tool_library(
    name = "converter",
    srcs = [
        "convert.cc",
        "source_format.cc",
    ],
    hdrs = [
        "convert.h",
        "source_format.h",
    ],
    target_compatible_with = HOST_ONLY,
    deps = [
        "//runtime/api",
        "//runtime/files",
        "//tools/format",
        "//tools/importers/common",
        "//tools/importers/onnx",
        "//tools/importers/paddle",
        "//tools/importers/tflite",
        "//tools/io",
        "//tools/io:format",
        "//tools/optimizer",
        "//tools/quantizer",
    ],
)

tool_library(
    name = "ops_page",
    srcs = ["ops_page.cc"],
    hdrs = ["ops_page.h"],
    deps = [
        "//:registry",
        "//tools/importers/onnx",
        "//tools/importers/paddle",
        "//tools/importers/tflite",
    ],
)

tool_binary(
    name = "write_ops_page",
    srcs = ["write_ops_page.cc"],
    deps = [":ops_page"],
)
