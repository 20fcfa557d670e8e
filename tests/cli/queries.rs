use crate::support::list;
use crate::{PARAMS, xla};

#[test]
fn who_takes_a_name_in_any_form_built_or_not() {
    let xla = xla();
    for certainty in ["proven", "likely"] {
        for query in [
            "_ZN15stream_executor13ExecutorCache3GetEi",
            "stream_executor::ExecutorCache::Get(int)",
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
