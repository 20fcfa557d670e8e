"""Supplies the linkdoc binary, and the set-up for this release of Bazel."""

load(":pins.bzl", "BINARIES")

_PROCESSORS = {"amd64": "x86_64", "arm64": "aarch64"}

def _pinned(repository_ctx):
    processor = _PROCESSORS.get(repository_ctx.os.arch, repository_ctx.os.arch)
    if repository_ctx.os.name != "linux" or processor not in BINARIES:
        return None
    repository_ctx.download(output = "pinned", executable = True, **BINARIES[processor])
    return "pinned"

def _linkdoc_tools_impl(repository_ctx):
    build_file = repository_ctx.path(Label("//:tools.BUILD"))
    chosen = repository_ctx.os.environ.get("LINKDOC") or repository_ctx.attr.binary
    binary = chosen or _pinned(repository_ctx) or repository_ctx.which("linkdoc")
    if not binary:
        fail("linkdoc is not on PATH. Install it, or name it with --repo_env=LINKDOC=/path/to/linkdoc.")
    result = repository_ctx.execute([repository_ctx.path(binary), "aspect", "tools", "--release=" + native.bazel_version, "."])
    if result.return_code != 0:
        fail("linkdoc could not set itself up; is it of the same release as this module? " + result.stderr)
    repository_ctx.delete("pinned")
    repository_ctx.symlink(build_file, "BUILD.bazel")

linkdoc_tools = repository_rule(
    implementation = _linkdoc_tools_impl,
    doc = "The linkdoc binary and its set-up. Name the repository `linkdoc_tools`.",
    attrs = {"binary": attr.label(doc = "A linkdoc binary to use in place of the pinned one, or the one on PATH.")},
    configure = True,
    environ = ["CC", "LINKDOC", "PATH"],
    local = True,
)

tools = module_extension(implementation = lambda _: linkdoc_tools(name = "linkdoc_tools"))
