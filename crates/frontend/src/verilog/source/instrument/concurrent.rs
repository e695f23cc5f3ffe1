//! The probes of concurrent assertions in procedural code (IEEE 1800, 16.14.6).

use super::sampled::SamplingContext;
use super::{GENERATED_PREFIX, Instrumenter};
use crate::verilog::concurrent::{Expansion, NameKind, declares_static_variable};
use crate::verilog::lexer::{self, Token, TokenKind};
use crate::verilog::location::{Location, Result, SourceError};

const BLOCKING_OPERATORS: &[&str] =
    &["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "<<<=", ">>>=", "++", "--"];

fn is_edge(event: &[Token]) -> bool {
    event.first().is_some_and(|edge| edge.is_any(&["posedge", "negedge", "edge", "$global_clock"]))
}

/// The one edge among `events` whose signal `statements` does not read; empty if there is no such edge or several.
fn infer_clock<'a>(events: &'a [Token], statements: &[Token]) -> &'a [Token] {
    let mut edges = lexer::split_top_level(events, &["or", ","]);
    edges.retain(|event| is_edge(event));
    if edges.len() > 1 {
        let is_read = |name: &Token| statements.iter().any(|token| token.text == name.text);
        edges.retain(|event| !event[1..].iter().filter(|token| token.kind == TokenKind::Word).all(is_read));
    }
    if let [clock] = edges[..] { clock } else { &[] }
}

/// The variables that `statements` writes with blocking assignments, outside the headers of loops.
fn list_blocking_targets(statements: &[Token]) -> Vec<&Token> {
    let indices: Vec<usize> = lexer::top_level_indices(statements).collect();
    let mut targets = Vec::new();
    for (end, &operator) in
        indices.iter().enumerate().filter(|(_, index)| statements[**index].is_any(BLOCKING_OPERATORS))
    {
        let is_suffix =
            |&index: &usize| statements[index].is_any(&["[", "."]) || index > 0 && statements[index - 1].is(".");
        match indices[..end].iter().copied().rfind(|index| !is_suffix(index)) {
            Some(open) if statements[open].is("{") => targets.extend(lexer::get_group_content(statements, open)),
            index => targets.extend(index.map(|index| &statements[index])),
        }
        targets.extend(statements.get(operator + 1).filter(|_| statements[operator].is_any(&["++", "--"])));
    }
    targets.retain(|token| token.kind == TokenKind::Word);
    targets
}

