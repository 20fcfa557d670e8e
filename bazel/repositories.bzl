"""Supplies what the aspect's actions need and a detected toolchain does not declare."""

def _linkdoc_tools_impl(repository_ctx):
    binary = repository_ctx.os.environ.get("LINKDOC") or repository_ctx.attr.binary or repository_ctx.which("linkdoc")
    if not binary:
        fail("linkdoc is not on PATH. Install it, or name it with --repo_env=LINKDOC=/path/to/linkdoc.")
    repository_ctx.symlink(Label("//:tools.BUILD"), "BUILD.bazel")
    result = repository_ctx.execute([repository_ctx.path(binary), "aspect", "tools", "."])
    if result.return_code != 0:
        fail("linkdoc could not read the system libraries: " + result.stderr)

linkdoc_tools = repository_rule(
    implementation = _linkdoc_tools_impl,
    doc = "The linkdoc binary, and a summary of each system library. Name the repository `linkdoc_tools`.",
    attrs = {"binary": attr.label(doc = "A linkdoc binary to use in place of the one on PATH.")},
    configure = True,
    environ = ["CC", "LINKDOC", "PATH"],
    local = True,
)

tools = module_extension(implementation = lambda _: linkdoc_tools(name = "linkdoc_tools"))
