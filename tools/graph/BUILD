load("//bazel:defs.bzl", "tool_library")

package(default_visibility = ["//:__subpackages__"])

tool_library(
    name = "graph",
    srcs = [
        "array.cc",
        "builder.cc",
    ],
    hdrs = [
        "array.h",
        "builder.h",
        "error.h",
    ],
    deps = [
        "//ops",
        "//runtime/base",
        "//runtime/graph",
    ],
)

tool_library(
    name = "evaluator",
    srcs = ["evaluator.cc"],
    hdrs = ["evaluator.h"],
    deps = [
        ":graph",
        "//ops",
        "//runtime/api",
        "//runtime/executor",
    ],
)

tool_library(
    name = "layout",
    srcs = ["layout.cc"],
    hdrs = ["layout.h"],
    deps = [":graph"],
)
