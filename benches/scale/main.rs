//! Times the binary beside a peer on generated trees, and fails if a goal is missed. Needs gcc, lld
//! and ripgrep.

mod tree;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;

use tree::PARAMS;

const LINKDOC: &str = env!("CARGO_BIN_EXE_linkdoc");
const RUNS: usize = 5;
/// The objects, the functions in each, and the undefined symbols.
const LINKS: [[usize; 3]; 4] = [
    [3_000, 40, 5],
    [30_000, 40, 5],
    [30_000, 40, 10_000],
    [100_000, 2, 5],
];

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

struct Job {
    root: PathBuf,
    command: String,
    /// What its output must hold.
    expected: String,
}

impl Job {
    fn new(root: &Path, command: &str, expected: &str) -> Self {
        Self {
            root: root.to_owned(),
            command: command.to_owned(),
            expected: expected.to_owned(),
        }
    }

    fn run(&self) -> Cost {
        let Self {
            root,
            command,
            expected,
        } = self;
        let start = Instant::now();
        let output = Command::new("/usr/bin/time")
            .args(["-f", "%M", "sh", "-c", command])
            .current_dir(root)
            .output()
            .expect("GNU time is installed");
        let seconds = start.elapsed().as_secs_f64();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            text.contains(expected),
            "`{command}` did not say `{expected}`:\n{text}"
        );
        let kilobytes: f64 = text.lines().next_back().unwrap().parse().unwrap();
        Cost {
            seconds,
            megabytes: kilobytes / 1000.0,
        }
    }
}

/// Each job's median run, after one to warm the cache. They take turns, so that a slow spell of the machine hits all alike.
fn measure<const N: usize>(jobs: [&Job; N]) -> [Cost; N] {
    let mut runs = jobs.map(|_| Vec::new());
    for _ in 0..=RUNS {
        for (job, costs) in jobs.iter().zip(&mut runs) {
            costs.push(job.run());
        }
    }
    runs.map(|mut costs| {
        costs[1..].sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        costs.swap_remove(1 + RUNS / 2)
    })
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

/// linkdoc's job and lld's.
fn link([objects, functions, undefined]: [usize; 3]) -> [Job; 2] {
    let root = generated(&format!("link-{objects}-{functions}-{undefined}"), |root| {
        tree::linked(root, objects, functions, undefined)
    });
    let ours = format!("ulimit -n 1024; {LINKDOC} explain {PARAMS}");
    let peer = format!("gcc @{PARAMS} -o /dev/null || true");
    [
        Job::new(&root, &ours, &format!("{undefined} undefined symbols")),
        Job::new(&root, &peer, "undefined symbol"),
    ]
}

fn main() -> ExitCode {
    let links = LINKS.map(link);
    let costs: [Cost; 2 * LINKS.len()] = measure(std::array::from_fn(|at| &links[at / 2][at % 2]));
    for ([objects, _, undefined], [ours, peer]) in LINKS.iter().zip(costs.as_chunks().0) {
        println!(
            "{objects:>7} objects, {undefined:>6} undefined: \
             explain {:.3} s {:.0} MB, lld {:.3} s {:.0} MB",
            ours.seconds, ours.megabytes, peer.seconds, peer.megabytes
        );
    }
    let [small, _, large, lld, many, _, tiny, tiny_lld] = costs;

    let root = generated("checkout", tree::checkout);
    let [from_log, search] = measure([
        &Job::new(
            &root,
            &format!("{LINKDOC} explain build.log"),
            "makes 4 edits",
        ),
        &Job::new(&root, "rg -l Kernel::Create .", "u2199.cc"),
    ]);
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
