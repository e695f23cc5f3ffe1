//! Specialising the text of a project for one task: the `[tasks]` section, tagged lines and pycode blocks.

use std::collections::BTreeSet;
use std::path::Path;

use latchproof_notation::nearest;
use regex_lite::Regex;

use super::pycode::run_pycode;
use crate::diagnostic::Diagnostic;

/// A task or tag with one of these is a regular expression.
const PATTERN_CHARACTERS: [char; 8] = ['(', ')', '[', ']', '?', '*', '.', '|'];
/// The maximum depth of pycode blocks that other blocks output.
const MAX_PYCODE_DEPTH: usize = 8;

/// A line that applies to the task, without its tag. A line from a pycode block has the number of the block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub number: usize,
    pub text: String,
}

/// A project's text for one task.
#[derive(Debug, Default)]
pub struct Expansion {
    /// The lines outside `[tasks]`.
    pub lines: Vec<Line>,
    pub task_names: Vec<String>,
    /// The tasks with the tag `default`.
    pub default_task_names: Vec<String>,
    /// Whether a line of `[tasks]` matches the task.
    pub is_task_declared: bool,
}

struct Expander<'a> {
    path: &'a Path,
    task_name: Option<&'a str>,
    expansion: Expansion,
    declared_tags: BTreeSet<String>,
    active_tags: BTreeSet<String>,
    is_in_tasks_section: bool,
    /// Inside a block that starts with a lone `tag:`, whether the block applies.
    is_block_active: Option<bool>,
}

/// Expands `text`, the content of the file at `path`. Without a `task_name`, no tag is active.
pub fn expand_project(path: &Path, text: &str, task_name: Option<&str>) -> Result<Expansion, Diagnostic> {
    let mut expander = Expander {
        path,
        task_name,
        expansion: Expansion::default(),
        declared_tags: BTreeSet::new(),
        active_tags: BTreeSet::new(),
        is_in_tasks_section: false,
        is_block_active: None,
    };
    expander.process_lines(&mut (1..).zip(text.lines()), 0)?;
    Ok(expander.expansion)
}

fn is_pattern(word: &str) -> bool {
    word.contains(PATTERN_CHARACTERS)
}

fn compile_pattern(pattern: &str) -> Result<Regex, String> {
    let pattern = if is_pattern(pattern) { pattern.into() } else { regex_lite::escape(pattern) };
    Regex::new(&format!("^(?:{pattern})$")).map_err(|error| format!("`{pattern}` is not a regular expression: {error}"))
}

fn push_if_new(names: &mut Vec<String>, name: &str) {
    if !names.iter().any(|known| known == name) {
        names.push(name.into());
    }
}

