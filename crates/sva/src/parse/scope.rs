//! Declarations of sequences, properties, clocking blocks and defaults.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::tokens::{Token, find_closing, get_text, index_tokens, is_member_name, split_top_level, to_tokens};
use crate::error::SyntaxError;

type Texts = Vec<String>;

pub(super) const HIDDEN_NAME_CAUSE: &str = "which an inner block declares again; that is not supported, so rename one";

/// Whether `texts` refers to `name`, other than as a member.
fn reads_name(texts: &[String], name: &str) -> bool {
    let tokens = to_tokens(texts, 0);
    (0..tokens.len()).any(|index| tokens[index].text == name && !is_member_name(&tokens, index))
}

/// The default clocking event or disable condition.
#[derive(Clone, Debug)]
pub(super) struct DefaultExpression {
    texts: Texts,
    /// See [`Scope::hide_name`].
    hidden_name: Option<String>,
}

impl DefaultExpression {
    fn new(texts: Texts) -> Option<DefaultExpression> {
        Some(DefaultExpression { texts, hidden_name: None })
    }

    pub(super) fn get_tokens(&self) -> Result<Vec<Token<'_>>, SyntaxError> {
        let Some(name) = &self.hidden_name else { return Ok(to_tokens(&self.texts, 0)) };
        let message = format!("the default clock or disable condition reads `{name}`, {HIDDEN_NAME_CAUSE}");
        Err(SyntaxError { token_index: 0, message })
    }
}

fn copy_texts(tokens: &[Token<'_>]) -> Texts {
    tokens.iter().map(|token| token.text.into()).collect()
}

#[derive(Clone, Debug)]
pub(super) struct FormalArgument {
    pub(super) name: String,
    /// The type that the actual argument is cast to. Empty if it is substituted as it is.
    pub(super) data_type: Texts,
    pub(super) default: Option<Texts>,
}

/// A named sequence or property.
#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub(super) name: String,
    pub(super) formals: Vec<FormalArgument>,
    pub(super) body: Texts,
    /// Such a declaration is an error only where it is used.
    pub(super) has_local_variables: bool,
    /// The package in which the names of its body are looked up first.
    pub(super) package: Option<String>,
    /// See [`Scope::hide_name`].
    pub(super) hidden_name: Option<String>,
}

pub(super) type Declarations = FxHashMap<String, Arc<Declaration>>;

/// What the assertions of a module, interface, package or generate block can refer to.
/// A nested scope starts as a clone of the enclosing one.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub(super) declarations: Arc<Declarations>,
    pub(super) packages: FxHashMap<String, Arc<Declarations>>,
    /// The event of each clocking block, from `@` on.
    pub(super) clocking_blocks: FxHashMap<String, Texts>,
    pub(super) default_clock: Option<DefaultExpression>,
    pub(super) default_disable: Option<DefaultExpression>,
}

impl Scope {
    /// Records one whole item: `sequence` or `property` to its end keyword, a clocking block,
    /// `default clocking NAME;` or `default disable iff EXPRESSION;`.
    pub fn declare(&mut self, item: &[&str]) -> Result<(), SyntaxError> {
        let tokens = index_tokens(item);
        match item {
            ["sequence" | "property", _, _, ..] => {
                let declaration = parse_declaration(&tokens)?;
                Arc::make_mut(&mut self.declarations).insert(declaration.name.clone(), Arc::new(declaration));
            }
            ["default", "disable", "iff", _, .., ";"] => {
                self.default_disable = DefaultExpression::new(copy_texts(&tokens[3..tokens.len() - 1]));
            }
            ["default", "clocking", name, ";"] => {
                self.default_clock = DefaultExpression::new(vec!["@".into(), (*name).into()])
            }
            ["default", "clocking", ..] => {
                self.default_clock = DefaultExpression::new(self.declare_clocking(&tokens[1..])?)
            }
            ["global", "clocking", ..] => {
                let event = self.declare_clocking(&tokens[1..])?;
                self.clocking_blocks.insert("$global_clock".into(), event);
            }
            ["clocking", ..] => drop(self.declare_clocking(&tokens)?),
            _ => {
                let message = "expected a sequence, a property, a clocking block or `default disable iff`".into();
                return Err(SyntaxError { token_index: 0, message });
            }
        }
        Ok(())
    }

    /// Records that a nested block declares `name`. Call it before that block's [`Scope::declare`]. A body is
    /// expanded at its instance, where `name` would bind to the wrong declaration, so its instances are refused.
    pub fn hide_name(&mut self, name: &str) {
        let is_affected = |declaration: &Declaration| {
            let mut defaults = declaration.formals.iter().filter_map(|formal| formal.default.as_ref());
            let is_read = reads_name(&declaration.body, name) || defaults.any(|default| reads_name(default, name));
            is_read && declaration.package.is_none() && declaration.formals.iter().all(|formal| formal.name != name)
        };
        if self.declarations.contains_key(name) || self.declarations.values().any(|it| is_affected(it)) {
            let declarations = Arc::make_mut(&mut self.declarations);
            declarations.remove(name);
            for declaration in declarations.values_mut().filter(|declaration| is_affected(declaration)) {
                Arc::make_mut(declaration).hidden_name = Some(name.into());
            }
        }
        for default in [&mut self.default_clock, &mut self.default_disable].into_iter().flatten() {
            let block_event = self.clocking_blocks.get(default.texts.last().map_or("", String::as_str));
            if reads_name(block_event.unwrap_or(&default.texts), name) {
                default.hidden_name = Some(name.into());
            }
        }
        self.clocking_blocks.retain(|_, event| !reads_name(event, name));
    }

