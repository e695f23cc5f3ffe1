//! File lists (`.f`), in the format that simulators share.

use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::input::read_text;
use crate::options::LoadOptions;

const MAX_NESTING_DEPTH: usize = 32;

/// The words of a file list with their line numbers, without comments and double quotes.
fn split_words(text: &str) -> Vec<(usize, String)> {
    let (mut words, mut is_in_comment) = (Vec::new(), false);
    for (line_number, mut rest) in (1..).zip(text.lines()) {
        loop {
            rest = rest.trim_start();
            if is_in_comment || rest.starts_with("/*") {
                is_in_comment = !rest.contains("*/");
                rest = rest.split_once("*/").map_or("", |(_, after)| after);
            } else if !rest.is_empty() && !rest.starts_with("//") && !rest.starts_with('#') {
                let (word, after) = match rest.strip_prefix('"') {
                    Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
                    None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
                };
                words.push((line_number, word.into()));
                rest = after;
                continue;
            } else {
                break;
            }
            if rest.is_empty() {
                break;
            }
        }
    }
    words
}

/// Replaces `$NAME`, `${NAME}` and `$(NAME)` by the value of that environment variable.
pub fn expand_variables(word: &str) -> Result<String, String> {
    let mut parts = word.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_string();
    for part in parts {
        let (name, rest) = match part.strip_prefix(['{', '(']) {
            Some(inner) => inner.split_once(['}', ')']).unwrap_or((inner, "")),
            None => part.split_at(part.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(part.len())),
        };
        expanded += &std::env::var(name).map_err(|_| format!("the environment variable `{name}` is not set"))?;
        expanded += rest;
    }
    Ok(expanded)
}

/// Adds the entries of the file list at `path` to `options`, and each list that is read to `files_read`.
///
/// A relative path is resolved against the list's directory or, if nothing is there, the working directory.
pub fn read_file_list(
    path: &Path,
    depth: usize,
    options: &mut LoadOptions,
    files_read: &mut Vec<PathBuf>,
) -> Result<(), Diagnostic> {
    if depth > MAX_NESTING_DEPTH {
        return Err(Diagnostic::in_file(path, format!("file lists are nested deeper than {MAX_NESTING_DEPTH}")));
    }
    files_read.push(path.into());
    let mut words = split_words(&read_text(path)?).into_iter();
    while let Some((line_number, word)) = words.next() {
        let to_diagnostic = |message: String| Diagnostic::on_line(path, line_number, message);
        let resolve_path = |text: &str| {
            let text = expand_variables(text).map_err(to_diagnostic)?;
            let candidates = [path.with_file_name("").join(&text), PathBuf::from(&text)];
            candidates
                .into_iter()
                .find(|path| path.exists())
                .ok_or_else(|| to_diagnostic(format!("cannot find `{text}`")))
        };
        let mut take_operand = |attached: &str| match attached {
            "" => {
                words.next().map(|(_, operand)| operand).ok_or_else(|| to_diagnostic(format!("`{word}` needs a value")))
            }
            _ => Ok(attached.to_string()),
        };
        let split_values = |prefix: &str| word[prefix.len()..].split('+').filter(|value| !value.is_empty());
        match word.as_str() {
            "-f" | "-F" => read_file_list(&resolve_path(&take_operand("")?)?, depth + 1, options, files_read)?,
            "-v" => options.sources.push(resolve_path(&take_operand("")?)?),
            "-y" => options.library_directories.push(resolve_path(&take_operand("")?)?),
            "-top" | "--top" | "--top-module" => drop(options.top.get_or_insert(take_operand("")?)),
            "-sv" | "-sverilog" | "+v2k" => {}
            _ if word.starts_with("+libext+") || word.starts_with("-timescale=") => {}
            _ if word.starts_with("+define+") => options.defines.extend(split_values("+define+").map(String::from)),
            _ if word.starts_with("+incdir+") => {
                for directory in split_values("+incdir+") {
                    options.include_directories.push(resolve_path(directory)?);
                }
            }
            _ if word.starts_with("-D") => options.defines.push(take_operand(&word[2..])?),
            _ if word.starts_with("-G") => options.parameters.push(take_operand(&word[2..])?),
            _ if word.starts_with("-I") => options.include_directories.push(resolve_path(&take_operand(&word[2..])?)?),
            _ if word.starts_with(['-', '+']) => return Err(to_diagnostic(format!("unsupported option `{word}`"))),
            _ => options.sources.push(resolve_path(&word)?),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn skips_comments_and_keeps_quoted_spaces() {
        let words = super::split_words("a.sv // b\r\n# c\n/* d\n\n e */ \"f g.sv\"\t+incdir+h");
        assert_eq!(words, [(1, "a.sv".into()), (5, "f g.sv".into()), (5, "+incdir+h".into())]);
    }
}
