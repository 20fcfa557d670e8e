//! The text format of fixtures and recordings: `key: value` lines, then files, each after a `-- path --` line.

use std::fmt;

#[derive(Default)]
pub struct Sections {
    pub header: Vec<(String, String)>,
    pub files: Vec<(String, String)>,
}

impl Sections {
    pub fn parse(text: &str) -> Self {
        let mut sections = Self::default();
        for line in text.lines() {
            if let Some(rest) = line.strip_prefix("-- ")
                && let Some(name) = rest.strip_suffix(" --")
            {
                sections.files.push((name.to_owned(), String::new()));
            } else if let Some((_, content)) = sections.files.last_mut() {
                content.push_str(line);
                content.push('\n');
            } else if let Some((key, value)) = line.split_once(": ") {
                sections.add(key, value);
            } else {
                panic!("`{line}` is in the header, but is not `key: value`");
            }
        }
        sections
    }

    pub fn add(&mut self, key: &str, value: &str) {
        self.header.push((key.to_owned(), value.to_owned()));
    }

    pub fn all(&self, key: &str) -> Vec<&str> {
        self.header
            .iter()
            .filter(|(own, _)| own == key)
            .map(|(_, value)| value.as_str())
            .collect()
    }

    pub fn one(&self, key: &str) -> Option<&str> {
        self.all(key).first().copied()
    }

    pub fn file(&self, name: &str) -> Option<&str> {
        let (_, content) = self.files.iter().find(|(own, _)| own == name)?;
        Some(content)
    }
}

impl fmt::Display for Sections {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (key, value) in &self.header {
            writeln!(out, "{key}: {value}")?;
        }
        for (name, content) in &self.files {
            writeln!(out, "-- {name} --")?;
            for line in content.lines() {
                writeln!(out, "{line}")?;
            }
        }
        Ok(())
    }
}
