"""The aspect behind `linkdoc check`: each strong undefined symbol must be defined by a target's own deps."""

# `linkdoc check` applies a copy of this aspect with another folder, so that both can run on one target.
_OUTPUT_FOLDER = "_linkdoc"
_ALLOW_TAG = "linkdoc-allow-undefined"
_DEP_ATTRIBUTES = ["deps", "implementation_deps", "dynamic_deps", "malloc"]
_COMPILING_RULES = ["cc_binary", "cc_library", "cc_test", "objc_library"]
_OBJECTS = ["o", "obj"]
_LIBRARIES = _OBJECTS + ["a", "dylib", "ifso", "lib", "lo", "rlib", "so", "tbd"]

_AvailableInfo = provider(
    doc = "What a target brings into the links of its dependents.",
    fields = {
        "linkopts": "depset of words",
        "summaries": "depset of files, for its own code, its deps' and the system libraries that they name",
    },
)

def _is_library(file):
    return file.extension in _LIBRARIES or ".so." in file.basename

def _files(ctx, attribute):
    return getattr(ctx.rule.files, attribute, [])

def _own_objects(target):
    """Bazel may plan both a PIC and a plain object for one source. One is enough."""
    groups = target[OutputGroupInfo] if OutputGroupInfo in target else None
    outputs = getattr(groups, "compilation_outputs", depset()).to_list()
    objects = [file for file in outputs if file.extension in _OBJECTS or file.is_directory]
    plain = {file.path: True for file in objects}
    return [file for file in objects if not (file.path.endswith(".pic.o") and file.path[:-len("pic.o")] + "o" in plain)]

def _from_linking_context(target, covered):
    """For a rule that does not compile as cc_library does, such as cc_import or a Rust library."""
    files, linkopts = [], []
    for linker_input in target[CcInfo].linking_context.linker_inputs.to_list():
        if linker_input.owner in covered:
            continue
        linkopts.extend(linker_input.user_link_flags)
        for library in linker_input.libraries:
            archive = library.pic_static_library or library.static_library or library.interface_library or library.dynamic_library
            files.extend(library.pic_objects or library.objects or ([archive] if archive else []))
    return files, linkopts

def _words(linkopts):
    words = " ".join(linkopts).replace("-l ", "-l").split(" ")
    return [word for word in words if word and not word.startswith("$(") and not word.endswith(")")]

def _toolchain_linkopts(ctx):
    toolchain = ctx.attr._cc_toolchain[cc_common.CcToolchainInfo]
    features = cc_common.configure_features(
        ctx = ctx,
        cc_toolchain = toolchain,
        requested_features = ctx.features,
        unsupported_features = ctx.disabled_features,
    )
    variables = cc_common.create_link_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        user_link_flags = ctx.fragments.cpp.linkopts,
    )
    return cc_common.get_memory_inefficient_command_line(feature_configuration = features, action_name = "c++-link-executable", variables = variables)

def _system_summaries(ctx, words):
    names = {("-lpthread" if word == "-pthread" else word)[len("-l"):] + ".summary": True for word in words if word.startswith("-l") or word == "-pthread"}
    return [file for file in ctx.files._system if file.basename in names] if names else []

def _run(ctx, mnemonic, command, suffix, arguments, inputs):
    output = ctx.actions.declare_file("{}/{}.{}".format(_OUTPUT_FOLDER, ctx.label.name, suffix))
    arguments.add(output, format = "--output=%s")
    arguments.use_param_file("--request=%s", use_always = True)
    arguments.set_param_file_format("multiline")
    ctx.actions.run(
        executable = ctx.executable._linkdoc,
        arguments = ["aspect", command, arguments],
        inputs = inputs,
        outputs = [output],
        mnemonic = mnemonic,
        progress_message = mnemonic + " %{label}",
    )
    return output

