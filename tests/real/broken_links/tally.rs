//! How useful linkdoc was, beyond not being wrong.

use std::collections::BTreeMap;

use super::Outcome;

#[derive(Default)]
struct Row {
    failed: usize,
    succeeded: usize,
    /// How often each cause came first, from a failing link's log.
    causes: BTreeMap<String, usize>,
}

pub fn render(outcomes: &[Outcome]) -> String {
    let (good, failing): (Vec<_>, Vec<_>) = outcomes.iter().partition(|one| one.has_linked);
    let caught = failing.iter().filter(|one| one.from_params.exits(1));
    let quiet_on_params = good.iter().filter(|one| one.from_params.exits(0));
    let quiet_on_log = good.iter().filter(|one| one.from_log.exits(0));
    format!(
        "{}\n{} links failed: the params file gave exit 1 for {}\n\
         {} links succeeded: the params file gave exit 0 for {}, and the log for {}\n",
        table(outcomes),
        failing.len(),
        caught.count(),
        good.len(),
        quiet_on_params.count(),
        quiet_on_log.count()
    )
}

fn table(outcomes: &[Outcome]) -> String {
    let mut rows: BTreeMap<&str, Row> = BTreeMap::new();
    for outcome in outcomes {
        let row = rows.entry(outcome.way).or_default();
        if outcome.has_linked {
            row.succeeded += 1;
            continue;
        }
        row.failed += 1;
        let cause = match outcome.from_log.findings().next() {
            Some(finding) => finding["cause"].as_str().unwrap(),
            None => "no finding",
        };
        *row.causes.entry(cause.to_owned()).or_default() += 1;
    }
    let mut text = format!("{:26} failed succeeded  first cause from the log\n", "way");
    for (way, row) in rows {
        text += &format!("{way:26} {:6} {:9}", row.failed, row.succeeded);
        for (cause, count) in row.causes {
            text += &format!("  {cause} {count}");
        }
        text.push('\n');
    }
    text
}
