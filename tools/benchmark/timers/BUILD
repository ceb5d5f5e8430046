load("//bazel:defs.bzl", "HOST_ONLY", "tool_binary")
load("//bazel:java.bzl", "java_jar")

# The programs that ../interfaces.py drives.

tool_binary(
    name = "timer",
    srcs = [
        "timer.cc",
        "//:liblinnet.so",
    ],
    target_compatible_with = HOST_ONLY,
    deps = [
        "//:registry",
        "//runtime/api",
        "//runtime/c:header",
        "//runtime/threads",
        "//tools/graph",
        "//tools/io",
    ],
)

# Its dependency downloads android.jar.
java_jar(
    name = "java_timer",
    srcs = ["Timer.java"],
    tags = ["manual"],
    deps = ["//runtime/android:classes"],
)
