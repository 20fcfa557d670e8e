//! Random programs, broken in many ways or left sound. The real linker's exit status is the
//! truth, and linkdoc must never contradict it.

mod build;
mod link;
mod program;
mod properties;
mod site;
mod tally;
mod ways;

use std::io::Write;
use std::ops::Range;

use rayon::prelude::*;

use build::Build;
use program::Program;
use properties::Answer;
use ways::Way;

/// What one seed showed.
struct Outcome {
    seed: u64,
    way: &'static str,
    line: String,
    has_linked: bool,
    from_params: Answer,
    from_log: Answer,
}

/// By default each way gets one.
fn seeds(ways: usize) -> Range<u64> {
    let Ok(seeds) = std::env::var("LINKDOC_SEEDS") else {
        return 0..ways as u64;
    };
    let (first, end) = seeds.split_once("..").expect("LINKDOC_SEEDS=first..end");
    first.parse().unwrap()..end.parse().unwrap()
}

fn attempt(seed: u64, (way, apply): Way) -> Outcome {
    let mut program = Program::random(seed);
    apply(&mut program);
    let mut build = Build::new(program);
    let link = link::run(&mut build);
    // Otherwise a fault in the generator would pass for a broken program.
    assert!(link.has_linked || way != "sound", "{}", link.log);
    let workspace = &build.site.workspace;
    Outcome {
        seed,
        way,
        has_linked: link.has_linked,
        from_params: Answer::ask(workspace, &link.params, ""),
        from_log: Answer::ask(workspace, "-", &link.log),
        line: link.line,
    }
}

fn complaint(outcome: &Outcome) -> Option<String> {
    let violations = properties::violations(outcome);
    if violations.is_empty() {
        return None;
    }
    let verdict = if outcome.has_linked {
        "good"
    } else {
        "failing"
    };
    Some(format!(
        "seed {}, {}, a {verdict} link\n  {}\n  {}\n",
        outcome.seed,
        outcome.way,
        outcome.line,
        violations.join("\n  ")
    ))
}

/// `LINKDOC_SEEDS=first..end` tries others.
#[test]
fn linkdoc_never_contradicts_the_linker() {
    let ways = ways::all();
    let attempts: Vec<_> = seeds(ways.len())
        .into_par_iter()
        .map(|seed| {
            let way = ways[seed as usize % ways.len()];
            std::panic::catch_unwind(|| attempt(seed, way))
                .map_err(|_| format!("seed {seed}, {}: the set-up failed\n", way.0))
        })
        .collect();

    let mut outcomes = Vec::new();
    let mut complaints = Vec::new();
    for attempt in attempts {
        match attempt {
            Ok(outcome) => {
                complaints.extend(complaint(&outcome));
                outcomes.push(outcome);
            }
            Err(complaint) => complaints.push(complaint),
        }
    }
    // Not `eprint!`, which the harness hides when the test passes.
    let report = format!("\n{}\n{}", complaints.concat(), tally::render(&outcomes));
    std::io::stderr().write_all(report.as_bytes()).unwrap();

    assert!(complaints.is_empty(), "{} seeds failed", complaints.len());
    let good = outcomes.iter().filter(|outcome| outcome.has_linked).count();
    assert!(good > 0, "no link succeeded; try more seeds");
    assert!(good < outcomes.len(), "no link failed; try more seeds");
}
