load("//bazel:defs.bzl", "tool_library")

genrule(
    name = "page_text",
    srcs = ["page.html"],
    outs = ["page.inc"],
    cmd = """(printf 'R"html('; cat $<; printf ')html"') > $@""",
)

tool_library(
    name = "cli",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "*_test.cc",
            "convert*.cc",
        ],
    ) + ["page.inc"] + select({
        "@platforms//cpu:x86_64": ["convert.cc"],
        "//conditions:default": ["convert_absent.cc"],
    }),
    visibility = ["//tools:__pkg__"],
    deps = [
        "//runtime/api",
        "//runtime/base",
        "//runtime/c:header",
        "//runtime/files",
        "//runtime/graph",
        "//runtime/kernel",
        "//runtime/loader",
        "//runtime/threads",
        "//tools/graph",
        "//tools/graph:evaluator",
        "//tools/io",
        "//tools/io:format",
    ] + select({
        "@platforms//cpu:x86_64": ["//tools/converter"],
        "//conditions:default": [],
    }),
)
