//! Macros, conditional compilation and includes (IEEE 1800, clause 22), over one compilation unit.
//!
//! Each token keeps its file and line; a token from a macro has those of the macro's usage.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::input::read_text;
use crate::verilog::lexer::{self, Token, TokenKind};
use crate::verilog::location::{FileTable, Location, Result, SourceError};

/// The maximum nesting of includes and macro usages.
const MAX_EXPANSION_DEPTH: usize = 200;
/// The maximum number of tokens from files and macro expansions.
const MAX_TOKEN_COUNT: usize = 20_000_000;

struct Parameter {
    name: Rc<str>,
    default: Option<Vec<Token>>,
}

struct Macro {
    parameters: Option<Vec<Parameter>>,
    body: Vec<Token>,
}

struct Conditional {
    location: Location,
    is_active: bool,
    /// Whether no later branch may become active.
    is_decided: bool,
}

pub struct Preprocessor<'a> {
    files: &'a mut FileTable,
    /// Searched after the directory of the including file.
    include_directories: Vec<PathBuf>,
    macros: FxHashMap<Rc<str>, Rc<Macro>>,
    conditionals: Vec<Conditional>,
    /// The unread tokens of each open file and macro expansion, innermost last.
    inputs: Vec<std::vec::IntoIter<Token>>,
    token_count: usize,
    /// The index in `output` at which an open `` `" `` string starts.
    string_start: Option<(usize, Token)>,
    /// Whether the next string is the operand of `` `include ``.
    is_include_pending: bool,
    pub output: Vec<Token>,
    pub files_read: Vec<PathBuf>,
}

/// Removes each comment whose delimiters the macro `body` forms by pasting, as is done to generate a synthesis pragma.
fn remove_pasted_comments(body: &mut Vec<Token>) {
    let find_paste = |tokens: &[Token], [left, right]: [&str; 2]| {
        tokens.windows(3).position(|window| window[0].is(left) && window[1].is("``") && window[2].is(right))
    };
    while let Some(start) = find_paste(body, ["/", "*"]) {
        let length = find_paste(&body[start + 3..], ["*", "/"]).map_or(body.len() - start, |offset| offset + 6);
        body.drain(start..start + length);
    }
    while let Some(start) = find_paste(body, ["/", "/"]) {
        let line = body[start].location.line;
        body.drain(start..start + body[start..].iter().take_while(|token| token.location.line == line).count());
    }
}

