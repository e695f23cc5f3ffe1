//! Rewriting the system functions that `read_slang` lacks, and the array indices that it misreads.

use super::{HIGH_IMPEDANCE_ATTRIBUTE, Instrumenter, Marker, Reader};
use crate::verilog::lexer::{self, Token, TokenKind};
use crate::verilog::location::{Result, SourceError};

/// The width of the variable that stands for `$anyseq` or `$anyconst`, and so the maximum width of their target.
const FREE_VALUE_WIDTH: usize = 1 << 12;

/// Drive strengths, pull resistors and switches, which the readers ignore or do not know.
const UNSUPPORTED_KEYWORDS: &str =
    "tri0 tri1 trireg pullup pulldown weak0 weak1 pull0 pull1 highz0 highz1 alias tran tranif0 tranif1";

/// The expression that replaces a call of `function` with the one argument `value`.
fn expand_function(function: &str, value: &str) -> Option<String> {
    Some(match function {
        "$rose" => format!("(1'({value}) && !$past(1'({value})))"),
        "$fell" => format!("(!1'({value}) && $past(1'({value})))"),
        "$stable" => format!("($past({value}) == ({value}))"),
        "$changed" => format!("($past({value}) != ({value}))"),
        "$onehot" => format!("($countones({value}) == 1)"),
        "$onehot0" => format!("($countones({value}) <= 1)"),
        _ => return None,
    })
}

