//! Rewrites the tokens so that Yosys elaborates the design and decides nothing about its assertions.
//!
//! Each assertion becomes a *probe*, a `$display` whose cell has the clock, the enable and the operands of the
//! statement. A *marker* variable, declared in the same generate scope, exists in the netlist once for each elaborated
//! copy of that scope. It gives the probe its hierarchical name, and reveals a probe that the reader has dropped.
//!
//! This file walks module items; [`statements`] walks procedural code, and [`expressions`] rewrites system functions.

mod assertions;
mod concurrent;
mod declarations;
mod events;
mod expressions;
mod resets;
mod sampled;
mod side_effects;
mod statements;

use std::rc::Rc;

use rustc_hash::FxHashSet;

pub use self::assertions::{Assertion, AssertionBody, PROBE_PREFIX};
pub use self::sampled::NAME_ATTRIBUTE;
use self::statements::ProcessContext;
use super::outline::ASSERTION_KEYWORDS;
use super::{CompilationUnit, RESET_TASK, dialect};
use crate::verilog::concurrent::Scope;
use crate::verilog::lexer::{self, Token, TokenKind};
use crate::verilog::location::{Location, Result, SourceError};

/// The maximum nesting of generate blocks and statements.
const MAX_NESTING_DEPTH: usize = 400;
/// The prefix of the names of generated variables.
pub const GENERATED_PREFIX: &str = "latchproof$";
/// The attribute that gives a variable's index in [`InstrumentedSource::markers`].
pub const MARKER_ATTRIBUTE: &str = "latchproof_marker";
/// The attribute with the left and right bound of each unpacked dimension, 32 bits each.
pub const DIMENSIONS_ATTRIBUTE: &str = "latchproof_dimensions";
/// The attribute of a variable that stands for `z`.
pub const HIGH_IMPEDANCE_ATTRIBUTE: &str = "latchproof_z";

/// The Yosys front end that the text is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// `read_slang`
    Slang,
    /// `read_verilog`, for designs that `read_slang` refuses.
    Verilog,
    /// `read_verilog` followed by the user's commands, which may select assertion cells. Immediate assertions stay.
    Script,
}

/// The meaning of a generated variable.
pub enum Marker {
    Assertion(Box<Assertion>),
    /// The design is refused if this scope is elaborated.
    Unsupported(SourceError),
    /// The constant 0, which the reader cannot fold.
    Zero,
    /// `z`, which `read_slang` would read as `x` in most positions.
    HighImpedance,
    /// A copy of a clock, whose rising edge stands for both edges of that clock.
    DualEdgeClock,
    /// `$initstate`
    InitialStep,
    /// `$anyseq` or `$anyconst`, of which only the low bits are read if it `is_unsized`.
    FreeValue {
        is_constant: bool,
        is_unsized: bool,
    },
    /// Has the [`DIMENSIONS_ATTRIBUTE`] of the unpacked array with this name.
    Array(String),
}

pub struct InstrumentedSource {
    pub tokens: Vec<Token>,
    pub markers: Vec<Marker>,
}

struct Instrumenter<'a> {
    tokens: &'a [Token],
    /// The index of the next token.
    cursor: usize,
    reader: Reader,
    output: Vec<Token>,
    markers: Vec<Marker>,
    /// Marker declarations to insert before the current module item.
    declarations: Vec<Token>,
    scope: Scope,
    process: ProcessContext<'a>,
    nesting_depth: usize,
    /// False in packages and outside modules, where no marker can be declared.
    is_in_module: bool,
    /// The number of assertions without a label in the current module so far.
    unlabelled_count: usize,
    /// The names of all unpacked arrays so far.
    array_names: FxHashSet<Rc<str>>,
    /// The names of the current module's signals so far.
    signal_names: FxHashSet<Rc<str>>,
    /// The modules that the top module certainly contains, and whether the current one is among them.
    required_modules: &'a FxHashSet<String>,
    is_module_required: bool,
    bound_modules: &'a FxHashSet<String>,
    is_module_bound: bool,
    /// The functions so far that have an assertion or assign a signal of their module.
    effectful_functions: FxHashSet<Rc<str>>,
    /// In the current module so far: each function with a signal that it reads and that is not its argument, and the
    /// items that would not be sensitive to such a signal.
    hidden_reads: Vec<[&'a Token; 2]>,
    level_sensitive_items: Vec<&'a [Token]>,
    has_signed_types: bool,
}

