"""How linkdoc is run in an action. src/cli/aspect.rs reads the arguments."""

load(":setup.bzl", "setup")

TOOL_ATTRIBUTES = {
    "_host": attr.label(default = setup.host, allow_single_file = True),
    "_linkdoc": attr.label(default = setup.linkdoc, allow_single_file = True, executable = True, cfg = "exec"),
}

def output_file(ctx, suffix):
    return ctx.actions.declare_file("{}/{}.{}".format(setup.folder, ctx.label.name, suffix))

def run(ctx, mnemonic, command, suffix, arguments, inputs, **options):
    """Runs `linkdoc aspect COMMAND`.

    Args:
      ctx: of a rule or an aspect with TOOL_ATTRIBUTES.
      mnemonic: the action's.
      command: the subcommand.
      suffix: the output's extension.
      arguments: an Args object.
      inputs: a list or a depset of files.
      **options: for `ctx.actions.run`.

    Returns:
      The output.
    """
    output = output_file(ctx, suffix)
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
        **options
    )
    return output
