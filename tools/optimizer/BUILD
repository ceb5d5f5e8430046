load("//bazel:defs.bzl", "linnet_test", "tool_library")

package(default_visibility = ["//:__subpackages__"])

tool_library(
    name = "optimizer",
    srcs = glob(
        [
            "*.cc",
            "rules/*",
        ],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//ops",
        "//runtime/api",
        "//runtime/base",
        "//runtime/graph",
        "//tools/graph",
        "//tools/graph:evaluator",
        "//tools/graph:layout",
    ],
)

tool_library(
    name = "testing",
    testonly = True,
    srcs = glob(["testing/*.cc"]),
    hdrs = glob(["testing/*.h"]),
    deps = [
        ":optimizer",
        "//ops",
        "//tools/graph",
    ],
)

linnet_test(
    name = "optimizer_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":optimizer",
        ":testing",
        "//:registry",
    ],
)
