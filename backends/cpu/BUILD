load("//bazel:defs.bzl", "runtime_library")

runtime_library(
    name = "factors",
    srcs = ["factors.cc"],
    hdrs = ["factors.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//ops",
        "//runtime/kernel",
    ],
)
