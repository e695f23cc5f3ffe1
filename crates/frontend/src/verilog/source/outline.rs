//! What the tokens say about modules, independently of Yosys: definitions, instantiations, parameters and the top.

use std::ops::Range;

use latchproof_notation::nearest;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::verilog::lexer::{self, Token, TokenKind};
use crate::verilog::location::{Location, Result, SourceError};

pub const ASSERTION_KEYWORDS: &[&str] = &["assert", "assume", "cover", "restrict"];

/// A module or interface definition.
pub struct Definition {
    pub name: String,
    pub location: Location,
    /// From the keyword `module` up to, and excluding, `endmodule`.
    pub token_range: Range<usize>,
    is_top_candidate: bool,
    has_assertions: bool,
    /// Identifiers in the position of an instance's type.
    instance_types: FxHashSet<String>,
    /// Those of the instances that no generate condition or loop encloses.
    unconditional_types: Vec<String>,
    is_blackbox: bool,
}

/// A `bind` directive.
pub struct Bind {
    pub location: Location,
    pub target: String,
    /// The bound module, if the directive is unconditional and its target is a plain name.
    pub unconditional_type: Option<String>,
}

pub struct Outline {
    pub definitions: Vec<Definition>,
    pub binds: Vec<Bind>,
    /// The instance types of `bind` directives outside modules.
    bound_types: FxHashSet<String>,
}

/// A parameter declaration.
pub struct Parameter {
    pub name: String,
    pub is_local: bool,
    /// The `=` and the default value; empty if there is none.
    pub value_range: Range<usize>,
}

fn has_attribute(tokens: &[Token], keyword_index: usize, name: &str) -> bool {
    let preceding = &tokens[..keyword_index];
    preceding.last().is_some_and(|token| token.is("*)"))
        && preceding.iter().rev().take_while(|token| !token.is_any(&[";", "endmodule"])).any(|token| token.is(name))
}

/// Whether `tokens` start with `type #`, or with `type name (` after optional array dimensions.
fn is_instantiation(tokens: &[Token]) -> bool {
    let [_, second, ..] = tokens else { return false };
    let mut index = 2;
    while tokens.get(index).is_some_and(|token| token.is("[")) {
        index = lexer::skip_group(tokens, index);
    }
    second.is("#") || (second.kind == TokenKind::Word && tokens.get(index).is_some_and(|token| token.is("(")))
}

