//! Replacing assertion statements by probes.

use latchproof_notation::StatementKind;

use super::statements::{Selection, contains_assignment};
use super::{Instrumenter, Marker, Reader};
use crate::verilog::concurrent;
use crate::verilog::lexer::{self, Token};
use crate::verilog::location::{Location, Result, SourceError};

/// A probe's format string starts with this, and continues with the index of its marker.
pub const PROBE_PREFIX: &str = "latchproof probe ";

/// An assertion, assumption or cover statement of the source.
pub struct Assertion {
    pub kind: StatementKind,
    /// The label, or else a name such as `assert_2`.
    pub name: String,
    pub has_label: bool,
    pub location: Location,
    pub text: String,
    pub body: AssertionBody,
    /// Whether it is checked in step 0 only.
    pub is_initial: bool,
    /// Whether a constant condition may legitimately remove the probe.
    pub is_conditional: bool,
    /// Whether it is in a function or task, and so has one probe for each call.
    pub is_in_subroutine: bool,
    /// Whether the source alone shows that the elaborated design has a copy of it.
    pub is_required: bool,
    /// Whether it is directly in a module that `bind` adds to the design.
    pub is_bound: bool,
}

pub enum AssertionBody {
    /// The only operand is the condition.
    Immediate,
    Concurrent(concurrent::Template),
    /// The only operand is the expression of `--reset`.
    Reset,
}

