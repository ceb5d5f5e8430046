load("//backends/cpu:tiers.bzl", "BASE_TIERS", "tiered_library")
load("//bazel:defs.bzl", "runtime_library")

package(default_visibility = ["//:__subpackages__"])

runtime_library(
    name = "shared",
    hdrs = glob(["*.h"]),
    deps = [
        "//backends/cpu/simd",
        "//ops",
        "//runtime/kernel",
        "//runtime/kernel:copies",
    ],
)

_WITH_FP16 = [
    "elementwise.cc",
    "pooling.cc",
]

tiered_library(
    name = "with_fp16",
    srcs = _WITH_FP16,
    tiers = BASE_TIERS + ["fp16"],
    deps = [
        ":shared",
        "//backends/cpu/simd:program",
    ],
)

# Every kernel outside the convolution family.
tiered_library(
    name = "general",
    srcs = glob(
        ["*.cc"],
        exclude = _WITH_FP16,
    ),
    tiers = BASE_TIERS,
    deps = [
        ":shared",
        ":with_fp16",
    ],
)
