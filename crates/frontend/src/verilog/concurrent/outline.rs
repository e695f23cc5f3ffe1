//! What a module, package or generate block declares directly, found ahead of the walk over its items.

use crate::verilog::lexer::{self, Token, TokenKind};

/// The keywords after which a name starts a statement, and so is not being declared.
const STATEMENT_KEYWORDS: &[&str] =
    &["assign", "begin", "else", "end", "endcase", "initial", "final", "always_comb", "always_latch", "defparam", "do"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    /// A parameter, enumerator or type.
    Constant,
    /// A variable whose declaration has an initial value.
    InitialisedVariable,
    /// The same, with unpacked dimensions.
    InitialisedArray,
    /// A net, or a variable without one.
    OtherSignal,
    Subroutine,
    /// A variable of a procedural block.
    Local,
}

#[derive(Default)]
pub struct ScopeOutline<'a> {
    /// Its sequences, properties, clocking blocks and defaults, which hold for the assertions before them too.
    pub declarations: Vec<&'a [Token]>,
    /// Its nets, variables, parameters, types, enumerators and functions.
    pub names: Vec<(&'a str, NameKind)>,
}

/// The token that ends the declaration at the start of `tokens`, if one starts there.
fn get_declaration_terminator(tokens: &[Token]) -> Option<&'static str> {
    let get_text = |index: usize| tokens.get(index).map_or("", |token| &*token.text);
    match (get_text(0), get_text(1)) {
        ("property" | "sequence", "(") => None,
        ("property", _) => Some("endproperty"),
        ("sequence", _) => Some("endsequence"),
        ("default", "clocking") if get_text(3) == ";" => Some(";"),
        ("default", "disable") => Some(";"),
        ("default" | "global", "clocking") | ("clocking", _) => Some("endclocking"),
        _ => None,
    }
}

