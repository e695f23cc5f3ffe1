//! Replaces each instance of a named sequence or property by its body: the rewriting algorithm of annex F.4.1.

use super::operator::{is_triggered_call, starts_repetition};
use super::scope::{Declaration, Declarations, HIDDEN_NAME_CAUSE, Scope};
use super::tokens::{Token, find_closing, get_text, is_member_name, join_tokens, split_top_level, to_tokens};
use crate::error::SyntaxError;

const MAX_EXPANDED_TOKENS: usize = 1_000_000;
const MAX_INSTANCE_DEPTH: usize = 100;

type Tokens<'a> = Vec<Token<'a>>;

/// Returns the expanded tokens and the [`Assertion::type_conditions`](crate::Assertion::type_conditions).
pub(super) fn expand_instances<'a>(
    tokens: &[Token<'a>],
    scope: &'a Scope,
) -> Result<(Tokens<'a>, Vec<String>), SyntaxError> {
    let mut expander = Expander { scope, token_count: 0, stack: Vec::new(), depth: 0, type_conditions: Vec::new() };
    Ok((expander.expand(tokens, &Context::default())?, expander.type_conditions))
}

/// A formal argument with its expanded actual argument.
struct Argument<'a> {
    name: &'a str,
    actual: Tokens<'a>,
    /// Empty for an untyped argument.
    data_type: Tokens<'a>,
}

/// What the names in a body stand for.
#[derive(Default)]
struct Context<'a> {
    arguments: Vec<Argument<'a>>,
    /// The package that declares the body.
    package: Option<&'a Declarations>,
}

struct Expander<'a> {
    scope: &'a Scope,
    token_count: usize,
    /// The declarations whose bodies are being expanded.
    stack: Vec<&'a Declaration>,
    depth: usize,
    type_conditions: Vec<String>,
}

impl<'a> Expander<'a> {
    fn expand(&mut self, tokens: &[Token<'a>], context: &Context<'a>) -> Result<Tokens<'a>, SyntaxError> {
        let (mut output, mut index) = (Vec::new(), 0);
        while let Some(&token) = tokens.get(index) {
            let previous_length = output.len();
            let is_name = !is_member_name(tokens, index);
            if let Some(argument) = context.arguments.iter().find(|argument| is_name && argument.name == token.text) {
                let is_selected =
                    matches!(get_text(tokens, index + 1), "." | "[") && !starts_repetition(tokens, index + 1);
                output.extend(argument.substitute(is_selected, token.source_index, &mut self.type_conditions));
            } else if let Some(declaration) = self.find_declaration(tokens, index, context) {
                index += if get_text(tokens, index + 1) == "::" { 2 } else { 0 };
                let mut list = &tokens[..0];
                if get_text(tokens, index + 1) == "(" {
                    let close = find_closing(tokens, index + 1)?;
                    (list, index) = (&tokens[index + 2..close], close);
                }
                if get_text(tokens, index + 1) == "." && !is_triggered_call(tokens, index + 1) {
                    let method = get_text(tokens, index + 2);
                    return Err(token.to_error(format!("the sequence method `.{method}` is not supported")));
                }
                output.extend(self.expand_instance(token, declaration, list, context)?);
            } else if is_name
                && self.scope.clocking_blocks.contains_key(token.text)
                && get_text(tokens, index + 1) == "."
            {
                let member = format!("{}.{}", token.text, get_text(tokens, index + 2));
                return Err(token.to_error(format!("the clocking block member `{member}` is not supported")));
            } else {
                output.push(token);
            }
            index += 1;
            self.token_count += output.len() - previous_length;
            if self.token_count > MAX_EXPANDED_TOKENS {
                return Err(token.to_error(format!("the assertion expands to more than {MAX_EXPANDED_TOKENS} tokens")));
            }
        }
        Ok(output)
    }

    fn find_declaration(&self, tokens: &[Token<'a>], index: usize, context: &Context<'a>) -> Option<&'a Declaration> {
        let name = tokens[index].text;
        if is_member_name(tokens, index) {
            return None;
        }
        if get_text(tokens, index + 1) == "::" {
            return self.scope.packages.get(name)?.get(get_text(tokens, index + 2)).map(AsRef::as_ref);
        }
        context.package.unwrap_or(&self.scope.declarations).get(name).map(AsRef::as_ref)
    }

