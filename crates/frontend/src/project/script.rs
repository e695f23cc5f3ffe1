//! Interpreting the Yosys commands of `[script]`.
//!
//! Commands that read sources or set up the top module become options of the Verilog loader. If every other command
//! preserves the design's behaviour, they are dropped. Otherwise Yosys runs them.

use std::path::Path;

use super::expand::Line;
use crate::diagnostic::Diagnostic;
use crate::setup::{Conversion, ModuleParameter};

/// These preserve the design's behaviour, with any arguments.
const NEUTRAL_COMMANDS: &str = "proc flatten opt opt_clean opt_expr opt_merge opt_dff opt_reduce opt_muxtree clean wreduce \
memory memory_map memory_collect memory_dff memory_nordff simplemap dffunmap async2sync check stat log echo ls";
/// These run programs, replace the design, or read or write files that the loader cannot account for.
const REFUSED_COMMANDS: &str = "exec shell tcl script plugin tee design sim show dump ghdl";
const LANGUAGE_FLAGS: &str = "-sv -vlog95 -vlog2k -sv2005 -sv2009 -sv2012 -sv2017 -sv2023";
/// The flags of `read_verilog` and `read_slang` that do not change the meaning of a design.
const NEUTRAL_READ_FLAGS: &str = "-defer -noopt -mem2reg -nomem2reg -noblackbox -noautowire -overwrite -nodisplay \
--single-unit --keep-hierarchy --best-effort-hierarchy --allow-use-before-declare --ignore-timing";
/// The flags of `hierarchy` and `prep` without a value.
const NEUTRAL_ELABORATION_FLAGS: &str =
    "-check -simcheck -smtcheck -purge_lib -auto-top -flatten -ifx -memx -nomem -nordff -rdff -nokeepdc";

/// One command that reads Verilog files.
#[derive(Clone, Debug, Default)]
pub struct ReadCommand {
    pub line_number: usize,
    /// File names, which may have wildcards.
    pub file_patterns: Vec<String>,
    /// The macros of this command only, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub defines_formal: bool,
    pub defines_synthesis: bool,
    pub conversions: Vec<Conversion>,
}

/// A command that concerns the preprocessor.
#[derive(Clone, Debug)]
pub enum SourceStep {
    /// `NAME` or `NAME=VALUE`, for all later files.
    Define(String),
    Undefine(String),
    Read(ReadCommand),
}

/// The effect of a script.
#[derive(Debug, Default)]
pub struct Script {
    pub steps: Vec<SourceStep>,
    pub include_directories: Vec<String>,
    pub top: Option<String>,
    pub parameters: Vec<ModuleParameter>,
    /// The conversions of `chformal` without a selection.
    pub conversions: Vec<Conversion>,
    /// The signals of `cutpoint TOP/SIGNAL`.
    pub cutpoints: Vec<String>,
    pub blackboxes: Vec<String>,
    pub is_multiclock: bool,
    /// Whether `wreduce` runs without `-memx`, as it does in `prep`.
    pub truncates_addresses: bool,
    /// The commands that Yosys runs after reading, if it has to run any.
    pub yosys_commands: Vec<String>,
    /// Whether one of `yosys_commands` is neither neutral nor represented above.
    pub needs_yosys: bool,
    pub warnings: Vec<Diagnostic>,
    /// The arguments of `verilog_defaults -add`.
    default_read_arguments: Vec<String>,
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn is_plain_name(word: &str) -> bool {
    word.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}

/// Splits the script into commands, each with its line number and words. A quoted word keeps its quotes.
fn split_commands(lines: &[Line]) -> Vec<(usize, Vec<&str>)> {
    let (mut commands, mut is_continued) = (Vec::<(usize, Vec<&str>)>::new(), false);
    for Line { number, text } in lines {
        let mut rest = text.trim();
        while !rest.is_empty() && !rest.starts_with('#') && rest != "\\" {
            let quoted_length = rest.strip_prefix('"').and_then(|quoted| quoted.find('"')).map_or(0, |index| index + 2);
            let length =
                rest[quoted_length..].find(char::is_whitespace).map_or(rest.len(), |index| quoted_length + index);
            let word = rest[..length].trim_end_matches(';');
            match commands.last_mut() {
                _ if word.is_empty() => {}
                Some((_, words)) if is_continued => words.push(word),
                _ => commands.push((*number, vec![word])),
            }
            (is_continued, rest) = (word.len() == length, rest[length..].trim_start());
        }
        is_continued &= rest == "\\";
    }
    commands
}

/// The value of the option `flag`, which is attached to `word` or is the next word.
fn take_value<'a>(word: &'a str, flag: &str, words: &mut dyn Iterator<Item = &'a str>) -> Result<String, String> {
    let value = Some(&word[flag.len()..]).filter(|attached| !attached.is_empty()).or_else(|| words.next());
    value.map(String::from).ok_or_else(|| format!("`{flag}` needs a value"))
}