impl Expander<'_> {
    fn process_lines(
        &mut self,
        lines: &mut dyn Iterator<Item = (usize, &str)>,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        while let Some((number, text)) = lines.next() {
            let to_diagnostic = |message: String| Diagnostic::on_line(self.path, number, message);
            if text.trim_end() != "--pycode-begin--" {
                self.process_line(number, text).map_err(to_diagnostic)?;
                continue;
            } else if depth == MAX_PYCODE_DEPTH {
                return Err(to_diagnostic(format!("pycode blocks are nested deeper than {MAX_PYCODE_DEPTH}")));
            }
            let mut code = String::new();
            loop {
                match lines.next().ok_or_else(|| to_diagnostic("`--pycode-end--` is missing".into()))? {
                    (_, line) if line.trim_end() == "--pycode-end--" => break,
                    (_, line) => code.extend([line, "\n"]),
                }
            }
            let output = run_pycode(self.path, number, &code, self.task_name, &self.active_tags)?;
            self.process_lines(&mut output.lines().map(|line| (number, line)), depth + 1)?;
        }
        Ok(())
    }

    fn process_line(&mut self, number: usize, mut text: &str) -> Result<(), String> {
        self.is_in_tasks_section &= !text.starts_with('[');
        if self.is_block_active.is_some() && text.trim() == "--" {
            self.is_block_active = None;
            return Ok(());
        } else if self.is_in_tasks_section {
            return self.declare_tasks(text.split('#').next().unwrap_or_default());
        }
        let mut is_active = true;
        if let Some((condition, rest)) = text.split_once(':').filter(|_| !self.declared_tags.is_empty()) {
            let tag = condition.strip_prefix('~').unwrap_or(condition);
            let is_single_word = !condition.contains([' ', '\t', '#']) && !rest.starts_with(|next| next > ' ');
            if self.declared_tags.contains(tag) {
                (is_active, text) = (self.active_tags.contains(tag) == (tag == condition), rest.trim_start());
                if text.is_empty() {
                    self.is_block_active = Some(is_active);
                    return Ok(());
                }
            } else if is_single_word {
                let hint = nearest(tag, self.declared_tags.iter().map(String::as_str));
                return Err(format!("`{tag}` is neither a task nor a tag{hint}"));
            }
        }
        if is_active && self.is_block_active != Some(false) {
            self.is_in_tasks_section = text.trim_end() == "[tasks]";
            self.expansion.lines.extend((!self.is_in_tasks_section).then(|| Line { number, text: text.into() }));
        }
        Ok(())
    }

    /// Processes `task tag tag` or `task task : tag tag`.
    fn declare_tasks(&mut self, text: &str) -> Result<(), String> {
        let (names, tags) = text.split_once(':').or_else(|| text.trim().split_once([' ', '\t'])).unwrap_or((text, ""));
        if tags.contains(':') {
            return Err("expected at most one `:` in a line of [tasks]".into());
        }
        let (default_marks, tags): (Vec<&str>, Vec<&str>) = tags.split_whitespace().partition(|&tag| tag == "default");
        self.declared_tags.extend(tags.iter().filter(|tag| !is_pattern(tag)).map(ToString::to_string));
        for name in names.split_whitespace() {
            if !is_pattern(name) {
                self.declared_tags.insert(name.into());
                push_if_new(&mut self.expansion.task_names, name);
                if !default_marks.is_empty() {
                    push_if_new(&mut self.expansion.default_task_names, name);
                }
            }
            if compile_pattern(name)?.is_match(self.task_name.unwrap_or_default()) && self.task_name.is_some() {
                self.expansion.is_task_declared = true;
                self.active_tags.insert(name.into());
                for tag in &tags {
                    let pattern = compile_pattern(tag)?;
                    self.active_tags.extend(self.declared_tags.iter().filter(|tag| pattern.is_match(tag)).cloned());
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROJECT: &str = "[tasks]\nsmall quick\nwide deep : default slow\n# comment\nw.* : q.*\n\n[options]\n\
        quick: one\n~quick: two\nslow:\nthree\ndeep: four\n~slow:\nfive\n--\nsix: # not a tag\n";

    fn list_lines(text: &str, task_name: &str) -> Result<String, String> {
        let expansion = expand_project(Path::new("p.sby"), text, Some(task_name)).map_err(|error| error.to_string())?;
        Ok(Vec::from_iter(expansion.lines.into_iter().map(|line| line.text)).join(" "))
    }

    #[test]
    fn selects_lines_and_blocks_by_tag() {
        let text = PROJECT.replace("six: # not a tag", "six");
        assert_eq!(list_lines(&text, "small").unwrap(), "[options] one five six");
        assert_eq!(list_lines(&text, "deep").unwrap(), "[options] two three four six");
        assert_eq!(list_lines(&text.replace('\n', "\r\n"), "wide").unwrap(), "[options] one three six");
        let expansion = expand_project(Path::new("p.sby"), &text, None).unwrap();
        assert_eq!(expansion.task_names, ["small", "wide", "deep"]);
        assert_eq!(expansion.default_task_names, ["wide", "deep"]);
    }

    #[test]
    fn refuses_an_undeclared_tag() {
        let error = list_lines(&PROJECT.replace("six", "quik"), "small").unwrap_err();
        assert_eq!(error, "p.sby:16: `quik` is neither a task nor a tag; did you mean `quick`?");
    }
}
