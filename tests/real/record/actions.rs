//! The commands that Bazel ran, from its execution log.

use serde::Deserialize;

use crate::support::{Folder, Run};

/// The starts of compiler flags that change nothing that linkdoc reads.
const NOISE: [&str; 11] = [
    "-W",
    "-U_FORTIFY_SOURCE",
    "-D_FORTIFY_SOURCE",
    "-DBAZEL_CURRENT_REPOSITORY",
    "-D__DATE__",
    "-D__TIME__",
    "-D__TIMESTAMP__",
    "-fno-canonical-system-headers",
    "-fno-omit-frame-pointer",
    "-frandom-seed",
    "-fstack-protector",
];

/// In the order in which they can be run again.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Other,
    Compile,
    Archive,
    Link,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Action {
    command_args: Vec<String>,
    mnemonic: String,
    listed_outputs: Vec<String>,
    exit_code: i32,
}

/// Runs a Bazel command. The actions are sorted, since Bazel's own order varies.
pub fn watch(workspace: &Folder, command: &str) -> (Run, Vec<Action>) {
    let scratch = Folder::new();
    scratch.write("actions", "");
    let path = scratch.root.join("actions");
    let run = workspace.run(&format!(
        "{command} '--execution_log_json_file={}'",
        path.display()
    ));
    let mut actions = Vec::new();
    for action in serde_json::Deserializer::from_str(&scratch.read("actions")).into_iter() {
        let mut action: Action = action.unwrap();
        action.listed_outputs.sort();
        actions.push(action);
    }
    actions.sort_by_key(|action| (action.kind(), action.listed_outputs.clone()));
    (run, actions)
}

impl Action {
    pub fn kind(&self) -> Kind {
        match self.mnemonic.as_str() {
            "CppCompile" => Kind::Compile,
            "CppArchive" => Kind::Archive,
            "CppLink" => Kind::Link,
            _ => Kind::Other,
        }
    }

    pub fn tool(&self) -> &str {
        &self.command_args[0]
    }

    pub fn has_failed(&self) -> bool {
        self.exit_code != 0
    }

    pub fn params(&self) -> Option<&str> {
        self.command_args.last()?.strip_prefix('@')
    }

    pub fn outputs(&self) -> &[String] {
        &self.listed_outputs
    }

    /// Whether the output is the program that a label of the main repository names.
    pub fn makes(&self, label: &str) -> bool {
        let label = label.trim_start_matches('/');
        let path = match label.split_once(':') {
            Some(("", name)) => name.to_owned(),
            Some((package, name)) => format!("{package}/{name}"),
            None => format!("{label}/{}", label.rsplit('/').next().unwrap()),
        };
        let end = format!("/bin/{path}");
        self.outputs().iter().any(|output| output.ends_with(&end))
    }

    /// The command line, without what only makes it long.
    pub fn command(&self) -> String {
        if self.kind() == Kind::Archive {
            return format!("ar @{}", self.params().unwrap());
        }
        let mut kept = Vec::new();
        let mut words = self.command_args.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            let is_for_tools = words
                .peek()
                .is_some_and(|next| next.ends_with("/bazel_tools"));
            // Without -MF the compiler picks the same name.
            if word == "-MF" || is_for_tools {
                words.next();
            } else if !NOISE.iter().any(|start| word.starts_with(start)) {
                kept.push(quote(word));
            }
        }
        kept.join(" ")
    }
}

/// `shlex` alone would also quote each word that has a `=` or a `+`.
fn quote(word: &str) -> String {
    if word.contains([' ', '"', '\'', '\\', '#']) {
        return shlex::try_quote(word).unwrap().into_owned();
    }
    word.to_owned()
}
