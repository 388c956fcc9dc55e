//! Reads the tags of a port. Of two tags that declare one thing, the later counts.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{
    Argument, Domain, Entry, Event, Formula, FormulaKind, Init, Scenario, StackEnd, Tags, Variable, find_label, pointer,
};
use crate::analysis::asm::cpu::Cpu;
use crate::analysis::asm::program::Program;
use crate::analysis::asm::term::{NULL, Registers, Scope, Term, Type};
use crate::analysis::asm::value::{Base, Label, Stack, Value};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::ir::operator::Logic;
use crate::ir::view::{self, AsmContentHolds as Holds, AsmTag, AssemblyItem, AssertionExpect, AssertionForm, View};

const MOST_TASKS: i64 = 16;
const MOST_NESTING: i64 = 8;
/// A set of entries is the bits of one number.
const MOST_TAGS_OF_A_KIND: usize = 60;
const MOST_MEMBERS: usize = 160;
const WIDEST_RANGE: i64 = 255;
const LEAST_URGENT: i64 = 255;
/// How far below its top the bottom of a stack is taken to lie, if another file lays it out.
const UNKNOWN_DEPTH: i64 = 1 << 20;

/// What `##extern` and `##member` both say.
struct Content<'a> {
    name: &'a str,
    holds: Holds,
    range: Option<(i64, i64)>,
    target: Option<&'a str>,
    initial: Option<&'a str>,
    place: Place,
    is_member: bool,
}

macro_rules! content {
    ($tag:expr, is_member: $is_member:literal) => {
        Content {
            name: $tag.name(),
            holds: $tag.holds(),
            range: $tag.low().zip($tag.high()),
            target: $tag.target(),
            initial: $tag.initial(),
            place: $tag.place(),
            is_member: $is_member,
        }
    };
}

struct Reader<'a> {
    tags: Tags,
    program: &'a mut Program,
    cpu: &'a dyn Cpu,
}

impl Tags {
    pub(crate) fn read(units: &[view::Assembly<'_>], program: &mut Program, cpu: &dyn Cpu) -> Result<Self> {
        let mentioned = std::cell::LazyCell::new(|| words_of_code(units));
        let is_passed_over = |tag: &AsmTag<'_>| matches!(tag, AsmTag::AsmExtern(tag) if tag.optional() && !mentioned.contains(tag.symbol().unwrap_or(tag.name())));
        let all = units.iter().flat_map(|unit| unit.node().views()).filter(|tag| !is_passed_over(tag)).collect_vec();
        within_limits(&all)?;
        let tags = Self { tasks: 2, nesting: 2, stacks: vec!["main stack".to_owned()], ..Self::default() };
        let mut reader = Reader { tags, program, cpu };
        // Each round uses what the one before has declared.
        for round in [Reader::count, Reader::declare, Reader::behave] {
            let mut errors = Errors::default();
            all.iter().for_each(|tag| _ = errors.take(round(&mut reader, *tag)));
            errors.or(())?;
        }
        reader.measure_stacks();
        reader.tags.complete()?;
        Ok(reader.tags)
    }

    /// Resolves the names of scenarios, and fills in defaults.
    fn complete(&mut self) -> Result<()> {
        let events = self.events.iter().map(|event| event.name.as_str());
        let names =
            events.chain(self.entries.iter().flat_map(|entry| [&entry.name, entry.kind.spelling()])).collect_vec();
        if let Some(Scenario { name, place, .. }) = self.scenarios.iter().find(|it| !names.contains(&it.name.as_str()))
        {
            let error = Diagnostic::error(*place, format!("`{name}` is neither an event nor an entry"));
            return Err(error.suggest(name, names).into());
        }
        let may_be_next = |index: &usize| {
            Some(*index) != self.running && self.variables[*index].domain == Domain::Task { nullable: true }
        };
        let next = (0..self.variables.len()).filter(may_be_next).exactly_one().ok();
        self.ready = self.ready.take().or(next.map(|next| Term::Variable(next).truth(Type::Task)));
        Ok(())
    }
}

fn words_of_code<'a>(units: &[view::Assembly<'a>]) -> FxHashSet<&'a str> {
    let texts = units.iter().flat_map(|unit| unit.items()).filter_map(|item| match item {
        AssemblyItem::AsmInstruction(instruction) => Some(instruction.text()),
        AssemblyItem::AsmDirective(directive) => Some(directive.text()),
        AssemblyItem::AsmData(data) => Some(data.text()),
        AssemblyItem::AsmTag(_) | AssemblyItem::AsmSection(_) | AssemblyItem::AsmLabel(_) => None,
    });
    texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_')).collect()
}

