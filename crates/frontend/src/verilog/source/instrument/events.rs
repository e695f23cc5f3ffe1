//! The event lists of `always` blocks that synthesis would read differently from a simulator.

use rustc_hash::FxHashMap;

use super::{Instrumenter, Marker};
use crate::verilog::lexer::{self, Token, TokenKind};
use crate::verilog::location::{Location, SourceError};

pub fn count_edges(events: &[Token]) -> usize {
    events.iter().filter(|token| token.is_any(&["posedge", "negedge", "edge"])).count()
}

/// The signal of `edge clk` or of `posedge clk or negedge clk`.
fn find_dual_edge_clock(events: &[Token]) -> Option<String> {
    match lexer::split_top_level(events, &["or", ","])[..] {
        [[edge, clock @ ..]] if edge.is("edge") => Some(lexer::join_tokens(clock)),
        [[first, clock @ ..], [second, other @ ..]] if count_edges(events) == 2 && first.text != second.text => {
            Some(lexer::join_tokens(clock)).filter(|clock| *clock == lexer::join_tokens(other))
        }
        _ => None,
    }
}

/// Whether one of `operators` follows the name at `index` and its selectors, or the concatenation that it is in.
fn is_assigned_at(tokens: &[Token], mut index: usize, operators: &[&str]) -> bool {
    index += 1;
    while tokens.get(index).is_some_and(|token| token.is("[")) {
        index = lexer::skip_group(tokens, index);
    }
    if tokens.get(index).is_some_and(|token| token.is_any(&[",", "}"])) {
        index += tokens[index..].iter().position(|token| token.is_any(&["}", ";"])).map_or(0, |end| end + 1);
    }
    tokens.get(index).is_some_and(|token| token.is_any(operators))
}

/// Whether `tokens` assign `name` with one of `operators`.
pub fn is_assigned_anywhere(tokens: &[Token], name: &Token, operators: &[&str]) -> bool {
    (0..tokens.len()).any(|index| tokens[index].text == name.text && is_assigned_at(tokens, index, operators))
}

impl Instrumenter<'_> {
    /// Copies the event control at the cursor. Both edges of a clock become the rising edge of a marker.
    pub(super) fn walk_event_control(&mut self) {
        let location = self.get_location();
        self.copy_group();
        let events = lexer::get_group_content(self.tokens, self.cursor);
        self.process.events = events;
        if let Some(clock) = find_dual_edge_clock(events) {
            let marker = self.declare_marker(Marker::DualEdgeClock, "", "", location);
            self.declarations.extend(lexer::tokenize_at(&format!("assign {marker} = {clock};"), location));
            self.take_group();
            self.emit(&format!("(posedge {marker})"), location);
        } else {
            self.process.expects_reset_test = count_edges(events) > 1;
            self.copy_group();
        }
    }

    /// Refuses a combinational block, in the output from `body_start`, that reads a variable before it assigns it. A
    /// simulator reads the previous value there, and the readers the new one.
    pub(super) fn check_read_order(&mut self, body_start: usize) {
        let (body, mut is_read_first) = (&self.output[body_start - 1..], FxHashMap::default());
        let is_late_assignment = |&index: &usize| {
            let (name, previous, next) = (&body[index], &body[index - 1], &body[index + 1]);
            let is_declaration = previous.is("]") || previous.is_any(&["reg", "logic", "bit", "int", "integer"]);
            self.signal_names.contains(&name.text)
                && !previous.is(".")
                && *is_read_first
                    .entry(&name.text)
                    .or_insert_with(|| !is_declaration && !next.is(".") && !is_assigned_at(body, index, &["=", "<="]))
                && next.is("=")
        };
        let is_combinational = count_edges(self.process.events) == 0;
        let mut indices = (1..body.len() - 1).filter(|_| is_combinational);
        if let Some(name) = indices.find(is_late_assignment).map(|index| &body[index]) {
            let message =
                format!("`{}` is read before this assignment, so simulation and synthesis differ", name.name());
            self.mark_unsupported(SourceError::new(name.location, message));
        }
    }

    /// Refuses a level-sensitive block that reads a signal missing from its list, since the readers assume `@*`.
    /// The block's body is in the output from `body_start`.
    pub(super) fn check_sensitivity_list(&mut self, body_start: usize, location: Location) {
        let (events, body) = (self.process.events, &self.output[body_start..]);
        if count_edges(events) > 0 || events.iter().all(|token| token.kind != TokenKind::Word) {
            return;
        }
        let is_missing = |name: &&Token| {
            self.signal_names.contains(&name.text)
                && events.iter().all(|event| event.text != name.text)
                && !is_assigned_anywhere(body, name, &["=", "<="])
                && (!self.array_names.contains(&name.text) || is_assigned_anywhere(self.tokens, name, &["<="]))
        };
        if let Some(name) = body.iter().find(is_missing) {
            let message =
                format!("the sensitivity list lacks `{}`, so simulation and synthesis differ; use `@*`", name.name());
            self.mark_unsupported(SourceError::new(location, message));
        }
    }
}
