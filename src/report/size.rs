//! What a link weighs.

use serde_json::{Value, json};

use super::json::SCHEMA;
use super::text::BOLD;
use super::{printable, to_json};
use crate::failure::{Share, Weight};
use crate::label::Label;
use crate::words::{bytes, count};

const BAR_WIDTH: u64 = 30;
const CODE_BLOCK: &str = "\u{2588}";
const DEBUG_BLOCK: &str = "\u{2591}";
const UNOWNED: &str = "(toolchain and system)";

type Row = (Option<String>, Share);

fn repository_name(label: &Label) -> String {
    if label.package.repository.is_main() {
        "//".to_owned()
    } else {
        label.package.repository.to_string()
    }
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
    out += &not_counted(weight.unused, "unused archive member");
    out += &not_counted(weight.shared_libraries, "shared object");
    out += &chart("targets", &weight.by(Label::to_string), top);
    out += &chart("repositories", &weight.by(repository_name), top);
    out
}

fn not_counted(share: Share, what: &str) -> String {
    if share.files == 0 {
        return String::new();
    }
    let size = bytes(share.bytes);
    format!("not counted: {size} in {}\n", count(share.files, what))
}

/// The rows are heaviest first.
fn chart(heading: &str, rows: &[Row], top: usize) -> String {
    let legend = format!("{CODE_BLOCK} code and data, {DEBUG_BLOCK} debug info");
    let mut out = format!("\n{BOLD}Heaviest {heading}{BOLD:#} ({legend})\n");
    let most = rows.first().map_or(1, |(_, share)| share.bytes.max(1));
    for (name, share) in rows.iter().take(top) {
        let whole = bar_length(share.bytes, most);
        let debug = bar_length(share.debug_bytes, most);
        let bar = CODE_BLOCK.repeat(whole - debug) + &DEBUG_BLOCK.repeat(debug);
        out += &format!(
            "{:>10}  {bar:<width$}  {}\n",
            bytes(share.bytes),
            printable(name.as_deref().unwrap_or(UNOWNED)),
            width = BAR_WIDTH as usize
        );
    }
    if rows.len() > top {
        let rest = &rows[top..];
        let size = bytes(rest.iter().map(|(_, share)| share.bytes).sum());
        out += &format!("{size:>10}  in {} more\n", rest.len());
    }
    out
}

/// Rounded to the nearest block.
fn bar_length(bytes: u64, most: u64) -> usize {
    ((bytes * BAR_WIDTH + most / 2) / most) as usize
}

pub fn json(links: &[(String, Weight)]) -> String {
    let links: Vec<_> = links
        .iter()
        .map(|(name, weight)| link_json(name, weight))
        .collect();
    to_json(&json!({"schema": SCHEMA, "links": links}))
}

fn link_json(name: &str, weight: &Weight) -> Value {
    json!({
        "target": name,
        "bytes": weight.total.bytes,
        "debug_bytes": weight.total.debug_bytes,
        "objects": weight.total.files,
        "unused_bytes": weight.unused.bytes,
        "shared_library_bytes": weight.shared_libraries.bytes,
        "targets": rows_json("target", &weight.by(Label::to_string)),
        "repositories": rows_json("repository", &weight.by(repository_name)),
    })
}

fn rows_json(key: &str, rows: &[Row]) -> Vec<Value> {
    let mut list = Vec::new();
    for (name, share) in rows {
        list.push(json!({
            key: name,
            "bytes": share.bytes,
            "debug_bytes": share.debug_bytes,
            "objects": share.files,
        }));
    }
    list
}