impl<'a> ScopeOutline<'a> {
    /// `tokens` starts with the first item of a scope that ends at `end_keyword`.
    pub fn new(tokens: &'a [Token], end_keyword: &str) -> ScopeOutline<'a> {
        let (mut outline, mut index, mut depth) = (ScopeOutline::default(), 0, 0_usize);
        while let Some(token) = tokens.get(index).filter(|token| depth > 0 || !token.is(end_keyword)) {
            let (rest, previous) = (&tokens[index..], index.checked_sub(1).map(|index| &tokens[index]));
            let mut length = lexer::skip_group(rest, 0);
            match &*token.text {
                "begin" | "module" | "macromodule" | "case" | "casez" | "casex" => depth += 1,
                "end" | "endmodule" | "endcase" => depth = depth.saturating_sub(1),
                _ if depth > 0 => {}
                "function" | "task" if previous.is_none_or(|previous| previous.kind != TokenKind::String) => {
                    let name_end = lexer::find_top_level(rest, &["(", ";"]).unwrap_or(1);
                    outline.names.push((&rest[name_end - 1].text, NameKind::Subroutine));
                    length = lexer::find_top_level(rest, &["endfunction", "endtask", end_keyword]).unwrap_or(1);
                }
                "enum" => {
                    let list = lexer::find_top_level(rest, &["{"]).map(|open| lexer::get_group_content(rest, open));
                    let enumerators = lexer::split_top_level(list.unwrap_or_default(), &[","]);
                    let names = enumerators.iter().filter_map(|tokens| tokens.first());
                    outline.names.extend(names.map(|name| (&*name.text, NameKind::Constant)));
                }
                _ => {
                    let terminator = get_declaration_terminator(rest);
                    if let Some(end) = terminator.and_then(|terminator| lexer::find_top_level(rest, &[terminator])) {
                        length = end + 1;
                        // The lone item of a generate `if` or `for` has a scope of its own.
                        if !previous.is_some_and(|previous| previous.is_any(&[")", "else"])) {
                            outline.declarations.push(&rest[..length]);
                        }
                    } else if previous.is_some_and(|previous| is_declarator(previous, rest)) {
                        outline.names.push((&token.text, classify_declarator(tokens, index)));
                    }
                }
            }
            index += length;
        }
        outline
    }
}

/// The parameters and ports that `header`, a part of a module's header, declares.
pub fn list_header_names(header: &[Token]) -> Vec<(&str, NameKind)> {
    let mut names = Vec::new();
    for open in lexer::top_level_indices(header).filter(|&index| header[index].is("(")) {
        let (list, is_parameter_list) = (&header[open + 1..], open > 0 && header[open - 1].is("#"));
        for index in lexer::top_level_indices(lexer::get_group_content(header, open)) {
            let [name, next, ..] = &list[index..] else { continue };
            if name.kind == TokenKind::Word && next.is_any(&[",", ")", "="]) && !(index > 0 && list[index - 1].is("="))
            {
                let kind = if is_parameter_list { NameKind::Constant } else { classify_declarator(list, index) };
                names.push((&*name.text, kind));
            }
        }
    }
    names
}

/// The kind of the name that `tokens` declares at `index`.
fn classify_declarator(tokens: &[Token], index: usize) -> NameKind {
    const CONSTANT_KEYWORDS: &[&str] = &["parameter", "localparam", "typedef", "genvar"];
    const NET_KEYWORDS: &[&str] = &["wire", "uwire", "tri", "tri0", "tri1", "wand", "wor", "input", "inout", "assign"];
    let start = tokens[..index].iter().rposition(|token| token.is_any(&[";", "input", "output", "inout"]));
    let has_keyword = |keywords| tokens[start.unwrap_or(0)..index].iter().any(|token| token.is_any(keywords));
    let mut suffix = lexer::top_level_indices(&tokens[index..]).skip(1).map(|offset| &tokens[index + offset]);
    match suffix.find(|token| !token.is("[")).is_some_and(|token| token.is("=")) {
        _ if has_keyword(CONSTANT_KEYWORDS) => NameKind::Constant,
        true if !has_keyword(NET_KEYWORDS) && tokens[index + 1].is("[") => NameKind::InitialisedArray,
        true if !has_keyword(NET_KEYWORDS) => NameKind::InitialisedVariable,
        _ => NameKind::OtherSignal,
    }
}

/// Whether `tokens` starts with a name that is being declared.
fn is_declarator(previous: &Token, tokens: &[Token]) -> bool {
    const TYPE_KEYWORDS: &[&str] = &["logic", "bit", "reg", "wire", "signed", "unsigned"];
    let follows_type =
        previous.is_any(&["]", "}", ","]) || previous.kind == TokenKind::Word && !previous.is_any(STATEMENT_KEYWORDS);
    let [name, next, ..] = tokens else { return false };
    follows_type && name.kind == TokenKind::Word && !name.is_any(TYPE_KEYWORDS) && next.is_any(&[";", ",", "=", "["])
}

/// The indices of the names that the procedural `statements` declare, in blocks and in `for` headers.
pub fn list_local_declarators(statements: &[Token]) -> impl Iterator<Item = usize> {
    lexer::top_level_indices(statements).skip(1).filter_map(|index| {
        if statements[index - 1].is("for") {
            let assignment = index + 1 + lexer::find_top_level(&statements[index + 1..], &["="])?;
            return Some(assignment - 1).filter(|&name| name > index + 1);
        }
        let follows_block_name =
            index > 2 && statements[index - 2].is(":") && statements[index - 3].is_any(&["begin", "end"]);
        (!follows_block_name && is_declarator(&statements[index - 1], &statements[index..])).then_some(index)
    })
}

/// Whether the procedural `statements` declare `name` outside a `for` header, without the keyword `automatic`.
pub fn declares_static_variable(statements: &[Token], name: &str) -> bool {
    list_local_declarators(statements).filter(|&index| statements[index].is(name)).any(|index| {
        let declaration = statements[..index].iter().rev().take_while(|token| !token.is_any(&["begin", ";"]));
        declaration.into_iter().all(|token| !token.is_any(&["automatic", "for"]))
    })
}
