//! Makes the nodes for the rows of the tables that are lists: actions, conditions, events, variables and checks.

use itertools::Itertools;

use super::build::Builder;
use super::grid::Cell;
use super::properties::items;
use super::title::Kind;
use super::words::{Mark, has_huge_number, integer, is_nothing, is_one_of, mark};
use crate::diagnostic::{Diagnostic, Result, fail};
use crate::front::expr::narrow;
use crate::ir::view::{AssertionExpect, DeclarationOpen};
use crate::ir::{Attr, NodeId, Tag};

fn is_yes(column: &str, cell: &Cell) -> Result<bool> {
    if is_one_of(&cell.text, "yes y true optional ○ 〇 ✓ はい あり 任意") {
        Ok(true)
    } else if is_nothing(&cell.text) || is_one_of(&cell.text, "no n false × いいえ") {
        Ok(false)
    } else {
        fail(cell.place, format!("`{column}` is `yes` or `no`, not `{}`", cell.name()))
    }
}

impl Builder {
    /// A row of a list, with the columns of its kind.
    pub(super) fn row(&mut self, kind: Kind, row: &[Cell]) -> Result<Option<NodeId>> {
        let name = row[0].name();
        let place = row[0].place;
        let given = |cell: &&Cell| !is_nothing(&cell.text) || self.conditions.exact(&cell.text).is_some();
        let second = Some(&row[1]).filter(given);
        let last = row.last().filter(given);
        Ok(Some(match kind {
            Kind::Actions => {
                let mut claim = |kind: &str, cell: Option<&Cell>| {
                    cell.map(|cell| (self.test(cell), cell)).map(|(test, cell)| self.assertion(kind, cell, test))
                };
                let pre = claim("precondition", second);
                let post = claim("postcondition", last);
                let effect = self.effect(&row[2]);
                self.ir.add(Tag::Action, place, &[(Attr::Name, &name)], [pre, Some(effect), post].into_iter().flatten())
            }
            Kind::Conditions => {
                let parsed = second.map_or_else(
                    || fail(row[1].place, format!("the condition `{name}` has no test")),
                    |cell| self.condition(cell),
                );
                let test = self.or_true(parsed, place);
                self.ir.add(Tag::Condition, place, &[(Attr::Name, &name), (Attr::Text, &row[1].text)], [test])
            }
            Kind::Events => {
                let children = [
                    second.filter(|cell| !is_one_of(&cell.text, "always 常時 常に")).map(|cell| self.guard(cell)),
                    Some(self.effect(&row[2])),
                ];
                // The state table may shorten the name, and keep the id.
                let is_by_id = self.events.find(&name).is_none() && self.events.find(&row[5].name()).is_some();
                let name = if is_by_id { row[5].name() } else { name };
                let id = self.ir.add(Tag::EventRule, place, &[(Attr::Name, &name)], children.into_iter().flatten());
                for (attr, cell) in [(Attr::Optional, &row[3]), (Attr::Outside, &row[4])] {
                    if is_yes(attr.name(), cell)? {
                        self.ir.set(id, attr, "true");
                    }
                }
                id
            }
            Kind::Constants => {
                let value = self.constants.named(&name).and(self.constants.value(&row[1].text));
                let Some(value) = value else { return Ok(None) };
                self.ir.add(Tag::Constant, place, &[(Attr::Name, &name), (Attr::Value, &value.to_string())], [])
            }
            Kind::Variables => self.declaration(row)?,
            Kind::Checks => self.check(row)?,
            Kind::Machine | Kind::Properties | Kind::States => unreachable!("these are read with their machines"),
        }))
    }

