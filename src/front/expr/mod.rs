//! The language of conditions, effects and formulas that tables and tags share.
//!
//! Every name becomes a `var-ref`; what it stands for is settled when a design is lowered.

mod build;
mod formula;
mod lexer;
mod plain;
mod timed;

use std::ops::Range;

use lalrpop_util::{ParseError, lalrpop_mod};

use build::Builder;
pub(crate) use lexer::delay_at;
use lexer::{Mode, Token};
pub(crate) use plain::holds_keyword;

use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::ir::{Ir, NodeId};

lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/expr.rs"
);

/// Trees are about as deep as their texts are long.
const MOST_TOKENS: usize = 5_000;

/// A text in the expression language.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    pub(crate) text: &'a str,
    /// The place of a range of bytes of the text.
    pub(crate) place: &'a dyn Fn(Range<usize>) -> Place,
    /// Known names that hold spaces or signs, longest first; each is read as one name.
    pub(crate) phrases: &'a [String],
}

type Tokens = [(usize, Token, usize)];

impl Text<'_> {
    /// Parses a condition. Conditions that stand side by side must all hold.
    pub(crate) fn condition(self, ir: &mut Ir) -> Result<NodeId> {
        self.parse_condition(ir, &self.tokens(Mode::Condition)?)
    }

    /// Parses statements, to members of the vocabulary's `effect-stmt` group.
    pub(crate) fn effect(self, ir: &mut Ir) -> Result<Vec<NodeId>> {
        let tokens = self.tokens(Mode::Effect)?;
        let parsed = grammar::EffectParser::new().parse(self.text, &mut Builder { ir, place: self.place }, tokens);
        parsed.map_err(|error| self.explain(error).hint("write statements such as `x ← x + 1; P(s); send m.e`").into())
    }

    fn tokens(self, mode: Mode) -> Result<Vec<(usize, Token, usize)>> {
        let unreadable = |range: Range<usize>| {
            Diagnostic::error(
                (self.place)(range.clone()),
                format!("cannot read `{}` in `{}`", &self.text[range], self.excerpt()),
            )
        };
        let tokens = lexer::tokens(self.text, self.phrases, mode, MOST_TOKENS).map_err(unreadable)?;
        if tokens.len() > MOST_TOKENS {
            return fail(
                (self.place)(0..self.text.len()),
                format!("this expression is past the limit of {MOST_TOKENS} words and signs"),
            );
        }
        Ok(tokens)
    }

    fn parse_condition(self, ir: &mut Ir, tokens: &Tokens) -> Result<NodeId> {
        let parsed = grammar::ConditionParser::new().parse(
            self.text,
            &mut Builder { ir, place: self.place },
            tokens.iter().copied(),
        );
        parsed.map_err(|error| self.explain(error).hint("write conditions such as `x = on and n < 3`").into())
    }

    fn explain(self, error: ParseError<usize, Token, &str>) -> Diagnostic {
        let whole = self.excerpt();
        match error {
            ParseError::UnrecognizedToken { token: (start, _, end), .. }
            | ParseError::ExtraToken { token: (start, _, end) }
                if !self.text[start..end].trim().is_empty() =>
            {
                Diagnostic::error(
                    (self.place)(start..end),
                    format!("unexpected `{}` in `{whole}`", &self.text[start..end]),
                )
            }
            _ => Diagnostic::error((self.place)(0..self.text.len()), format!("`{whole}` is incomplete")),
        }
    }

    fn excerpt(self) -> String {
        self.text.trim().chars().take(120).map(|c| if c == '\n' { ' ' } else { c }).collect()
    }
}

