"""Asks the resolved C++ toolchain what it adds to a link."""

load(":actions.bzl", "TOOL_ATTRIBUTES", "run")
load(":setup.bzl", "setup")

_ACTION = "c++-link-executable"
_TYPE = "@bazel_tools//tools/cpp:toolchain_type"

CC_TOOLCHAIN = config_common.toolchain_type(_TYPE, mandatory = False)

PlainLinkInfo = provider(
    doc = "A link with no linkopts and no features of its own, which most targets share.",
    fields = {
        "cc": "the CcToolchainInfo, or None",
        "dynamic_mode": "the value of --dynamic_mode",
        "features": "those that were asked for, and those that were turned off",
        "runtimes": "list of the libraries that Bazel adds for the toolchain",
        "supply": "the file with the names that the link gets",
        "words": "the driver and its arguments",
    },
)

def configured_features(ctx, cc):
    return setup.cc_common.configure_features(
        ctx = ctx,
        cc_toolchain = cc,
        requested_features = ctx.features,
        unsupported_features = ctx.disabled_features,
    )

def _command(ctx, cc, features):
    variables = setup.cc_common.create_link_variables(
        cc_toolchain = cc,
        feature_configuration = features,
        user_link_flags = ctx.fragments.cpp.linkopts,
    )
    action = dict(feature_configuration = features, action_name = _ACTION)
    driver = setup.cc_common.get_tool_for_action(**action)
    return struct(
        words = [driver] + list(setup.cc_common.get_memory_inefficient_command_line(variables = variables, **action)),
        environment = setup.cc_common.get_environment_variables(variables = variables, **action),
    )

def _ask(ctx, cc, command, arguments, runtimes, inputs):
    arguments.add_all(runtimes, format_each = "--word=%s")

    # A detected toolchain declares none of the system's libraries, so a stamp of them stands in.
    files = depset([ctx.file._host] + runtimes + inputs, transitive = [cc.all_files])
    return run(ctx, "LinkdocSupply", "supply", "supply", arguments, files, env = command.environment, use_default_shell_env = True)

def own_supply(ctx, plain, options):
    """Asks about one target's link.

    Args:
      ctx: the aspect's.
      plain: the PlainLinkInfo.
      options: the target's `linkopts`, `words` and `inputs`.

    Returns:
      The file with what the target adds to a plain link, or None if it adds nothing.
    """
    has_options = options.linkopts or options.words
    if not plain.cc or (not has_options and plain.features == (ctx.features, ctx.disabled_features)):
        return None
    command = _command(ctx, plain.cc, configured_features(ctx, plain.cc))
    if not has_options and command.words == plain.words:
        return None
    arguments = ctx.actions.args()
    arguments.add(plain.supply, format = "--plain=%s")
    arguments.add_all(command.words + options.words, format_each = "--word=%s")
    arguments.add_all(options.linkopts, format_each = "--linkopt=%s")
    return _ask(ctx, plain.cc, command, arguments, plain.runtimes, [plain.supply] + options.inputs)

def _cc_toolchain(ctx):
    if setup.toolchain_alias:
        alias = ctx.attr._cc_toolchain
        return alias[setup.cc_common.CcToolchainInfo] if setup.cc_common.CcToolchainInfo in alias else None
    resolved = ctx.toolchains[_TYPE]
    return getattr(resolved, "cc", resolved)

def _runtimes(ctx, cc, features):
    files = []
    if setup.cc_common.is_enabled(feature_configuration = features, feature_name = "static_link_cpp_runtimes"):
        files = cc.static_runtime_lib(feature_configuration = features).to_list()
    toolchain = ctx.toolchains[setup.runtimes_type] if setup.runtimes_type else None
    for runtime in toolchain.cc_runtimes_info.runtimes if toolchain else []:
        for linker_input in runtime[setup.CcInfo].linking_context.linker_inputs.to_list():
            files.extend([library_file(library) for library in linker_input.libraries])
    return files

def library_file(library):
    return library.pic_static_library or library.static_library or library.interface_library or library.dynamic_library

def _plain_link_impl(ctx):
    cc = _cc_toolchain(ctx)
    arguments = ctx.actions.args()
    words, runtimes = [], []
    if cc:
        features = configured_features(ctx, cc)
        command = _command(ctx, cc, features)
        words, runtimes = command.words, _runtimes(ctx, cc, features)
        arguments.add_all(words, format_each = "--word=%s")
        supply = _ask(ctx, cc, command, arguments, runtimes, [])
    else:
        supply = run(ctx, "LinkdocSupply", "supply", "supply", arguments, [])
    return [PlainLinkInfo(
        cc = cc,
        dynamic_mode = ctx.attr.dynamic_mode,
        features = (ctx.features, ctx.disabled_features),
        runtimes = runtimes,
        supply = supply,
        words = words,
    )]

plain_link = rule(
    implementation = _plain_link_impl,
    attrs = dict(
        TOOL_ATTRIBUTES,
        dynamic_mode = attr.string(),
        _cc_toolchain = attr.label(default = setup.toolchain_alias),
    ),
    fragments = ["cpp"],
    toolchains = [CC_TOOLCHAIN] + ([config_common.toolchain_type(setup.runtimes_type, mandatory = False)] if setup.runtimes_type else []),
)