impl Instrumenter<'_> {
    /// Rewrites the expressions in the module item `tokens`.
    pub(super) fn rewrite_expressions(&mut self, tokens: &[Token]) -> Result<Vec<Token>> {
        self.enter_nesting()?;
        let (mut output, mut index) = (Vec::with_capacity(tokens.len()), 0);
        while let Some(token) = tokens.get(index) {
            let is_array = self.has_signed_types && self.array_names.contains(&token.text);
            if token.kind == TokenKind::Word && UNSUPPORTED_KEYWORDS.split(' ').any(|keyword| token.is(keyword)) {
                self.refuse_if_elaborated(SourceError::new(
                    token.location,
                    format!("`{}` cannot be modelled", token.text),
                ))?;
                self.nesting_depth -= 1;
                // A net keeps its declaration, so that the reader gets as far as the marker.
                let is_declaration = token.text.starts_with("tri");
                let declaration =
                    [&tokens[..index], &lexer::tokenize_at("wire", token.location), &tokens[index + 1..]].concat();
                return Ok(if is_declaration { declaration } else { Vec::new() });
            }
            let replacement = match token.kind {
                TokenKind::SystemName => self.rewrite_system_function(tokens, index)?,
                TokenKind::Word if is_array => self.rewrite_array_index(tokens, index)?,
                TokenKind::Number if self.reader == Reader::Slang => self.rewrite_high_impedance(tokens, index),
                _ => None,
            };
            match replacement {
                Some((text, end)) => {
                    output.extend(lexer::tokenize_at(&text, token.location));
                    index = end;
                }
                None => {
                    output.push(token.clone());
                    index += 1;
                }
            }
        }
        self.nesting_depth -= 1;
        Ok(output)
    }

    /// Both readers take a narrow signed memory index for unsigned, so that -1 selects the last word. The rewritten
    /// index is evaluated at its own width and then extended to 32 bits.
    fn rewrite_array_index(&mut self, tokens: &[Token], index: usize) -> Result<Option<(String, usize)>> {
        if !tokens.get(index + 1).is_some_and(|next| next.is("[")) {
            return Ok(None);
        }
        let selector = lexer::get_group_content(tokens, index + 1);
        let is_range = lexer::find_top_level(selector, &[":", "+:", "-:"]).is_some()
            && lexer::find_top_level(selector, &["?"]).is_none();
        if is_range || selector.iter().all(|token| token.kind != TokenKind::Word) {
            return Ok(None);
        }
        let selector = lexer::join_tokens(&self.rewrite_expressions(selector)?);
        let text = format!("{}[($bits({selector}))'({selector}) + 0]", tokens[index].text);
        Ok(Some((text, lexer::skip_group(tokens, index + 1))))
    }

    /// Replaces a sized literal such as `4'bz` that is driven onto a signal. Patterns and parameters keep theirs.
    fn rewrite_high_impedance(&mut self, tokens: &[Token], index: usize) -> Option<(String, usize)> {
        let (width, digits) = tokens[index].text.split_once('\'')?;
        let digits = digits.trim_start_matches(['s', 'S']).get(1..).filter(|digits| !digits.is_empty())?;
        let is_driven = match &tokens[..index] {
            [.., keyword, _] if keyword.is("inside") => false,
            preceding => preceding.last()?.is_any(&["?", ":", "=", "<=", "{"]),
        };
        let is_runtime_item = tokens[0].is_any(&["assign", "wire", "tri", "always"]);
        if width.is_empty() || !digits.bytes().all(|digit| b"zZ_".contains(&digit)) || !is_driven || !is_runtime_item {
            return None;
        }
        let marker = self.declare_marker(
            Marker::HighImpedance,
            &format!(", {HIGH_IMPEDANCE_ATTRIBUTE}"),
            "",
            tokens[index].location,
        );
        Some((format!("{{{width}{{{marker}}}}}"), index + 1))
    }

    /// The replacement for the call at `index`, and the index after the call.
    fn rewrite_system_function(&mut self, tokens: &[Token], index: usize) -> Result<Option<(String, usize)>> {
        let (name, location) = (&*tokens[index].text, tokens[index].location);
        let has_arguments = tokens.get(index + 1).is_some_and(|next| next.is("("));
        let end = if has_arguments { lexer::skip_group(tokens, index + 1) } else { index + 1 };
        let arguments = if has_arguments { lexer::get_group_content(tokens, index + 1) } else { &[] };
        let text = match name {
            "$isunknown" => format!("(^({}) === 1'bx)", lexer::join_tokens(&self.rewrite_expressions(arguments)?)),
            "$allconst" | "$allseq" | "$random" | "$urandom" | "$urandom_range" | "$time" => {
                self.refuse_if_elaborated(SourceError::new(location, format!("`{name}` cannot be modelled")))?;
                "1'b0".into()
            }
            _ if self.reader != Reader::Slang || (!self.is_in_module && !has_arguments) => return Ok(None),
            "$initstate" => self.declare_marker(Marker::InitialStep, "", "", location),
            "$global_clock" => format!("posedge {}", self.declare_marker(Marker::Zero, ", gclk", "", location)),
            "$anyseq" | "$anyconst" => {
                // Elsewhere the width would change the expression, or one variable would serve several calls.
                let is_assigned = index > 0
                    && tokens[index - 1].is_any(&["=", "<="])
                    && tokens.get(end).is_some_and(|next| next.is_any(&[";", ","]));
                let is_repeated =
                    tokens.iter().any(|token| token.is_any(&["for", "foreach", "while", "repeat", "function", "task"]));
                let range = match arguments {
                    [] if is_assigned && !is_repeated => format!("[{FREE_VALUE_WIDTH}:0]"),
                    [_, ..] if !is_repeated => format!("[({}) - 1:0]", lexer::join_tokens(arguments)),
                    _ => return Ok(None),
                };
                self.declare_marker(
                    Marker::FreeValue { is_constant: name == "$anyconst", is_unsized: arguments.is_empty() },
                    "",
                    &range,
                    location,
                )
            }
            _ if expand_function(name, "").is_some() && lexer::find_top_level(arguments, &[","]).is_none() => {
                let value = lexer::join_tokens(&self.rewrite_expressions(arguments)?);
                expand_function(name, &value).unwrap_or_default()
            }
            _ => return Ok(None),
        };
        Ok(Some((text, end)))
    }
}