fn within_limits(all: &[AsmTag<'_>]) -> Result<()> {
    let is_limited = |tag: &&AsmTag<'_>| {
        use AsmTag::*;
        matches!(tag, AsmEntry(_) | AsmExtern(_) | AsmMember(_) | AsmEvent(_) | AsmScenario(_) | AsmStack(_))
    };
    let kinds = all.iter().filter(is_limited).into_group_map_by(|tag| tag.node().tag());
    match kinds.values().filter_map(|tags| tags.get(MOST_TAGS_OF_A_KIND)).min_by_key(|tag| tag.node_id()) {
        Some(tag) => fail(tag.place(), format!("the limit is {MOST_TAGS_OF_A_KIND} tags of this kind")),
        None => Ok(()),
    }
}

fn bounded(number: i64, least: i64, most: i64, place: Place) -> Result<u64> {
    if (least..=most).contains(&number) {
        Ok(number as u64)
    } else {
        fail(place, format!("the number must be from {least} to the limit of {most}"))
    }
}

/// Adds a variable, in the place of any earlier one of its name.
fn put(list: &mut Vec<Variable>, variable: Variable) -> usize {
    let index = list.iter().position(|other| other.name == variable.name).unwrap_or(list.len());
    list.splice(index..list.len().min(index + 1), [variable]);
    index
}

