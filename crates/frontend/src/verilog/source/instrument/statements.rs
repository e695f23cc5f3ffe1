//! Procedural code: processes, subroutines and their statements.

use super::super::outline::ASSERTION_KEYWORDS;
use super::{Instrumenter, Reader};
use crate::verilog::lexer::{self, Token, TokenKind};
use crate::verilog::location::{Result, SourceError};

const ASSIGNMENT_OPERATORS: &[&str] =
    &["=", "<=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "<<<=", ">>>=", "++", "--"];

/// The prefixes of the system tasks that only produce output or end a simulation.
const OUTPUT_TASKS: &str = "$display $write $strobe $monitor $fdisplay $fwrite $fstrobe $fmonitor $fflush $fclose $dump \
$info $warning $error $fatal $finish $stop $timeformat $printtimescale";

/// Which statements a pass over procedural code keeps.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Selection {
    #[default]
    All,
    Assignments,
    Assertions,
}

/// The state of the walk over one process or subroutine.
#[derive(Clone, Default)]
pub struct ProcessContext<'a> {
    pub selection: Selection,
    /// Whether the code is emitted a second time, so that block names must be omitted.
    pub is_copy: bool,
    pub is_initial: bool,
    /// The tokens of an `initial` block, if it has nonblocking assignments.
    initial_body: &'a [Token],
    pub is_subroutine: bool,
    /// The event list of an `always` block, without its parentheses.
    pub events: &'a [Token],
    /// The index of the first token after the keyword and the event list of a process.
    pub body_start: Option<usize>,
    /// The variables that enable the concurrent assertions of a block without a clock.
    pub enable_flags: Vec<String>,
    /// The number of enclosing conditions and loops.
    pub condition_depth: usize,
    /// Whether the next `if` tests an asynchronous reset.
    pub expects_reset_test: bool,
    pub is_in_reset_branch: bool,
    pub has_blocking_assignment: bool,
    has_nonblocking_assignment: bool,
    /// The identifiers that the assertions so far may read, and the variables assigned so far; for `initial` blocks.
    pub asserted_names: Vec<&'a str>,
    assigned_names: Vec<&'a str>,
    /// The variables that a nonblocking assignment may have written on the way to the current statement.
    nonblocking_targets: Vec<&'a str>,
    /// Those of the finished branches of the current statement, which exclude its other branches.
    branch_targets: Vec<&'a str>,
    unsupported: Option<SourceError>,
}

pub fn contains_assignment(statement: &[Token]) -> bool {
    lexer::find_top_level(statement, ASSIGNMENT_OPERATORS).is_some()
}

impl<'a> Instrumenter<'a> {
    /// Records that the current process cannot be modelled.
    pub(super) fn mark_unsupported(&mut self, error: SourceError) {
        self.process.unsupported.get_or_insert(error);
    }

    fn mark_unsupported_here(&mut self, construct: &str) {
        self.mark_unsupported(SourceError::new(self.get_location(), format!("{construct} cannot be modelled")));
    }

    /// Ends a process whose output begins at `start`, and removes it if it is unsupported.
    pub(super) fn finish_process(&mut self, start: usize) -> Result<()> {
        self.clear_enable_flags();
        let Some(error) = std::mem::take(&mut self.process).unsupported else { return Ok(()) };
        self.output.truncate(start);
        self.refuse_if_elaborated(error)
    }

    /// `always_comb` and the like become `always`, so that the reader infers a latch wherever a simulator has one.
    pub(super) fn walk_process(&mut self, start: usize) -> Result<()> {
        let location = self.get_location();
        let keyword = &*self.take_tokens(1)[0].text;
        self.process.body_start = Some(self.cursor);
        match keyword {
            "initial" | "final" => self.walk_initial_block(keyword == "final", start)?,
            "always_comb" | "always_latch" => {
                self.emit("always @*", location);
                let output_start = self.output.len();
                self.walk_statement()?;
                self.check_read_order(output_start);
            }
            _ => {
                self.emit("always", location);
                if self.peek(0) == "@" {
                    self.walk_event_control();
                    self.process.body_start = Some(self.cursor);
                } else {
                    self.mark_unsupported_here("an `always` block without an event control");
                }
                let output_start = self.output.len();
                self.walk_triggered_body()?;
                self.check_sensitivity_list(output_start, location);
                self.check_read_order(output_start);
            }
        }
        self.finish_process(start)
    }

