"""Those of Bazel's globals that hold other values, and stand-ins for skylib where it is not on disk.

globals.rs supplies the few functions that Bazel does not have.
"""

_SEQUENCES = ["list", "tuple"]

def _refuses_cc(providers):
    """A dep needs all providers of the list, or of one of the lists in it."""
    if type(providers) not in _SEQUENCES or not providers:
        return False
    groups = providers if type(providers[0]) in _SEQUENCES else [providers]
    return all([[own for own in group if "CcInfo" not in str(own) and "DefaultInfo" not in str(own)] for group in groups])

def _schema(empty, is_output = False, is_label = False):
    def make(default = empty, configurable = True, providers = [], allow_files = None, allow_rules = None, **_kwargs):
        # A new value would take the place of these options.
        has_options = not is_label and type(default) == "list" and len(default) > 0
        return struct(
            default = default,
            is_configurable = configurable and not is_output,
            is_label = is_label,
            is_single = type(empty) not in ["dict", "list"],
            is_output = is_output,
            refuses_cc = has_options or _refuses_cc(providers) or (allow_rules != None and "cc_library" not in allow_rules),
            endings = allow_files if type(allow_files) in _SEQUENCES else [],
        )

    return make

attr = struct(
    bool = _schema(False),
    int = _schema(0),
    int_list = _schema([]),
    label = _schema(None, is_label = True),
    label_keyed_string_dict = _schema({}),
    label_list = _schema([], is_label = True),
    label_list_dict = _schema({}),
    license = _schema(None),
    output = _schema(None, is_output = True),
    output_list = _schema([], is_output = True),
    string = _schema(""),
    string_dict = _schema({}),
    string_keyed_label_dict = _schema({}),
    string_list = _schema([]),
    string_list_dict = _schema({}),
)

def provider(*_args, init = None, **_kwargs):
    def make(*args, **kwargs):
        return struct(**(init(*args, **kwargs) if init else kwargs))

    return (make, struct) if init else make

def module_extension(implementation, **_kwargs):
    return implementation

def _own_package(file):
    return [file.same_package_label("__pkg__")]

_COMMON_ATTRIBUTES = [
    "applicable_licenses",
    "aspect_hints",
    "compatible_with",
    "deprecation",
    "exec_compatible_with",
    "exec_group_compatible_with",
    "exec_properties",
    "features",
    "package_metadata",
    "restricted_to",
    "tags",
    "target_compatible_with",
    "testonly",
    "toolchains",
]

_CC_ATTRIBUTES = ["conlyopts", "copts", "cxxopts", "data", "defines", "deps", "includes", "linkopts", "linkstatic", "local_defines", "srcs"]

_ATTRIBUTES_BY_RULE = {
    "<rule alias>": ["actual"],
    "<rule cc_binary>": _CC_ATTRIBUTES + ["args", "linkshared"],
    "<rule cc_library>": _CC_ATTRIBUTES + ["alwayslink", "hdrs", "implementation_deps", "include_prefix", "strip_include_prefix", "textual_hdrs"],
    "<rule cc_test>": _CC_ATTRIBUTES + ["args", "flaky", "shard_count", "size", "timeout"],
    "<rule filegroup>": ["data", "srcs"],
    "<rule genrule>": ["cmd", "outs", "srcs", "tools"],
}

# The lists above may leave out attributes of a rule, but none of these.
_EDITED_ATTRIBUTES = ["alwayslink", "deps", "hdrs", "implementation_deps", "linkopts", "linkstatic", "srcs", "textual_hdrs"]

# A symbolic macro that is given this name answers as `_inherited` does.
_ASKS_FOR_ATTRIBUTES = "//attributes"

def _inherited(source):
    """The names of the attributes of a rule or a macro, whether it may have more, some that it surely lacks, and those that are not configurable."""
    if not source:
        return struct(names = [], is_open = False, lacked = [], frozen = [])
    if type(source) == "function":
        return source(name = _ASKS_FOR_ATTRIBUTES)
    own = _ATTRIBUTES_BY_RULE.get(str(source), attribute_names(source))
    return struct(
        names = _COMMON_ATTRIBUTES + [name for name in own or [] if not name.startswith("_")],
        is_open = source != "common",
        lacked = [name for name in _EDITED_ATTRIBUTES if own != None and name not in own],
        frozen = output_attributes(source),
    )

