//! The file that `--build_event_json_file` writes, as far as linkdoc uses it.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use percent_encoding::percent_decode_str;
use serde::Deserialize;

/// Protocol buffers leave out whatever has its default value, so every field has one here.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BuildEvent {
    pub id: EventId,
    pub progress: Option<Console>,
    pub options_parsed: Option<ParsedOptions>,
    pub workspace_info: Option<WorkspaceInfo>,
    pub action: Option<ActionResult>,
    pub named_set_of_files: Option<FileSet>,
    pub completed: Option<Completion>,
    pub aborted: Option<Abortion>,
    pub test_summary: Option<TestSummary>,
    pub finished: Option<Finish>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EventId {
    pub action_completed: Option<ActionId>,
    pub target_completed: Option<TargetId>,
    pub target_configured: Option<TargetId>,
    pub test_summary: Option<TargetId>,
    pub named_set: Option<FileSetId>,
    pub pattern: Option<PatternId>,
    pub pattern_skipped: Option<PatternId>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ActionId {
    pub primary_output: PathBuf,
    pub label: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct TargetId {
    pub label: String,
    pub aspect: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PatternId {
    pub pattern: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Console {
    pub stderr: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ParsedOptions {
    pub explicit_cmd_line: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ActionResult {
    #[serde(rename = "type")]
    pub mnemonic: String,
    pub success: bool,
    pub command_line: Vec<String>,
    pub stderr: Option<EventFile>,
}

impl ActionResult {
    pub fn is_link(&self) -> bool {
        matches!(
            self.mnemonic.as_str(),
            "CppLink" | "ObjcLink" | "GoLink" | "Rustc" | "LinkdocEnforce"
        )
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TestSummary {
    pub overall_status: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct FileSet {
    pub files: Vec<EventFile>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EventFile {
    pub name: String,
    path_prefix: Vec<String>,
    uri: String,
}

impl EventFile {
    /// From the execroot.
    pub fn action_path(&self) -> PathBuf {
        self.path_prefix.iter().chain([&self.name]).collect()
    }

    /// `None` for a file in a remote cache.
    pub fn local_path(&self) -> Option<PathBuf> {
        let path = self.uri.strip_prefix("file://")?;
        Some(
            percent_decode_str(path)
                .decode_utf8_lossy()
                .into_owned()
                .into(),
        )
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Completion {
    pub success: bool,
    #[serde(rename = "outputGroup")]
    pub output_groups: Vec<OutputGroup>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OutputGroup {
    pub name: String,
    pub file_sets: Vec<FileSetId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct FileSetId {
    id: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkspaceInfo {
    pub local_exec_root: PathBuf,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Abortion {
    pub reason: AbortReason,
}

#[derive(Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum AbortReason {
    /// The target is incompatible with the platform.
    Skipped,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Finish {
    pub exit_code: ExitStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ExitStatus {
    pub code: i32,
}

/// Whatever the order of its keys, and whatever stands in front.
pub fn is_event_file(head: &[u8]) -> bool {
    let compact: Vec<_> = head.iter().copied().filter(u8::is_ascii_graphic).collect();
    let starts = ["{\"id\":", "{\"children\":[{\""];
    let signs = ["\"id\":{\"started\":", "\"id\":{\"progress\":"];
    starts.iter().any(|start| compact.starts_with_str(start))
        || signs.iter().any(|sign| compact.contains_str(sign))
}

/// What `--build_event_text_file` writes, in which the console's lines are escaped past reading.
pub fn is_text_event_file(head: &[u8]) -> bool {
    let compact: Vec<_> = head.iter().copied().filter(u8::is_ascii_graphic).collect();
    compact.starts_with(b"id{started{")
}

/// Streams the events to `each`.
pub fn read(input: impl Read, mut each: impl FnMut(BuildEvent)) -> Result<()> {
    const INVALID: &str = "it is not a valid file of build events";
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(input);
    let mut json = BufReader::new(WithoutRemarks {
        lines: BufReader::new(text),
        line: std::io::Cursor::default(),
    });
    // `jq -s` makes one array of them.
    if json.fill_buf()?.trim_ascii_start().starts_with(b"[") {
        let events: Vec<BuildEvent> = serde_json::from_reader(json).context(INVALID)?;
        events.into_iter().for_each(each);
        return Ok(());
    }
    let events = serde_json::Deserializer::from_reader(json).into_iter();
    for (count, event) in events.enumerate() {
        match event {
            Ok(event) => each(event),
            // A build that is still running, or was killed, leaves half an event, and none that finishes it.
            Err(error) if error.is_eof() && count > 0 => break,
            Err(error) => return Err(error).context(INVALID),
        }
    }
    Ok(())
}

/// Leaves out blank lines, comments and Markdown's fences.
struct WithoutRemarks<R> {
    lines: R,
    line: std::io::Cursor<Vec<u8>>,
}

impl<R: BufRead> Read for WithoutRemarks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        while self.line.fill_buf()?.is_empty() {
            let mut line = Vec::new();
            if self.lines.read_until(b'\n', &mut line)? == 0 {
                break;
            }
            if line
                .trim_ascii_start()
                .first()
                .is_some_and(|first| !b"#`~/".contains(first))
            {
                self.line = std::io::Cursor::new(line);
            }
        }
        self.line.read(buffer)
    }
}
