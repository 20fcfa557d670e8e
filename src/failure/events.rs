//! The file that `--build_event_json_file` writes.

use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::Value;

use super::log::{Log, LoggedLink};
use crate::binary::read_file;

pub fn is_event_file(head: &[u8]) -> bool {
    let compact: Vec<_> = head
        .iter()
        .copied()
        .filter(|byte| byte.is_ascii_graphic())
        .collect();
    compact.starts_with(b"{\"id\":")
}

fn strings(list: &Value) -> Vec<String> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .map(str::to_owned)
        .collect()
}

pub fn read(input: impl Read) -> Result<Log> {
    let (mut console, mut flags, mut actions, mut succeeded) =
        (String::new(), Vec::new(), Vec::new(), None);
    let input = BufReader::new(
        encoding_rs_io::DecodeReaderBytesBuilder::new()
            .strip_bom(true)
            .build(input),
    );
    for (count, event) in serde_json::Deserializer::from_reader(input)
        .into_iter::<Value>()
        .enumerate()
    {
        let mut event = match event {
            Ok(event) => event,
            // A build that is still running, or was killed, leaves half an event.
            Err(error) if error.is_eof() && count > 0 => break,
            Err(error) => bail!("it is not valid JSON: {error}"),
        };
        console.push_str(event["progress"]["stderr"].as_str().unwrap_or_default());
        flags.extend(
            strings(&event["optionsParsed"]["explicitCmdLine"])
                .into_iter()
                .filter(|flag| !flag.starts_with("--build_event")),
        );
        succeeded = event
            .get("finished")
            .map(|finished| finished["exitCode"]["code"].as_i64().unwrap_or(0) == 0)
            .or(succeeded);
        if matches!(
            event["action"]["type"].as_str(),
            Some("CppLink" | "ObjcLink")
        ) && event["action"]["success"] != true
        {
            actions.push(event.take());
        }
    }
    let mut log = Log::read(console.as_bytes())?;
    (log.flags, log.succeeded, log.is_empty) = (flags, succeeded.or(log.succeeded), false);
    for event in actions {
        let (id, action) = (&event["id"]["actionCompleted"], &event["action"]);
        let output = Path::new(id["primaryOutput"].as_str().unwrap_or_default());
        let position = log.links.iter().position(|link| {
            link.command.is_empty()
                && link
                    .output
                    .as_ref()
                    .is_some_and(|own| output.ends_with(own))
        });
        let mut link = position
            .map(|position| log.links.remove(position))
            .unwrap_or_else(LoggedLink::default);
        link.target = id["label"].as_str().map(str::to_owned);
        link.command = strings(&action["commandLine"]);
        if !link.has_complaints()
            && let Some(Ok(text)) = action["stderr"]["uri"]
                .as_str()
                .and_then(|uri| uri.strip_prefix("file://"))
                .map(|path| read_file(Path::new(path)))
        {
            link.absorb(Log::read(&*text)?);
        }
        log.links.push(link);
    }
    Ok(log)
}