def _summarize(ctx, objects, libraries):
    arguments = ctx.actions.args()
    arguments.add_all(objects, format_each = "--object=%s")
    arguments.add_all(libraries, format_each = "--library=%s")
    return _run(ctx, "LinkdocSummary", "summarize", "summary", arguments, objects + libraries)

def _check(ctx, own, available):
    linkopts = _words(_toolchain_linkopts(ctx))
    summaries = depset([ctx.file._toolchain] + _system_summaries(ctx, linkopts), transitive = [available.summaries])
    arguments = ctx.actions.args()
    arguments.add(str(ctx.label), format = "--target=%s")
    arguments.add_all(own, format_each = "--own=%s")
    arguments.add_all(summaries, format_each = "--summary=%s")
    arguments.add_all(depset(linkopts, transitive = [available.linkopts]), format_each = "--linkopt=%s")
    return _run(ctx, "LinkdocCheck", "check", "report", arguments, summaries)

def _enforce(ctx, report):
    arguments = ctx.actions.args()
    arguments.add(report, format = "--report=%s")
    arguments.add_all(ctx.files._settings, format_each = "--settings=%s")
    arguments.add_all(ctx.files._baseline, format_each = "--baseline=%s")
    return _run(ctx, "LinkdocEnforce", "enforce", "passed", arguments, [report] + ctx.files._settings + ctx.files._baseline)

def _deps(ctx):
    values = [getattr(ctx.rule.attr, attribute, None) for attribute in _DEP_ATTRIBUTES]
    return [dep for value in values for dep in (value if type(value) == "list" else [value]) if type(dep) == "Target"]

def _linkdoc_impl(target, ctx):
    kind = ctx.rule.kind
    deps = _deps(ctx)
    inherited = [dep[_AvailableInfo] for dep in deps if _AvailableInfo in dep]
    objects, linkopts = [], []
    if kind in _COMPILING_RULES:
        objects = _own_objects(target)
        libraries = [file for file in _files(ctx, "srcs") + _files(ctx, "additional_linker_inputs") if _is_library(file)]
        linkopts = ctx.rule.attr.linkopts
    elif CcInfo in target:
        libraries, linkopts = _from_linking_context(target, {dep.label: True for dep in deps if _AvailableInfo in dep})
    elif kind == "cc_shared_library":
        libraries, inherited = [file for file in target[DefaultInfo].files.to_list() if _is_library(file)], []
    else:
        return []

    own = [_summarize(ctx, objects, libraries)] if objects or libraries else []
    available = _AvailableInfo(
        linkopts = depset(_words(linkopts), transitive = [info.linkopts for info in inherited]),
        summaries = depset(own + _system_summaries(ctx, _words(linkopts)), transitive = [info.summaries for info in inherited]),
    )

    # A program in `deps` passes none of its code on.
    providers = [] if kind in ["cc_binary", "cc_test"] else [available]
    if kind in _COMPILING_RULES:
        is_exempt = not objects or _ALLOW_TAG in ctx.rule.attr.tags
        report = _check(ctx, [] if is_exempt else own, _AvailableInfo(linkopts = depset(), summaries = depset()) if is_exempt else available)
        providers.append(OutputGroupInfo(linkdoc = depset([_enforce(ctx, report)]), linkdoc_report = depset([report])))
    return providers

linkdoc = aspect(
    implementation = _linkdoc_impl,
    doc = "Fails the build, in the output group `linkdoc`, on a symbol that a target's own deps do not define.",
    attr_aspects = _DEP_ATTRIBUTES,
    attrs = {
        "_baseline": attr.label(default = "//:baseline", allow_files = True),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_linkdoc": attr.label(default = "@linkdoc_tools//:linkdoc", allow_single_file = True, executable = True, cfg = "exec"),
        "_settings": attr.label(default = "//:settings", allow_files = True),
        "_system": attr.label(default = "@linkdoc_tools//:system"),
        "_toolchain": attr.label(default = "@linkdoc_tools//:toolchain.summary", allow_single_file = True),
    },
    fragments = ["cpp"],
)