impl Instrumenter<'_> {
    /// Parses the concurrent assertion `statement`, which starts at the token index `start`.
    pub(super) fn expand_concurrent(
        &mut self,
        label: Option<&Token>,
        start: usize,
        statement: &[Token],
        property: &[Token],
    ) -> Result<Expansion> {
        let preceding = &self.tokens[self.process.body_start.unwrap_or(start)..start];
        self.scope.enter_procedure(preceding);
        let expansion = self.expand_after(label, preceding, statement, property);
        self.scope.exit();
        expansion
    }

    /// `preceding` is the part of the enclosing process before `statement`.
    fn expand_after(
        &mut self,
        label: Option<&Token>,
        preceding: &[Token],
        statement: &[Token],
        property: &[Token],
    ) -> Result<Expansion> {
        let (location, events) = (statement[0].location, self.process.events);
        let mut expansion = self.scope.expand(statement, property, infer_clock(events, preceding))?;
        let Some(clock) = &expansion.clock else { return Ok(expansion) };
        expansion.template.has_single_attempt = self.process.is_initial;
        let is_in_loop = self.process.condition_depth > 0
            && preceding.iter().any(|token| token.is_any(&["for", "foreach", "while", "repeat"]));
        let register_name = format!(
            "{}$past",
            label.map_or(format!("line{}", location.line), |label| label.name().replace(['"', '\\'], "_"))
        );
        let mut context = SamplingContext {
            register_name,
            register_count: 0,
            event: clock,
            enable: expansion.clock_enable.as_deref(),
            is_in_loop,
        };
        for operand in expansion.operands.iter_mut().filter(|operand| operand.contains('$')) {
            let tokens = lexer::tokenize_at(operand, location);
            *operand = lexer::join_tokens(&self.rewrite_sampled_functions(&tokens, &mut context)?);
        }
        let normalize = |text: &str| text.replace([' ', '(', ')'], "");
        if lexer::split_top_level(events, &["or", ","]).into_iter().any(is_edge) {
            if normalize(&lexer::join_tokens(infer_clock(events, preceding))) != normalize(clock) {
                return Err(SourceError::new(location, format!("`{clock}` is not the clock of the enclosing block")));
            }
            self.sample_blocking_targets(&mut expansion.operands, preceding, location)?;
        } else if self.process.is_subroutine {
            return Err(SourceError::new(location, "a concurrent assertion is not allowed in a function or task"));
        } else if is_in_loop {
            let message = "a concurrent assertion in a loop needs a clocked `always` block or a generate loop";
            return Err(SourceError::new(location, message));
        }
        Ok(expansion)
    }

    /// An operand has its value from before the edge, but a probe would see the `preceding` blocking assignments.
    /// So it reads a copy that is assigned outside the block.
    fn sample_blocking_targets(
        &mut self,
        operands: &mut [String],
        preceding: &[Token],
        location: Location,
    ) -> Result<()> {
        let targets = list_blocking_targets(preceding);
        for operand in operands.iter_mut().filter(|_| !targets.is_empty()) {
            let mut tokens = lexer::tokenize_at(operand, location);
            for index in 1..tokens.len() {
                let name = tokens[index].text.clone();
                if tokens[index - 1].is_any(&[".", "::"]) || targets.iter().all(|target| target.text != name) {
                    continue;
                }
                if declares_static_variable(preceding, &name) {
                    let message = format!("the sampled value of the block's static variable `{name}` is not supported");
                    return Err(SourceError::new(location, message + "; declare it `automatic` or in the module"));
                }
                // An automatic variable is not sampled.
                if self.scope.find_name_kind(&name) == Some(NameKind::Local) {
                    continue;
                }
                let copy = self.create_variable_name("sampled");
                let declaration = format!("var type({name}) {copy}; assign {copy} = {name};");
                self.declarations.extend(lexer::tokenize_at(&declaration, location));
                tokens[index].text = copy.into();
            }
            *operand = lexer::join_tokens(&tokens);
        }
        Ok(())
    }

    /// A name that is unique as long as each one is declared before the next is created.
    pub(super) fn create_variable_name(&self, role: &str) -> String {
        format!("{GENERATED_PREFIX}{role}_{}_{}", self.cursor, self.declarations.len())
    }

    /// Moves the probe that the output has from `probe_start` to a block of its own, if the enclosing block has no
    /// clock. A flag that is set in its place enables it.
    pub(super) fn hoist_probe(&mut self, probe_start: usize, clock: &str, location: Location) -> Result<()> {
        if self.process.body_start.is_none()
            || lexer::split_top_level(self.process.events, &["or", ","]).into_iter().any(is_edge)
        {
            return Ok(());
        }
        let (flag, probe) = (self.create_variable_name("enable"), self.output.split_off(probe_start));
        let probe = self.rewrite_expressions(&probe)?;
        self.declarations.extend(lexer::tokenize_at(&format!("reg {flag}; always @({clock}) if ({flag})"), location));
        self.declarations.extend(probe);
        self.emit(&format!("{flag} = 1;"), location);
        self.process.enable_flags.push(flag);
        Ok(())
    }

    /// Clears the flags of [`Self::hoist_probe`] at the start of the `always` block that was emitted last.
    pub(super) fn clear_enable_flags(&mut self) {
        let flags = std::mem::take(&mut self.process.enable_flags);
        let keyword = || self.output.iter().rposition(|token| token.is("always"));
        let Some(keyword) = (!flags.is_empty()).then(keyword).flatten() else { return };
        let (body_start, location) = (lexer::skip_group(&self.output, keyword + 2), self.output[keyword].location);
        let assignments: String = flags.iter().map(|flag| format!("{flag} = 0;")).collect();
        self.output.splice(body_start..body_start, lexer::tokenize_at(&format!("begin {assignments}"), location));
        self.emit("end", location);
    }
}