impl Reader<'_> {
    fn count(&mut self, tag: AsmTag<'_>) -> Result<()> {
        if let AsmTag::AsmTasks(tasks) = tag {
            self.tags.tasks = bounded(tasks.count(), 1, MOST_TASKS, tag.place())? as usize;
        } else if let AsmTag::AsmNesting(nesting) = tag {
            self.tags.nesting = bounded(nesting.count(), 1, MOST_NESTING, tag.place())? as usize;
        }
        Ok(())
    }

    /// Reads a tag that other tags may refer to.
    fn declare(&mut self, tag: AsmTag<'_>) -> Result<()> {
        match tag {
            AsmTag::AsmExtern(variable) => self.variable(variable)?,
            AsmTag::AsmMember(member) => {
                let Some(offset) = member.offset() else { return fail(tag.place(), "a member needs its offset") };
                self.member(member, offset)?;
            }
            AsmTag::AsmStack(top) => {
                let stack = self.stack_named(top.name());
                let symbol = self.program.symbol(top.name());
                self.tags.ends.push(StackEnd { symbol, stack, offset: 0 });
                if let Some(bottom) = top.bottom() {
                    let bottom = self.program.symbol(bottom);
                    let [low, high] = [bottom, symbol].map(|end| self.program.layout.canonical((end, 0)));
                    let offset = if low.0 == high.0 { low.1 - high.1 } else { -UNKNOWN_DEPTH };
                    self.tags.ends.push(StackEnd { symbol: bottom, stack, offset });
                    self.tags.floors.insert(stack, offset);
                }
            }
            AsmTag::AsmNote(note) => self.tags.notes.push(note.text().to_owned()),
            AsmTag::AsmShared(shared) => match self.cpu.register(shared.name()) {
                Some(register) => self.tags.shared.push(register),
                None => return fail(tag.place(), format!("this CPU has no register `{}`", shared.name())),
            },
            AsmTag::AsmEntry(entry) if let Some(flag) = self.cpu.pending_flag(entry.kind()) => {
                let address = (self.program.symbol(flag), 0);
                let domain = Domain::Range(0, 1);
                put(
                    &mut self.tags.variables,
                    Variable { name: flag.to_owned(), address, domain, initial: None, place: tag.place() },
                );
            }
            AsmTag::AsmCpu(_) | AsmTag::AsmAssume(_) | AsmTag::AsmTasks(_) | AsmTag::AsmNesting(_) => {}
            AsmTag::AsmEntry(_)
            | AsmTag::AsmCall(_)
            | AsmTag::AsmEvent(_)
            | AsmTag::AsmInit(_)
            | AsmTag::AsmReady(_) => {}
            AsmTag::AsmScenario(_) | AsmTag::Justice(_) | AsmTag::AsmReach(_) | AsmTag::Assertion(_) => {}
        }
        Ok(())
    }

    /// An array is a member for each of its words.
    fn member(&mut self, tag: view::AsmMember<'_>, offset: i64) -> Result<()> {
        let count = bounded(tag.count().unwrap_or(1), 1, MOST_MEMBERS as i64, tag.place())?;
        let bytes = self.cpu.abi().word.bytes() as i64;
        for index in 0..count as i64 {
            let address = (0, offset.saturating_add(index * bytes));
            let mut member = self.content(&content!(tag, is_member: true), address)?;
            if tag.count().is_some() {
                member.name = format!("{}_{index}", member.name);
            }
            put(&mut self.tags.members, member);
            if self.tags.members.len() > MOST_MEMBERS {
                return fail(tag.place(), format!("the limit is {MOST_MEMBERS} words of members"));
            }
        }
        let regions = self.tags.members.iter_mut().filter(|it| matches!(it.domain, Domain::Of(Argument::Region(_))));
        regions.zip(0..).for_each(|(member, index)| member.domain = Domain::Of(Argument::Region(index)));
        match self.cpu.most_regions() {
            most if self.tags.regions() <= most => Ok(()),
            most => fail(tag.place(), format!("on this CPU, the limit is {most} words tagged `region`")),
        }
    }

    fn variable(&mut self, tag: view::AsmExtern<'_>) -> Result<()> {
        let symbol = self.program.symbol(tag.symbol().unwrap_or(tag.name()));
        let address = self.program.layout.canonical((symbol, tag.offset().unwrap_or(0)));
        let variable = self.content(&content!(tag, is_member: false), address)?;
        if tag.running() && !matches!(variable.domain, Domain::Task { .. }) {
            return fail(tag.place(), "only a `task` or `task?` variable can be `running`");
        }
        let index = put(&mut self.tags.variables, variable);
        self.tags.running = if tag.running() { Some(index) } else { self.tags.running.filter(|other| *other != index) };
        Ok(())
    }

    /// A stack that the source lays out reaches down to the label before its top, or to the variable there.
    fn measure_stacks(&mut self) {
        let layout = &self.program.layout;
        for end in self.tags.ends.iter().filter(|end| end.offset == 0) {
            if let Some((room, below)) = layout.room_below(end.symbol) {
                let is_variable = below.is_some_and(|below| self.tags.is_variable(layout, below));
                let taken = if is_variable { self.cpu.abi().word.bytes() as i64 } else { 0 };
                self.tags.floors.entry(end.stack).or_insert((taken - room).min(0));
            }
        }
    }

    fn stack_named(&mut self, name: &str) -> Stack {
        let stacks = &mut self.tags.stacks;
        if !stacks.iter().any(|other| other == name) {
            stacks.push(name.to_owned());
        }
        Stack::System(stacks.iter().take_while(|other| *other != name).count() as u8)
    }

    fn address_of(&mut self, symbol: &str) -> Value {
        Value::At(Base::Label(Label::Symbol(self.program.symbol(symbol))), 0)
    }

    fn content(&mut self, content: &Content<'_>, address: (u32, i64)) -> Result<Variable> {
        let domain = self.domain(content)?;
        let initial = content.initial.map(|text| self.initial(content, domain, text)).transpose()?;
        Ok(Variable { name: content.name.to_owned(), address, domain, initial, place: content.place })
    }

    fn domain(&mut self, content: &Content<'_>) -> Result<Domain> {
        let Content { name, holds, range, target, place, is_member, .. } = *content;
        let word = self.cpu.abi().word;
        let fits = |bound: i64| word.signed(bound as u64) == bound;
        Ok(match holds {
            Holds::Range => match range.filter(|(low, high)| (0..=WIDEST_RANGE).contains(&high.saturating_sub(*low))) {
                Some((low, high)) if fits(low) && fits(high) => Domain::Range(low, high),
                Some(_) => return fail(place, format!("a range must lie within a signed word of {} bits", word.bits)),
                None => {
                    return fail(
                        place,
                        format!("a range must have from 1 to the limit of {} values", WIDEST_RANGE + 1),
                    );
                }
            },
            Holds::Task => Domain::Task { nullable: false },
            Holds::TaskOrNull => Domain::Task { nullable: true },
            Holds::Word => Domain::Word,
            Holds::Address => match target {
                Some(target) => Domain::Fixed(self.address_of(target)),
                None => return fail(place, format!("nothing says whose address `{name}` holds")),
            },
            Holds::Stack if is_member => Domain::Of(Argument::Stack),
            Holds::Stack => Domain::Fixed(Value::top(self.stack_named(name))),
            Holds::Context if !is_member => Domain::Context,
            Holds::Entry if is_member => Domain::Of(Argument::Entry),
            Holds::Argument if is_member => Domain::Of(Argument::Parameter),
            Holds::Limit if is_member => Domain::Of(Argument::Limit),
            Holds::Region if is_member => Domain::Of(Argument::Region(0)),
            Holds::Context => return fail(place, format!("a member cannot be tagged `{holds}`")),
            Holds::Entry | Holds::Argument | Holds::Limit | Holds::Region => {
                return fail(place, format!("a variable cannot be tagged `{holds}`"));
            }
        })
    }

    fn initial(&mut self, content: &Content<'_>, domain: Domain, text: &str) -> Result<Value> {
        let word = self.cpu.abi().word;
        let task = if text == "0" { Some(NULL) } else { self.tags.task_named(text) };
        match (domain, text.parse::<i64>()) {
            (Domain::Range(low, high), Ok(value)) if (low..=high).contains(&value) => Ok(word.number(value)),
            (Domain::Task { nullable }, _) if let Some(task) = task.filter(|task| nullable || *task != NULL) => {
                Ok(pointer(task))
            }
            (Domain::Word | Domain::Context, Ok(value)) => Ok(word.number(value)),
            (Domain::Word, _) if let Some(symbol) = text.strip_prefix('&') => Ok(self.address_of(symbol.trim())),
            (Domain::Word, _) => {
                find_label(self.program, text, content.place).map(|index| word.function(Value::code(index)))
            }
            _ => fail(content.place, format!("`{}` cannot start as `{text}`", content.name)),
        }
    }

    fn scope(&self) -> Scope<'_> {
        Scope { tags: &self.tags, program: self.program, cpu: self.cpu }
    }

    /// Reads a tag that says what the port's surroundings do, or what to check.
    fn behave(&mut self, tag: AsmTag<'_>) -> Result<()> {
        let place = tag.place();
        let is_missing = |label: &str| !self.program.labels.contains_key(label);
        match tag {
            AsmTag::AsmEntry(entry) if entry.optional() && is_missing(entry.name()) => {}
            AsmTag::AsmEntry(entry) => self.entry(entry)?,
            AsmTag::AsmCall(call) => {
                let rule = self.scope().rule(call.guard(), call.effect(), Registers::Assignable)?;
                let function = self.tags.functions.entry(self.program.symbol(call.name())).or_default();
                function.void |= call.void();
                function.noreturn |= call.noreturn();
                if !function.rules.contains(&rule) {
                    function.rules.push(rule);
                }
            }
            AsmTag::AsmEvent(event) => {
                let rule = self.scope().rule(event.guard(), event.effect(), Registers::Hidden)?;
                if !self.tags.events.iter().any(|other| other.name == event.name() && other.rule == rule) {
                    self.tags.events.push(Event { name: event.name().to_owned(), rule, place });
                }
            }
            AsmTag::AsmInit(init) => self.tags.init = Some(self.init(init)?),
            AsmTag::AsmReady(ready) => self.tags.ready = Some(self.scope().condition(ready.expr())?),
            AsmTag::Justice(justice) => {
                let condition = self.scope().condition(justice.expr())?;
                self.tags.justice.push((condition, place));
            }
            AsmTag::AsmScenario(scenario) => {
                let name = scenario.name().to_owned();
                let limit = scenario.count().map(|count| bounded(count, 0, WIDEST_RANGE, place)).transpose()?;
                self.tags.scenarios.retain(|other| other.name != name || other.limit.is_some() != limit.is_some());
                self.tags.scenarios.push(Scenario { name, limit, place });
            }
            AsmTag::AsmReach(label) if label.optional() && is_missing(label.name()) => {}
            AsmTag::AsmReach(label) => {
                let index = find_label(self.program, label.name(), place)?;
                self.tags.labels.insert(label.name().to_owned(), (index, place));
            }
            AsmTag::Assertion(check) => self.check(check)?,
            AsmTag::AsmCpu(_) | AsmTag::AsmAssume(_) | AsmTag::AsmTasks(_) | AsmTag::AsmNesting(_) => {}
            AsmTag::AsmExtern(_) | AsmTag::AsmMember(_) | AsmTag::AsmStack(_) | AsmTag::AsmShared(_) => {}
            AsmTag::AsmNote(_) => {}
        }
        Ok(())
    }

    fn entry(&mut self, tag: view::AsmEntry<'_>) -> Result<()> {
        let place = tag.place();
        if !self.cpu.takes(tag.kind()) {
            return fail(place, format!("this CPU has no `{}`", tag.kind()));
        }
        let entry = Entry {
            index: self.tags.entries.len(),
            name: tag.name().to_owned(),
            target: find_label(self.program, tag.name(), place)?,
            kind: tag.kind(),
            masks: tag.unmasked().then_some(false).into_iter().chain(tag.masked().then_some(true)).collect(),
            remasks: tag.remasks(),
            cause: tag.cause().map(|cause| bounded(cause, 0, u32::MAX.into(), place)).transpose()?,
            priority: tag.priority().map(|priority| bounded(priority, 0, LEAST_URGENT, place)).transpose()?,
            rule: self.scope().rule(tag.guard(), tag.effect(), Registers::Assignable)?,
            place,
        };
        if !self.tags.entries.iter().any(|other| other.repeats(&entry)) {
            self.tags.entries.push(entry);
        }
        Ok(())
    }

    fn init(&self, tag: view::AsmInit<'_>) -> Result<Init> {
        let argument = |word: &str| match Argument::named(word) {
            Some(argument) => Ok(argument),
            None => fail(
                tag.place(),
                format!("`{word}` is not `task`, `stack`, `entry`, `argument`, `limit`, `privileged` or `_`"),
            ),
        };
        Ok(Init {
            target: find_label(self.program, tag.name(), tag.place())?,
            arguments: tag.parameters().split_whitespace().map(argument).try_collect()?,
            masked: tag.masked(),
            returns: tag.returns().into_iter().flat_map(str::split_whitespace).map(str::to_owned).collect(),
        })
    }

    fn check(&mut self, tag: view::Assertion<'_>) -> Result<()> {
        let place = tag.place();
        let Some(name) = tag.name() else { return fail(place, "a check needs a name") };
        let (kind, logic) = match tag.form() {
            Some(AssertionForm::Reach) => (FormulaKind::Reach, Logic::Linear),
            Some(AssertionForm::Ltl) => (FormulaKind::Ltl, Logic::Linear),
            Some(AssertionForm::Ctl) => (FormulaKind::Ctl, Logic::Branching),
            Some(AssertionForm::Always | AssertionForm::Stuck) | None => {
                return fail(place, "the form of a check of assembler is `reach`, `ltl` or `ctl`");
            }
        };
        let mut operators = tag.node().descendants::<view::TemporalExpr<'_>>();
        if let Some(stray) = operators.find(|temporal| temporal.op().logic() != logic) {
            return fail(stray.place(), format!("`{}` does not belong in a formula of this form", stray.op()));
        }
        let term = self.scope().formula(tag.expr())?;
        let expects_failure = tag.expect() == Some(AssertionExpect::Fails);
        let formula = Formula { kind, term: term.clone(), expects_failure, place };
        match self.tags.checks.insert(name.to_owned(), formula) {
            Some(other) if other.term != term || other.kind != kind => {
                fail(place, format!("another check is also named `{name}`"))
            }
            Some(_) | None => Ok(()),
        }
    }
}
