load("//backends/cpu:tiers.bzl", "BASE_TIERS", "tiered_library")
load("//bazel:defs.bzl", "runtime_library")
load("//tests/kernels:defs.bzl", "kernel_checks")

# Convolutions and fully connected layers with quantized inputs and weights.
runtime_library(
    name = "int8_conv",
    visibility = ["//visibility:public"],
    deps = [
        ":depthwise_kernels",
        ":gemm_kernels",
        ":int16_kernels",
    ],
)

# Planning and the outer loops, which are compiled once for all tiers.
runtime_library(
    name = "common",
    srcs = [
        "conv.cc",
        "depthwise.cc",
        "gemm.cc",
        "matmul.cc",
        "output_stage.cc",
        "transposed_conv.cc",
    ],
    hdrs = glob(["*.h"]),
    deps = [
        ":patches",
        "//backends/cpu:factors",
        "//backends/cpu/simd",
        "//ops",
        "//runtime/base",
        "//runtime/graph",
        "//runtime/kernel",
    ],
)

runtime_library(
    name = "patches",
    srcs = ["patches.cc"],
    hdrs = ["patches.h"],
    copts = ["-O2"],
    deps = [
        "//ops",
        "//runtime/kernel",
    ],
)

tiered_library(
    name = "finish",
    srcs = ["finish.cc"],
    tiers = BASE_TIERS,
    deps = [
        ":common",
        "//backends/cpu/simd:program",
    ],
)

tiered_library(
    name = "gemm_kernels",
    srcs = ["gemm_kernels.cc"],
    tiers = BASE_TIERS + [
        "dotprod",
        "i8mm",
    ],
    deps = [
        ":common",
        ":finish",
        "//backends/cpu:factors",
        "//ops",
    ],
)

tiered_library(
    name = "depthwise_kernels",
    srcs = [
        "depthwise_general.cc",
        "depthwise_sliding.cc",
    ],
    tiers = BASE_TIERS + ["dotprod"],
    deps = [
        ":common",
        ":finish",
    ],
)

tiered_library(
    name = "int16_kernels",
    srcs = ["int16_kernels.cc"],
    tiers = BASE_TIERS,
    deps = [
        ":common",
        "//backends/cpu/simd:program",
        "//ops",
    ],
)

kernel_checks(
    name = "kernels",
    kernels = [":int8_conv"],
)
