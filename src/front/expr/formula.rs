//! Parses a check: `reach`, plain words, LTL, CTL, or a condition that must always hold.

use super::build::Builder;
use super::lexer::{Mode, Token};
use super::plain::{self, Pattern};
use super::timed::{self, Bound};
use super::{Text, Tokens};
use crate::diagnostic::{Result, fail};
use crate::ir::operator::Logic;
use crate::ir::view::{AssertionForm, AssertionStatus, BinaryOp, TemporalExpr, TemporalOp, UnaryOp};
use crate::ir::{Attr, Ir, NodeId, Tag};

fn logics(ir: &Ir, formula: NodeId) -> impl Iterator<Item = Logic> {
    ir.node(formula).descendants().map(|temporal: TemporalExpr<'_>| temporal.op().logic())
}

impl Text<'_> {
    /// The result is an `assertion` whose `kind` and `form` are `reach`, `ltl` or `ctl`.
    pub(crate) fn formula(self, ir: &mut Ir) -> Result<NodeId> {
        let whole = 0..self.text.len();
        let place = (self.place)(whole.clone());
        if let Some(bound) = timed::bound(self.text) {
            return self.in_time(ir, bound);
        }
        let formula = match plain::pattern(self.text, self.phrases) {
            Some((pattern, operands)) => self.in_words(ir, pattern, operands)?,
            None => match self.tokens(Mode::Formula)?.as_slice() {
                [(_, Token::Reach, _), rest @ ..] => {
                    let route = self.route(ir, rest)?;
                    return Ok(self.assertion(ir, AssertionForm::Reach, route));
                }
                tokens => self.parse_condition(ir, tokens)?,
            },
        };
        let uses = |logic: Logic| logics(ir, formula).any(|used| used == logic);
        let (form, formula) = match (uses(Logic::Linear), uses(Logic::Branching)) {
            (true, true) => {
                return fail(place, "this formula mixes LTL operators (`[] <> U X`) with CTL ones (`AG EF` ...)");
            }
            (true, false) => (AssertionForm::Ltl, formula),
            (false, true) => (AssertionForm::Ctl, formula),
            (false, false) => {
                (AssertionForm::Ltl, Builder { ir, place: self.place }.temporal(TemporalOp::Always, [formula], whole))
            }
        };
        Ok(self.assertion(ir, form, formula))
    }

    fn in_time(self, ir: &mut Ir, Bound { limit, is_stay, claim }: Bound) -> Result<NodeId> {
        let whole = || 0..self.text.len();
        let place = (self.place)(whole());
        let text = Text { text: &claim, place: &|_| place, ..self };
        let formula = match plain::pattern(&claim, self.phrases) {
            None if is_stay => {
                let inside = text.condition(ir)?;
                let again = ir.duplicate(inside);
                let mut b = Builder { ir, place: self.place };
                let outside = b.unary(UnaryOp::Not, again, whole());
                let later = b.temporal(TemporalOp::Eventually, [outside], whole());
                let follows = b.binary(BinaryOp::Implies, inside, later, whole());
                b.temporal(TemporalOp::Always, [follows], whole())
            }
            Some((Pattern::LeadsTo, operands)) if !is_stay => text.in_words(ir, Pattern::LeadsTo, operands)?,
            _ if is_stay => return fail(place, "`at most` takes a state or a condition, as in `at most 2 s in S`"),
            _ => return fail(place, "`within` goes with `leads to`, as in `P leads to Q within 500 ms`"),
        };
        let id = self.assertion(ir, AssertionForm::Ltl, formula);
        ir.set(id, Attr::Within, &limit.to_string());
        Ok(id)
    }

    fn assertion(self, ir: &mut Ir, form: AssertionForm, formula: NodeId) -> NodeId {
        let form = form.spelling();
        let attrs = [(Attr::Kind, form), (Attr::Status, AssertionStatus::Written.spelling()), (Attr::Form, form)];
        ir.add(Tag::Assertion, (self.place)(0..self.text.len()), &attrs, [formula])
    }

    /// What follows `reach`: `B`, or `B from A`.
    fn route(self, ir: &mut Ir, tokens: &Tokens) -> Result<NodeId> {
        let whole = 0..self.text.len();
        let from = tokens.iter().position(|(_, token, _)| *token == Token::From);
        let target = self.parse_condition(ir, &tokens[..from.unwrap_or(tokens.len())])?;
        let origin = from.map(|from| self.parse_condition(ir, &tokens[from + 1..])).transpose()?;
        if [target].iter().chain(&origin).any(|&part| logics(ir, part).next().is_some()) {
            return fail((self.place)(whole), "`reach` takes a state or a condition, with no temporal operator");
        }
        let Some(origin) = origin else { return Ok(target) };
        let mut builder = Builder { ir, place: self.place };
        let later = builder.temporal(TemporalOp::Eventually, [target], whole.clone());
        Ok(builder.binary(BinaryOp::And, origin, later, whole))
    }

    fn in_words(self, ir: &mut Ir, pattern: Pattern, operands: Vec<std::ops::Range<usize>>) -> Result<NodeId> {
        let whole = || 0..self.text.len();
        let mut parts = Vec::new();
        for span in operands {
            let text = &self.text[span.clone()];
            if plain::pattern(text, self.phrases).is_some() {
                let message = "one check has one of `never`, `always`, `leads to`, `before` and `until`";
                return fail((self.place)(whole()), message);
            }
            let place = |inner: std::ops::Range<usize>| (self.place)(span.start + inner.start..span.start + inner.end);
            let part = Text { text, place: &place, ..self };
            parts.push(part.parse_condition(ir, &part.tokens(Mode::Formula)?)?);
        }
        let first = parts[0];
        let last = parts[parts.len() - 1];
        let mut b = Builder { ir, place: self.place };
        Ok(match pattern {
            Pattern::Always => b.temporal(TemporalOp::Always, [first], whole()),
            Pattern::Never => {
                let absent = b.unary(UnaryOp::Not, first, whole());
                b.temporal(TemporalOp::Always, [absent], whole())
            }
            Pattern::LeadsTo => {
                let later = b.temporal(TemporalOp::Eventually, [last], whole());
                let follows = b.binary(BinaryOp::Implies, first, later, whole());
                b.temporal(TemporalOp::Always, [follows], whole())
            }
            Pattern::Before => {
                let absent = b.unary(UnaryOp::Not, first, whole());
                let too_early = b.temporal(TemporalOp::Until, [absent, last], whole());
                b.unary(UnaryOp::Not, too_early, whole())
            }
            Pattern::Until => b.temporal(TemporalOp::Until, [first, last], whole()),
            Pattern::GetsBack => {
                let possible = b.temporal(TemporalOp::SomeEventually, [first], whole());
                b.temporal(TemporalOp::AllAlways, [possible], whole())
            }
        })
    }
}
