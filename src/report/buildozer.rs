//! Edits as buildozer commands.

use super::{command, printable};
use crate::diagnose::{Change, Edit, Fix, Value};
use crate::label::{Package, Repository};

fn instruction(edit: &Edit) -> String {
    let attribute = edit.argument();
    let package = &edit.target.package;
    match &edit.change {
        Change::Add(added) => format!("add {attribute} {}", argument(added, package)),
        Change::AddUnder(label, _) => format!(
            "add {attribute} {}",
            argument(&Value::Label(label.clone()), package)
        ),
        Change::Remove(label) => {
            let removed = Value::Label(label.clone());
            format!("remove {attribute} {}", argument(&removed, package))
        }
        Change::SetTrue => format!("set {attribute} True"),
    }
}

fn argument(value: &Value, package: &Package) -> String {
    let text = match value {
        Value::Label(label) if package.repository.is_main() => label.to_string(),
        _ => value.written_in(package),
    };
    text.replace(' ', "\\ ")
}

/// buildozer knows a vendored repository only as a folder.
fn target(edit: &Edit) -> String {
    if !edit.target.package.repository.is_main()
        && let Some(site) = &edit.site
        && let Some(folder) = site.path.parent()
        && let Some(folder) = folder.to_str()
    {
        let package = Package::new(&Repository::default(), folder);
        return package.target(&edit.target.name).to_string();
    }
    edit.target.to_string()
}

/// For a shell. Without a checkout the call is unknown, and the target's own name is the best
/// guess.
pub fn shell_command(fix: &Fix) -> Option<String> {
    if !fix.has_command() {
        return None;
    }
    let commands: Vec<_> = fix
        .edits
        .iter()
        .map(|edit| command(["buildozer", &instruction(edit), &target(edit)]))
        .collect();
    Some(commands.join(" && "))
}

/// For `buildozer -f -`.
pub fn script<'a>(edits: impl Iterator<Item = &'a Edit>) -> String {
    let mut script = String::new();
    for edit in edits {
        let instruction = printable(&instruction(edit)).replace('|', "\\|");
        script += &format!("{instruction}|{}\n", printable(&target(edit)));
    }
    script
}