/// Instruments `unit` for `reader`.
pub fn instrument(unit: &CompilationUnit, reader: Reader) -> Result<InstrumentedSource> {
    let translated;
    let mut tokens = &unit.tokens;
    if reader == Reader::Slang {
        translated = dialect::translate_yosys_declarations(tokens);
        tokens = &translated;
    } else if let Some(location) = unit.bind_location {
        return Err(SourceError::new(location, "`bind` needs Yosys's read_slang, since read_verilog ignores it"));
    }
    let mut instrumenter = Instrumenter {
        tokens,
        cursor: 0,
        reader,
        output: Vec::new(),
        markers: Vec::new(),
        declarations: Vec::new(),
        scope: Scope::default(),
        process: ProcessContext::default(),
        nesting_depth: 0,
        is_in_module: false,
        unlabelled_count: 0,
        array_names: FxHashSet::default(),
        signal_names: FxHashSet::default(),
        required_modules: &unit.required_modules,
        is_module_required: false,
        bound_modules: &unit.bound_modules,
        is_module_bound: false,
        effectful_functions: FxHashSet::default(),
        hidden_reads: Vec::new(),
        level_sensitive_items: Vec::new(),
        has_signed_types: tokens.iter().any(|token| token.is_any(&["signed", "$signed", "byte", "shortint"])),
    };
    while instrumenter.cursor < tokens.len() {
        instrumenter.walk_item(false)?;
    }
    let Instrumenter { output, markers, .. } = instrumenter;
    match output.iter().find(|token| token.is_any(ASSERTION_KEYWORDS) && reader != Reader::Script) {
        Some(token) => Err(SourceError::new(token.location, format!("`{}` is not supported here", token.text))),
        None => Ok(InstrumentedSource { tokens: output, markers }),
    }
}

