//! What a link weighs.

use serde_json::{Value, json};

use super::json::SCHEMA;
use super::text::BOLD;
use super::{printable, to_json};
use crate::diagnose::{bytes, count};
use crate::failure::{Share, Weight};
use crate::label::Label;

const BAR_WIDTH: u64 = 30;
const UNOWNED: &str = "(toolchain and system)";

type Row = (Option<String>, Share);

fn rows(weight: &Weight) -> [(&'static str, Vec<Row>); 2] {
    let repository = |label: &Label| {
        if label.package.repository.is_main() {
            "//".to_owned()
        } else {
            label.package.repository.to_string()
        }
    };
    [
        ("targets", weight.by(Label::to_string)),
        ("repositories", weight.by(repository)),
    ]
}

pub fn text(name: &str, weight: &Weight, top: usize) -> String {
    let total = weight.total;
    let percent = (total.debug_bytes * 100)
        .checked_div(total.bytes)
        .unwrap_or(0);
    let mut out = format!(
        "{BOLD}{}{BOLD:#}: {} in {}, of which {} ({percent}%) is debug info\n",
        printable(name),
        bytes(total.bytes),
        count(total.files, "object"),
        bytes(total.debug_bytes)
    );
    for (share, what) in [
        (weight.unused, "unused archive member"),
        (weight.shared_libraries, "shared object"),
    ]
    .into_iter()
    .filter(|(share, _)| share.files > 0)
    {
        out += &format!(
            "not counted: {} in {}\n",
            bytes(share.bytes),
            count(share.files, what)
        );
    }
    for (heading, rows) in rows(weight) {
        out += &format!(
            "\n{BOLD}Heaviest {heading}{BOLD:#} (\u{2588} code and data, \u{2591} debug info)\n"
        );
        let most = rows.first().map_or(1, |(_, share)| share.bytes.max(1));
        for (name, share) in rows.iter().take(top) {
            let [whole, debug] = [share.bytes, share.debug_bytes]
                .map(|bytes| ((bytes * BAR_WIDTH + most / 2) / most) as usize);
            let bar = "\u{2588}".repeat(whole - debug) + &"\u{2591}".repeat(debug);
            out += &format!(
                "{:>10}  {bar:<width$}  {}\n",
                bytes(share.bytes),
                printable(name.as_deref().unwrap_or(UNOWNED)),
                width = BAR_WIDTH as usize
            );
        }
        if rows.len() > top {
            out += &format!(
                "{:>10}  in {} more\n",
                bytes(rows[top..].iter().map(|(_, share)| share.bytes).sum()),
                rows.len() - top
            );
        }
    }
    out
}

pub fn json(links: &[(String, Weight)]) -> String {
    let link = |(name, weight): &(String, Weight)| {
        let list = |key: &str, rows: Vec<Row>| -> Vec<Value> {
            rows.into_iter().map(|(name, share)| json!({key: name, "bytes": share.bytes, "debug_bytes": share.debug_bytes, "objects": share.files})).collect()
        };
        let [(_, targets), (_, repositories)] = rows(weight);
        json!({
            "target": name,
            "bytes": weight.total.bytes,
            "debug_bytes": weight.total.debug_bytes,
            "objects": weight.total.files,
            "unused_bytes": weight.unused.bytes,
            "shared_library_bytes": weight.shared_libraries.bytes,
            "targets": list("target", targets),
            "repositories": list("repository", repositories),
        })
    };
    to_json(&json!({"schema": SCHEMA, "links": links.iter().map(link).collect::<Vec<_>>()}))
}
