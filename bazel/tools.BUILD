package(default_visibility = ["//visibility:public"])

exports_files([
    "linkdoc",
    "toolchain.summary",
])

filegroup(
    name = "system",
    srcs = glob(
        ["system/*.summary"],
        allow_empty = True,
    ),
)