/// The ASCII character that a full-width one stands for; any other character is unchanged.
pub(crate) fn narrow(c: char) -> char {
    match c {
        '\u{FF01}'..='\u{FF5E}' => char::from((u32::from(c) - 0xFEE0) as u8),
        '\u{3000}' | '\u{A0}' => ' ',
        '−' => '-',
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::ir::Node;

    fn shape(node: Node<'_>) -> String {
        let label = node.attrs().map(|(_, value)| value).next().unwrap_or(node.tag().name());
        if node.first().is_none() {
            label.to_owned()
        } else {
            format!("({label} {})", node.children().map(shape).join(" "))
        }
    }

    fn parse(text: &str, how: impl Fn(Text<'_>, &mut Ir) -> Result<Vec<NodeId>>) -> String {
        let mut ir = Ir::new();
        match how(Text { text, place: &|_| Place::NONE, phrases: &["Wait Play".to_owned()] }, &mut ir) {
            Ok(nodes) => nodes.iter().map(|&id| shape(ir.node(id))).join(" "),
            Err(errors) => errors.0[0].message.clone(),
        }
    }

    #[test]
    fn conditions() {
        for (text, tree) in [
            ("CD=あり　モータ＝停止", "(&& (== CD あり) (== モータ 停止))"),
            ("a=1 or b=2\nnot c <> 0x10", "(&& (|| (== a 1) (== b 2)) (! (!= c 16)))"),
            ("x<-1, m = Wait Play", "(&& (< x (- 1)) (== m Wait Play))"),
            ("0 < n ≤ 3", "(&& (< 0 n) (<= n 3))"),
            ("a = 1 and\n b = F", "(&& (== a 1) (== b F))"),
            ("a = ", "`a =` is incomplete"),
        ] {
            assert_eq!(parse(text, |text, ir| Ok(vec![text.condition(ir)?])), tree);
        }
    }

    #[test]
    fn effects() {
        let tree = parse("P(s); x<-x+1\nsend m[0].e y++ reply ok;", |text, ir| text.effect(ir));
        let expected =
            "(acquire s) (= (lvalue x) (+ x 1)) (e (array-ref (base m) (offset 0))) (= (lvalue y) (+ y 1)) ok";
        assert_eq!(tree, expected);
        let text = "if a then raise x.y; stop t else start t(1.5 s) end send e after 2ms as u; send m.e(1, b)";
        let expected = "(when a (effect x.y t) (effect t)) u (e m 1 b)";
        assert_eq!(parse(text, |text, ir| text.effect(ir)), expected);
    }

    #[test]
    fn formulas() {
        for (text, tree) in [
            ("[](a?ok -> <>!a?ok)", "(ltl (G (==> (ok a) (F (! (ok a))))))"),
            ("G F m = F", "(ltl (G (F (== m F))))"),
            ("AG E[a or b U X = 1]", "(ctl (AG (EU (|| a b) (== X 1))))"),
            ("reach B from A", "(reach (&& A (F B)))"),
            ("x < 3", "(ltl (G (< x 3)))"),
            ("never a and b", "(ltl (G (! (&& a b))))"),
            ("Always n < 3", "(ltl (G (< n 3)))"),
            ("a or b leads to c", "(ltl (G (==> (|| a b) (F c))))"),
            ("a before b", "(ltl (! (U (! a) b)))"),
            ("a until b", "(ltl (U a b))"),
            ("can always get back to Wait Play", "(ctl (AG (EF Wait Play)))"),
            ("常に n < 3", "(ltl (G (< n 3)))"),
            ("決して扉 = 開にならない", "(ltl (G (! (== 扉 開))))"),
            ("要求ならばいつか完了", "(ltl (G (==> 要求 (F 完了))))"),
            ("解錠の前に認証", "(ltl (! (U (! 認証) 解錠)))"),
            ("完了まで処理中", "(ltl (U 処理中 完了))"),
            ("いつでも待機に戻れる", "(ctl (AG (EF 待機)))"),
            ("a leads to b within 0.5 s", "(ltl (G (==> a (F b))))"),
            ("at most 2 s in Wait Play", "(ltl (G (==> Wait Play (F (! Wait Play)))))"),
            ("never a within 2 s", "`within` goes with `leads to`, as in `P leads to Q within 500 ms`"),
            ("never = always", "(ltl (G (== never always)))"),
            ("m = before or until", "(ltl (G (|| (== m before) until)))"),
            ("never a before b", "one check has one of `never`, `always`, `leads to`, `before` and `until`"),
        ] {
            assert_eq!(parse(text, |text, ir| Ok(vec![text.formula(ir)?])), tree);
        }
    }
}
