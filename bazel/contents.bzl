"""What one target puts on a link line: objects, libraries and options."""

load(":setup.bzl", "setup")
load(":toolchain.bzl", "configured_features", "library_file")

_OBJECTS = ["o", "obj"]
_SHARED = ["dylib", "so"]
_LIBRARIES = _OBJECTS + _SHARED + ["a", "ifso", "lib", "lo", "rlib", "tbd"]
_SCRIPTS = ["ld", "lds", "ldscript"]

# Bazel gives a linkstamp these. Their values decide no symbol.
_STAMP_TEXTS = ["BUILD_EMBED_LABEL", "BUILD_HOST", "BUILD_SCM_REVISION", "BUILD_SCM_STATUS", "BUILD_USER", "G3_BUILD_TARGET", "G3_TARGET_NAME", "GPLATFORM"]
_STAMP_NUMBERS = ["BUILD_COVERAGE_ENABLED", "BUILD_TIMESTAMP"]

def _contents(compiled = [], made = [], prebuilt = [], borrowed = [], forced = [], twinned = [], linkopts = [], words = [], inputs = []):
    """The first four are by `Derivation` in src/binary/names.rs.

    A link takes the `forced` ones whether it needs them or not. A dynamic one takes a shared object in place of the `twinned` ones.
    """
    return struct(
        files = dict(compiled = compiled, made = made, prebuilt = prebuilt, borrowed = borrowed),
        forced = forced,
        twinned = twinned,
        options = struct(linkopts = linkopts, words = words, inputs = inputs),
    )

def _is_library(file):
    return file.extension in _LIBRARIES or ".so." in file.basename

def _stem(file):
    return file.basename.partition(".")[0]

def _files(ctx, attribute):
    return getattr(ctx.rule.files, attribute, [])

def targets_in(ctx, attributes):
    """Leaves out an attribute that the rule lacks, or that holds no targets."""
    values = [getattr(ctx.rule.attr, attribute, None) for attribute in attributes]
    return [dep for value in values for dep in (value if type(value) == "list" else [value]) if type(dep) == "Target"]

def _has_shared_object(target):
    return any([file.extension in _SHARED for file in target[DefaultInfo].files.to_list()])

def _own_objects(target):
    """Bazel may plan both a PIC and a plain object for one source. One is enough."""
    groups = target[OutputGroupInfo] if OutputGroupInfo in target else None
    outputs = getattr(groups, "compilation_outputs", depset()).to_list()
    objects = [file for file in outputs if file.extension in _OBJECTS or file.is_directory]
    plain = {file.path: True for file in objects}
    return [file for file in objects if not (file.path.endswith(".pic.o") and file.path[:-len("pic.o")] + "o" in plain)]

def _linkstamp_objects(target, ctx, cc):
    """Bazel compiles a linkstamp only for a program, where no aspect sees the object."""
    sources = _files(ctx, "linkstamp")
    if not sources or not cc:
        return []
    _, outputs = setup.cc_common.compile(
        name = "{}/{}".format(setup.folder, ctx.label.name),
        actions = ctx.actions,
        cc_toolchain = cc,
        feature_configuration = configured_features(ctx, cc),
        srcs = sources,
        compilation_contexts = [target[setup.CcInfo].compilation_context],
        user_compile_flags = ['-D{}="0"'.format(name) for name in _STAMP_TEXTS] + ["-D{}=0".format(name) for name in _STAMP_NUMBERS],
    )
    return list(outputs.pic_objects or outputs.objects)

def _value(ctx, variable):
    """`ctx.expand_location` would fail the build over a label that it does not know. Here that leaves a file that is not there."""
    variables = getattr(ctx.rule, "var", ctx.var)
    if variable in variables:
        return variables[variable]
    label = variable.partition(" ")[2].strip()
    name = label.rpartition("/" if "//" in label and ":" not in label else ":")[2]
    named = {target.label: target for target in targets_in(ctx, ["additional_linker_inputs", "deps"]) if target.label.name == name}.values()
    if len(named) > 1:
        package = label.partition("//")[2].partition(":")[0] if "//" in label else ctx.label.package
        named = [target for target in named if target.label.package == package]

    # An alias goes by the name of what it stands for.
    named = named or (targets_in(ctx, ["additional_linker_inputs"]) if label else [])
    if len(named) != 1:
        return "'$({})'".format(variable)
    return " ".join([file.path for file in named[0][DefaultInfo].files.to_list()])

def _expanded(ctx, linkopt):
    stretches = []
    for stretch in linkopt.split("$$"):
        pieces = stretch.split("$(")
        for index in range(1, len(pieces)):
            variable, _, rest = pieces[index].partition(")")
            pieces[index] = _value(ctx, variable) + rest
        stretches.append("".join(pieces))
    return "$".join(stretches)

