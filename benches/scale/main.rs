//! Times the binary beside a peer on generated trees, and fails if a goal is missed. Needs gcc, lld
//! and ripgrep.

mod tree;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;

use tree::PARAMS;

const LINKDOC: &str = env!("CARGO_BIN_EXE_linkdoc");
const RUNS: usize = 5;
const FUNCTIONS: usize = 40;

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    megabytes: f64,
}

struct Goal {
    name: &'static str,
    value: f64,
    limit: f64,
}

impl Goal {
    fn at_most(limit: f64, name: &'static str, value: f64) -> Self {
        Self { name, value, limit }
    }
}

/// The median time and the peak memory, after one run to warm the cache. The output must hold
/// `expected`.
fn measure(root: &Path, command: &str, expected: &str) -> Cost {
    let mut times = Vec::new();
    let mut kilobytes = 0.0;
    for _ in 0..=RUNS {
        let start = Instant::now();
        let output = Command::new("/usr/bin/time")
            .args(["-f", "%M", "sh", "-c", command])
            .current_dir(root)
            .output()
            .expect("GNU time is installed");
        times.push(start.elapsed().as_secs_f64());
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            text.contains(expected),
            "`{command}` did not say `{expected}`:\n{text}"
        );
        kilobytes = text.lines().next_back().unwrap().parse().unwrap();
    }
    times[1..].sort_by(f64::total_cmp);
    Cost {
        seconds: times[1 + RUNS / 2],
        megabytes: kilobytes / 1000.0,
    }
}

/// Trees are kept between runs. The name is given last, so that half a tree is never taken for a
/// whole one.
fn generated(name: &str, make: impl Fn(&Path)) -> PathBuf {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if !root.exists() {
        let unfinished = root.with_extension("new");
        make(&unfinished);
        std::fs::rename(unfinished, &root).unwrap();
    }
    root
}

fn link(objects: usize, functions: usize, undefined: usize) -> (Cost, Cost) {
    let root = generated(&format!("link-{objects}-{functions}-{undefined}"), |root| {
        tree::linked(root, objects, functions, undefined)
    });
    let ours = measure(
        &root,
        &format!("ulimit -n 1024; {LINKDOC} explain {PARAMS}"),
        &format!("{undefined} undefined symbols"),
    );
    let peer = measure(
        &root,
        &format!("gcc @{PARAMS} -o /dev/null || true"),
        "undefined symbol",
    );
    println!(
        "{objects:>7} objects, {undefined:>6} undefined: \
         explain {:.3} s {:.0} MB, lld {:.3} s {:.0} MB",
        ours.seconds, ours.megabytes, peer.seconds, peer.megabytes
    );
    (ours, peer)
}

fn main() -> ExitCode {
    let (small, _) = link(3_000, FUNCTIONS, 5);
    let (large, lld) = link(30_000, FUNCTIONS, 5);
    let (many, _) = link(30_000, FUNCTIONS, 10_000);
    let (tiny, tiny_lld) = link(100_000, 2, 5);

    let root = generated("checkout", tree::checkout);
    let from_log = measure(
        &root,
        &format!("{LINKDOC} explain build.log"),
        "makes 4 edits",
    );
    let search = measure(&root, "rg -l Kernel::Create .", "u2199.cc");
    println!(
        "unbuilt checkout and a log: explain {:.3} s, ripgrep {:.3} s",
        from_log.seconds, search.seconds
    );

    let with_objects = large.seconds / small.seconds;
    let time_to_lld = large.seconds / lld.seconds;
    let with_undefined = many.seconds / large.seconds;
    let memory_to_lld = large.megabytes / lld.megabytes;
    let peak_memory = large.megabytes.max(many.megabytes);
    let time_to_ripgrep = from_log.seconds / search.seconds;
    judge(&[
        Goal::at_most(12.0, "time, 30,000 / 3,000 objects", with_objects),
        Goal::at_most(1.0, "time, explain / lld", time_to_lld),
        Goal::at_most(
            1.0,
            "time, explain / lld, 100,000 objects",
            tiny.seconds / tiny_lld.seconds,
        ),
        Goal::at_most(1.5, "time, 10,000 / 5 undefined", with_undefined),
        Goal::at_most(0.5, "memory, explain / lld", memory_to_lld),
        Goal::at_most(500.0, "memory in MB", peak_memory),
        Goal::at_most(15.0, "time, checkout / ripgrep", time_to_ripgrep),
    ])
}

fn judge(goals: &[Goal]) -> ExitCode {
    let mut code = ExitCode::SUCCESS;
    for Goal { name, value, limit } in goals {
        print!("{name}: {value:.2} (at most {limit})");
        if value > limit {
            print!("  MISSED");
            code = ExitCode::FAILURE;
        }
        println!();
    }
    code
}
