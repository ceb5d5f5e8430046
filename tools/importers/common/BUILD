load("//bazel:defs.bzl", "tool_library")

package(default_visibility = ["//:__subpackages__"])

tool_library(
    name = "common",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//ops",
        "//runtime/base",
        "//runtime/graph",
        "//tools/graph",
        "//tools/graph:evaluator",
        "//tools/graph:layout",
    ],
)
