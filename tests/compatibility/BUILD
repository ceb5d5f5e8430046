load("//bazel:defs.bzl", "linnet_test", "tool_binary", "tool_library")

package(default_testonly = True)

tool_library(
    name = "record",
    srcs = ["record.cc"],
    hdrs = ["record.h"],
    copts = ["-O0"],
    deps = ["//tools/graph"],
)

tool_library(
    name = "features",
    srcs = ["features.cc"],
    hdrs = ["features.h"],
    copts = ["-O0"],
    deps = [
        "//ops",
        "//runtime/kernel",
        "//tools/format",
    ],
)

linnet_test(
    name = "old_files_test",
    srcs = ["old_files_test.cc"],
    data = glob(["v*/*"]),
    deps = [
        ":features",
        ":record",
        "//:registry",
        "//tests/reliability:samples",
    ],
)

# Writes the files of a new version, into a new folder. Released ones never change.
tool_binary(
    name = "write_files",
    srcs = ["write_files.cc"],
    copts = ["-O0"],
    deps = [
        ":features",
        ":record",
        "//:registry",
        "//tests/kernels:cases",
        "//tests/reliability:samples",
        "//tools/io",
        "//tools/optimizer",
    ],
)
