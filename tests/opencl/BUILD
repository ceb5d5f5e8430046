load("//bazel:defs.bzl", "HOST_ONLY", "linnet_test", "tool_binary", "tool_library")
load("//bazel:registry.bzl", "linnet_registry")

linnet_registry(
    name = "registry",
    deps = [
        "//backends/opencl/kernels",
        "//backends/reference",
        "//ops",
    ],
)

tool_library(
    name = "faults",
    hdrs = ["faults.h"],
)

tool_binary(
    name = "libfaulty_driver.so",
    srcs = ["faulty_driver.cc"],
    linkshared = True,
    target_compatible_with = HOST_ONLY,
    deps = [
        ":faults",
        "//backends/opencl/driver",
        "@opencl_headers",
    ],
)

linnet_test(
    name = "opencl_test",
    timeout = "long",
    srcs = [
        "support.cc",
        "support.h",
    ] + glob(["*_test.cc"]),
    data = [":libfaulty_driver.so"],
    target_compatible_with = HOST_ONLY,
    deps = [
        ":faults",
        ":registry",
        "//backends/opencl/driver",
        "//tests/kernels:cases",
        "//tests/kernels:harness",
        "//tools/format",
        "//tools/graph",
        "//tools/graph:evaluator",
    ],
)

sh_test(
    name = "oclgrind_test",
    srcs = ["oclgrind_test.sh"],
    data = [":opencl_test"],
    target_compatible_with = HOST_ONLY,
)

sh_test(
    name = "syntax_test",
    srcs = ["syntax_test.sh"],
    data = ["//backends/opencl/kernels:cl"],
    target_compatible_with = HOST_ONLY,
)
