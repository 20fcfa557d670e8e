use crate::support::{BIN, Folder, project};
use crate::{CACHE_ARCHIVE, EDGE, PARAMS, xla};

const PASTE: &str = "/usr/bin/ld: bazel-out/k8-opt/bin/xla/stream_executor/cuda/libcuda_platform_cuda_only.lo(cuda_platform.o): in function `f()':
cuda_platform.cc:(.text+0x18): undefined reference to `stream_executor::ExecutorCache::~ExecutorCache()'";

#[test]
fn the_readme_shows_what_its_command_prints() {
    let root = Folder::at(project(""));
    let readme = root.read("README.md");
    let arguments = readme
        .lines()
        .find_map(|line| line.strip_prefix("cargo run -q -- "))
        .unwrap();
    let run = root.run(&format!("linkdoc {arguments}")).exits(1);
    assert!(readme.contains(&run.stdout), "{}", run.stdout);
}

#[test]
fn names_the_edge_from_any_directory() {
    let xla = xla();
    for (directory, params) in [
        ("", PARAMS.to_owned()),
        ("xla/tools", PARAMS.to_owned()),
        ("/", xla.root.join(PARAMS).display().to_string()),
        ("", "//xla/tools:show_literal".into()),
        ("xla", String::new()),
    ] {
        let run = Folder::at(xla.root.join(directory))
            .run(&format!("linkdoc explain --format json {params}"))
            .exits(1);
        assert_eq!(run.edges(), [EDGE]);
        let finding = &run.findings()[0];
        assert_eq!(
            (&finding["cause"], &finding["certainty"]),
            (&"link-order".into(), &"proven".into())
        );
        let reference = &finding["symbols"][0]["references"][0];
        assert_eq!(
            (&reference["source"], &reference["line"]),
            (
                &"xla/stream_executor/cuda/cuda_platform.cc".into(),
                &3.into()
            )
        );
    }
}

#[test]
fn an_order_free_linker_links_it() {
    let xla = xla();
    xla.replace(PARAMS, "-fuse-ld=bfd", "-fuse-ld=lld");
    xla.run(&format!("linkdoc explain {PARAMS}"))
        .exits(0)
        .says("no undefined or duplicate symbol");
}

#[test]
fn a_log_and_a_checkout_give_the_edge_without_claiming_proof() {
    let xla = xla();
    xla.run("rm -r bazel-out").exits(0);
    let run = xla
        .feed("linkdoc explain --format json -", PASTE)
        .exits(1)
        .says("if_static");
    assert_eq!(
        (run.edges(), &run.findings()[0]["certainty"]),
        (vec![EDGE.to_owned()], &"likely".into())
    );
}

#[test]
fn a_log_alone_names_the_user() {
    let run = Folder::new()
        .feed("linkdoc explain --format json -", PASTE)
        .exits(1);
    assert_eq!(
        run.findings()[0]["user"],
        "//xla/stream_executor/cuda:cuda_platform_cuda_only"
    );
}

#[test]
fn a_good_build_is_no_failure() {
    Folder::new()
        .feed(
            "linkdoc explain -",
            "INFO: Build completed successfully, 7 total actions\n",
        )
        .exits(0);
}

#[test]
fn a_file_that_cannot_be_read_may_define_the_symbols() {
    for damage in ["rm", "truncate -s 300"] {
        let xla = xla();
        xla.run(&format!("{damage} {CACHE_ARCHIVE}")).exits(0);
        let findings = xla
            .run(&format!("linkdoc explain --format json {PARAMS}"))
            .exits(1)
            .says("libexecutor_cache.a")
            .findings();
        assert_eq!(
            findings
                .iter()
                .map(|finding| format!("{} {}", finding["cause"], finding["certainty"]))
                .collect::<Vec<_>>(),
            [r#""missing-input" "likely""#]
        );
    }
}

#[test]
fn absent_system_libraries_are_mentioned_once() {
    let xla = xla();
    xla.replace(
        PARAMS,
        "-fuse-ld=bfd",
        "-fuse-ld=bfd\n--sysroot=/no/such/sysroot",
    );
    let run = xla
        .run(&format!("linkdoc explain --format json {PARAMS}"))
        .exits(1);
    assert_eq!(
        (
            run.edges(),
            run.undefined().len(),
            run.stdout.matches("system libraries").count()
        ),
        (vec![EDGE.to_owned()], 3, 1)
    );
}

#[test]
fn a_copied_workspace_is_told_whose_outputs_it_has() {
    let (original, copy, base) = (xla(), xla(), Folder::new());
    base.write("DO_NOT_BUILD_HERE", original.root.to_str().unwrap())
        .write("execroot/_main/marker", "");
    copy.run(&format!(
        "mv bazel-out '{}/execroot/_main/'",
        base.root.display()
    ))
    .exits(0);
    std::os::unix::fs::symlink(
        base.root.join("execroot/_main/bazel-out"),
        copy.root.join("bazel-out"),
    )
    .unwrap();
    copy.run(&format!("linkdoc explain {PARAMS}"))
        .exits(1)
        .says("not of this workspace");
}

#[test]
fn many_findings_fit_on_one_screen_for_any_thread_count() {
    let mut folder = Folder::new();
    let numbers = || 0..30;
    folder.write("WORKSPACE", "").write(
        "BUILD",
        numbers()
            .map(|n| format!("cc_library(name = 'p{n}', srcs = ['p{n}.c'])\n"))
            .collect::<String>()
            + "cc_binary(name = 'app', srcs = ['main.c'])",
    );
    for n in numbers() {
        folder.write(format!("p{n}.c"), format!("void work_{n}(void) {{}}"));
    }
    let main = folder.compile(
        "cc",
        "app",
        "main.c",
        &format!(
            "int main(void) {{ {} }}",
            numbers()
                .map(|n| format!("void work_{n}(void); work_{n}();"))
                .collect::<String>()
        ),
    );
    let command = format!("linkdoc explain {}", folder.params(&main));
    let outputs = [1, 7].map(|threads| {
        folder.environment = vec![("RAYON_NUM_THREADS", threads.to_string())];
        folder
            .run(&command)
            .exits(1)
            .says("30 undefined symbols, 30 causes")
            .stdout
    });
    assert_eq!(outputs[0], outputs[1]);
    assert!(outputs[0].lines().count() <= 40, "{}", outputs[0]);
}

#[test]
fn a_shared_object_is_checked_as_the_loader_would() {
    let folder = Folder::new();
    folder.write("WORKSPACE", "").write("BUILD", "cc_library(name = 'lex', srcs = ['lex.c'])\ncc_binary(name = 'ext.so', srcs = ['ext.c'], linkshared = True)").write("lex.c", "int tokens(void) { return 0; }");
    let object = folder.compile("cc -fPIC", "ext.so", "ext.c", "int tokens(void), PyLong_FromLong(), puts(const char *);\nint init(void) { return tokens() + PyLong_FromLong() + puts(\"\"); }");
    folder
        .run(&format!("cc -shared {object} -o {BIN}/ext.so"))
        .exits(0);
    let run = folder
        .run(&format!("linkdoc explain --format json {BIN}/ext.so"))
        .exits(1)
        .says("Python is taken to supply 1");
    assert_eq!(
        (run.undefined(), run.edges()),
        (
            vec!["tokens".to_owned()],
            vec!["//:ext.so -> //:lex".to_owned()]
        )
    );
}

#[test]
fn generated_protobuf_code_maps_to_its_cc_proto_library() {
    let folder = Folder::new();
    folder
        .write("WORKSPACE", "")
        .write("user.proto", "package acme;\nmessage User {}\n");
    folder.write("BUILD", "proto_library(name = 'user_proto', srcs = ['user.proto'])\ncc_proto_library(name = 'user_cc', deps = [':user_proto'])\ncc_binary(name = 'app', srcs = ['main.cc'])");
    let main = folder.compile(
        "c++",
        "app",
        "main.cc",
        "namespace acme { struct User { void Clear(); }; }\nint main() { acme::User().Clear(); }",
    );
    let command = format!("linkdoc explain --format json {}", folder.params(&main));
    let unbuilt = folder.run(&command).exits(1);
    folder.compile(
        "c++",
        "user_proto",
        "user.pb.cc",
        "namespace acme { struct User { void Clear(); }; void User::Clear() {} }",
    );
    folder.run("rm user.pb.cc").exits(0);
    for (run, certainty) in [
        (unbuilt, "likely"),
        (folder.run(&command).exits(1), "proven"),
    ] {
        assert_eq!(
            (run.edges(), &run.findings()[0]["certainty"]),
            (vec!["//:app -> //:user_cc".to_owned()], &certainty.into())
        );
    }
}

#[test]
fn users_that_share_a_header_only_target_are_offered_one_edge() {
    let folder = Folder::new();
    let rules = "cc_library(name = 'api', hdrs = ['pool.h'])\ncc_library(name = 'impl', srcs = ['pool.cc'])\n[cc_library(name = n, srcs = [n + '.cc'], deps = [':api']) for n in ['a', 'b']]";
    folder
        .write("WORKSPACE", "")
        .write("BUILD", rules)
        .write("pool.h", "int Size();")
        .write("pool.cc", "int Size() { return 0; }");
    let log = ["a", "b"]
        .map(|user| {
            format!("{BIN}/_objs/{user}/{user}.o:{user}.cc:function F(): error: undefined reference to 'Size()'\n")
        })
        .concat();
    folder
        .feed("linkdoc explain -", log)
        .exits(1)
        .says("one edge serves all 2 users: add //:impl to the deps of //:api")
        .says("a loop makes this target");
}
