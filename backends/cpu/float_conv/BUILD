load("//backends/cpu:tiers.bzl", "BASE_TIERS", "tiered_library")
load("//tests/kernels:defs.bzl", "kernel_checks")

package(default_visibility = ["//visibility:public"])

tiered_library(
    name = "float_conv",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    tiers = BASE_TIERS + ["fp16"],
    deps = [
        "//backends/cpu:factors",
        "//backends/cpu/simd:program",
        "//ops",
        "//runtime/base",
        "//runtime/graph",
        "//runtime/kernel",
    ],
)

kernel_checks(
    name = "kernels",
    kernels = [":float_conv"],
)
