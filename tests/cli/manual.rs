use crate::support::{Folder, list, project};

#[test]
fn one_name_ties_a_cause_to_its_code_its_manual_its_fixture_and_the_schema() {
    let root = Folder::at(project(""));
    let help = root.run("linkdoc help").exits(0).stdout;
    let causes: Vec<_> = help
        .split_once("help CAUSE`:")
        .unwrap()
        .1
        .split_whitespace()
        .collect();
    let is_rule =
        |cause: &str| project(&format!("src/check/rules/{}.rs", cause.replace('-', "_"))).exists();
    let schema: serde_json::Value = serde_json::from_str(&root.read("docs/schema.json")).unwrap();
    assert_eq!(list(&schema["$defs"]["cause"]["enum"]), causes);
    assert_eq!(
        project("fixtures/causes").read_dir().unwrap().count(),
        causes.iter().filter(|cause| !is_rule(cause)).count()
    );
    for cause in causes {
        assert!(
            project(&format!(
                "src/diagnose/causes/{}.rs",
                cause.replace('-', "_")
            ))
            .exists(),
            "{cause}"
        );
        assert!(
            is_rule(cause)
                || root
                    .read(&format!("fixtures/causes/{cause}.txt"))
                    .contains(&format!("\ncause: {cause}\n")),
            "{cause}"
        );
        assert!(
            root.run(&format!("linkdoc help {cause}"))
                .exits(0)
                .stdout
                .len()
                > 150,
            "{cause}"
        );
    }
}

#[test]
fn completions_and_the_man_page_know_the_options() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish"] {
        folder
            .run(&format!("linkdoc completions {shell}"))
            .exits(0)
            .says("write-baseline");
    }
    folder
        .run("linkdoc man")
        .exits(0)
        .says(".SH LINKDOC CHECK")
        .says(r"write\-baseline");
}