impl Instrumenter<'_> {
    /// Emits the probe of `assertion`, as one statement.
    fn emit_probe(&mut self, assertion: Assertion, operands: &[String]) {
        let (index, location) = (self.markers.len(), assertion.location);
        let mut marker = self.declare_marker(Marker::Assertion(Box::new(assertion)), "", "", location);
        if !self.is_in_module {
            self.declarations.clear();
            marker = "1'b0".into();
        }
        let format = " %b".repeat(operands.len() + 1);
        let arguments: String = operands.iter().map(|operand| format!(", {operand}")).collect();
        self.emit(&format!("$display(\"{PROBE_PREFIX}{index}{format}\", {marker}{arguments});"), location);
    }

    pub(super) fn walk_reset_item(&mut self) -> Result<()> {
        let item = self.take_through(";")?;
        let (location, expression) = (item[0].location, lexer::join_tokens(lexer::get_group_content(item, 1)));
        let assertion = Assertion {
            kind: StatementKind::Assume,
            name: "--reset".into(),
            has_label: true,
            location,
            text: format!("--reset {expression}"),
            body: AssertionBody::Reset,
            is_initial: false,
            is_conditional: false,
            is_in_subroutine: false,
            is_required: false,
            is_bound: false,
        };
        self.emit("always @*", location);
        self.emit_probe(assertion, &[expression]);
        Ok(())
    }

    /// Walks an assertion outside procedural code.
    pub(super) fn walk_assertion_item(&mut self) -> Result<()> {
        let start = self.output.len();
        self.walk_assertion_in(false)?;
        self.finish_process(start)
    }

    pub(super) fn walk_assertion(&mut self) -> Result<()> {
        self.walk_assertion_in(true)
    }

    /// Consumes the pass and fail statements. If they assign a variable, returns them with their `else`.
    fn take_action_block(&mut self) -> Result<Vec<Token>> {
        let (start, output_start, marker_count) = (self.cursor, self.output.len(), self.markers.len());
        self.process.condition_depth += 1;
        let has_else_branch = self.peek(0) != ";";
        match self.peek(0) {
            "else" => self.emit("begin end", self.get_location()),
            _ => self.walk_statement()?,
        }
        if has_else_branch && self.peek(0) == "else" {
            self.copy_group();
            self.walk_statement()?;
        } else {
            self.emit("else begin end", self.tokens[start].location);
        }
        self.process.condition_depth -= 1;
        let actions = self.output.split_off(output_start);
        let has_effect = contains_assignment(&actions) || self.markers.len() > marker_count;
        Ok(if has_effect { actions } else { Vec::new() })
    }

    fn walk_assertion_in(&mut self, is_procedural: bool) -> Result<()> {
        let label = self.take_tokens(if self.is_at_label() { 2 } else { 0 }).first();
        let (start, location, keyword) = (self.cursor, self.get_location(), self.peek(0));
        // Yosys's dialect allows `assert (s_eventually b)`.
        let is_concurrent =
            matches!(self.peek(1), "property" | "sequence") || matches!(self.peek(2), "s_eventually" | "eventually");
        self.take_tokens(match self.peek(1) {
            "#" => 3,
            "final" | "property" | "sequence" => 2,
            _ => 1,
        });
        if self.peek(0) != "(" {
            return Err(self.create_syntax_error(&format!("`(` after `{keyword}`")));
        }
        let content = lexer::get_group_content(self.take_group(), 0);
        let statement = &self.tokens[start..self.cursor];
        let condition = format!("|({})", lexer::join_tokens(content));
        let actions = self.take_action_block()?;
        if self.process.selection == Selection::Assignments {
            self.emit_actions(&condition, actions, "begin", location);
            return Ok(());
        }
        if self.process.is_in_reset_branch && self.reader != Reader::Slang {
            self.mark_unsupported(SourceError::new(location, "read_verilog drops an assertion in a reset branch"));
        }
        if !actions.is_empty() && (is_concurrent || !is_procedural) {
            self.mark_unsupported(SourceError::new(location, "an action block with assignments is not supported here"));
        }
        if self.process.is_initial {
            self.process.asserted_names.extend(content.iter().map(Token::name));
        }

        let (body, clock, operands) = if is_concurrent {
            match self.expand_concurrent(label, start, statement, content) {
                Ok(expansion) => (AssertionBody::Concurrent(expansion.template), expansion.clock, expansion.operands),
                Err(error) => {
                    self.mark_unsupported(error);
                    return Ok(());
                }
            }
        } else {
            (AssertionBody::Immediate, None, vec![condition.clone()])
        };
        if !is_procedural {
            self.emit(&format!("always @({})", clock.as_deref().unwrap_or("*")), location);
        }

        self.unlabelled_count += usize::from(label.is_none());
        let name = label.map_or_else(|| format!("{keyword}_{}", self.unlabelled_count), |label| label.name().into());
        let assertion = Assertion {
            kind: match keyword {
                "assert" => StatementKind::Assert,
                "cover" => StatementKind::Cover,
                _ => StatementKind::Assume,
            },
            name,
            has_label: label.is_some(),
            location,
            text: lexer::join_tokens(statement),
            body,
            is_initial: self.process.is_initial && clock.is_none(),
            is_conditional: self.process.condition_depth > 0,
            is_in_subroutine: self.process.is_subroutine,
            is_required: false,
            is_bound: false,
        };
        self.emit("begin", location);
        if self.reader == Reader::Script && !is_concurrent {
            let label = label.map_or(String::new(), |label| format!("{}:", label.text));
            let guard = if self.process.is_initial { "if ($initstate)" } else { "" };
            self.emit(&format!("{guard} {label} {keyword} ({condition});"), location);
        } else {
            let probe_start = self.output.len();
            self.emit_probe(assertion, &operands);
            if let Some(clock) = &clock {
                self.hoist_probe(probe_start, clock, location)?;
            }
        }
        self.emit_actions(&condition, actions, "", location);
        Ok(())
    }

    /// Emits `prefix`, the `actions` under `condition`, and `end`.
    fn emit_actions(&mut self, condition: &str, actions: Vec<Token>, prefix: &str, location: Location) {
        self.emit(prefix, location);
        if !actions.is_empty() {
            self.emit(&format!("if ({condition})"), location);
            self.output.extend(actions);
        }
        self.emit("end", location);
    }
}
