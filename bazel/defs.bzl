"""The aspect behind `linkdoc check`: a target's own deps must define what it uses, and a program must link."""

load(":actions.bzl", "TOOL_ATTRIBUTES", "output_file", "run")
load(":contents.bzl", "compile_facts", "of_cc_rule", "of_other_rule", "of_shared_library", "targets_in")
load(":setup.bzl", "setup")
load(":toolchain.bzl", "CC_TOOLCHAIN", "PlainLinkInfo", "own_supply")

_ALLOW_TAG = "linkdoc-allow-undefined"
_LIBRARY_RULES = ["cc_library", "objc_library"]
_PROGRAM_RULES = ["cc_binary", "cc_test"]
_LINKED = ["deps", "implementation_deps", "roots", "cdeps", "link_deps"]
_ATTRIBUTES = _LINKED + ["dynamic_deps", "link_extra_lib", "malloc", "_default_malloc", "srcs", "shared_library", "data", "embed"]

_GateInfo = provider(
    doc = "What a target's dependents need of it.",
    fields = {
        "files": "depset of the nodes, summaries and supplies of all that it links",
        "node": "the file that describes it, or None if it passes nothing on to a link",
        "plugin": "the same for a cc_binary that is a shared object",
        "verdicts": "depset of the outputs that enforce the rule on it and on the workspace's targets under it",
    },
)

def _with_nodes(targets):
    return [target for target in targets if _GateInfo in target and target[_GateInfo].node]

def _is_one_of(ctx, kinds):
    """A rule that only wraps one of those may have been given its name."""
    return ctx.rule.kind in kinds and hasattr(ctx.rule.attr, "linkopts") and hasattr(ctx.rule.attr, "copts")

def _role(target, ctx):
    """By `NodeRole` in src/check/graph.rs. None for a target with no part in a link."""
    if _is_one_of(ctx, _PROGRAM_RULES):
        return "plugin" if getattr(ctx.rule.attr, "linkshared", False) else "program"
    if ctx.rule.kind == "cc_shared_library":
        return "shared"
    return "library" if setup.CcInfo in target else None

def _contents_and_deps(target, ctx, role, plain):
    deps = targets_in(ctx, _LINKED)
    if role == "shared":
        return of_shared_library(target), _with_nodes(deps)
    if not _is_one_of(ctx, _LIBRARY_RULES + _PROGRAM_RULES):
        return of_other_rule(target, ctx, _with_nodes(deps))
    if role == "program":
        deps += targets_in(ctx, ["link_extra_lib"]) + (targets_in(ctx, ["_default_malloc"]) or targets_in(ctx, ["malloc"]))
    return of_cc_rule(target, ctx, plain.cc, role != "library"), _with_nodes(deps)

def _summary(ctx, contents):
    inputs = [file for files in contents.files.values() for file in files]
    if not inputs:
        return None
    arguments = ctx.actions.args()
    for origin, files in contents.files.items():
        arguments.add_all(files, format_each = "--{}=%s".format(origin))
    arguments.add_all(contents.forced, format_each = "--forced=%s")
    arguments.add_all(contents.twinned, format_each = "--twinned=%s")
    return run(ctx, "LinkdocSummary", "summarize", "summary", arguments, inputs)

def _describe(target, ctx, role):
    """Writes the node, which names the other files. So no action's arguments grow with the depth of the graph."""
    plain = ctx.attr._plain_link[PlainLinkInfo]
    contents, deps = _contents_and_deps(target, ctx, role, plain)
    dynamic_deps = _with_nodes(targets_in(ctx, ["dynamic_deps"]))
    summary, supply = _summary(ctx, contents), own_supply(ctx, plain, contents.options)
    tags = ctx.rule.attr.tags
    has_code = contents.files["compiled"] or contents.files["made"]
    is_judged = _ALLOW_TAG not in tags and bool(has_code or role in ["program", "plugin"])
    is_static = plain.dynamic_mode == "off" or getattr(ctx.rule.attr, "linkstatic", True)
    can_be_dynamic = "supports_dynamic_linker" not in ctx.disabled_features
    loads = [] if setup.enforces else [dep for dep in targets_in(ctx, ["srcs", "shared_library"]) if _GateInfo in dep and dep[_GateInfo].plugin]
    node = output_file(ctx, "node")
    ctx.actions.write(node, json.encode(dict(
        label = str(ctx.label),
        role = role,
        is_judged = is_judged,
        summary = summary and summary.path,
        supply = supply and supply.path,
        plain = plain.supply.path,
        deps = [dep[_GateInfo].node.path for dep in deps],
        dynamic_deps = [dep[_GateInfo].node.path for dep in dynamic_deps],
        links_dynamically = can_be_dynamic and (plain.dynamic_mode == "fully" or not is_static),
        is_repeatable = "LINKABLE_MORE_THAN_ONCE" in tags,
        loads = [dep[_GateInfo].plugin.path for dep in loads],
        private_deps = [dep[_GateInfo].node.path for dep in _with_nodes(targets_in(ctx, ["implementation_deps"]))],
        **({} if setup.enforces else compile_facts(target, ctx, contents))
    )))
    own = [file for file in [node, summary, supply, plain.supply] if file]
    files = depset(own, transitive = [dep[_GateInfo].files for dep in deps + dynamic_deps + loads])
    return struct(node = node, files = files, needed = files if is_judged else depset(own))

def _check(ctx, described):
    arguments = ctx.actions.args()
    arguments.add(described.node, format = "--node=%s")
    return run(ctx, "LinkdocCheck", "check", "report", arguments, described.needed)

def _enforce(ctx, report):
    arguments = ctx.actions.args()
    arguments.add(report, format = "--report=%s")
    arguments.add_all(ctx.files._settings, format_each = "--settings=%s")
    arguments.add_all(ctx.files._baseline, format_each = "--baseline=%s")
    return run(ctx, "LinkdocEnforce", "enforce", "passed", arguments, [report] + ctx.files._settings + ctx.files._baseline)

def _linkdoc_impl(target, ctx):
    role = _role(target, ctx)
    described = _describe(target, ctx, role) if role else None
    groups, own = {}, []
    if described and role != "shared":
        if setup.enforces:
            report = _check(ctx, described)
            own = [_enforce(ctx, report)]
            groups["linkdoc_report"] = depset([report])
        else:
            # The build's events list no group that starts with an underscore.
            groups = {"linkdoc_node": depset([described.node]), "_linkdoc_all": described.files, "_linkdoc_files": described.needed}
    below = [dep[_GateInfo].verdicts for dep in targets_in(ctx, _ATTRIBUTES) if _GateInfo in dep]
    if setup.enforces:
        groups["linkdoc"] = depset(own, transitive = below)
    return [
        _GateInfo(
            files = described and described.files,
            node = described.node if role in ["library", "shared"] else None,
            plugin = described.node if role == "plugin" else None,
            verdicts = depset([] if ctx.label.workspace_name else own, transitive = below),
        ),
        OutputGroupInfo(**groups),
    ]

linkdoc = aspect(
    implementation = _linkdoc_impl,
    doc = "Fails the build, in the output group `linkdoc`, on a finding in a target or in one of the workspace's under it.",
    attr_aspects = _ATTRIBUTES,
    attrs = dict(
        TOOL_ATTRIBUTES,
        _baseline = attr.label(default = "//:baseline", allow_files = True),
        _plain_link = attr.label(default = "//:plain_link"),
        _settings = attr.label(default = "//:settings", allow_files = True),
    ),
    fragments = ["cpp"],
    toolchains = [CC_TOOLCHAIN],
)