def _default(schema, file):
    """A label in it is one of the macro's own package."""
    if schema.is_label and type(schema.default) == "string":
        return file.relative(schema.default)
    if schema.is_label and type(schema.default) == "list":
        return [file.relative(label) for label in schema.default]
    return schema.default

def _as_handed_on(value, is_configurable):
    """Bazel wraps a configurable list in a `select()`, and never hands on the caller's own."""
    if type(value) != "list":
        return value
    return select({"//conditions:default": value}) if is_configurable else list(value)

def macro(implementation, attrs = {}, inherit_attrs = None, **_kwargs):
    file = loading_file()
    defaults = {}
    inherited = _inherited(inherit_attrs)
    if inherit_attrs:
        for name in required_parameters(implementation) + inherited.names:
            defaults[name] = None
    for name, schema in attrs.items():
        if schema == None:
            defaults.pop(name, None)
        else:
            defaults[name] = _default(schema, file)
    texts = [name for name, schema in attrs.items() if schema and not schema.is_label]
    frozen = [name for name in inherited.frozen if name not in attrs]
    frozen += [name for name, schema in attrs.items() if schema and not schema.is_configurable]
    configurable = [name for name in attrs.keys() + _CC_ATTRIBUTES + _EDITED_ATTRIBUTES if name not in frozen]
    lacked = [name for name in inherited.lacked + attrs.keys() if attrs.get(name) == None]

    def call(name, visibility = None, **kwargs):
        if name == _ASKS_FOR_ATTRIBUTES:
            names = [key for key in defaults if not key.startswith("_")]
            return struct(names = names, is_open = inherited.is_open, lacked = lacked, frozen = frozen)
        takes(attrs.keys(), texts)
        for key in kwargs:
            is_known = inherited.is_open or key in inherited.names or key in attrs
            if kwargs[key] != None and (key in lacked or not is_known):
                fail("the macro has no attribute " + key)
            if type(kwargs[key]) == "select" and key in frozen:
                fail(key + " is not configurable")
            if type(kwargs[key]) == "list" and attrs.get(key) and attrs[key].is_single:
                fail(key + " takes no list")
        caller = running_macro()
        if caller:
            visibility = (visibility or []) + _own_package(caller)
        elif visibility == None:
            default = native.package_default_visibility()
            visibility = [entry for entry in default if entry != ":__pkg__"] + _own_package(loading_file())
        else:
            visibility = visibility + _own_package(loading_file())
        arguments = dict(defaults)
        arguments.update({key: value for key, value in kwargs.items() if value != None})
        arguments = {key: _as_handed_on(value, key in configurable) for key, value in arguments.items()}
        arguments.update(name = name, visibility = visibility)
        lengths = {key: len(arguments[key]) for key in frozen if type(arguments.get(key)) == "list"}
        enter_macro(file)
        implementation(**arguments)
        leave_macro()
        for key, length in lengths.items():
            if len(arguments[key]) != length:
                fail(key + " is frozen")
        return None

    return call

def _with_or_dict(input_dict):
    arms = {}
    for conditions, arm in input_dict.items():
        for condition in conditions if type(conditions) == "tuple" else [conditions]:
            arms[condition] = arm
    return arms

selects = struct(
    config_setting_group = config_setting_group,
    with_or = lambda input_dict, no_match_error = "": select(_with_or_dict(input_dict)),
    with_or_dict = _with_or_dict,
)

def _add_dicts(*dictionaries, **kwargs):
    merged = {}
    for dictionary in dictionaries + (kwargs,):
        merged.update(dictionary)
    return merged

dicts = struct(
    add = _add_dicts,
    omit = lambda dictionary, keys: {key: dictionary[key] for key in dictionary if key not in keys},
    pick = lambda dictionary, keys: {key: dictionary[key] for key in keys if key in dictionary},
)
