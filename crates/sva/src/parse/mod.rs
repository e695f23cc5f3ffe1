//! From the tokens of a property specification to an [`Assertion`].

mod clock;
mod expand;
mod operator;
mod parser;
mod scope;
mod tokens;

pub use scope::Scope;

use crate::error::SyntaxError;
use crate::syntax::{Assertion, Directive};

/// Parses the tokens between the parentheses of `assert property (...)` or of a similar statement.
///
/// `tokens` are preprocessed and lexed by maximal munch, except that `[*`, `[=` and `[->` are two tokens each.
/// `inferred_clock` is the event of the enclosing `always` procedure, such as `["posedge", "clk"]`.
pub fn parse(
    directive: Directive,
    tokens: &[&str],
    scope: &Scope,
    inferred_clock: Option<&[&str]>,
) -> Result<Assertion, SyntaxError> {
    let (tokens, type_conditions) = expand::expand_instances(&tokens::index_tokens(tokens), scope)?;
    let inferred_clock = inferred_clock.map(tokens::index_tokens);
    Ok(Assertion { type_conditions, ..parser::parse_assertion(directive, &tokens, scope, inferred_clock.as_deref())? })
}