    fn expand_instance(
        &mut self,
        instance: Token<'a>,
        declaration: &'a Declaration,
        list: &[Token<'a>],
        caller: &Context<'a>,
    ) -> Result<Tokens<'a>, SyntaxError> {
        let name = &declaration.name;
        if declaration.has_local_variables {
            return Err(instance.to_error(format!("`{name}` has local variables, which are not supported")));
        }
        if let Some(hidden) = &declaration.hidden_name {
            return Err(instance.to_error(format!("`{name}` reads `{hidden}`, {HIDDEN_NAME_CAUSE}")));
        }
        if self.stack.iter().any(|&enclosing| std::ptr::eq(enclosing, declaration)) {
            return Err(instance.to_error(format!("`{name}` is a recursive property, which is not supported")));
        }
        self.depth += 1;
        if self.depth > MAX_INSTANCE_DEPTH {
            return Err(instance.to_error(format!("instances are nested more than {MAX_INSTANCE_DEPTH} deep")));
        }
        let source_index = instance.source_index;
        let package = declaration.package.as_ref().and_then(|name| self.scope.packages.get(name)).map(AsRef::as_ref);
        let mut context = Context { arguments: Vec::new(), package };
        for (formal, actual) in declaration.formals.iter().zip(match_arguments(instance, declaration, list)?) {
            let actual = match (actual, &formal.default) {
                (Some(actual), _) => self.expand(actual, caller)?,
                (None, Some(default)) => {
                    self.expand(&to_tokens(default, source_index), &Context { arguments: Vec::new(), package })?
                }
                (None, None) => {
                    return Err(instance.to_error(format!("`{name}` lacks a value for its argument `{}`", formal.name)));
                }
            };
            let data_type = self.expand(&to_tokens(&formal.data_type, source_index), &context)?;
            context.arguments.push(Argument { name: &formal.name, actual, data_type });
        }
        self.stack.push(declaration);
        let body = self.expand(&to_tokens(&declaration.body, source_index), &context)?;
        self.stack.pop();
        self.depth -= 1;
        Ok(enclose(&["("], body, &[")"], source_index))
    }
}

/// The actual argument for each formal one, given by index or as `.name(actual)`.
fn match_arguments<'a, 'b>(
    instance: Token<'_>,
    declaration: &Declaration,
    list: &'b [Token<'a>],
) -> Result<Vec<Option<&'b [Token<'a>]>>, SyntaxError> {
    let (name, formals) = (&declaration.name, &declaration.formals);
    let mut actuals = vec![None; formals.len()];
    for (index, argument) in split_top_level(list, ",").into_iter().enumerate().filter(|_| !list.is_empty()) {
        let (index, actual) = match argument {
            [dot, formal, _, actual @ .., _] if dot.text == "." => {
                let index = formals.iter().position(|candidate| candidate.name == formal.text);
                (index.ok_or_else(|| formal.to_error(format!("`{name}` has no argument `{}`", formal.text)))?, actual)
            }
            _ => (index, argument),
        };
        match actuals.get_mut(index) {
            Some(slot @ None) => *slot = Some(actual).filter(|actual| !actual.is_empty()),
            Some(_) => {
                let formal = &formals[index].name;
                return Err(instance.to_error(format!("the argument `{formal}` of `{name}` is given twice")));
            }
            None => return Err(instance.to_error(format!("`{name}` takes only {} arguments", formals.len()))),
        }
    }
    Ok(actuals)
}

impl<'a> Argument<'a> {
    /// The tokens that replace the formal argument where `is_selected` says whether a select or member follows.
    /// A cast that cannot be written there is replaced by an entry of `type_conditions`.
    fn substitute(&self, is_selected: bool, source_index: usize, type_conditions: &mut Vec<String>) -> Tokens<'a> {
        let (actual, data_type) = (self.actual.clone(), self.data_type.clone());
        let is_unbounded = actual.len() == 1 && actual[0].text == "$";
        if data_type.is_empty() || is_unbounded {
            let is_primary = actual.len() == 1 || is_variable_reference(&actual);
            return if is_primary { actual } else { enclose(&["("], actual, &[")"], source_index) };
        }
        let is_plain_vector = matches!(data_type[..], [_, open, .., colon, low, _]
            if (open.text, colon.text, low.text) == ("[", ":", "0") && find_closing(&data_type, 1) == Ok(data_type.len() - 1))
            && matches!(data_type[0].text, "logic" | "bit" | "reg");
        if is_selected && !is_plain_vector {
            let (actual_text, type_text) = (join_tokens(&actual), join_tokens(&data_type));
            let equalities = ["$bits", "$left", "$right"].map(|it| format!("{it}({actual_text}) == {it}({type_text})"));
            type_conditions.push(equalities.join(" && "));
            return actual;
        }
        // A concatenation can have a select, and a cast cannot.
        let [open, close] = if is_selected { ["{", "}"] } else { ["(", ")"] };
        let mut cast = match is_variable_reference(&data_type) && data_type.iter().all(|token| token.text != "[") {
            true => enclose(&[open], data_type, &["'"], source_index),
            false => enclose(&[open, "type", "("], data_type, &[")", "'"], source_index),
        };
        cast.extend(enclose(&["("], actual, &[")", close], source_index));
        cast
    }
}

/// Whether `tokens` is a name with members and selects. The body may add more of them, but not after parentheses.
fn is_variable_reference(tokens: &[Token<'_>]) -> bool {
    let mut index = 0;
    while let Some(token) = tokens.get(index) {
        match token.text {
            "[" if index > 0 && !starts_repetition(tokens, index) => {
                let Ok(close) = find_closing(tokens, index) else { return false };
                index = close;
            }
            "." | "::" => {}
            _ if token.is_identifier() && (index == 0 || is_member_name(tokens, index)) => {}
            _ => return false,
        }
        index += 1;
    }
    true
}

fn enclose<'a>(prefix: &[&'a str], inner: Tokens<'a>, suffix: &[&'a str], source_index: usize) -> Tokens<'a> {
    let to_token = |&text| Token { text, source_index };
    prefix.iter().map(to_token).chain(inner).chain(suffix.iter().map(to_token)).collect()
}