    /// The assertions of an `initial` block move to a combinational block, and are checked in step 0.
    fn walk_initial_block(&mut self, is_final: bool, start: usize) -> Result<()> {
        let (location, body_start) = (self.get_location(), self.cursor);
        self.process.is_initial = true;
        self.process.selection = Selection::Assignments;
        self.emit("initial", location);
        let output_start = self.output.len();
        self.walk_statement()?;
        let body = &self.tokens[body_start..self.cursor];
        if std::mem::take(&mut self.process.has_nonblocking_assignment) {
            self.output.truncate(output_start);
            (self.cursor, self.process.initial_body) = (body_start, body);
            self.walk_statement()?;
        }
        let has_assertions = body.iter().any(|token| token.is_any(ASSERTION_KEYWORDS));
        if is_final || (has_assertions && self.process.assigned_names.is_empty()) {
            self.output.truncate(start);
        }
        if is_final && has_assertions {
            self.mark_unsupported(SourceError::new(location, "an assertion in a `final` block cannot be modelled"));
        } else if has_assertions {
            self.emit("always @*", location);
            (self.cursor, self.process.selection, self.process.is_copy) = (body_start, Selection::Assertions, true);
            self.walk_statement()?;
        }
        Ok(())
    }

    pub(super) fn walk_subroutine(&mut self) -> Result<()> {
        let (start, end_keyword) = (self.output.len(), format!("end{}", self.peek(0)));
        self.process.is_subroutine = true;
        self.copy_through(";")?;
        while self.peek(0) != end_keyword {
            self.walk_statement()?;
        }
        self.copy_group();
        self.copy_block_name();
        if self.process.unsupported.is_some() {
            // The reader then refuses the design only if the subroutine is called.
            self.process.unsupported = None;
            self.output.truncate(start);
        }
        self.finish_process(start)
    }

    pub(super) fn walk_conditional_statement(&mut self) -> Result<()> {
        let target_count = self.process.nonblocking_targets.len();
        self.process.condition_depth += 1;
        self.walk_statement()?;
        self.process.branch_targets.extend(self.process.nonblocking_targets.drain(target_count..));
        self.process.condition_depth -= 1;
        Ok(())
    }

    pub(super) fn walk_statement(&mut self) -> Result<()> {
        self.enter_nesting()?;
        let outer_branch_targets = std::mem::take(&mut self.process.branch_targets);
        while self.peek(0) == "(*" {
            self.copy_group();
        }
        if self.is_at_label() && !ASSERTION_KEYWORDS.contains(&self.peek(2)) {
            let label = self.take_tokens(2);
            self.output.extend_from_slice(if self.process.is_copy { &[] } else { label });
        }
        if matches!(self.peek(0), "unique" | "unique0" | "priority") {
            self.take_tokens(1);
        }
        match self.peek(0) {
            "begin" | "fork" => self.walk_block()?,
            "if" if self.process.expects_reset_test => self.walk_reset_test()?,
            "if" => self.walk_if_statement()?,
            keyword @ ("case" | "casez" | "casex") => {
                let has_wildcard =
                    |token: &Token| token.kind == TokenKind::Number && token.text.contains(['x', 'z', 'X', 'Z', '?']);
                if keyword != "case" && lexer::get_group_content(self.tokens, self.cursor + 1).iter().any(has_wildcard)
                {
                    self.mark_unsupported_here(&format!("a wildcard in the selector of `{keyword}`"));
                }
                (0..2).for_each(|_| self.copy_group());
                if self.peek(0) == "inside" {
                    self.copy_group();
                }
                while self.peek(0) != "endcase" {
                    self.copy_case_labels()?;
                    self.walk_conditional_statement()?;
                }
                self.copy_group();
            }
            "for" | "while" | "repeat" | "foreach" => {
                (0..2).for_each(|_| self.copy_group());
                self.walk_conditional_statement()?;
            }
            "do" => {
                self.copy_group();
                self.walk_conditional_statement()?;
                self.copy_through(";")?;
            }
            keyword @ ("#" | "##" | "@" | "wait" | "forever" | "expect") => {
                // A delay within a triggered block, as in `#1 q <= d`, only avoids races in simulation.
                if keyword != "#" || self.process.events.is_empty() {
                    self.mark_unsupported_here(&format!("the timing control `{keyword}`"));
                }
                self.take_tokens(1);
                if keyword != "forever" {
                    self.take_group();
                }
                self.walk_statement()?;
            }
            text if ASSERTION_KEYWORDS.contains(&text) || self.is_at_label() => self.walk_assertion()?,
            "" | "end" | "else" | "endcase" | "endmodule" | "endfunction" | "endtask" => {
                return Err(self.create_syntax_error("a statement"));
            }
            _ => self.walk_simple_statement()?,
        }
        let branch_targets = std::mem::replace(&mut self.process.branch_targets, outer_branch_targets);
        self.process.nonblocking_targets.extend(branch_targets);
        self.nesting_depth -= 1;
        Ok(())
    }