impl Script {
    /// Interprets the script `lines` of the project at `path`.
    pub fn interpret(path: &Path, lines: &[Line]) -> Result<Script, Diagnostic> {
        let mut script = Script::default();
        for (line_number, words) in split_commands(lines) {
            let to_diagnostic =
                |cause: String| Diagnostic::on_line(path, line_number, format!("`{}`: {cause}", words.join(" ")));
            if words[0].starts_with("write_") {
                script.warnings.push(to_diagnostic("ignored; no file is written".into()));
            } else if !script.interpret_source_command(&words, line_number).map_err(to_diagnostic)? {
                script.interpret_design_command(&words, line_number).map_err(to_diagnostic)?;
            }
        }
        Ok(script)
    }

    /// Returns false if `words` is not a command for the preprocessor.
    fn interpret_source_command(&mut self, words: &[&str], line_number: usize) -> Result<bool, String> {
        let to_strings = |words: &[&str]| Vec::from_iter(words.iter().map(ToString::to_string));
        match words {
            ["read", "-verific" | "-noverific"] | ["plugin", "-i", "slang"] => {}
            ["read", "-define", defines @ ..] | ["verific", "-vlog-define", defines @ ..] => {
                self.steps.extend(to_strings(defines).into_iter().map(SourceStep::Define));
            }
            ["read", "-undef", names @ ..] | ["verific", "-vlog-undef", names @ ..] => {
                self.steps.extend(to_strings(names).into_iter().map(SourceStep::Undefine));
            }
            ["read", "-incdir", directories @ ..] | ["verific", "-vlog-incdir", directories @ ..] => {
                self.include_directories.extend(to_strings(directories));
            }
            ["verilog_defaults", "-add", arguments @ ..] => self.default_read_arguments.extend(to_strings(arguments)),
            ["verilog_defaults", "-clear"] => self.default_read_arguments.clear(),
            ["verilog_defines", arguments @ ..] => {
                let mut arguments = arguments.iter().copied();
                while let Some(word) = arguments.next() {
                    self.steps.push(match word.get(..2) {
                        Some("-D") => SourceStep::Define(take_value(word, "-D", &mut arguments)?),
                        Some("-U") => SourceStep::Undefine(take_value(word, "-U", &mut arguments)?),
                        _ => return Err(format!("`{word}` is not supported")),
                    });
                }
            }
            ["verific", "-import", top] if !top.starts_with('-') => self.top = Some(top.to_string()),
            [reader @ ("read" | "read_verilog" | "read_slang" | "verific"), arguments @ ..] => {
                let defaults = if reader.ends_with("slang") { Vec::new() } else { self.default_read_arguments.clone() };
                let mut arguments = defaults.iter().map(String::as_str).chain(arguments.iter().copied());
                let command = self.parse_read_arguments(&mut arguments)?;
                self.steps.push(SourceStep::Read(ReadCommand { line_number, ..command }));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn parse_read_arguments(&mut self, words: &mut dyn Iterator<Item = &str>) -> Result<ReadCommand, String> {
        let mut command = ReadCommand { defines_synthesis: true, ..ReadCommand::default() };
        while let Some(word) = words.next() {
            match word {
                "-formal" => (command.defines_formal, command.defines_synthesis) = (true, false),
                "-nosynthesis" | "--no-synthesis-define" => command.defines_synthesis = false,
                "-noassert" => command.conversions.push(Conversion::RemoveAssertions),
                "-noassume" => command.conversions.push(Conversion::RemoveAssumptions),
                "-norestrict" => command.conversions.push(Conversion::RemoveRestrictions),
                "-assume-asserts" => command.conversions.push(Conversion::AssertionsToAssumptions),
                "-assert-assumes" => command.conversions.push(Conversion::AssumptionsToAssertions),
                "--top" => self.top = Some(take_value(word, word, words)?),
                _ if word.starts_with("-D") => command.defines.push(take_value(word, "-D", words)?),
                _ if word.starts_with("-I") => self.include_directories.push(take_value(word, "-I", words)?),
                _ if word.starts_with("-vhdl") => return Err("VHDL is not supported".into()),
                _ if is_listed(LANGUAGE_FLAGS, word) || is_listed(NEUTRAL_READ_FLAGS, word) => {}
                _ if word.starts_with(['-', '<']) => return Err(format!("`{word}` is not supported")),
                _ => command.file_patterns.push(word.trim_matches('"').into()),
            }
        }
        Ok(command)
    }

    fn interpret_design_command(&mut self, words: &[&str], line_number: usize) -> Result<(), String> {
        let mut yosys_command = words.join(" ");
        self.truncates_addresses |= matches!(words[0], "prep" | "wreduce") && !words.contains(&"-memx");
        match words {
            ["chparam", arguments @ ..] => return self.interpret_chparam(arguments, line_number),
            ["hierarchy" | "prep", ..] => yosys_command = self.interpret_elaboration(words, line_number)?,
            ["chformal", arguments @ ..] => {
                let conversions = parse_chformal(arguments);
                self.needs_yosys |= conversions.is_none();
                if let Some(conversions) = conversions {
                    self.conversions.extend(conversions);
                    return Ok(());
                }
            }
            ["clk2fflogic"] => {
                self.is_multiclock = true;
                return Ok(());
            }
            ["cutpoint", "-blackbox"] => return Ok(()),
            ["cutpoint", selections @ ..] => {
                let prefix = format!("{}/", self.top.as_deref().unwrap_or_default());
                let to_signal = |selection: &&str| {
                    let name = selection.strip_prefix(&prefix)?;
                    Some(name.strip_prefix("w:").unwrap_or(name).to_string()).filter(|name| is_plain_name(name))
                };
                let signals: Option<Vec<String>> = selections.iter().map(to_signal).collect();
                self.needs_yosys |= signals.as_ref().is_none_or(Vec::is_empty);
                self.cutpoints.extend(signals.into_iter().flatten());
            }
            ["blackbox", modules @ ..] if !modules.is_empty() && modules.iter().all(|name| is_plain_name(name)) => {
                self.blackboxes.extend(modules.iter().map(ToString::to_string));
                return Ok(());
            }
            ["techmap"] | ["setundef", "-anyseq"] | ["setundef", "-undriven", "-anyseq"] => {}
            [name, ..] if is_listed(NEUTRAL_COMMANDS, name) => {}
            [name, ..] if is_listed(REFUSED_COMMANDS, name) || name.starts_with("read_") || name.starts_with('!') => {
                return Err("this command is not supported".into());
            }
            _ => self.needs_yosys = true,
        }
        self.yosys_commands.push(yosys_command);
        Ok(())
    }

    /// Interprets `hierarchy` or `prep`, and returns the command without its parameters.
    fn interpret_elaboration(&mut self, words: &[&str], line_number: usize) -> Result<String, String> {
        let (mut command, mut arguments) = (words[0].to_string(), words[1..].iter().copied());
        while let Some(word) = arguments.next() {
            match word {
                "-chparam" => {
                    let [name, value] =
                        [take_value(word, word, &mut arguments)?, take_value(word, word, &mut arguments)?];
                    self.parameters.push(ModuleParameter { module: None, name, value, line_number });
                }
                "-top" => {
                    let top = take_value(word, word, &mut arguments)?;
                    command += &format!(" -top {top}");
                    self.top = Some(top.trim_start_matches('\\').into());
                }
                _ if is_listed(NEUTRAL_ELABORATION_FLAGS, word) => command += &format!(" {word}"),
                _ => return Err(format!("`{word}` is not supported")),
            }
        }
        Ok(command)
    }

    fn interpret_chparam(&mut self, mut arguments: &[&str], line_number: usize) -> Result<(), String> {
        let mut assignments = Vec::new();
        while let ["-set", name, value, rest @ ..] = arguments {
            assignments.push((name.to_string(), value.to_string()));
            arguments = rest;
        }
        if let Some(word) = arguments.iter().find(|word| !is_plain_name(word.trim_start_matches('\\'))) {
            return Err(format!("`{word}` is not supported; expected `-set NAME VALUE` and module names"));
        }
        for module in if arguments.is_empty() { &[ModuleParameter::ALL_MODULES] } else { arguments } {
            let module = Some(module.trim_start_matches('\\').to_string());
            let to_parameter = |(name, value)| ModuleParameter { module: module.clone(), name, value, line_number };
            self.parameters.extend(assignments.iter().cloned().map(to_parameter));
        }
        Ok(())
    }
}

/// The conversions of a `chformal` command; `None` if it has a selection or a mode that Yosys must run.
fn parse_chformal(arguments: &[&str]) -> Option<Vec<Conversion>> {
    let (kinds, modes): (Vec<&str>, Vec<&str>) =
        arguments.iter().partition(|word| matches!(**word, "-assert" | "-assume" | "-cover"));
    let is_selected = |kind: &str| kinds.is_empty() || kinds.contains(&kind);
    let conversions = match modes[..] {
        // A clocked statement already belongs to the step whose values it reads.
        ["-early"] => Vec::new(),
        ["-assert2assume"] => vec![("-assert", Conversion::AssertionsToAssumptions)],
        ["-assume2assert"] => vec![("-assume", Conversion::AssumptionsToAssertions)],
        ["-remove"] => vec![
            ("-assert", Conversion::RemoveAssertions),
            ("-assume", Conversion::RemoveAssumptions),
            ("-cover", Conversion::RemoveCovers),
        ],
        _ => return None,
    };
    Some(conversions.into_iter().filter(|(kind, _)| is_selected(kind)).map(|(_, conversion)| conversion).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn to_lines(text: &str) -> Vec<Line> {
        (1..).zip(text.lines()).map(|(number, text)| Line { number, text: text.into() }).collect()
    }

    #[test]
    fn splits_commands_at_semicolons_and_line_ends() {
        let lines = to_lines("a \"b; #c\";; d ; # e\n\nf \\\n  g#h");
        assert_eq!(split_commands(&lines), [(1, vec!["a", "\"b; #c\""]), (1, vec!["d"]), (3, vec!["f", "g#h"])]);
    }

    #[test]
    fn needs_yosys_only_for_commands_that_change_the_design() {
        let interpret = |text: &str| Script::interpret(Path::new("p.sby"), &to_lines(text));
        let common = "read -formal -D A a.v\nhierarchy -top t -chparam W 4\nprep -flatten\ncutpoint t/x; chformal -cover -remove";
        let script = interpret(common).unwrap();
        assert!(!script.needs_yosys);
        assert_eq!((script.top.as_deref(), &script.cutpoints[..]), (Some("t"), &["x".to_string()][..]));
        assert_eq!(script.conversions, [Conversion::RemoveCovers]);
        let script = interpret(&format!("{common}\ntribuf -formal")).unwrap();
        assert!(script.needs_yosys);
        assert_eq!(script.yosys_commands, ["hierarchy -top t", "prep -flatten", "cutpoint t/x", "tribuf -formal"]);
        let error = interpret("\nread_rtlil a.il").unwrap_err();
        assert_eq!(error.to_string(), "p.sby:2: `read_rtlil a.il`: this command is not supported");
    }
}
