load("//bazel:defs.bzl", "HOST_ONLY", "tool_binary")

# standalone/ is a project of its own, so its C program is built from here.
tool_binary(
    name = "classify_c",
    srcs = [
        "standalone/classify.c",
        "//:liblinnet.so",
    ],
    copts = ["-O0"],
    target_compatible_with = HOST_ONLY,
    deps = ["//runtime/c:header"],
)