impl Outline {
    pub fn new(tokens: &[Token]) -> Result<Outline> {
        let mut outline = Outline { definitions: Vec::new(), binds: Vec::new(), bound_types: FxHashSet::default() };
        let (mut open_definitions, mut index_by_name) = (Vec::<usize>::new(), FxHashSet::default());
        let mut block_depth = 0;
        for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::Word) {
            let is_after = |texts: &[&str]| index > 0 && tokens[index - 1].is_any(texts);
            block_depth += i32::from(token.is_any(&["begin", "case", "casez", "casex"]))
                - i32::from(token.is_any(&["end", "endcase"]));
            let is_unconditional = block_depth == 0 && is_after(&[";", "end", "endcase", "endgenerate", "endmodule"]);
            let next_word = || tokens[index + 1..].iter().find(|token| !token.is_any(&["automatic", "static"]));
            let current = open_definitions.last().map(|&index| &mut outline.definitions[index]);
            match (&*token.text, current) {
                ("module" | "macromodule" | "interface", _) if !is_after(&["virtual", "extern", "(", ","]) => {
                    let Some(name) = next_word().filter(|name| !name.is("class")) else { continue };
                    if !index_by_name.insert(name.name()) && open_definitions.is_empty() {
                        return Err(SourceError::new(name.location, format!("`{}` is defined twice", name.name())));
                    }
                    let is_nested = !open_definitions.is_empty();
                    open_definitions.push(outline.definitions.len());
                    outline.definitions.push(Definition {
                        name: name.name().into(),
                        location: name.location,
                        token_range: index..tokens.len(),
                        is_top_candidate: !token.is("interface")
                            && !is_nested
                            && !has_attribute(tokens, index, "blackbox"),
                        has_assertions: false,
                        instance_types: FxHashSet::default(),
                        unconditional_types: Vec::new(),
                        is_blackbox: has_attribute(tokens, index, "blackbox"),
                    });
                }
                ("endmodule" | "endinterface", Some(definition)) => {
                    definition.token_range.end = index;
                    open_definitions.pop();
                }
                ("bind", _) => {
                    let target = next_word().map_or("", Token::name).into();
                    let bound_type =
                        tokens.get(index + 2).filter(|token| token.kind == TokenKind::Word && is_unconditional);
                    let unconditional_type = bound_type.map(|token| token.name().into());
                    outline.binds.push(Bind { location: token.location, target, unconditional_type });
                }
                (text, Some(definition)) if ASSERTION_KEYWORDS.contains(&text) => definition.has_assertions = true,
                (_, mut current)
                    if is_instantiation(&tokens[index..]) && !is_after(&["module", "interface", "bind"]) =>
                {
                    if let Some(definition) = current.as_mut().filter(|_| is_unconditional) {
                        definition.unconditional_types.push(token.name().into());
                    }
                    current.map_or(&mut outline.bound_types, |of| &mut of.instance_types).insert(token.name().into());
                }
                _ => {}
            }
        }
        Ok(outline)
    }

    /// The definition named `name`; `option` is the flag that gave the name.
    pub fn find_definition(&self, name: &str, option: &str) -> Result<&Definition> {
        self.definitions.iter().find(|definition| definition.name == name).ok_or_else(|| {
            let hint = nearest(name, self.definitions.iter().map(|definition| definition.name.as_str()));
            SourceError::new(None, format!("{option} {name}: that is not the name of a module{hint}"))
        })
    }

    /// The instance types that have no definition.
    pub fn list_undefined_types(&self) -> Vec<String> {
        let defined: FxHashSet<&String> = self.definitions.iter().map(|definition| &definition.name).collect();
        let types = self.definitions.iter().flat_map(|definition| &definition.instance_types).chain(&self.bound_types);
        let mut undefined: Vec<String> = types.filter(|name| !defined.contains(name)).cloned().collect();
        undefined.sort_unstable();
        undefined.dedup();
        undefined
    }

    /// `root` and the definitions that it may instantiate, transitively.
    fn collect_hierarchy<'a>(&'a self, root: &'a Definition) -> Vec<&'a Definition> {
        let mut unvisited: FxHashMap<&String, &Definition> = self.definitions.iter().map(|of| (&of.name, of)).collect();
        let (mut hierarchy, mut index) = (vec![root], 0);
        while let Some(definition) = hierarchy.get(index).copied() {
            hierarchy.extend(definition.instance_types.iter().filter_map(|name| unvisited.remove(name)));
            index += 1;
        }
        hierarchy
    }

    /// The modules that `top` contains whatever its parameters are, except black boxes and what is inside them.
    pub fn collect_required_modules(&self, top: &Definition, blackboxes: &[String]) -> FxHashSet<String> {
        let by_name: FxHashMap<&String, &Definition> = self.definitions.iter().map(|of| (&of.name, of)).collect();
        let (mut required, mut worklist) = (FxHashSet::default(), vec![&top.name]);
        while let Some(name) = worklist.pop() {
            let definition =
                by_name.get(name).filter(|definition| !definition.is_blackbox && !blackboxes.contains(name));
            if let Some(definition) = definition.filter(|_| required.insert(name.clone())) {
                worklist.extend(&definition.unconditional_types);
                worklist.extend(
                    self.binds.iter().filter(|bind| bind.target == *name).flat_map(|bind| &bind.unconditional_type),
                );
            }
        }
        required
    }

    /// The only module that nothing instantiates. Unused modules without assertions in other files do not count.
    pub fn infer_top(&self) -> Result<&Definition> {
        let instance_types =
            self.definitions.iter().flat_map(|of| of.instance_types.iter().filter(|&name| *name != of.name));
        let instantiated: FxHashSet<&String> = instance_types.chain(&self.bound_types).collect();
        let mut roots: Vec<&Definition> =
            self.definitions.iter().filter(|of| of.is_top_candidate && !instantiated.contains(&of.name)).collect();
        let is_checked = |of: &&Definition| of.has_assertions || self.binds.iter().any(|bind| bind.target == of.name);
        let checked_files: Vec<u32> = (roots.iter())
            .filter(|root| self.collect_hierarchy(root).iter().any(is_checked))
            .map(|root| root.location.file_index)
            .collect();
        roots.retain(|root| checked_files.is_empty() || checked_files.contains(&root.location.file_index));
        match roots[..] {
            [top] => Ok(top),
            [] => Err(SourceError::new(None, "nothing to check: no module can be the top module")),
            [_, second, ..] => {
                let names: Vec<String> = roots.iter().take(10).map(|root| format!("`{}`", root.name)).collect();
                let message = format!("{} modules could be the top module: {}", roots.len(), names.join(", "));
                Err(SourceError::new(second.location, format!("{message}; choose one with --top")))
            }
        }
    }
}

/// Appends the parameters declared by the comma-separated list `tokens[range]`.
fn parse_parameter_list(tokens: &[Token], range: Range<usize>, parameters: &mut Vec<Parameter>) {
    let (mut start, mut is_local) = (range.start, false);
    for declaration in lexer::split_top_level(&tokens[range], &[","]) {
        if let Some(keyword) = lexer::find_top_level(declaration, &["parameter", "localparam"]) {
            is_local = declaration[keyword].is("localparam");
        }
        let value_start = lexer::find_top_level(declaration, &["="]).unwrap_or(declaration.len());
        let words = lexer::top_level_indices(&declaration[..value_start]).map(|index| &declaration[index]);
        if let Some(name) = words.filter(|token| token.kind == TokenKind::Word).last() {
            let value_range = start + value_start..start + declaration.len();
            parameters.push(Parameter { name: name.name().into(), is_local, value_range });
        }
        start += declaration.len() + 1;
    }
}

impl Definition {
    /// The parameters in the module's header, and those in its body outside blocks.
    pub fn list_parameters(&self, tokens: &[Token]) -> Vec<Parameter> {
        let tokens = &tokens[..self.token_range.end];
        let (mut parameters, mut block_depth, mut is_in_header) = (Vec::new(), 0, true);
        let (mut index, mut is_import) = (self.token_range.start, false);
        while let Some(token) = tokens.get(index) {
            match &*token.text {
                "#" if is_in_header => {
                    let end = lexer::skip_group(tokens, index + 1).saturating_sub(1);
                    parse_parameter_list(tokens, (index + 2).min(end)..end, &mut parameters);
                }
                "import" => is_import = true,
                ";" => is_in_header &= std::mem::take(&mut is_import),
                "begin" | "function" | "task" => block_depth += 1,
                "end" | "endfunction" | "endtask" => block_depth -= 1,
                "parameter" | "localparam" if block_depth <= 0 => {
                    let length = lexer::find_top_level(&tokens[index..], &[";"]).unwrap_or(0);
                    parse_parameter_list(tokens, index..index + length, &mut parameters);
                }
                _ => {}
            }
            index = lexer::skip_group(tokens, index);
        }
        parameters
    }
}
