load("//bazel:defs.bzl", "HOST_ONLY", "linnet_test", "tool_binary", "tool_library")
load("//bazel:java.bzl", "java_jar")
load("//bazel:library.bzl", "linnet_shared_library")

package(
    default_testonly = True,
    default_visibility = ["//tests:__subpackages__"],
)

tool_library(
    name = "models",
    srcs = ["models.cc"],
    hdrs = ["models.h"],
    copts = ["-O0"],
    deps = [
        "//ops",
        "//tools/format",
        "//tools/graph",
    ],
)

cc_test(
    name = "c_test",
    srcs = [
        "c_test.c",
        "//:liblinnet.so",
    ],
    copts = [
        "-std=c99",
        "-pedantic",
        "-Wextra",
        "-Werror",
        "-O0",
    ],
    local_defines = ["_POSIX_C_SOURCE=200809L"],
    deps = [
        ":models",
        "//runtime/c:header",
    ],
)

tool_binary(
    name = "write_models",
    srcs = ["write_models.cc"],
    deps = [":models"],
)

# java/android holds stand-ins for the few Android classes that the API names.
java_jar(
    name = "java_tests",
    srcs = glob(["java/**/*.java"]) + [
        "//examples/android:logic",
        "//runtime/android:java_sources",
    ],
)

tool_library(
    name = "bitmap_stand_in",
    srcs = ["bitmap_stand_in.cc"],
    copts = ["-idirafter/usr/include/android"],
    deps = ["@linnet_jdk//:jni"],
)

linnet_shared_library(
    name = "with_bitmaps/liblinnet.so",
    registry = "//:registry",
    deps = [
        ":bitmap_stand_in",
        "//runtime/android:bitmap_jni",
    ],
)

sh_test(
    name = "java_test",
    size = "small",
    srcs = ["java_test.sh"],
    data = [
        ":java_tests",
        ":with_bitmaps/liblinnet.so",
        ":write_models",
    ],
    target_compatible_with = HOST_ONLY,
)

linnet_test(
    name = "jni_test",
    srcs = ["jni_test.cc"],
    target_compatible_with = HOST_ONLY,
    deps = [
        "//:registry",
        "//runtime/android:jni",
        "//runtime/c",
    ],
)