    /// Makes the sequences and properties of `package` available as `name::item` and to [`Scope::import`].
    /// `member_names` are its parameters, types and functions, which get the prefix `name::` in those bodies.
    pub fn add_package(&mut self, name: &str, package: &Scope, member_names: &[&str]) {
        let mut declarations = Declarations::clone(&package.declarations);
        for declaration in declarations.values_mut().filter(|declaration| declaration.package.is_none()) {
            let Declaration { formals, body, package, .. } = Arc::make_mut(declaration);
            *package = Some(name.into());
            let mut member_names = member_names.to_vec();
            member_names.retain(|member| formals.iter().all(|formal| formal.name != *member));
            let formal_texts = formals.iter_mut().flat_map(|it| it.default.iter_mut().chain([&mut it.data_type]));
            for texts in formal_texts.chain([body]) {
                let tokens = to_tokens(texts, 0);
                let qualify = |(index, text): (usize, &String)| {
                    let is_member = member_names.contains(&text.as_str()) && !is_member_name(&tokens, index);
                    is_member.then(|| [name.into(), "::".into()]).into_iter().flatten().chain([text.clone()])
                };
                *texts = texts.iter().enumerate().flat_map(qualify).collect();
            }
        }
        self.packages.insert(name.into(), Arc::new(declarations));
    }

    /// `import package::item`, where `item` may be `*`. Names that are no sequence or property are ignored.
    pub fn import(&mut self, package: &str, item: &str) {
        for (name, declaration) in self.packages.get(package).into_iter().flat_map(|package| package.iter()) {
            if item == name || item == "*" && !self.declarations.contains_key(name) {
                Arc::make_mut(&mut self.declarations).insert(name.clone(), declaration.clone());
            }
        }
    }

    /// Returns the event of the clocking block that `tokens` starts with.
    fn declare_clocking(&mut self, tokens: &[Token<'_>]) -> Result<Texts, SyntaxError> {
        let header = split_top_level(tokens, ";")[0];
        let start = header.iter().position(|token| token.text == "@");
        let start = start.ok_or_else(|| tokens[0].to_error("expected `@` and an event after `clocking`"))?;
        let event = copy_texts(&header[start..]);
        if start == 2 {
            self.clocking_blocks.insert(header[1].text.into(), event.clone());
        }
        Ok(event)
    }
}

fn parse_declaration(tokens: &[Token<'_>]) -> Result<Declaration, SyntaxError> {
    let (keyword, name) = (tokens[0].text, tokens[1].text);
    let (mut formals, mut has_local_variables, mut header_end) = (Vec::new(), false, 2);
    if get_text(tokens, 2) == "(" {
        header_end = find_closing(tokens, 2)? + 1;
        let list = &tokens[3..header_end - 1];
        has_local_variables = list.iter().any(|token| token.text == "local");
        for formal in split_top_level(list, ",").into_iter().filter(|_| !list.is_empty()) {
            let formal = parse_formal(formal, formals.last());
            formals.push(formal.ok_or_else(|| tokens[1].to_error(format!("malformed argument list of `{name}`")))?);
        }
    }
    let end = tokens.iter().rposition(|token| token.text.strip_prefix("end") == Some(keyword));
    let Some(end) = end.filter(|&end| end > header_end && get_text(tokens, header_end) == ";") else {
        return Err(tokens[1].to_error(format!("expected `;`, a body and `end{keyword}` after `{keyword} {name}`")));
    };
    let mut statements = split_top_level(&tokens[header_end + 1..end], ";");
    statements.retain(|statement| !statement.is_empty());
    let body = statements.pop().ok_or_else(|| tokens[1].to_error(format!("the {keyword} `{name}` has no body")))?;
    has_local_variables |= !statements.is_empty();
    Ok(Declaration {
        name: name.into(),
        formals,
        body: copy_texts(body),
        has_local_variables,
        package: None,
        hidden_name: None,
    })
}

/// `[TYPE] NAME [DIMENSIONS] [= DEFAULT]`. Without a type it has that of the `previous` argument.
fn parse_formal(tokens: &[Token<'_>], previous: Option<&FormalArgument>) -> Option<FormalArgument> {
    let declarator = split_top_level(tokens, "=")[0];
    let default = tokens.get(declarator.len() + 1..).map(copy_texts);
    let (mut name_index, mut index) = (None, 0);
    while index < declarator.len() {
        match declarator[index].text {
            "[" => index = find_closing(declarator, index).ok()?,
            _ => name_index = Some(index),
        }
        index += 1;
    }
    let name_index = name_index.filter(|&index| declarator[index].is_identifier())?;
    let data_type = match &declarator[..name_index] {
        // An unpacked array is passed as it is.
        _ if name_index + 1 < declarator.len() => Vec::new(),
        [] => previous.map_or(Vec::new(), |previous| previous.data_type.clone()),
        [only] if matches!(only.text, "untyped" | "sequence" | "property" | "event") => Vec::new(),
        data_type if matches!(data_type[0].text, "[" | "signed" | "unsigned") => {
            [vec!["logic".into()], copy_texts(data_type)].concat()
        }
        [only] if only.text == "reg" => vec!["logic".into()],
        data_type => copy_texts(data_type),
    };
    Some(FormalArgument { name: declarator[name_index].text.into(), data_type, default })
}
