//! The declarations that concurrent assertions refer to, and the parsing of an assertion among them.

use latchproof_sva::{self as sva, Directive, SyntaxError};
use rustc_hash::FxHashMap;

use super::Template;
use super::outline::{NameKind, ScopeOutline, list_header_names, list_local_declarators};
use crate::verilog::lexer::{self, Token};
use crate::verilog::location::{Result, SourceError};

/// What the probe of a concurrent assertion needs.
pub struct Expansion {
    pub template: Template,
    /// An event such as `posedge clk`; `None` for that of the enclosing block, or for none.
    pub clock: Option<String>,
    /// The condition after `iff` in that event.
    pub clock_enable: Option<String>,
    /// The Boolean operands, the disable condition, each count with its sign, and the type conditions.
    pub operands: Vec<String>,
}

/// What is restored when a module, package or generate block ends.
struct Frame {
    enclosing: sva::Scope,
    /// Its name, if it is a package.
    package: Option<String>,
    /// The names that it declares.
    names: FxHashMap<String, NameKind>,
}

/// The declarations that are visible at the cursor of the instrumenter.
#[derive(Default)]
pub struct Scope {
    current: sva::Scope,
    stack: Vec<Frame>,
    definition_name: String,
    /// The `import` items of the header of the next module or interface.
    header_imports: Vec<[String; 2]>,
    /// The parameters and ports of that header.
    header_names: FxHashMap<String, NameKind>,
}

fn list_texts(tokens: &[Token]) -> Vec<&str> {
    tokens.iter().map(|token| &*token.text).collect()
}

/// `tokens` is not empty.
fn locate_error(error: SyntaxError, tokens: &[Token]) -> SourceError {
    SourceError::new(tokens[error.token_index.min(tokens.len() - 1)].location, error.message)
}

/// The package and the item of each import in `tokens`.
fn list_imports(tokens: &[Token]) -> Vec<[String; 2]> {
    let start = lexer::find_top_level(tokens, &["import"]).unwrap_or(tokens.len());
    let items = tokens[start..].split(|token| token.is(";")).next().unwrap_or_default();
    let imports = items.windows(3).filter(|window| window[1].is("::"));
    imports.map(|window| [window[0].text.to_string(), window[2].text.to_string()]).collect()
}

impl Scope {
    /// Names the module, interface or package whose scope is entered next.
    pub fn set_definition_name(&mut self, name: &str) {
        self.definition_name = name.into();
    }

    /// Records the imports and names of `header`, a part of the header of the definition whose scope is entered next.
    pub fn record_header(&mut self, header: &[Token]) {
        self.header_names.extend(list_header_names(header).into_iter().map(|(name, kind)| (name.into(), kind)));
        self.header_imports.extend(list_imports(header));
    }

    /// Records the imports of the module item `item`.
    pub fn record_imports(&mut self, item: &[Token]) {
        list_imports(item).iter().for_each(|[package, item]| self.current.import(package, item));
    }

    /// Enters a scope whose items start at `tokens` and end at `end_keyword`.
    pub fn enter(&mut self, tokens: &[Token], end_keyword: &str) {
        let outline = ScopeOutline::new(tokens, end_keyword);
        let package = (end_keyword == "endpackage").then(|| self.definition_name.clone());
        let (enclosing, mut names) = (self.current.clone(), std::mem::take(&mut self.header_names));
        names.extend(outline.names.iter().map(|&(name, kind)| (name.into(), kind)));
        let named = outline.declarations.iter().filter(|item| item[0].is_any(&["property", "sequence"]));
        for name in names.keys().map(String::as_str).chain(named.map(|item| &*item[1].text)) {
            self.current.hide_name(name);
        }
        self.stack.push(Frame { enclosing, package, names });
        self.header_imports.drain(..).for_each(|[package, item]| self.current.import(&package, &item));
        for item in outline.declarations {
            // `Self::declare` reports the error when the walk reaches the item.
            _ = self.current.declare(&list_texts(item));
        }
    }

    pub fn exit(&mut self) {
        let Some(Frame { enclosing, package, names }) = self.stack.pop() else { return };
        let inner = std::mem::replace(&mut self.current, enclosing);
        if let Some(name) = package {
            self.current.add_package(&name, &inner, &names.keys().map(String::as_str).collect::<Vec<_>>());
        }
    }

    /// Enters the scope of the variables that the procedural `statements` declare, in blocks and in `for` headers.
    pub fn enter_procedure(&mut self, statements: &[Token]) {
        let names =
            list_local_declarators(statements).map(|index| (statements[index].text.to_string(), NameKind::Local));
        self.stack.push(Frame { enclosing: self.current.clone(), package: None, names: names.collect() });
        self.stack
            .last()
            .into_iter()
            .flat_map(|frame| frame.names.keys())
            .for_each(|name| self.current.hide_name(name));
    }

    /// What the innermost declaration of `name` is, if an enclosing scope has one.
    pub fn find_name_kind(&self, name: &str) -> Option<NameKind> {
        self.stack.iter().rev().find_map(|frame| frame.names.get(name).copied())
    }

    /// Checks a `property`, `sequence`, `clocking` or `default disable iff` item, which [`Self::enter`] has recorded
    /// unless it is outside all modules.
    pub fn declare(&mut self, item: &[Token]) -> Result<()> {
        let scope = if self.stack.is_empty() { &mut self.current } else { &mut sva::Scope::default() };
        scope.declare(&list_texts(item)).map_err(|error| locate_error(error, item))
    }

    /// Parses `property`, the part of `statement` in parentheses. `inferred_clock` is an event of the enclosing block.
    pub fn expand(&self, statement: &[Token], property: &[Token], inferred_clock: &[Token]) -> Result<Expansion> {
        let directive = match &*statement[0].text {
            "assert" => Directive::Assert,
            "cover" => Directive::Cover,
            _ => Directive::Assume,
        };
        let is_edge =
            |event: &&[Token]| event.first().is_some_and(|edge| edge.is_any(&["posedge", "negedge", "$global_clock"]));
        let inferred_clock = Some(inferred_clock).filter(is_edge).map(list_texts);
        let assertion = sva::parse(directive, &list_texts(property), &self.current, inferred_clock.as_deref())
            .map_err(|error| locate_error(error, if property.is_empty() { statement } else { property }))?;
        let conditions =
            assertion.operands.iter().map(String::as_str).chain(assertion.disable.as_deref().or(Some("0")));
        let mut operands: Vec<String> = conditions.map(|condition| format!("|({condition})")).collect();
        assertion.derived_operands.iter().for_each(|derived| operands[derived.operand] = "1'b0".into());
        operands.extend(assertion.counts.iter().flat_map(|count| [format!("({count})"), format!("({count}) < 0")]));
        operands.extend(assertion.type_conditions.iter().cloned());
        let clock_enable = assertion.clock_enable.map(|index| assertion.operands[index].clone());
        let clock = assertion.clock.as_ref().map(|clock| {
            let edge = if clock.is_rising { "posedge" } else { "negedge" };
            if clock.signal == "$global_clock" { clock.signal.clone() } else { format!("{edge} {}", clock.signal) }
        });
        Ok(Expansion {
            template: Template { assertion: Box::new(assertion), has_single_attempt: false },
            clock,
            clock_enable,
            operands,
        })
    }
}
