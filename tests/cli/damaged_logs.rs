//! Logs as people have them: wrapped, shortened, reformatted, or from another workspace.

use crate::checkout::Checkout;
use crate::support::BIN;

const EDGE: &str = "add-dep safe //oven:door //oven:timer";
const HEADING: &str = "ERROR: /w/BUILD:1:10: Linking app failed: (Exit 1): gcc failed: error executing CppLink \
                       command (from target //:app) /usr/bin/gcc @bazel-out/k8-opt/bin/app-2.params\n";
const END: &str = "collect2: error: ld returned 1 exit status\n";
const TICK: &str = "kit::Tick(unsigned long, char const*)";

fn oven(log: &str) -> Checkout {
    Checkout::new(&[
        ("BUILD", "cc_binary(name = 'app', srcs = ['main.cc'], deps = ['//oven:door'])"),
        (
            "oven/BUILD",
            "cc_library(name = 'door', srcs = ['door.cc'], hdrs = ['door.h'], include_prefix = 'hot')\n\
             cc_library(name = 'my lid', srcs = ['lid.cc'])\n\
             cc_library(name = 'timer', srcs = ['timer.cc'], visibility = ['//visibility:public'])",
        ),
        ("oven/door.h", ""),
        ("oven/door.cc", "int Open() { return kit::Tick(1, 0); }"),
        ("oven/lid.cc", ""),
        (
            "oven/timer.cc",
            "namespace kit {\nint Tick(unsigned long, const char*) { return 0; }\nstd::string Name(int) { return {}; }\n}",
        ),
    ])
    .with_log(log)
}

fn gold(place: &str) -> String {
    format!("{place}:door.cc:function Open(): error: undefined reference to '{TICK}'\n")
}

fn each_linkers_log() -> [String; 3] {
    let object = format!("{BIN}/oven/_objs/door/door.o");
    [
        gold(&object),
        format!(
            "/usr/bin/ld: {BIN}/oven/libdoor.a(door.o): in function `Open()':\n\
             door.cc:(.text+0x5): undefined reference to `{TICK}'\n"
        ),
        format!("ld.lld: error: undefined symbol: {TICK}\n>>> referenced by door.cc\n>>>               {object}:(Open())\n"),
    ]
    .map(|message| format!("{HEADING}{message}{END}"))
}

#[test]
fn a_wrapped_log_gives_the_same_edge_at_any_width() {
    let checkout = oven("");
    for log in each_linkers_log() {
        checkout.folder.write("whole.log", log);
        for option in ["-w", "-sw"] {
            for width in (40..=130).step_by(9) {
                let wrapped = checkout
                    .folder
                    .run(&format!("fold {option} {width} whole.log"))
                    .stdout;
                checkout.folder.write("build.log", &wrapped);
                assert_eq!(checkout.first_fix(), EDGE, "{wrapped}");
            }
        }
    }
}

#[test]
fn a_loader_on_another_machine_names_its_library_by_a_run_path() {
    let bin = "/home/ci/.cache/bazel/execroot/_main/bazel-out/k8-opt/bin";
    for path in [
        "x/../_solib_k8/liboven_Slibdoor.so",
        "app.runfiles/_main/_solib_k8/liboven_Slibdoor.so",
    ] {
        let log = format!(
            "{bin}/app: symbol lookup error: {bin}/{path}: undefined symbol: _ZN3kit4TickEmPKc\n"
        );
        assert_eq!(oven(&log).first_fix(), EDGE, "{path}");
    }
    let other = format!(
        "ImportError: {bin}/app.runfiles/_main/../kit+/oven/libdoor.so: undefined symbol: _ZN3kit4TickEmPKc\n"
    );
    assert_ne!(oven(&other).first_fix(), EDGE);
}

#[test]
fn a_library_outside_the_build_needs_more_than_a_targets_name_for_a_safe_edit() {
    let mangled = "_ZN3kit4TickEmPKc";
    for log in [
        format!("app: symbol lookup error: /usr/lib/libdoor.so.1: undefined symbol: {mangled}\n"),
        format!("app: symbol lookup error: ./vendor/libdoor.so: undefined symbol: {mangled}\n"),
        format!("{HEADING}{}{END}", gold("/opt/oven/libdoor.a(door.o)")),
        format!(
            "java.lang.UnsatisfiedLinkError: dlopen failed: cannot locate symbol \"{mangled}\" \
             referenced by \"/data/app/base.apk!/lib/arm64-v8a/libdoor.so\"...\n"
        ),
    ] {
        let checkout = oven(&log);
        assert_eq!(checkout.first_fix(), EDGE, "{log}");
        checkout.folder.write("oven/door.cc", "int Open();");
        assert_eq!(checkout.first_fix(), EDGE.replace("safe", "choice"));
        checkout.explain("").says("may be another project's");
    }
}

#[test]
fn with_no_user_an_edge_from_the_program_is_a_choice() {
    let checkout = oven(&format!("{HEADING}undefined reference to `{TICK}'\n"));
    assert_eq!(checkout.first_fix(), "add-dep choice //:app //oven:timer");
    checkout
        .explain("")
        .says("does not show which target refers to");
}