impl<'a> Preprocessor<'a> {
    pub fn new(files: &'a mut FileTable, include_directories: Vec<PathBuf>) -> Preprocessor<'a> {
        Preprocessor {
            files,
            include_directories,
            macros: FxHashMap::default(),
            conditionals: Vec::new(),
            inputs: Vec::new(),
            token_count: 0,
            string_start: None,
            is_include_pending: false,
            output: Vec::new(),
            files_read: Vec::new(),
        }
    }

    pub fn define_macro(&mut self, name: &str, value: &str) {
        let body = lexer::tokenize_at(value, Location::default());
        self.macros.insert(name.into(), Rc::new(Macro { parameters: None, body }));
    }

    /// Appends the preprocessed tokens of the file at `path` to `output`.
    pub fn process_file(&mut self, path: &Path) -> Result<()> {
        self.open_file(path)?;
        while let Some(token) = self.next_token() {
            if token.kind == TokenKind::Directive {
                self.process_directive(token)?;
            } else if self.is_active() {
                self.push_output(token)?;
            }
        }
        match self.conditionals.last() {
            Some(conditional) => Err(SourceError::new(conditional.location, "`ifdef without `endif")),
            None => Ok(()),
        }
    }

    fn open_file(&mut self, path: &Path) -> Result<()> {
        let location = self.files.add_file(path);
        let text = read_text(path).map_err(|error| SourceError::new(location, error.message))?;
        self.files_read.push(path.into());
        self.push_input(lexer::tokenize(&text, Location { line: 1, ..location })?, location)
    }

    fn push_input(&mut self, tokens: Vec<Token>, location: Location) -> Result<()> {
        self.token_count += tokens.len() + 1;
        self.inputs.push(tokens.into_iter());
        let message = if self.inputs.len() > MAX_EXPANSION_DEPTH {
            format!("macros or includes are nested deeper than the limit of {MAX_EXPANSION_DEPTH}")
        } else if self.token_count > MAX_TOKEN_COUNT {
            format!("the source expands to more than the limit of {MAX_TOKEN_COUNT} tokens")
        } else {
            return Ok(());
        };
        Err(SourceError::new(location, message))
    }

    fn next_token(&mut self) -> Option<Token> {
        loop {
            match self.inputs.last_mut()?.next() {
                Some(token) => return Some(token),
                None => self.inputs.pop(),
            };
        }
    }

    /// Consumes the remaining tokens of the current line.
    fn take_line(&mut self) -> Vec<Token> {
        let Some(input) = self.inputs.last_mut() else { return Vec::new() };
        let length = input.as_slice().iter().take_while(|token| !token.is_line_start).count();
        input.take(length).collect()
    }

    fn take_name(&mut self, directive: &Token) -> Result<Rc<str>> {
        let name = self.next_token().filter(|token| token.kind == TokenKind::Word).map(|token| token.text);
        name.ok_or_else(|| SourceError::new(directive.location, format!("expected a name after {}", directive.text)))
    }

    fn is_active(&self) -> bool {
        self.conditionals.last().is_none_or(|conditional| conditional.is_active)
    }

    fn push_output(&mut self, mut token: Token) -> Result<()> {
        if token.is("`\"") {
            let Some((start, opening_quote)) = self.string_start.take() else {
                self.string_start = Some((self.output.len(), token));
                return Ok(());
            };
            let content = lexer::join_tokens(&self.output.split_off(start));
            let content = content.replace("`\\`\"", "\"").replace("\\\"", "\"").replace('"', "\\\"");
            token = Token { kind: TokenKind::String, text: format!("\"{content}\"").into(), ..opening_quote };
        }
        if self.is_include_pending && self.string_start.is_none() {
            self.is_include_pending = false;
            return self.include_file(&token);
        }
        self.output.push(token);
        Ok(())
    }

    fn include_file(&mut self, operand: &Token) -> Result<()> {
        let name = operand.text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let name = name.ok_or_else(|| SourceError::new(operand.location, "expected \"FILE\" after `include"))?;
        let local_path = self.files.get_path(operand.location).with_file_name("").join(name);
        let other_paths = self.include_directories.iter().map(|directory| directory.join(name));
        let path = [local_path].into_iter().chain(other_paths).find(|path| path.is_file()).ok_or_else(|| {
            SourceError::new(
                operand.location,
                format!("cannot find the included file `{name}`; add its directory with -I"),
            )
        })?;
        self.open_file(&path)
    }

    fn process_conditional(&mut self, directive: &Token) -> Result<()> {
        let condition = directive.is("`else") || directive.is("`endif") || {
            let name = self.take_name(directive)?;
            self.macros.contains_key(&name) != directive.is("`ifndef")
        };
        if directive.is_any(&["`ifdef", "`ifndef"]) {
            let is_decided = !self.is_active();
            self.conditionals.push(Conditional { location: directive.location, is_active: false, is_decided });
        }
        let Some(conditional) = self.conditionals.last_mut() else {
            return Err(SourceError::new(directive.location, format!("{} without `ifdef", directive.text)));
        };
        conditional.is_active = condition && !conditional.is_decided;
        conditional.is_decided |= condition;
        if directive.is("`endif") {
            self.conditionals.pop();
        }
        Ok(())
    }

    fn process_directive(&mut self, directive: Token) -> Result<()> {
        let location = directive.location;
        match &directive.text[1..] {
            "ifdef" | "ifndef" | "elsif" | "else" | "endif" => self.process_conditional(&directive)?,
            "define" if self.is_active() => self.parse_definition(&directive)?,
            "define" => drop(self.take_line()),
            _ if !self.is_active() => {}
            "undef" => {
                let name = self.take_name(&directive)?;
                self.macros.remove(&name);
            }
            "undefineall" => self.macros.clear(),
            "include" => self.is_include_pending = true,
            "__LINE__" => self.push_input(lexer::tokenize_at(&location.line.to_string(), location), location)?,
            "__FILE__" => {
                let literal = format!("{:?}", self.files.get_path(location).to_string_lossy());
                self.push_input(lexer::tokenize_at(&literal, location), location)?;
            }
            "timescale" => {
                // Its operands end after the precision, and other text may follow on the line.
                let line = self.take_line();
                let is_unit = |token: &Token| token.text.ends_with('s');
                let end = (0..line.len()).filter(|&index| is_unit(&line[index])).nth(1).map_or(line.len(), |at| at + 1);
                self.push_input(line[end..].to_vec(), location)?;
            }
            "line" | "pragma" | "default_decay_time" | "default_trireg_strength" => drop(self.take_line()),
            "celldefine" | "endcelldefine" | "nounconnected_drive" | "protect" | "endprotect" => {}
            "unconnected_drive" => return Err(SourceError::new(location, "`unconnected_drive is not supported")),
            "default_nettype" | "resetall" | "begin_keywords" | "end_keywords" => self.output.push(directive),
            _ => self.expand_macro(&directive)?,
        }
        Ok(())
    }

    fn parse_definition(&mut self, directive: &Token) -> Result<()> {
        let name = self.take_name(directive)?;
        let mut body = self.take_line();
        let mut parameters = None;
        if body.first().is_some_and(|token| token.is("(") && !token.has_leading_space) {
            let parse_parameter = |tokens: &[Token]| {
                let default = tokens.get(1).map(|_| tokens[2..].to_vec());
                Some(Parameter { name: tokens.first()?.text.clone(), default })
            };
            let declarations = lexer::split_top_level(lexer::get_group_content(&body, 0), &[","]);
            parameters = Some(declarations.into_iter().filter_map(parse_parameter).collect());
            body.drain(..lexer::skip_group(&body, 0));
        }
        remove_pasted_comments(&mut body);
        self.macros.insert(name, Rc::new(Macro { parameters, body }));
        Ok(())
    }

    /// Consumes the parenthesised arguments of `usage`, with their parentheses.
    fn take_argument_list(&mut self, usage: &Token) -> Result<Vec<Token>> {
        let (mut tokens, mut depth) = (Vec::new(), 0);
        while let Some(token) = self.next_token().filter(|token| depth > 0 || token.is("(")) {
            depth = depth + usize::from(token.is_opening_bracket()) - usize::from(token.is_closing_bracket());
            tokens.push(token);
            if depth == 0 {
                return Ok(tokens);
            }
        }
        Err(SourceError::new(usage.location, format!("expected arguments in parentheses after {}", usage.text)))
    }

    fn expand_macro(&mut self, usage: &Token) -> Result<()> {
        let location = usage.location;
        let definition = self.macros.get(&usage.text[1..]).cloned();
        let definition =
            definition.ok_or_else(|| SourceError::new(location, format!("the macro {} is not defined", usage.text)))?;
        let argument_list = if definition.parameters.is_some() { self.take_argument_list(usage)? } else { Vec::new() };
        let arguments = lexer::split_top_level(lexer::get_group_content(&argument_list, 0), &[","]);
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let is_missing = parameters.iter().skip(arguments.len()).any(|parameter| parameter.default.is_none());
        if is_missing || arguments.len() > parameters.len().max(1) {
            let message = format!("{} has {} arguments; expected {}", usage.text, arguments.len(), parameters.len());
            return Err(SourceError::new(location, message));
        }

        let (mut expansion, mut should_paste) = (Vec::<Token>::new(), false);
        for token in &definition.body {
            if token.is("``") {
                should_paste = !token.has_leading_space;
                continue;
            }
            let replacement = match parameters.iter().position(|parameter| parameter.name == token.text) {
                Some(index) => {
                    let argument = arguments.get(index).copied().filter(|argument| !argument.is_empty());
                    argument.or(parameters[index].default.as_deref()).unwrap_or_default()
                }
                None => std::slice::from_ref(token),
            };
            let start = expansion.len();
            expansion.extend(replacement.iter().map(|token| Token { location, is_line_start: false, ..token.clone() }));
            if let Some(first) = expansion.get_mut(start) {
                first.has_leading_space = token.has_leading_space;
                if should_paste && !token.has_leading_space && start > 0 {
                    let (left, right) = (&expansion[start - 1], &expansion[start]);
                    let mut pasted = lexer::tokenize_at(&format!("{}{}", left.text, right.text), location);
                    pasted.iter_mut().take(1).for_each(|token| token.has_leading_space = left.has_leading_space);
                    expansion.splice(start - 1..=start, pasted);
                }
            }
            should_paste = false;
        }
        expansion.iter_mut().take(1).for_each(|token| token.has_leading_space = usage.has_leading_space);
        self.push_input(expansion, location)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn preprocess(text: &str) -> std::result::Result<String, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let mut files = FileTable::new(file.path());
        let mut preprocessor = Preprocessor::new(&mut files, Vec::new());
        preprocessor.process_file(file.path()).map_err(|error| error.message)?;
        Ok(lexer::join_tokens(&preprocessor.output))
    }

    #[test]
    fn expands_arguments_defaults_pastes_and_strings() {
        let text = "`define W 8\n`define M(a, b = 2) a``_q + \\\n b `\"a`\"\n`M(x) `M(y, f(1, `W'd3))";
        assert_eq!(preprocess(text).unwrap(), "x_q + 2 \"x\" y_q + f(1, 8'd3) \"y\"");
    }

    #[test]
    fn removes_comments_that_are_formed_by_pasting() {
        let text = "`define M(x) a /``* pragma `\"x`\" *``/ b /``/ x \\\n x\n`M(c)";
        assert_eq!(preprocess(text).unwrap(), "a b c");
    }

    #[test]
    fn selects_one_branch_of_nested_conditionals() {
        let text =
            "`define A\n`ifdef B `ifdef A a `else b `endif `elsif A c `elsif A d `else e `endif `ifndef A f `endif";
        assert_eq!(preprocess(text).unwrap(), "c");
    }

    #[test]
    fn refuses_recursive_undefined_and_unterminated_input() {
        assert!(preprocess("`define A `A\n`A").unwrap_err().contains("nested deeper"));
        assert!(preprocess("`B").unwrap_err().contains("`B is not defined"));
        assert!(preprocess("`ifdef A").unwrap_err().contains("without `endif"));
    }
}