    pub(super) fn declaration(&mut self, row: &[Cell]) -> Result<NodeId> {
        let whole = row[0].name();
        let values = &row[1];
        let initial = &row[2];
        let (name, size) = match whole.strip_suffix([']', '］']).and_then(|text| text.rsplit_once(['[', '［'])) {
            Some((name, size)) if let Some(size) = self.constants.value(size) => {
                (name.trim(), Some(size.clamp(0, i32::MAX.into())))
            }
            Some(_) => return fail(row[0].place, "the size of an array is a number, as in `fork[5]`"),
            None => (whole.as_str(), None),
        };
        let id = self.ir.add(Tag::Declaration, row[0].place, &[(Attr::Name, name)], []);
        if !is_nothing(&row[3].text) && !is_one_of(&row[3].text, "all shared global 共有") {
            self.ir.set(id, Attr::Machine, &row[3].name());
        }
        let opens = [("anyinteger", DeclarationOpen::Integer), ("anytext", DeclarationOpen::Text)];
        let open = opens.into_iter().find(|(words, _)| is_one_of(&values.text, words));
        open.into_iter().for_each(|(_, open)| self.ir.set(id, Attr::Open, open.spelling()));
        let listed =
            if is_one_of(&values.text, "bool boolean 真偽値") { items("false, true") } else { items(&values.text) };
        let range = self.constants.range(&values.text);
        let bounds = range.into_iter().flat_map(|(low, high)| [(Attr::Low, low), (Attr::High, high)]);
        bounds
            .chain(size.map(|size| (Attr::Size, size)))
            .for_each(|(attr, number)| self.ir.set(id, attr, &number.to_string()));
        if range.is_none() && open.is_none() {
            let is_garbled =
                |item: &String| item.contains("..") || is_one_of(item, "int integer number 整数") && listed.len() == 1;
            if has_huge_number(&values.text) {
                self.errors.push(Diagnostic::error(
                    values.place,
                    format!("the values of `{name}` are past the limit of 64 bits"),
                ));
            } else if is_nothing(&values.text) && listed.len() < 2 || listed.iter().any(is_garbled) {
                let error = Diagnostic::error(values.place, format!("`{name}` needs its values"));
                self.errors.push(error.hint("list them, as in `a, b, c`, or give a range, as in `0..9`"));
            }
            listed
                .iter()
                .for_each(|value| _ = self.ir.add_child(id, Tag::Enumerator, values.place, &[(Attr::Name, value)]));
        }
        let is_call = initial.text.contains('(') && !listed.contains(&initial.name());
        if size.is_none() && (is_call || open.is_some()) && !initial.is_empty() {
            let start = self.condition(initial)?;
            let initial = self.ir.add(Tag::Initial, initial.place, &[], [start]);
            self.ir.append(id, initial);
            return Ok(id);
        }
        let starts = items(initial.text.trim_matches(|c: char| "[]".contains(narrow(c))));
        if (mark(&initial.text) != Some(Mark::Blank) || listed.contains(&initial.name())) && !starts.is_empty() {
            let start = |item: &String| match listed.contains(item)
                && integer(item).is_none()
                && !is_one_of(item, "true false")
            {
                true => Ok(self.name(&initial.with(item))),
                false => self.value(&initial.with(item)),
            };
            let starts: Vec<NodeId> = starts.iter().map(start).try_collect()?;
            let initial = self.ir.add(Tag::Initial, initial.place, &[], starts);
            self.ir.append(id, initial);
        }
        Ok(id)
    }

    fn check(&mut self, row: &[Cell]) -> Result<NodeId> {
        let name = &row[0];
        let formula = &row[1];
        let expect = &row[2];
        if is_nothing(&formula.text) {
            return fail(formula.place, format!("the check `{}` has no formula", name.name()));
        }
        let id = self.parse(formula, |text, ir| text.formula(ir))?;
        self.ir.set(id, Attr::Name, &if name.is_empty() { formula.name() } else { name.name() });
        self.ir.set(id, Attr::Text, &formula.text);
        if is_one_of(&expect.text, "fails fail false violated 不成立 失敗 違反") {
            self.ir.set(id, Attr::Expect, AssertionExpect::Fails.spelling());
        } else if !is_nothing(&expect.text) && !is_one_of(&expect.text, "holds hold true 成立 成功") {
            return fail(expect.place, format!("`expect` is `holds` or `fails`, not `{}`", expect.name()));
        }
        Ok(id)
    }
}
