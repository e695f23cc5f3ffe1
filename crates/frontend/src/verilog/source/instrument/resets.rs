//! `always` blocks with an asynchronous reset.

use super::events::count_edges;
use super::statements::Selection;
use super::{Instrumenter, Marker, Reader};
use crate::verilog::lexer::{self, Token, TokenKind};
use crate::verilog::location::Result;
use crate::verilog::source::outline::ASSERTION_KEYWORDS;

impl Instrumenter<'_> {
    /// Both readers mishandle assertions in a block with an asynchronous reset, so those move to a copy of the block
    /// that has only the clock and no assignments. They stay if they might read a blocking assignment.
    pub(super) fn walk_triggered_body(&mut self) -> Result<()> {
        let (body_start, location, events) = (self.cursor, self.get_location(), self.process.events);
        let (output_length, marker_count, declaration_count) =
            (self.output.len(), self.markers.len(), self.declarations.len());
        let (unlabelled_count, process) = (self.unlabelled_count, self.process.clone());
        self.walk_statement()?;
        let body = &self.tokens[body_start..self.cursor];
        let is_mentioned =
            |name: &Token| name.kind == TokenKind::Word && body.iter().any(|token| token.text == name.text);
        let mut clocks = lexer::split_top_level(events, &["or", ","]);
        clocks.retain(|event| !event.iter().skip(1).any(is_mentioned));
        let has_assertions = body.iter().any(|token| token.is_any(ASSERTION_KEYWORDS));
        if !process.expects_reset_test || !has_assertions || clocks.len() != 1 || self.process.has_blocking_assignment {
            return Ok(());
        }
        self.output.truncate(output_length);
        self.markers.truncate(marker_count);
        self.declarations.truncate(declaration_count);
        (self.cursor, self.unlabelled_count) = (body_start, unlabelled_count);
        self.process = process;
        self.process.selection = Selection::Assignments;
        self.walk_statement()?;
        self.emit(&format!("always @({})", lexer::join_tokens(clocks[0])), location);
        (self.cursor, self.process.selection, self.process.is_copy) = (body_start, Selection::Assertions, true);
        (self.process.events, self.process.expects_reset_test) = (clocks[0], false);
        self.walk_statement()
    }

    /// Splits `rst || clear` into the text of the term that the event list has, and that of the other terms.
    fn split_reset_condition(&self, condition: &[Token]) -> Option<[String; 2]> {
        let is_event = |token: &Token| {
            token.kind == TokenKind::Word && self.process.events.iter().any(|event| event.text == token.text)
        };
        let terms = lexer::split_top_level(condition, &["||"]);
        let (asynchronous, synchronous): (Vec<&[Token]>, Vec<&[Token]>) =
            terms.iter().partition(|term| term.iter().any(is_event));
        let is_disjunction = lexer::find_top_level(condition, &["?", "->", "<->"]).is_none();
        let texts = [&asynchronous, &synchronous]
            .map(|terms| Vec::from_iter(terms.iter().map(|term| lexer::join_tokens(term))).join(" || "));
        (is_disjunction && asynchronous.len() == 1 && !synchronous.is_empty()).then_some(texts)
    }

    /// Walks the `if` that tests the reset. For `read_slang`, the clocked branch starts with a copy of the reset
    /// branch, under the synchronous part of the condition or else under one that is never true. Without the copy it
    /// would tie a variable that only the reset assigns to its initial value.
    pub(super) fn walk_reset_test(&mut self) -> Result<()> {
        let location = self.get_location();
        let needs_copy = self.reader == Reader::Slang && count_edges(self.process.events) == 2;
        self.process.expects_reset_test = false;
        self.copy_group();
        let condition = self.take_group();
        let terms = self.split_reset_condition(lexer::get_group_content(condition, 0)).filter(|_| needs_copy);
        match &terms {
            Some([asynchronous, _]) => self.emit(&format!("({asynchronous})"), location),
            None => self.output.extend_from_slice(condition),
        }
        let reset_start = self.cursor;
        self.process.is_in_reset_branch = true;
        self.walk_conditional_statement()?;
        self.process.is_in_reset_branch = false;
        if needs_copy {
            let (selection, is_copy) = (self.process.selection, self.process.is_copy);
            let condition = terms.map(|[_, synchronous]| synchronous).unwrap_or_else(|| {
                self.process.selection = Selection::Assignments;
                self.declare_marker(Marker::Zero, "", "", location)
            });
            self.emit(&format!("else if ({condition}) begin"), location);
            (self.cursor, self.process.is_copy) = (reset_start, true);
            self.walk_conditional_statement()?;
            self.emit("end", location);
            (self.process.selection, self.process.is_copy) = (selection, is_copy);
        }
        if self.peek(0) == "else" {
            self.copy_group();
            self.walk_conditional_statement()?;
        }
        Ok(())
    }
}
