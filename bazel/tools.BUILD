package(default_visibility = ["//visibility:public"])

exports_files([
    "host.stamp",
    "linkdoc",
])
