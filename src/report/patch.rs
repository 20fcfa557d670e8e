//! A fix as a diff, for one that no buildozer command can make.

use similar::{ChangeTag, TextDiff};

use crate::diagnose::{Fix, Site};

fn new_texts(fix: &Fix) -> impl Iterator<Item = (&Site, &str)> {
    fix.edits
        .iter()
        .filter_map(|edit| Some((edit.site.as_ref()?, edit.new_text.as_deref()?)))
}

/// Each after its `-` or `+`.
pub fn changed_lines(fix: &Fix) -> Vec<String> {
    let mut lines = Vec::new();
    for (site, new) in new_texts(fix) {
        for change in TextDiff::from_lines(site.file.text.as_str(), new).iter_all_changes() {
            if change.tag() != ChangeTag::Equal {
                lines.push(format!(
                    "{} {}",
                    change.tag(),
                    change.value().trim_end().replace('\t', "    ")
                ));
            }
        }
    }
    lines
}

/// For `git apply`.
pub fn unified(fix: &Fix) -> Option<String> {
    let diffs = new_texts(fix).map(|(site, new)| {
        let name = site.path.display();
        TextDiff::from_lines(site.file.text.as_str(), new)
            .unified_diff()
            .header(&format!("a/{name}"), &format!("b/{name}"))
            .to_string()
    });
    diffs.reduce(|all, next| all + &next)
}
