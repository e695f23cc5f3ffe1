//! Token replacements that need no knowledge of the structure: Verilog-2005 identifiers and Yosys attributes.

use rustc_hash::FxHashSet;

use crate::input::has_extension;
use crate::verilog::lexer::{self, Token, TokenKind};
use crate::verilog::location::FileTable;

/// The keywords that SystemVerilog adds to Verilog-2005.
const SYSTEMVERILOG_KEYWORDS: &str = "accept_on alias always_comb always_ff always_latch assert assume before bind bins \
binsof bit break byte chandle checker class clocking const constraint context continue cover covergroup coverpoint cross \
dist do enum eventually expect export extends extern final first_match foreach forkjoin global iff ignore_bins \
illegal_bins implements implies import inside int interconnect interface intersect join_any join_none let local logic \
longint matches modport nettype new nexttime null package packed priority program property protected pure rand randc \
randcase randsequence ref reject_on restrict return sequence shortint shortreal soft solve static string strong struct \
super tagged this throughout timeprecision timeunit type typedef union unique unique0 until until_with untyped var \
virtual void wait_order weak wildcard with within";

const DECLARATION_KEYWORDS: &[&str] =
    &["input", "output", "inout", "wire", "reg", "integer", "parameter", "localparam", "genvar"];

/// Attributes with which a reader would depart from simulation, or refuse a legal design.
const SYNTHESIS_ATTRIBUTES: &str = "full_case parallel_case nolatches nosync nomem2reg keep_hierarchy ram_block \
rom_block ram_style rom_style ramstyle romstyle syn_ramstyle syn_romstyle";

/// Escapes each SystemVerilog keyword that a `.v` file declares as a name, such as a port `bit`.
///
/// The other keywords keep their meaning, since assertions are common in `.v` files.
pub fn escape_declared_keywords(tokens: &mut [Token], files: &FileTable) {
    let keywords: FxHashSet<&str> = SYSTEMVERILOG_KEYWORDS.split(' ').collect();
    let is_candidate =
        |token: &Token| keywords.contains(&*token.text) && has_extension(files.get_path(token.location), &["v", "vh"]);
    let (mut names, mut is_in_declaration) = (FxHashSet::default(), false);
    for window in tokens.windows(3) {
        let [previous, token, next] = window else { continue };
        is_in_declaration = previous.is_any(DECLARATION_KEYWORDS) || (is_in_declaration && !previous.is(";"));
        let is_declarator = is_in_declaration
            && (previous.is_any(DECLARATION_KEYWORDS) || previous.is_any(&["]", ",", "signed"]))
            && (next.is_any(&[",", ";", ")", "="]) || (next.is("[") && previous.is_any(&["]", "reg"])));
        let is_port_or_module = previous.is_any(&[".", "module"]) && next.is_any(&["(", "#", ";"]);
        if (is_declarator || is_port_or_module) && is_candidate(token) {
            names.insert(token.text.clone());
        }
    }
    for token in tokens.iter_mut().filter(|token| names.contains(&token.text) && is_candidate(token)) {
        token.text = format!("\\{} ", token.text).into();
    }
}

/// Renames the synthesis attributes, so that the first matching `case` item wins and latches are inferred.
pub fn disable_synthesis_attributes(tokens: &mut [Token]) {
    let mut is_in_attribute = false;
    for token in tokens {
        is_in_attribute = token.is("(*") || (is_in_attribute && !token.is("*)"));
        if is_in_attribute && SYNTHESIS_ATTRIBUTES.split(' ').any(|name| token.is(name)) {
            token.text = format!("ignored_{}", token.text).into();
        }
    }
}

/// Rewrites the extensions of `read_verilog` that declare signals, for `read_slang`: `rand [const] reg` becomes an
/// attribute, and `(* hierconn *) wire \u.count ;` becomes the hierarchical name `u.count`.
pub fn translate_yosys_declarations(tokens: &[Token]) -> Vec<Token> {
    let (mut output, mut hierarchical_names, mut index) = (Vec::new(), FxHashSet::default(), 0);
    while let [token, rest @ ..] = &tokens[index..] {
        index += 1;
        match rest {
            [attribute, ..] if token.is("(*") && attribute.is("hierconn") => {
                let declaration = &rest[..rest.iter().position(|token| token.is(";")).map_or(0, |end| end + 1)];
                let is_hierarchical = |token: &&Token| token.kind == TokenKind::Word && token.text.contains('.');
                hierarchical_names.extend(declaration.iter().filter(is_hierarchical).map(|token| token.text.clone()));
                index += declaration.len();
            }
            [next, ..] if (token.is("rand") && next.is("const")) || (token.is("const") && next.is("rand")) => {
                output.extend(lexer::tokenize_at("(* anyconst *)", token.location));
                index += 1;
            }
            [next, ..] if token.is("rand") && next.is_any(&["reg", "logic", "wire", "integer"]) => {
                output.extend(lexer::tokenize_at("(* anyseq *)", token.location));
            }
            _ if hierarchical_names.contains(&token.text) => {
                output.extend(lexer::tokenize_at(token.name(), token.location))
            }
            _ => output.push(token.clone()),
        }
    }
    output
}
