use crate::support::list;
use crate::{PARAMS, xla};

#[test]
fn who_takes_a_name_in_any_form_built_or_not() {
    let xla = xla();
    for certainty in ["proven", "likely"] {
        for query in [
            "_ZN15stream_executor13ExecutorCache3GetEi",
            "stream_executor::ExecutorCache::Get(int)",
            "stream_executor::ExecutorCache::Get(int ordinal = 0)",
            "ExecutorCache::Get",
            "stream_executor::ExecutorCache",
        ] {
            let json = xla
                .run(&format!("linkdoc who --format json '{query}'"))
                .exits(0)
                .json();
            for found in list(&json["matches"]) {
                assert_eq!(
                    (&found["target"], &found["certainty"]),
                    (
                        &"//xla/stream_executor:executor_cache".into(),
                        &certainty.into()
                    ),
                    "{query}"
                );
            }
        }
        for query in [
            "stream_executor::ExecutorCache::Get(long)",
            "other::ExecutorCache",
            "Executor",
        ] {
            xla.run(&format!("linkdoc who '{query}'")).exits(1);
        }
        xla.run("rm -rf bazel-out").exits(0);
    }
}

#[test]
fn who_lists_uses() {
    let run = xla()
        .run("linkdoc who --uses stream_executor::ExecutorCache")
        .exits(0);
    assert_eq!(
        run.stdout
            .lines()
            .filter(|line| line.starts_with("//"))
            .collect::<Vec<_>>(),
        ["//xla/stream_executor/cuda:cuda_platform_cuda_only"]
    );
}

#[test]
fn graph_marks_the_missing_edge() {
    let xla = xla();
    let json = xla
        .run(&format!("linkdoc graph --format json {PARAMS}"))
        .exits(1)
        .json();
    let missing: Vec<_> = list(&json["edges"])
        .iter()
        .filter(|edge| edge["missing"] == true)
        .map(|edge| (edge["to"].as_str().unwrap(), list(&edge["symbols"]).len()))
        .collect();
    assert_eq!(missing, [("//xla/stream_executor:executor_cache", 3)]);
    xla.run(&format!("linkdoc graph {PARAMS}"))
        .says("color=red");
    xla.run(&format!("linkdoc graph --format mermaid {PARAMS}"))
        .says("stroke:red")
        .says("ExecutorCache::#126;ExecutorCache");
}

#[test]
fn size_counts_what_the_linker_takes() {
    let xla = xla();
    let json = xla
        .run(&format!("linkdoc size --format json {PARAMS}"))
        .exits(0)
        .json();
    let targets = list(&json["links"][0]["targets"]);
    let main = targets
        .iter()
        .find(|row| row["target"] == "//xla/tools:show_literal")
        .unwrap();
    assert_eq!(
        main["bytes"],
        xla.root
            .join("bazel-out/k8-opt/bin/xla/tools/_objs/show_literal/show_literal.o")
            .metadata()
            .unwrap()
            .len()
    );
    assert!((1..main["bytes"].as_u64().unwrap()).contains(&main["debug_bytes"].as_u64().unwrap()));
    assert!(
        targets
            .iter()
            .all(|row| row["target"] != "//xla/stream_executor:executor_cache")
    );
}

#[test]
fn who_tells_instantiations_flags_and_platform_twins_apart() {
    let folder = crate::support::Folder::new();
    folder.write_all(&[
        ("MODULE.bazel", ""),
        ("BUILD", "cc_library(name = 'lib', srcs = glob(['*.cc']))"),
        ("any.cc", "template class Grid<kDynamic, kDynamic>;"),
        ("two_any.cc", "template class Grid<2, kDynamic>;"),
        ("two_three.cc", "template class Grid<2, 3>;"),
        ("declares.cc", "DECLARE_bool(verbose);"),
        ("defines.cc", "DEFINE_bool(verbose, false, \"\");"),
        ("log_linux.cc", "#ifdef __linux__\nvoid Log(int) {}\n#endif"),
        ("log_windows.cc", "#ifdef _WIN32\nvoid Log(int) {}\n#endif"),
    ]);
    for (symbol, files) in [
        ("_ZN4GridILi2ELi3EE4InitEv", "two_three.cc"),
        ("_ZN4GridILi2ELin1EE4InitEv", "two_any.cc"),
        ("_ZN4GridILin1ELin1EE4InitEv", "any.cc"),
        ("_ZN3fLB13FLAGS_verboseE", "defines.cc"),
        ("_Z3Logi", "log_linux.cc log_windows.cc"),
    ] {
        let json = folder
            .run(&format!("linkdoc who --format json {symbol}"))
            .exits(0)
            .json();
        let sources = crate::support::list(&json["matches"])
            .iter()
            .map(|found| found["source"].as_str().unwrap());
        assert_eq!(Vec::from_iter(sources).join(" "), files, "{symbol}");
    }
}