impl<'a> Instrumenter<'a> {
    /// The text of the token `offset` after the cursor; empty at the end of the input.
    fn peek(&self, offset: usize) -> &'a str {
        self.tokens.get(self.cursor + offset).map_or("", |token| &token.text)
    }

    fn get_location(&self) -> Location {
        self.tokens.get(self.cursor).or(self.tokens.last()).map(|token| token.location).unwrap_or_default()
    }

    fn create_syntax_error(&self, expected: &str) -> SourceError {
        let found = if self.peek(0).is_empty() { "the end of the input".into() } else { format!("`{}`", self.peek(0)) };
        SourceError::new(self.get_location(), format!("syntax error: expected {expected}, found {found}"))
    }

    fn take_tokens(&mut self, count: usize) -> &'a [Token] {
        let start = self.cursor;
        self.cursor = (start + count).min(self.tokens.len());
        &self.tokens[start..self.cursor]
    }

    /// Consumes one token or, at an opening bracket, the whole group.
    fn take_group(&mut self) -> &'a [Token] {
        self.take_tokens(lexer::skip_group(self.tokens, self.cursor) - self.cursor)
    }

    /// Consumes the tokens up to and including `terminator`.
    fn take_through(&mut self, terminator: &str) -> Result<&'a [Token]> {
        let rest = &self.tokens[self.cursor..];
        match lexer::find_top_level(rest, &[terminator, "endmodule"]) {
            Some(index) if rest[index].is(terminator) => Ok(self.take_tokens(index + 1)),
            _ => Err(SourceError::new(self.get_location(), format!("syntax error: missing `{terminator}`"))),
        }
    }

    /// Consumes the `: name` that may follow `begin` or an end keyword.
    fn take_block_name(&mut self) -> &'a [Token] {
        self.take_tokens(if self.peek(0) == ":" { 2 } else { 0 })
    }

    fn is_at_label(&self) -> bool {
        self.peek(1) == ":"
            && self.tokens[self.cursor].kind == TokenKind::Word
            && !matches!(self.peek(0), "begin" | "fork")
    }

    fn copy_group(&mut self) {
        let tokens = self.take_group();
        self.output.extend_from_slice(tokens);
    }

    fn copy_through(&mut self, terminator: &str) -> Result<&'a [Token]> {
        let tokens = self.take_through(terminator)?;
        self.output.extend_from_slice(tokens);
        Ok(tokens)
    }

    fn copy_block_name(&mut self) {
        let tokens = self.take_block_name();
        self.output.extend_from_slice(tokens);
    }

    /// Copies the expressions of a `case` item, with the colon.
    fn copy_case_labels(&mut self) -> Result<()> {
        let mut open_conditional_count = 0;
        if self.peek(0) == "default" && self.peek(1) != ":" {
            self.copy_group();
            return Ok(());
        }
        loop {
            let text = self.peek(0);
            match text {
                "" | ";" => return Err(self.create_syntax_error("`:` or `endcase`")),
                "?" => open_conditional_count += 1,
                ":" => open_conditional_count -= 1,
                _ => {}
            }
            self.copy_group();
            if open_conditional_count < 0 {
                return Ok(());
            }
        }
    }

    fn emit(&mut self, text: &str, location: Location) {
        self.output.extend(lexer::tokenize_at(text, location));
    }

    /// Declares a variable for `marker` before the current module item, and returns its name.
    fn declare_marker(&mut self, marker: Marker, attributes: &str, range: &str, location: Location) -> String {
        let index = self.markers.len();
        self.markers.push(marker);
        let name = format!("{GENERATED_PREFIX}{index}");
        let text = format!("(* keep, {MARKER_ATTRIBUTE} = {index} {attributes} *) reg {range} {name};");
        self.declarations.extend(lexer::tokenize_at(&text, location));
        name
    }

    /// Refuses the design if the current scope is elaborated.
    fn refuse_if_elaborated(&mut self, error: SourceError) -> Result<()> {
        let Some(location) = error.location.filter(|_| self.is_in_module) else { return Err(error) };
        self.declare_marker(Marker::Unsupported(error), "", "", location);
        Ok(())
    }

    fn enter_nesting(&mut self) -> Result<()> {
        self.nesting_depth += 1;
        if self.nesting_depth > MAX_NESTING_DEPTH {
            let message = format!("blocks are nested deeper than the limit of {MAX_NESTING_DEPTH}");
            return Err(SourceError::new(self.get_location(), message));
        }
        Ok(())
    }

    /// Walks the items of a module or generate block through `end_keyword`.
    fn walk_scope(&mut self, end_keyword: &str) -> Result<()> {
        self.scope.enter(&self.tokens[self.cursor..], end_keyword);
        while self.peek(0) != end_keyword {
            if matches!(self.peek(0), "" | "end" | "endmodule") {
                return Err(self.create_syntax_error(&format!("`{end_keyword}`")));
            }
            self.walk_item(false)?;
        }
        self.scope.exit();
        self.copy_group();
        self.copy_block_name();
        Ok(())
    }

    /// Walks one item. If `is_generate_body`, the output must be a single item as well.
    fn walk_item(&mut self, is_generate_body: bool) -> Result<()> {
        self.enter_nesting()?;
        let (start, location) = (self.output.len(), self.get_location());
        while self.peek(0) == "(*" {
            self.copy_group();
        }
        if self.is_at_label() && !ASSERTION_KEYWORDS.contains(&self.peek(2)) {
            self.copy_through(":")?;
        }
        if !self.walk_compound_item()? {
            let marker_count = self.markers.len();
            let (tokens, item_start) = (self.tokens, self.cursor);
            self.walk_simple_item(start)?;
            self.check_hidden_reads(&tokens[item_start..self.cursor])?;
            for marker in &mut self.markers[marker_count..] {
                if let Marker::Assertion(assertion) = marker {
                    // At depth 2 an item is directly in its module, and in no generate block.
                    assertion.is_required =
                        self.is_module_required && self.nesting_depth == 2 && !assertion.is_in_subroutine;
                    assertion.is_bound = self.is_module_bound && assertion.is_required;
                }
            }
            let item = self.output.split_off(start);
            self.check_short_circuits(&item)?;
            let item = self.rewrite_expressions(&item)?;
            let mut declarations = std::mem::take(&mut self.declarations);
            self.output.extend(is_generate_body.then(|| lexer::tokenize_at("begin", location)).into_iter().flatten());
            self.output.append(&mut declarations);
            self.output.extend(item);
            if is_generate_body {
                self.emit("end", location);
            }
        }
        self.nesting_depth -= 1;
        Ok(())
    }

    /// Walks an item that contains other items, and returns false if the cursor is not at one.
    fn walk_compound_item(&mut self) -> Result<bool> {
        match self.peek(0) {
            keyword @ ("module" | "macromodule" | "interface" | "package" | "program") => {
                let was_in_module = std::mem::replace(&mut self.is_in_module, keyword != "package");
                self.unlabelled_count = 0;
                self.signal_names.clear();
                self.hidden_reads.clear();
                self.level_sensitive_items.clear();
                self.is_module_required = self.reader != Reader::Script && self.required_modules.contains(self.peek(1));
                self.is_module_bound = self.bound_modules.contains(self.peek(1));
                self.scope.set_definition_name(self.peek(1));
                let mut header = self.copy_through(";")?;
                self.scope.record_header(header);
                while header.iter().any(|token| token.is("import")) && matches!(self.peek(0), "#" | "(" | "import") {
                    header = self.copy_through(";")?;
                    self.scope.record_header(header);
                }
                if let Some(ports) = lexer::top_level_indices(header).filter(|&index| header[index].is("(")).last() {
                    let is_parameter_list = ports > 0 && header[ports - 1].is("#");
                    self.record_declarators(if is_parameter_list {
                        &[]
                    } else {
                        lexer::get_group_content(header, ports)
                    });
                }
                self.walk_scope(&format!("end{}", keyword.trim_start_matches("macro")))?;
                (self.is_in_module, self.is_module_required) = (was_in_module, false);
            }
            "begin" => {
                self.copy_group();
                self.copy_block_name();
                self.walk_scope("end")?;
            }
            "if" | "for" => {
                let is_conditional = self.peek(0) == "if";
                self.copy_group();
                // The header of a loop may declare its genvar.
                self.scope
                    .enter(if is_conditional { &[] } else { lexer::get_group_content(self.tokens, self.cursor) }, "");
                self.copy_group();
                self.walk_item(true)?;
                self.scope.exit();
                if is_conditional && self.peek(0) == "else" {
                    self.copy_group();
                    self.walk_item(true)?;
                }
            }
            "case" => {
                self.copy_group();
                self.copy_group();
                while self.peek(0) != "endcase" {
                    self.copy_case_labels()?;
                    self.walk_item(true)?;
                }
                self.copy_group();
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Walks an item that contains no other. Its attributes are in the output from `start`.
    fn walk_simple_item(&mut self, start: usize) -> Result<()> {
        let location = self.get_location();
        match self.peek(0) {
            "generate" | "endgenerate" | ";" | "`resetall" | "`end_keywords" => self.copy_group(),
            "`default_nettype" | "`begin_keywords" => (0..2).for_each(|_| self.copy_group()),
            "always" | "always_comb" | "always_ff" | "always_latch" | "initial" | "final" => {
                self.walk_process(start)?
            }
            "function" | "task" => {
                let (tokens, definition_start) = (self.tokens, self.cursor);
                self.walk_subroutine()?;
                self.record_side_effects(&tokens[definition_start..self.cursor]);
            }
            text if ASSERTION_KEYWORDS.contains(&text) || self.is_at_label() => self.walk_assertion_item()?,
            RESET_TASK => self.walk_reset_item()?,
            "property" | "sequence" | "clocking" | "default" | "global" => {
                self.output.truncate(start);
                let is_clocking_block = self.peek(1) == "clocking" && self.peek(3) != ";";
                let declaration = match self.peek(0) {
                    "default" | "global" => self.take_through(if is_clocking_block { "endclocking" } else { ";" })?,
                    keyword => self.take_through(&format!("end{keyword}"))?,
                };
                self.take_block_name();
                if !self.is_in_module && declaration[0].is_any(&["property", "sequence"]) {
                    // `import package::name` needs a member. As a type, it cannot be mistaken for an operand.
                    self.emit(&format!("typedef bit {};", declaration[1].text), location);
                }
                if let Err(error) = self.scope.declare(declaration) {
                    self.refuse_if_elaborated(error)?;
                }
            }
            "specify" => drop(self.take_through("endspecify")?),
            "checker" => return Err(SourceError::new(location, "`checker` is not supported; use a module")),
            keyword @ ("class" | "covergroup" | "primitive" | "config") => {
                self.copy_through(&format!("end{}", keyword.trim_start_matches("cover")))?;
                self.copy_block_name();
            }
            "end" | "endcase" | "endmodule" | "else" | "" => return Err(self.create_syntax_error("a module item")),
            "assign" | "typedef" | "parameter" | "localparam" | "defparam" | "bind" | "alias" | "let" | "genvar" => {
                self.copy_through(";")?;
            }
            _ => {
                let item = self.copy_through(";")?;
                self.scope.record_imports(item);
                self.record_declarators(&item[..item.len() - 1]);
            }
        }
        Ok(())
    }
}