    fn walk_block(&mut self) -> Result<()> {
        if self.peek(0) == "fork" {
            self.mark_unsupported_here("`fork`");
        }
        self.copy_group();
        let name = self.take_block_name();
        self.output.extend_from_slice(if self.process.is_copy { &[] } else { name });
        while !matches!(self.peek(0), "end" | "join" | "join_any" | "join_none") {
            self.walk_statement()?;
        }
        self.copy_group();
        self.take_block_name();
        Ok(())
    }

    /// A chain of `else if` is walked in a loop, since it can be longer than the nesting limit.
    fn walk_if_statement(&mut self) -> Result<()> {
        loop {
            (0..2).for_each(|_| self.copy_group());
            self.walk_conditional_statement()?;
            if self.peek(0) != "else" {
                return Ok(());
            }
            self.copy_group();
            if self.peek(0) != "if" {
                return self.walk_conditional_statement();
            }
        }
    }

    fn walk_simple_statement(&mut self) -> Result<()> {
        let location = self.get_location();
        if let keyword @ ("force" | "release" | "assign" | "deassign") = self.peek(0) {
            self.mark_unsupported_here(&format!("the procedural statement `{keyword}`"));
        }
        let statement = self.take_through(";")?;
        let first = &statement[0];
        let is_output_task = OUTPUT_TASKS.split(' ').any(|prefix| first.text.starts_with(prefix));
        let is_declaration = first.kind == TokenKind::Word
            && (first.is_any(&["reg", "logic", "bit"])
                || statement.get(1).is_some_and(|next| next.kind == TokenKind::Word))
            && !first.is_any(&["return", "disable"]);
        let is_skipped =
            self.process.selection == Selection::Assertions && !is_declaration && !first.is_any(&["break", "continue"]);
        let is_nonblocking = lexer::find_top_level(statement, ASSIGNMENT_OPERATORS)
            .is_some_and(|index| statement[index].is("<="))
            && !is_declaration
            && !first.is("return");
        if is_nonblocking && first.kind == TokenKind::Word {
            self.process.nonblocking_targets.push(first.name());
        } else if self.reader != Reader::Slang && self.process.nonblocking_targets.contains(&first.name()) {
            // `read_verilog` would let the later assignment win.
            let message =
                format!("a blocking assignment to `{}` after a nonblocking one cannot be modelled", first.name());
            self.mark_unsupported(SourceError::new(location, message));
        }
        self.process.has_nonblocking_assignment |= is_nonblocking;
        self.process.has_blocking_assignment |= !is_output_task && !first.is(";") && !is_nonblocking;
        if self.process.is_initial && !is_output_task && !first.is(";") {
            self.check_initial_assignment(statement, is_declaration);
        }
        if is_output_task || is_skipped {
            self.emit("begin end", location);
        } else if is_nonblocking
            && self.process.initial_body.iter().filter(|token| token.text == first.text).count() == 1
        {
            // `read_slang` refuses `initial q <= 0`. Nothing else in the block mentions `q`, so `=` does the same.
            let operator_index = lexer::find_top_level(statement, &["<="]).unwrap_or_default();
            let [target, value] =
                [&statement[..operator_index], &statement[operator_index + 1..]].map(lexer::join_tokens);
            self.emit(&format!("{target} = {value}"), location);
        } else if self.reader != Reader::Slang && is_nonblocking && self.process.condition_depth > 0 {
            // Within a branch, `read_verilog` of Yosys 0.69 lets `if (a) q <= 0; q <= 1;` assign 0. It keeps the
            // order among conditional statements.
            self.emit(&format!("begin if (1) {} end", lexer::join_tokens(statement)), location);
        } else {
            self.output.extend_from_slice(statement);
        }
        Ok(())
    }

    /// Refuses the orders of statements in an `initial` block that the translation would change.
    fn check_initial_assignment(&mut self, statement: &'a [Token], is_declaration: bool) {
        let first = &statement[0];
        let process = &mut self.process;
        let cause = if process.selection == Selection::Assertions {
            let is_read_earlier = !is_declaration && process.asserted_names.contains(&first.name());
            is_read_earlier.then(|| format!("`{}` is assigned after an assertion that reads it", first.name()))
        } else if first.text.starts_with("$readmem") && self.reader != Reader::Slang {
            let is_filled = statement.iter().any(|token| process.assigned_names.contains(&token.name()));
            is_filled.then(|| "read_verilog gives the earlier assignments priority over this $readmem".into())
        } else {
            None
        };
        process.assigned_names.push(first.name());
        if let Some(cause) = cause {
            self.mark_unsupported(SourceError::new(
                first.location,
                format!("cannot model the `initial` block: {cause}"),
            ));
        }
    }
}