#[test]
fn each_way_of_naming_a_file_leads_to_its_target() {
    for place in [
        format!("{BIN}/oven/_objs/door/oven/door.o"),
        format!("{BIN}/oven/_objs/door/generated/door.o"),
        "bazel-bin/oven/_objs/door/door.o".to_owned(),
        "/oven/_objs/door/door.o".to_owned(),
        "bazel-out/.../_objs/door/door.pic.o".to_owned(),
        ".../oven/libdoor.a(door.o)".to_owned(),
    ] {
        assert_eq!(oven(&gold(&place)).first_fix(), EDGE, "{place}");
    }
    for source in [
        format!("{BIN}/oven/_virtual_includes/door/hot/door.h"),
        "/home/someone/bakery/oven/door.cc".to_owned(),
    ] {
        let log = format!("{source}:2: error: undefined reference to '{TICK}'");
        assert_eq!(oven(&log).first_fix(), EDGE, "{source}");
    }
    let spaced = oven(&gold(&format!("{BIN}/oven/_objs/my lid/lid.o")));
    assert_eq!(
        spaced.first_fix(),
        "add-dep safe //oven:my lid //oven:timer"
    );
    let prebuilt = oven("/vendor/oven/lid.cc:2: error: undefined reference to 'kit::Name(int)'");
    assert!(prebuilt.explain("").findings()[0]["user"].is_null());
    let elsewhere = oven(&gold("/stove/_objs/door/door.o"));
    assert!(elsewhere.explain("").findings()[0]["user"].is_null());
}

#[test]
fn markdown_may_take_a_names_parameters() {
    let log = gold(&format!("{BIN}/oven/_objs/door/door.o")).replace(TICK, "kit::Nameabi:cxx11");
    assert_eq!(oven(&log).first_fix(), EDGE);
}

#[test]
fn a_consumers_log_is_read_as_this_checkouts() {
    let external = |name: &str| gold(&format!("{BIN}/external/{name}/oven/_objs/door/door.o"));
    let checkout = oven(&external("_main~deps~org_bakery"));
    assert_eq!(checkout.first_fix(), EDGE);
    checkout
        .explain("")
        .says("has this checkout as external/_main~deps~org_bakery");

    // The consumer's own target is not this checkout's namesake.
    let own = gold(&format!("{BIN}/oven/_objs/timer/other.o"));
    let users = oven(&(external("bakery") + &own)).explain("").findings();
    let users = Vec::from_iter(
        users
            .iter()
            .map(|finding| finding["user"].as_str().unwrap()),
    );
    assert_eq!(users, ["//oven:door", "@@consumer+//oven:timer"]);

    // Nothing but one path speaks for this repository being the checkout.
    let stranger = oven(&external("sqlkit~").replace(TICK, "Query()"));
    assert_eq!(
        stranger.explain("").findings()[0]["user"],
        "@@sqlkit~//oven:door"
    );

    // This workspace's own link has another repository with the same layout.
    let log = format!("{HEADING}{}", external("other"));
    assert_eq!(
        oven(&log).explain("").findings()[0]["user"],
        "@other//oven:door"
    );
}

#[test]
fn the_last_failure_of_a_target_is_the_one_explained() {
    let [log, ..] = each_linkers_log();
    let checkout = oven(&format!("{}{log}{HEADING}", log.replace(TICK, "Gone()")));
    assert_eq!(
        checkout
            .explain("")
            .says("fails more than once")
            .undefined(),
        [TICK]
    );
}

#[test]
fn an_event_file_is_read_however_it_was_reformatted() {
    let [log, ..] = each_linkers_log();
    let started = r#"{"children":[{"progress":{}}],"id":{"started":{}},"started":{}}"#;
    let progress = serde_json::json!({"id": {"progress": {}}, "progress": {"stderr": log}});
    for text in [
        format!("{started}\n{progress}\n"),
        format!("[\n{started},\n{progress:#}\n]\n"),
        format!("# nightly\n\n```json\n{started}\n{progress}\n```\n"),
    ] {
        assert_eq!(oven(&text).first_fix(), EDGE, "{text}");
    }
    assert_eq!(
        oven(&format!("tool: {{\"children\":[{{\"a\":1}}]}}\n{log}")).first_fix(),
        EDGE
    );
    for (text, cause) in [
        (
            format!("10:00 {started}\n10:01 {progress}\n"),
            "not a valid file of build events",
        ),
        (
            "id {\n  started {\n  }\n}\n".to_owned(),
            "--build_event_json_file",
        ),
    ] {
        oven(&text)
            .folder
            .run("linkdoc explain build.log")
            .exits(2)
            .says(cause);
    }
}

#[test]
fn a_backward_reference_is_an_order() {
    let log = format!(
        "ld.lld: error: backward reference detected: _ZN3kit4TickEmPKc in {BIN}/oven/_objs/door/door.o \
         refers to {BIN}/oven/_objs/timer/timer.o"
    );
    assert_eq!(oven(&log).causes(), ["link-order"]);
    assert_eq!(oven(&log).first_fix(), EDGE);
}
