//! The sampled value functions of concurrent assertions (IEEE 1800, 16.9.3) for which Yosys's `$past` does not do:
//! that has no gating condition, and starts at any value even where a declaration gives the initial value.

use super::{GENERATED_PREFIX, Instrumenter, Reader};
use crate::verilog::concurrent::NameKind;
use crate::verilog::lexer::{self, Token, TokenKind};
use crate::verilog::location::{Result, SourceError};

/// The attribute with the name, within its scope, that a generated register has in invariants and waveforms.
pub const NAME_ATTRIBUTE: &str = "latchproof_name";
const FUNCTIONS: &[&str] = &["$past", "$rose", "$fell", "$stable", "$changed"];

/// The assertion whose operands are being rewritten.
pub struct SamplingContext<'a> {
    /// The name of its registers, without their index.
    pub register_name: String,
    pub register_count: usize,
    /// Such as `posedge clk`.
    pub event: &'a str,
    /// The condition after `iff`.
    pub enable: Option<&'a str>,
    /// Whether an operand may read a variable that has no meaning outside the procedural code.
    pub is_in_loop: bool,
}

/// The indices of the tokens that are names of the current scope.
fn list_free_names(tokens: &[Token]) -> impl Iterator<Item = usize> {
    (0..tokens.len()).filter(|&index| {
        let is_member = index > 0 && tokens[index - 1].is_any(&[".", "::"]);
        let is_package = tokens.get(index + 1).is_some_and(|next| next.is("::"));
        tokens[index].kind == TokenKind::Word && !tokens[index].is("inside") && !is_member && !is_package
    })
}

impl Instrumenter<'_> {
    /// Replaces such calls in the expression `tokens` by reads of shift registers.
    pub(super) fn rewrite_sampled_functions(
        &mut self,
        tokens: &[Token],
        context: &mut SamplingContext,
    ) -> Result<Vec<Token>> {
        self.enter_nesting()?;
        let (mut output, mut index) = (Vec::new(), 0);
        while let Some(token) = tokens.get(index) {
            index += 1;
            if !tokens.get(index).is_some_and(|next| next.is("(")) || !token.is_any(FUNCTIONS) {
                // Operands are sampled anyway.
                output.extend((!token.is("$sampled")).then(|| token.clone()));
                continue;
            }
            let arguments = self.rewrite_sampled_functions(lexer::get_group_content(tokens, index), context)?;
            let call = self.rewrite_call(token, &arguments, context)?;
            output.extend(lexer::tokenize_at(&call, token.location));
            index = lexer::skip_group(tokens, index);
        }
        self.nesting_depth -= 1;
        Ok(output)
    }

    fn rewrite_call(&mut self, function: &Token, tokens: &[Token], context: &mut SamplingContext) -> Result<String> {
        let (arguments, location) = (lexer::split_top_level(tokens, &[","]), function.location);
        if arguments.len() > if function.is("$past") { 3 } else { 1 } {
            return Err(SourceError::new(location, format!("`{}` has too many arguments", function.text)));
        }
        let get_argument =
            |index| arguments.get(index).filter(|it: &&&[Token]| !it.is_empty()).map(|it| lexer::join_tokens(it));
        let (value, depth) = (lexer::join_tokens(arguments[0]), get_argument(1).unwrap_or("1".into()));
        let gates: Vec<String> = get_argument(2).into_iter().chain(context.enable.map(String::from)).collect();
        if context.is_in_loop && !gates.is_empty() {
            let message = format!("a gated `{}` in a procedural loop is not supported", function.text);
            return Err(SourceError::new(location, message));
        }
        let initial_value = if context.is_in_loop || self.reader != Reader::Slang {
            None
        } else {
            self.build_default_sampled_value(arguments[0])
        };
        if gates.is_empty() && initial_value.is_none() {
            return Ok(format!("{}({})", function.text, lexer::join_tokens(tokens)));
        }

        let (register, width) = (self.create_variable_name("past"), format!("$bits({value})"));
        let initialiser = initial_value.map_or(String::new(), |value| format!("= {{({depth}){{{value}}}}}"));
        let name = format!("{}{}", context.register_name, context.register_count);
        context.register_count += 1;
        let condition: String = gates.iter().map(|gate| format!("if ({gate})")).collect();
        let declaration = format!(
            "localparam type {register}_type = type({value});
             (* {NAME_ATTRIBUTE} = \"{name}\" *) reg [({depth}) * {width} - 1:0] {register} {initialiser};
             always @({}) {condition} {register} <= {{{register}, {value}}};",
            context.event
        );
        let declaration = self.rewrite_expressions(&lexer::tokenize_at(&declaration, location))?;
        self.declarations.extend(declaration);
        let past = format!("{register}[({depth}) * {width} - 1 -: {width}]");
        Ok(match &*function.text {
            "$rose" => format!("(1'({value}) && !{register}[0])"),
            "$fell" => format!("(!1'({value}) && {register}[0])"),
            "$stable" => format!("({register} == {{{value}}})"),
            "$changed" => format!("({register} != {{{value}}})"),
            _ => format!("({register}_type'({past}))"),
        })
    }

    /// The value of `expression` before the first tick (IEEE 1800, 16.5.1), as a constant expression with `x` where
    /// it is unknown. `None` if it reads no initialised variable, or a name whose declaration is not known.
    fn build_default_sampled_value(&mut self, expression: &[Token]) -> Option<String> {
        let get_kind = |index: usize| match self.scope.find_name_kind(&expression[index].text) {
            None if expression[index].text.starts_with(GENERATED_PREFIX) => Some(NameKind::InitialisedVariable),
            // A whole array cannot be shifted through a register.
            Some(NameKind::InitialisedArray) => {
                expression.get(index + 1).filter(|next| next.is("[")).map(|_| NameKind::InitialisedVariable)
            }
            kind => kind.filter(|&kind| kind != NameKind::Local),
        };
        let names: Vec<(usize, NameKind)> =
            list_free_names(expression).map(|index| Some((index, get_kind(index)?))).collect::<Option<_>>()?;
        let is_initialised = names.iter().any(|&(_, kind)| kind == NameKind::InitialisedVariable);
        if !is_initialised || expression.iter().any(|token| token.is_any(FUNCTIONS) || token.is("$initstate")) {
            return None;
        }
        let mut tokens = expression.to_vec();
        for (index, _) in names.into_iter().filter(|&(_, kind)| kind == NameKind::OtherSignal) {
            let (unknown, token) = (self.create_variable_name("unknown"), &mut tokens[index]);
            self.declarations
                .extend(lexer::tokenize_at(&format!("var type({}) {unknown};", token.text), token.location));
            token.text = unknown.into();
        }
        Some(lexer::join_tokens(&tokens))
    }
}
