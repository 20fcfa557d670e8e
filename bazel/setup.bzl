"""What differs between Bazel's releases. `linkdoc check` puts the template's text in place of this file."""

load("@linkdoc_tools//:setup.bzl", _setup = "setup")

setup = _setup
