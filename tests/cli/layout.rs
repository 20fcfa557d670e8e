//! The rules of docs/design.md that the compiler does not enforce.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::project;

/// The text of every Rust file at or below a path.
fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    if !path.is_dir() {
        if path.extension().is_some_and(|extension| extension != "rs") {
            return Vec::new();
        }
        let file = path.with_extension("rs");
        let text = std::fs::read_to_string(&file).unwrap();
        return vec![(file, text)];
    }
    let entries = path.read_dir().unwrap();
    entries
        .flat_map(|entry| sources(&entry.unwrap().path()))
        .collect()
}

#[test]
fn a_module_imports_only_those_above_it_in_the_design() {
    let design = std::fs::read_to_string(project("docs/design.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)` \|").unwrap();
    let order: Vec<_> = row
        .captures_iter(&design)
        .map(|row| row[1].to_owned())
        .collect();
    // Beside the modules there are lib.rs, main.rs and fuzz.rs.
    assert_eq!(order.len() + 3, project("src").read_dir().unwrap().count());
    let import = Regex::new(r"crate::(\w*)").unwrap();
    for (rank, module) in order.iter().enumerate() {
        for (file, text) in sources(&project("src").join(module)) {
            for used in import.captures_iter(&text) {
                let is_above = order[..=rank].iter().any(|name| *name == used[1]);
                assert!(is_above, "{} uses {}", file.display(), &used[0]);
            }
        }
    }
}

#[test]
fn a_cause_reads_no_file_and_sets_neither_certainty_nor_safety() {
    let forbidden =
        Regex::new(r"std::fs|std::process|\.workspace|\.exists\(|Assumption|Certainty|Safety")
            .unwrap();
    for (file, text) in sources(&project("src/diagnose/causes")) {
        assert_eq!(forbidden.find(&text), None, "{}", file.display());
    }
}

#[test]
fn no_two_types_share_a_name() {
    let declaration = Regex::new(r"(?m)^(?:pub\S* )?(?:struct|enum|trait|type) (\w+)").unwrap();
    let mut homes = BTreeMap::new();
    for (file, text) in sources(&project("src")) {
        for name in declaration.captures_iter(&text) {
            let other = homes.insert(name[1].to_owned(), file.clone());
            assert_eq!(other, None, "{} in {}", &name[1], file.display());
        }
    }
}
