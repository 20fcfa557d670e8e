//! Edits as buildozer commands.

use super::{command, printable};
use crate::diagnose::{Change, Edit, Fix, Obstacle, Value};
use crate::label::{Package, Repository};

fn instruction(edit: &Edit) -> String {
    let value = |value: &Value| match value {
        Value::Label(label) if edit.target.package.repository.is_main() => label.to_string(),
        _ => value.written_in(&edit.target.package).replace(' ', "\\ "),
    };
    match &edit.change {
        Change::Add(added) => format!("add {} {}", edit.attribute, value(added)),
        Change::Remove(label) => format!(
            "remove {} {}",
            edit.attribute,
            value(&Value::Label(label.clone()))
        ),
        Change::SetTrue => format!("set {} True", edit.attribute),
    }
}

/// buildozer knows a vendored repository only as a folder.
fn target(edit: &Edit) -> String {
    let folder = edit
        .site
        .as_ref()
        .filter(|_| !edit.target.package.repository.is_main())
        .and_then(|site| site.path.parent()?.to_str());
    folder
        .map_or(edit.target.clone(), |folder| {
            Package::new(&Repository::default(), folder).target(&edit.target.name)
        })
        .to_string()
}

/// For a shell. Without a checkout the call is unknown, and the target's own name is the best guess.
pub fn shell_command(fix: &Fix) -> Option<String> {
    let commands = fix
        .edits
        .iter()
        .map(|edit| command(["buildozer", &instruction(edit), &target(edit)]));
    (!fix.edits.is_empty() && matches!(fix.obstacle(), None | Some(Obstacle::NoCall)))
        .then(|| commands.collect::<Vec<_>>().join(" && "))
}

/// For `buildozer -f -`.
pub fn script<'a>(edits: impl Iterator<Item = &'a Edit>) -> String {
    edits
        .map(|edit| {
            format!(
                "{}|{}\n",
                printable(&instruction(edit)).replace('|', "\\|"),
                printable(&target(edit))
            )
        })
        .collect()
}
