"""`bazel run @linkdoc -- explain`"""

load(":setup.bzl", "setup")

# Bazel starts it among its runfiles.
_SCRIPT = """#!/bin/sh
binary="$PWD/{}"
cd "$BUILD_WORKING_DIRECTORY" && exec "$binary" "$@"
"""

def _launcher_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, _SCRIPT.format(ctx.file._linkdoc.short_path), is_executable = True)
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles([ctx.file._linkdoc]))]

launcher = rule(
    implementation = _launcher_impl,
    attrs = {"_linkdoc": attr.label(default = setup.linkdoc, allow_single_file = True)},
    executable = True,
)
