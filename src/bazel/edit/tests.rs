use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::bazel::Alone;
use crate::bazel::starlark::{Purpose, evaluate};
use crate::evidence::Gaps;
use crate::label::Label;

fn edit(text: &str, attribute: &'static str, change: &Change) -> Result<String, EditError> {
    let (gaps, target) = (Gaps::default(), label("//p:t"));
    let surroundings = Alone::new(&gaps);
    let before = evaluate(&surroundings, &label("//p:BUILD"), text, Purpose::Package);
    let own = before
        .declarations
        .iter()
        .find(|declaration| declaration.text("name") == Some("t"));
    let mut draft = Draft::new(&surroundings, &target.package, text, &before.calls);
    draft.apply(
        own.and_then(|own| own.call).ok_or(EditError::NoEffect)?,
        &target,
        attribute,
        change,
    )?;
    assert!(draft.is_sound(&before), "{}", draft.text());
    Ok(draft.text())
}

fn label(text: &str) -> Label {
    Label::parse_absolute(text).unwrap()
}

fn add(text: &str) -> Change {
    Change::Add(Value::Label(label(text)))
}

#[test]
fn adds_a_dep_as_the_owner_would() {
    for (before, after) in [
        (
            "r(name = 't', deps = [':a', '@z'])",
            "r(name = 't', deps = [':a', '//m', '@z'])",
        ),
        (
            "r(name=\"t\", srcs=[], alwayslink=1)",
            "r(name=\"t\", srcs=[], deps=[\"//m\"], alwayslink=1)",
        ),
        (
            "r(name = \"t\")",
            "r(\n    name = \"t\",\n    deps = [\"//m\"],\n)",
        ),
        (
            "r(\n    name = \"t\",\n    deps = [\":a\"],  # why\n)",
            "r(\n    name = \"t\",\n    deps = [\n        \":a\",\n        \"//m\",\n    ],  # why\n)",
        ),
        (
            "r(\r\n  name = \"t\",\r\n  deps = [\r\n    \":a\",  # \u{e9}\r\n    # z\r\n    \"//z\"\r\n  ]\r\n)",
            "r(\r\n  name = \"t\",\r\n  deps = [\r\n    \":a\",  # \u{e9}\r\n    \"//m\",\r\n    # z\r\n    \"//z\"\r\n  ]\r\n)",
        ),
        (
            "r(\n    name = \"t\",\n    srcs = []\n)",
            "r(\n    name = \"t\",\n    srcs = [],\n    deps = [\"//m\"],\n)",
        ),
        (
            "r(name = \"t\", deps = V + [] + select({\":c\": [\":x\"]}))",
            "r(name = \"t\", deps = V + [\"//m\"] + select({\":c\": [\":x\"]}))",
        ),
        (
            "r(name = \"t\", deps = V + if_x([\":x\"]))",
            "r(name = \"t\", deps = V + [\"//m\"] + if_x([\":x\"]))",
        ),
        (
            "r(name = \"t\", deps = if_x([\":x\"]))",
            "r(name = \"t\", deps = [\"//m\"] + if_x([\":x\"]))",
        ),
        (
            "r(name = 't', deps = (':a',))",
            "r(name = 't', deps = (':a', '//m',))",
        ),
        (
            "r(name = \"t\", deps = ())",
            "r(name = \"t\", deps = [\"//m\"])",
        ),
        (
            "q(name = 'a'); r(name = 't', deps = ['@z']); q(name = 'b')",
            "q(name = 'a'); r(name = 't', deps = ['//m', '@z']); q(name = 'b')",
        ),
        (
            "r(name = \"t\", deps = A if C else B)",
            "r(name = \"t\", deps = [\"//m\"] + (A if C else B))",
        ),
        (
            "r(name = \"t\", deps = [\"//m:m\"])",
            "r(name = \"t\", deps = [\"//m:m\"])",
        ),
    ] {
        assert_eq!(edit(before, "deps", &add("//m:m")).unwrap(), after);
    }
}

#[test]
fn makes_the_other_changes() {
    let removed = edit(
        "r(name = \"t\", deps = select({\":c\": [\":a\", \"//m\"], \":d\": [\"//m\"]}))",
        "deps",
        &Change::Remove(label("//m")),
    );
    assert_eq!(
        removed.unwrap(),
        "r(name = \"t\", deps = select({\":c\": [\":a\"], \":d\": []}))"
    );
    assert_eq!(
        edit(
            "r(name = \"t\", deps = [\"//m\"])",
            "deps",
            &Change::Remove(label("//m"))
        )
        .unwrap(),
        "r(name = \"t\")"
    );
    assert_eq!(
        edit(
            "r(name = \"t\", linkstatic = 0)",
            "linkstatic",
            &Change::SetTrue
        )
        .unwrap(),
        "r(name = \"t\", linkstatic = True)"
    );
    assert_eq!(
        edit(
            "r(name = \"t\", visibility = [\"//visibility:private\"])",
            "visibility",
            &add("//m:__pkg__")
        )
        .unwrap(),
        "r(name = \"t\", visibility = [\"//m:__pkg__\"])"
    );
}