def of_cc_rule(target, ctx, cc, is_program):
    """For cc_library, cc_binary and the like.

    Args:
      target: the aspect's.
      ctx: the aspect's.
      cc: the CcToolchainInfo, or None.
      is_program: whether it links.

    Returns:
      Its contents.
    """
    compiled = _own_objects(target)

    # Bazel links a file once, also if it is among the objects or comes from a dep as well.
    deps = [dep.label for dep in targets_in(ctx, ["deps"])]
    prebuilt = [file for file in _files(ctx, "srcs") if _is_library(file) and file not in compiled and file.owner not in deps]
    forced = [file for file in prebuilt if file.extension == "lo"]
    if is_program or getattr(ctx.rule.attr, "alwayslink", False):
        forced += compiled + [file for file in prebuilt if file.extension in _OBJECTS]
    shared = [_stem(file) for file in prebuilt if file.extension in _SHARED]
    twinned = [file for file in prebuilt if _stem(file) in shared]
    return _contents(
        compiled = compiled,
        prebuilt = prebuilt + _linkstamp_objects(target, ctx, cc),
        forced = forced,
        twinned = twinned + (compiled if not is_program and _has_shared_object(target) else []),
        linkopts = [_expanded(ctx, linkopt) for linkopt in ctx.rule.attr.linkopts],
        inputs = _files(ctx, "additional_linker_inputs") + [file for file in _files(ctx, "deps") if file.extension in _SCRIPTS],
    )

def of_shared_library(target):
    return _contents(borrowed = [file for file in target[DefaultInfo].files.to_list() if _is_library(file)])

def _linker_inputs(target):
    return target[setup.CcInfo].linking_context.linker_inputs.to_list() if setup.CcInfo in target else []

def of_other_rule(target, ctx, deps):
    """For any other rule that gives CcInfo, such as cc_import or a Rust library.

    Args:
      target: the aspect's.
      ctx: the aspect's.
      deps: the targets that it may pass on.

    Returns:
      Its contents, and those of `deps` that it does pass on.
    """
    own = {linker_input: True for linker_input in _linker_inputs(target)}
    passed = [dep for dep in deps if all([linker_input in own for linker_input in _linker_inputs(dep)])]
    for dep in passed:
        for linker_input in _linker_inputs(dep):
            own.pop(linker_input, None)

    # The code of a cc_proto_library belongs to the proto_library in its deps.
    owners = [ctx.label] + [dep.label for dep in targets_in(ctx, ["deps"]) if setup.CcInfo not in dep]
    compiled, made, borrowed, forced, twinned, words, inputs = [], [], [], [], [], [], []
    for linker_input in own:
        words.extend(linker_input.user_link_flags)
        inputs.extend(linker_input.additional_inputs)
        for library in linker_input.libraries:
            objects = list(library.pic_objects or library.objects or [])
            files = objects or [library_file(library)]
            if linker_input.owner not in owners:
                borrowed.extend(files)
            elif objects:
                compiled.extend(files)
            else:
                made.extend(files)
            if library.alwayslink:
                forced.extend(files)
            if library.dynamic_library or library.interface_library:
                twinned.extend(files)
    return _contents(compiled = compiled, made = made, borrowed = borrowed, forced = forced, twinned = twinned, words = words, inputs = inputs), passed

def compile_facts(target, ctx, contents):
    """What the rules of `linkdoc check --also` need beside symbols.

    Args:
      target: the aspect's.
      ctx: the aspect's.
      contents: the target's.

    Returns:
      Its sources, its headers, and whether it does more for a dependent than offer those.
    """
    headers = _files(ctx, "hdrs") + _files(ctx, "textual_hdrs")
    effects = [getattr(ctx.rule.attr, name, None) for name in ["data", "defines", "linkstamp"]] + [contents.options.linkopts, contents.options.words]
    if setup.CcInfo in target and ctx.rule.kind not in ["cc_binary", "cc_test"]:
        context = target[setup.CcInfo].compilation_context
        headers = headers + context.direct_headers + context.direct_textual_headers
        if ctx.rule.kind != "cc_library":
            # Such a rule may offer headers that it does not call its own.
            effects += [context.defines, context.headers and not headers]

    # The files of a folder are not known.
    effects += [file.is_directory for file in headers]
    return dict(
        sources = [file.path for file in _files(ctx, "srcs") if not _is_library(file)],
        headers = {file.path: True for file in headers}.keys(),
        has_effects = any(effects) or bool(getattr(ctx.rule.attr, "includes", None) and not headers),
    )
