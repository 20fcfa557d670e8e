//! Which folders are packages, and of which repository.

use crate::checkout::{APP, Checkout, LIB, LIBRARY, PUBLIC_LIBRARY};
use crate::support::output_base::OutputBase;
use crate::support::{BIN, Folder, list};

/// The providers, with a library in `deps/kit`.
fn providers(files: &[(&str, &str)]) -> Vec<String> {
    let own = [
        ("lib.cc", ""),
        ("BUILD", APP),
        ("deps/kit/BUILD", PUBLIC_LIBRARY),
        ("deps/kit/lib.cc", LIB),
        ("deps/kit/WORKSPACE", ""),
    ];
    let finding = &Checkout::new(&[&own, files].concat())
        .explain("")
        .findings()[0];
    list(&finding["providers"])
        .iter()
        .map(|provider| provider["target"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_nested_workspace_file_is_no_boundary() {
    assert_eq!(providers(&[]), ["//deps/kit:lib"]);
}

#[test]
fn an_ignored_folder_provides_nothing() {
    for file in [
        ("REPO.bazel", "ignore_directories(['**/kit'])"),
        (".bazelignore", "# old\ndeps/\n"),
        (".bazelrc", "build --deleted_packages=a,deps/kit"),
    ] {
        assert_eq!(providers(&[file]), [""; 0], "{file:?}");
    }
}

#[test]
fn a_mounted_folder_goes_by_its_repositorys_name() {
    let rule = (
        "mount.bzl",
        "mount = repository_rule(None)\ndef deps():\n    mount(name = 'k' + 'it', folder = 'deps/kit')\n\
                              def _impl(context):\n    deps()\nextension = module_extension(_impl)\n",
    );
    for file in [
        ("WORKSPACE", "load(':mount.bzl', 'deps')\ndeps()"),
        (
            "WORKSPACE",
            "local_repository(name = 'kit', path = 'deps/kit')",
        ),
        (
            "MODULE.bazel",
            "use_repo(use_extension('//:mount.bzl', 'extension'), 'kit')",
        ),
        (
            "MODULE.bazel",
            "bazel_dep(name = 'tools', repo_name = 'kit')\nlocal_path_override(module_name = 'tools', path = 'deps/kit')",
        ),
    ] {
        assert_eq!(providers(&[rule, file]), ["@kit//:lib"], "{file:?}");
    }
    let overridden = [
        ("MODULE.bazel", "bazel_dep(name = 'kit')"),
        (
            ".bazelrc",
            "common --override_module=kit=%workspace%/deps/kit",
        ),
    ];
    assert_eq!(providers(&overridden), ["@kit//:lib"]);
}

#[test]
fn another_repositorys_names_are_mapped_to_the_workspaces() {
    let by_rule = (
        "WORKSPACE",
        "local_repository(name = 'kit', path = 'kit', repo_mapping = {'@their': '@our'})\nlocal_repository(name = 'our', path = 'tools')",
    );
    let by_module = (
        "MODULE.bazel",
        "bazel_dep(name = 'kit')\nlocal_path_override(module_name = 'kit', path = 'kit')\n\
                                      bazel_dep(name = 'tools', repo_name = 'our')\nlocal_path_override(module_name = 'tools', path = 'tools')",
    );
    for file in [by_rule, by_module] {
        let checkout = Checkout::new(&[
            file,
            ("lib.cc", ""),
            ("BUILD", APP),
            ("kit/lib.cc", LIB),
            (
                "kit/MODULE.bazel",
                if file == by_module {
                    "bazel_dep(name = 'tools', repo_name = 'their')"
                } else {
                    ""
                },
            ),
            (
                "kit/BUILD",
                "load('@their//:defs.bzl', 'library')\nlibrary(name = 'lib')",
            ),
            (
                "tools/defs.bzl",
                "def library(name):\n    native.cc_library(name = name + '_cc', srcs = ['lib.cc'], visibility = ['//visibility:public'])",
            ),
        ]);
        assert_eq!(
            checkout.first_fix(),
            "add-dep safe //:app @kit//:lib_cc",
            "{file:?}"
        );
    }
}

#[test]
fn the_repositorys_defaults_and_flags_decide_visibility() {
    for (file, fix) in [
        (("REPO.bazel", ""), "widen-visibility unsafe"),
        (
            (
                "REPO.bazel",
                "repo(default_visibility = ['//visibility:public'])",
            ),
            "add-dep safe",
        ),
        ((".bazelrc", "build --nocheck_visibility"), "add-dep safe"),
        (
            (
                ".bazelrc",
                "build --nocheck_visibility\nbuild:ci --check_visibility",
            ),
            "widen-visibility unsafe",
        ),
        (
            (
                ".bazelrc",
                "build --enable_platform_specific_config\nbuild:linux --nocheck_visibility",
            ),
            "widen-visibility unsafe",
        ),
        (
            (".bazelrc", "build:other --nocheck_visibility"),
            "widen-visibility unsafe",
        ),
    ] {
        let checkout = Checkout::new(&[
            file,
            ("lib.cc", ""),
            ("BUILD", APP),
            ("lib/BUILD", LIBRARY),
            ("lib/lib.cc", LIB),
        ]);
        assert_eq!(
            checkout.first_fix(),
            format!("{fix} //:app //lib:lib"),
            "{file:?}"
        );
    }
}

#[test]
fn only_the_workspace_file_that_bazel_runs_names_a_folder() {
    let mount = (
        "WORKSPACE",
        "local_repository(name = 'kit', path = 'deps/kit')",
    );
    assert_eq!(
        providers(&[mount, ("WORKSPACE.bzlmod", "")]),
        ["//deps/kit:lib"]
    );
    assert_eq!(
        providers(&[
            mount,
            (".bazelrc", "common --noenable_workspace# with modules")
        ]),
        ["//deps/kit:lib"]
    );
    let itself = (
        "WORKSPACE",
        "new_local_repository(name = 'again', path = '.', build_file_content = '')",
    );
    assert_eq!(providers(&[itself]), ["//deps/kit:lib"]);
}

/// The finding for a missing `Lib()`, which a generator may write, and which was once built in `external/FOLDER`.
fn beside_built_repository(folder: &str, declaration: (&str, &str)) -> serde_json::Value {
    let parent = Folder::new();
    let tree = OutputBase::new(&parent.root, "_main");
    let generator = "genrule(name = 'make', outs = ['made.cc'], cmd = 'false')\n\
                     cc_library(name = 'made', srcs = ['made.cc'])\n";
    let (workspace, old) = (&tree.workspace, format!("external/{folder}"));
    workspace.write_all(&[declaration, ("BUILD", &format!("{generator}{APP}"))]);
    tree.base
        .write(format!("{old}/BUILD"), PUBLIC_LIBRARY)
        .write(format!("{old}/lib.cc"), LIB);
    let object = format!("{BIN}/{old}/_objs/lib/lib.o");
    let source = tree.base.root.join(old).join("lib.cc");
    workspace
        .write(&object, "")
        .run(&format!("c++ -c '{}' -o {object}", source.display()))
        .exits(0);
    let main = "int Lib();\nint main() { return Lib(); }";
    let main = workspace.compile("c++", "app", "main.cc", main);
    tree.plant();
    let params = workspace.params(&main);
    let run = workspace.run(&format!(
        "linkdoc explain --no-bazel --format json {params}"
    ));
    run.exits(1).findings().remove(0)
}

#[test]
fn a_repository_that_is_no_longer_declared_does_not_end_the_search() {
    for (folder, file, declaration) in [
        ("old+", "MODULE.bazel", "bazel_dep(name = 'old')"),
        ("old", "WORKSPACE", "http_archive(name = 'old', url = 'u')"),
    ] {
        for (text, is_declared) in [(declaration, true), ("", false)] {
            let finding = beside_built_repository(folder, (file, text));
            let mut assumptions = list(&finding["assumptions"]).iter();
            let is_open = assumptions.any(|own| own["kind"] == "ungenerated-source");
            let is_safe = finding["fixes"][0]["safety"] == "safe";
            assert_eq!((is_safe, is_open), (is_declared, !is_declared), "{finding}");
        }
    }
}

#[test]
fn a_bound_name_is_an_alias() {
    let build = "cc_library(name = 'lib', srcs = ['lib.cc'], deps = ['//external:user'])
cc_library(name = 'user', srcs = ['main.cc'])
cc_binary(name = 'app', deps = [':user'])";
    let checkout = Checkout::new(&[("BUILD", build)]).failing("user/main.o", "Lib()");
    assert_eq!(checkout.causes(), ["missing-dep"]);
    let bind = "bind(name = 'user', actual = '//:user')";
    checkout.folder.write("WORKSPACE", bind);
    assert_eq!(checkout.causes(), ["dependency-cycle"]);
    checkout
        .folder
        .replace("BUILD", "'lib.cc'", "'external/lib.cc'");
    checkout
        .folder
        .write_all(&[("lib.cc", ""), ("external/lib.cc", LIB)]);
    assert_eq!(checkout.causes(), ["dependency-cycle"]);
}

#[test]
fn a_module_gets_no_edge_to_the_workspace() {
    let module = "bazel_dep(name = 'kit')\nlocal_path_override(module_name = 'kit', path = 'kit')";
    let app = "cc_binary(name = 'app', deps = ['@kit'])";
    let checkout = Checkout::new(&[
        ("MODULE.bazel", module),
        ("BUILD", &format!("{PUBLIC_LIBRARY}{app}")),
        ("kit/MODULE.bazel", "module(name = 'kit')"),
        ("kit/BUILD", "cc_library(name = 'kit', srcs = ['kit.cc'])"),
        ("kit/kit.cc", ""),
    ]);
    let object = "external/kit+/_objs/kit/kit.o";
    checkout
        .folder
        .replace("build.log", "_objs/app/main.o", object);
    assert!(checkout.reason().contains("has no name for the workspace"));
}

#[test]
fn a_target_that_needs_its_modules_dev_dependency_is_a_choice() {
    let module = "bazel_dep(name = 'kit')\nlocal_path_override(module_name = 'kit', path = 'kit')";
    let own = "module(name = 'kit')\nbazel_dep(name = 'fuzzer', dev_dependency = True)
bazel_dep(name = 'base')\nbazel_dep(name = 'base', dev_dependency = True, repo_name = None)";
    let with_build = |build: &str| {
        Checkout::new(&[
            ("MODULE.bazel", module),
            ("BUILD", APP),
            ("lib.cc", ""),
            ("kit/MODULE.bazel", own),
            ("kit/BUILD", build),
            (
                "kit/own.bzl",
                "load('@fuzzer//:defs.bzl', 'x')\nfuzz_test = x",
            ),
            ("kit/lib.cc", LIB),
        ])
    };
    let fix = with_build(&format!("load('@base//:x.bzl', 'x')\n{PUBLIC_LIBRARY}")).first_fix();
    assert_eq!(fix, "add-dep safe //:app @kit//:lib");
    for build in [
        format!("load('@fuzzer//:defs.bzl', 'fuzz_test')\n{PUBLIC_LIBRARY}"),
        format!("load(':own.bzl', 'fuzz_test')\n{PUBLIC_LIBRARY}"),
        PUBLIC_LIBRARY.replace("srcs", "deps = ['@fuzzer'], srcs"),
    ] {
        assert!(with_build(&build).reason().contains("dev_dependency"));
    }
}

#[test]
fn bazel_8_needs_a_sign_that_it_reads_the_workspace_file() {
    let using = APP.replace("])", "], deps = ['@kit//:other'])");
    for (version, app, flags, safety) in [
        ("7.4.1", APP, "", "safe"),
        ("8.1.0\n", APP, "", "choice"),
        ("8.1.0", APP, "--config=old", "safe"),
        ("8.1.0", &using, "", "safe"),
    ] {
        let checkout = Checkout::new(&[
            (".bazelversion", version),
            (".bazelrc", "common:old --enable_workspace"),
            ("MODULE.bazel", "module(name = 'own')"),
            ("WORKSPACE", "local_repository(name = 'kit', path = 'kit')"),
            ("BUILD", app),
            ("kit/WORKSPACE", ""),
            ("lib.cc", ""),
            (
                "kit/BUILD",
                &format!("{PUBLIC_LIBRARY}cc_library(name = 'other')"),
            ),
            ("kit/lib.cc", LIB),
        ]);
        let fix = &checkout.fixes(flags)[0];
        assert_eq!([&fix["dep"], &fix["safety"]], ["@kit//:lib", safety]);
    }
}

#[test]
fn an_edit_in_a_module_needs_that_modules_own_name_for_the_dep() {
    let module = "bazel_dep(name = 'sub')\nlocal_path_override(module_name = 'sub', path = 'sub')
bazel_dep(name = 'kit')\nlocal_path_override(module_name = 'kit', path = 'kit')";
    for (own, safety) in [
        ("bazel_dep(name = 'kit')", "safe"),
        ("bazel_dep(name = 'kit', repo_name = 'com_kit')", "choice"),
        ("bazel_dep(name = 'kit', dev_dependency = True)", "choice"),
        ("", "choice"),
    ] {
        let checkout = Checkout::new(&[
            ("MODULE.bazel", module),
            ("BUILD", "cc_binary(name = 'app', deps = ['@sub'])"),
            ("lib.cc", ""),
            ("sub/MODULE.bazel", own),
            ("sub/BUILD", "cc_library(name = 'sub', srcs = ['sub.cc'])"),
            ("sub/sub.cc", ""),
            ("kit/MODULE.bazel", ""),
            ("kit/BUILD", PUBLIC_LIBRARY),
            ("kit/lib.cc", LIB),
        ]);
        let object = "external/sub+/_objs/sub/sub.o";
        checkout
            .folder
            .replace("build.log", "_objs/app/main.o", object);
        assert_eq!(checkout.fixes("")[0]["safety"], safety, "{own}");
    }
}