#[test]
fn refuses_what_it_cannot_do_safely() {
    for text in [
        "r(name = \"t\", deps = [",
        "r(name = \"t\", **COMMON)",
        "[r(name = n) for n in [\"t\"]]",
        "r(name = \"t\", deps = if_x([\"//m\"]))",
    ] {
        assert!(edit(text, "deps", &add("//m")).is_err(), "{text}");
    }
}

/// What may stand between two tokens. `#C` becomes a numbered comment.
fn gap() -> impl Strategy<Value = &'static str> + Clone {
    prop::sample::select(vec![
        "",
        "",
        " ",
        "\n    ",
        "\n\t",
        "  #C \u{e9}, ]\n    ",
        "\n    #C \"x\")\n    ",
    ])
}

fn sequence(
    item: impl Strategy<Value = String>,
    size: std::ops::Range<usize>,
) -> impl Strategy<Value = String> {
    (
        prop::collection::vec((gap(), item), size),
        any::<bool>(),
        gap(),
    )
        .prop_map(|(items, has_comma, end)| {
            let body: Vec<_> = items
                .iter()
                .map(|(gap, item)| format!("{gap}{item}"))
                .collect();
            format!(
                "{}{}{end}",
                body.join(","),
                if has_comma && !items.is_empty() {
                    ","
                } else {
                    ""
                }
            )
        })
}

fn expression() -> impl Strategy<Value = String> {
    let list = || {
        sequence(
            "(:|//|@r//)[a-c]{1,2}".prop_map(|label| format!("\"{label}\"")),
            0..4,
        )
        .prop_map(|items| format!("[{items}]"))
    };
    let operand = prop_oneof![
        3 => list(),
        1 => Just("V".to_owned()),
        1 => list().prop_map(|list| format!("if_x({list})")),
        1 => list().prop_map(|list| format!("select({{\":c\": {list}, \"//conditions:default\": []}})")),
    ];
    prop::collection::vec(operand, 1..4).prop_map(|operands| operands.join(" + "))
}

fn build_file() -> impl Strategy<Value = String> {
    let names =
        prop::sample::subsequence(vec!["srcs", "copts", "deps", "visibility", "tags"], 0..5)
            .prop_shuffle();
    (
        names,
        prop::collection::vec((gap(), expression()), 5),
        prop::sample::select(vec!["", ",", ",\n", "  #C\n"]),
        any::<bool>(),
    )
        .prop_map(|(names, values, end, is_crlf)| {
            let arguments: String =
                names.iter().zip(&values).map(|(name, (gap, value))| format!(",{gap}{name} = {value}")).collect();
            let text = format!(
                "#C\nV = [\":v\"]\nr(name = \"other\", deps = [\":a\"])\n\nr(name = \"t\"{arguments}{end})  #C\n"
            );
            let numbered: String = text
                .split("#C")
                .enumerate()
                .map(|(number, piece)| if number == 0 { piece.to_owned() } else { format!("#{number}{piece}") })
                .collect();
            if is_crlf { numbered.replace('\n', "\r\n") } else { numbered }
        })
}

fn comments(text: &str) -> Vec<&str> {
    text.lines()
        .filter_map(|line| Some(line.split_once('#')?.1))
        .collect()
}

/// Every item of every attribute, with whether it is under a condition.
fn items(text: &str) -> Vec<(String, String, String, bool)> {
    let file = evaluate(
        &Alone::new(&Gaps::default()),
        &label("//p:BUILD"),
        text,
        Purpose::Package,
    );
    assert!(file.gap.is_none() && file.errors.is_empty(), "{text}");
    let mut items = Vec::new();
    for target in &file.declarations {
        for (name, values) in &target.attributes {
            for item in &values.items {
                items.push((
                    target.text("name").unwrap().to_owned(),
                    name.clone(),
                    item.text.to_string(),
                    item.guard.is_some(),
                ));
            }
        }
    }
    items
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_edit_keeps_everything_else(text in build_file(), removes in any::<bool>()) {
        let change = if removes { Change::Remove(label("//p:a")) } else { add("//b:new") };
        let edited = edit(&text, "deps", &change).unwrap();
        prop_assert_eq!(comments(&edited), comments(&text), "{}", edited);
        prop_assert_eq!(edit(&edited, "deps", &change).unwrap(), edited.clone());
        prop_assert_eq!(edited.matches('\n').count() == edited.matches("\r\n").count(), text.contains('\r'));

        let (mut before, mut after) = (items(&text), items(&edited));
        let subject = |item: &(String, String, String, bool)| item.0 == "t" && item.1 == "deps" && item.2 == if removes { ":a" } else { "//b:new" };
        let found: Vec<_> = after.extract_if(.., |item| subject(item)).map(|item| item.3).collect();
        prop_assert_eq!(found, if removes { vec![] } else { vec![false] });
        before.retain(|item| !subject(item));
        prop_assert_eq!(after, before, "{}", edited);
    }
}
