//! On a real remote executor, with nothing downloaded that is not asked for.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::bazel::{EDGE, MISSING_EDGE, Workspace};
use crate::support::{Folder, LINKDOC, Run, project};

struct Executor {
    server: Child,
    port: u16,
    _store: Folder,
}

impl Executor {
    fn start() -> Self {
        let serve = std::env::home_dir()
            .unwrap()
            .join(".cache/linkdoc-executor/serve");
        assert!(
            serve.exists(),
            "there is no executor; run .ci/install-executor"
        );
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let store = Folder::new();
        let mut command = store.command(&format!(
            "'{}' {port} '{}'",
            serve.display(),
            store.root.display()
        ));
        let server = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut executor = Self {
            server,
            port,
            _store: store,
        };
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(
                executor.server.try_wait().unwrap().is_none(),
                "the executor stopped"
            );
            std::thread::sleep(Duration::from_millis(50));
        }
        executor
    }

    /// With two actions at once, this executor may fail one with "Text file busy".
    fn bazelrc(&self) -> String {
        format!(
            "build --remote_executor=grpc://127.0.0.1:{} --spawn_strategy=remote --remote_download_minimal --jobs=1\n",
            self.port
        )
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}

#[track_caller]
fn assert_edge(run: Run, certainty: &str) {
    let run = run.exits(1);
    assert_eq!(run.edges(), [EDGE]);
    assert_eq!(run.findings()[0]["providers"][0]["certainty"], certainty);
}

#[test]
fn explain_fix_and_check_work_with_minimal_downloads() {
    let workspace = Workspace::new(8).with(&MISSING_EDGE);
    let executor = Executor::start();
    workspace.write(".bazelrc", executor.bazelrc());
    let objects = || {
        workspace
            .run("find bazel-out/ -name *.o -printf '%f '")
            .exits(0)
            .stdout
    };
    workspace.run("bazel build //:app").exits(1).says("remote");
    assert_edge(workspace.run("linkdoc explain --format json"), "likely");
    assert_eq!(objects(), "");
    assert_edge(
        workspace.run("linkdoc explain --build --format json"),
        "proven",
    );
    assert_eq!(objects(), "base.pic.o ");

    workspace.run("bazel clean").exits(0);
    assert_edge(workspace.run("linkdoc check --format json"), "proven");
    assert_eq!(objects(), "");
    workspace
        .run("linkdoc fix -- //:app")
        .exits(0)
        .says("deps = [\":base\"]");
    workspace.run("linkdoc check").exits(0);
}

#[test]
fn the_released_module_needs_nothing_else() {
    let mut workspace = Workspace::new(8).with(&MISSING_EDGE);
    workspace.without_linkdoc();
    let (executor, release) = (Executor::start(), Folder::new());
    let url = format!("file://{}", release.root.display());
    release.run(&format!("strip -o small '{LINKDOC}'")).exits(0);
    release
        .run(&format!(
            "'{}' . {url} small",
            project(".ci/release").display()
        ))
        .exits(0);
    let dep = format!(
        "bazel_dep(name = \"linkdoc\", version = \"{}\")",
        env!("CARGO_PKG_VERSION")
    );
    workspace
        .write("MODULE.bazel", dep)
        .write(".bazelrc", executor.bazelrc());
    // The tests' Bazel is set to download nothing, which covers local files too.
    let flags =
        format!("--registry={url}/registry --norepository_disable_download --repository_cache=");
    workspace
        .run(&format!("bazel build {flags} --aspects=@linkdoc//:defs.bzl%linkdoc --output_groups=linkdoc //:app"))
        .exits(1)
        .says("//:user uses Base()");
    workspace
        .run(&format!("bazel build {flags} //:app"))
        .exits(1);
    let run = workspace.run(&format!(
        "bazel run {flags} @linkdoc -- explain --format json"
    ));
    assert_eq!(run.exits(1).edges(), [EDGE]);
}
