//! Runs the assembler's own language: macros, conditions, repeats, symbols and numeric labels.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::{Cutter, Statement};
use super::macros::{self, Macro, arguments, first_label, first_word, operation, unquote};
use super::syntax::{self, Expr, Operand};
use super::vendor::{self, Syntax, Translator};
use super::{Host, Passage};
use crate::analysis::asm::cpu::Profile;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, Source, fail};
use crate::ir::view::BinaryOp;

const DEEPEST: usize = 100;
const MOST_STATEMENTS: usize = 500_000;
const MOST_BYTES: usize = 64 << 20;
const LARGEST_SYMBOL: usize = 2_000;

/// The directives that lay out no code. `.cfi_*` are such too.
const SILENT: &str = ".global .globl .weak .extern .local .hidden .protected .internal .type .size .file .loc .ident .option \
    .attribute .eabi_attribute .syntax .thumb .thumb_func .code .cpu .arch .arch_extension .fpu .fnstart .fnend .cantunwind \
    .save .vsave .pad .setfp .func .endfunc .ltorg .pool .comm .lcomm .list .nolist .title .warning .print .noaltmacro .thumb_set";
const DATA: &str = ".space .skip .zero .fill .ascii .asciz .string .float .double .incbin .org";

/// What is left of a statement.
pub(super) enum Item {
    Tag,
    Label(String),
    Section(String),
    Directive(String),
    Align {
        name: String,
        alignment: Option<i64>,
        is_filled: bool,
    },
    /// With the size of each.
    Words(i64, Vec<Operand>),
    /// Other data, with its length if that is known.
    Bytes(Option<i64>),
    Instruction(String, Vec<Operand>),
}

/// One `.if` that is open.
struct Branch {
    place: Place,
    active: bool,
    /// Whether an arm has been taken, or the whole is being skipped.
    done: bool,
}

pub(super) struct Expander<'a> {
    host: &'a dyn Host,
    pub(super) cutter: Cutter<'a>,
    pub(super) items: Vec<(Item, Statement)>,
    pub(super) globals: FxHashSet<String>,
    macros: FxHashMap<String, Rc<Macro>>,
    symbols: FxHashMap<String, Expr>,
    /// The first value of each symbol, which is what GNU as gives a use that comes before any.
    first_values: FxHashMap<String, Expr>,
    /// The symbols of `.eqv`, whose values are worked out anew at each use.
    formulas: FxHashSet<String>,
    labels: FxHashSet<String>,
    /// How often each numeric label has been defined, and the uses of those still to come.
    numeric: FxHashMap<String, usize>,
    forward: Vec<(String, String, Place)>,
    /// The current section, the one before, and those that `.pushsection` put by: each a name and its directive.
    sections: [(String, String); 2],
    pushed: Vec<[(String, String); 2]>,
    serial: usize,
    spent: (usize, usize),
    ended: bool,
    /// That of the passage which is being read.
    syntax: Syntax,
    has_fpu: bool,
}

impl<'a> Expander<'a> {
    pub(super) fn new(host: &'a dyn Host, profile: &dyn Profile) -> Self {
        let text = || (".text".to_owned(), ".text".to_owned());
        Self {
            host,
            cutter: Cutter::new(host, profile.comment()),
            items: Vec::new(),
            globals: FxHashSet::default(),
            macros: FxHashMap::default(),
            symbols: FxHashMap::default(),
            first_values: FxHashMap::default(),
            formulas: FxHashSet::default(),
            labels: FxHashSet::default(),
            numeric: FxHashMap::default(),
            forward: Vec::new(),
            sections: [text(), text()],
            pushed: Vec::new(),
            serial: 0,
            spent: (0, 0),
            ended: false,
            syntax: Syntax::Gnu,
            has_fpu: profile.float_bits() != 0,
        }
    }

    /// Expands a whole file.
    pub(super) fn expand(&mut self, passages: &[Passage], source: Source) -> Result<()> {
        for passage in passages {
            self.syntax = passage.syntax;
            self.cutter.translator = Translator::new(passage.syntax);
            let statements = self.cut(&passage.text, source)?;
            if let Some(first) = statements.first().filter(|_| passage.syntax != Syntax::Gnu) {
                self.imply(".syntax", "unified", first);
            }
            self.block(&statements, 0)?;
        }
        let missing = self.forward.iter().filter(|(name, ..)| !self.labels.contains(name));
        Errors(
            missing
                .map(|(_, written, place)| Diagnostic::error(*place, format!("no label comes for `{written}`")))
                .collect(),
        )
        .or(())?;
        // A symbol may be used before it is defined, and in terms of others that are defined later still.
        for (item, _) in &mut self.items {
            if let Item::Instruction(_, operands) | Item::Words(_, operands) = item {
                operands
                    .iter_mut()
                    .for_each(|operand| operand.substitute(&mut |name| resolve(&self.first_values, name, &mut 64)));
            }
        }
        Ok(())
    }

    fn cut(&mut self, text: &str, source: Source) -> Result<Vec<Statement>> {
        let statements = self.cutter.cut(text, source);
        std::mem::take(&mut self.cutter.errors).or(statements)
    }

    /// Adds a directive that GNU as needs, and a vendor's assembler does not.
    fn imply(&mut self, name: &str, operands: &str, at: &Statement) {
        let statement = Statement { text: format!("{name} {operands}"), ..at.clone() };
        self.items.push((Item::Directive(name.to_owned()), statement));
    }

    /// Operands as the GNU grammar must see them.
    fn respelt(&self, text: &str, place: Place) -> Result<String> {
        if self.syntax == Syntax::Gnu {
            return Ok(text.to_owned());
        }
        let is_defined = |name: &str| self.symbols.contains_key(name) || self.labels.contains(name);
        vendor::respell(text, self.syntax, &is_defined, self.has_fpu).or_else(|message| fail(place, message))
    }

    /// Runs statements. True if `.exitm` ended them.
    fn block(&mut self, statements: &[Statement], depth: usize) -> Result<bool> {
        let mut branches: Vec<Branch> = Vec::new();
        let mut at: usize = 0;
        while let Some(statement) = statements.get(at).filter(|_| !self.ended) {
            at += 1;
            let place = statement.place;
            self.spend(statement, depth)?;
            let is_active = branches.last().is_none_or(|branch| branch.active);
            let mut text = statement.text.as_str();
            while let Some((label, rest)) = first_label(text) {
                if is_active {
                    self.label(label, statement)?;
                }
                text = rest;
            }
            let (name, rest) = operation(text);
            match (name.as_str(), branches.last_mut()) {
                (name, _) if name.starts_with(".if") => {
                    let active = is_active && self.condition(name, rest, place)?;
                    branches.push(Branch { place, active, done: active || !is_active });
                }
                (".else" | ".elseif", Some(branch)) => {
                    branch.active = !branch.done && (name == ".else" || self.constant(rest, place)? != 0);
                    branch.done |= branch.active;
                }
                (".endif", Some(_)) => _ = branches.pop(),
                _ if !is_active || text.is_empty() => {}
                (".else" | ".elseif" | ".endif" | ".endm" | ".endr", _) => {
                    return fail(place, format!("this `{name}` closes nothing"));
                }
                (".exitm", _) => return Ok(true),
                (".macro" | ".rept" | ".irp" | ".irpc", _) => {
                    let body = body(&statements[at..], &name, place)?;
                    at += body.len() + 1;
                    if self.compound(&name, rest, body, statement, depth)? {
                        return Ok(true);
                    }
                }
                _ => self.simple(&name, rest, &Statement { text: text.to_owned(), ..statement.clone() }, depth)?,
            }
        }
        branches.last().filter(|_| !self.ended).map_or(Ok(false), |open| fail(open.place, "this `.if` has no `.endif`"))
    }

    fn spend(&mut self, statement: &Statement, depth: usize) -> Result<()> {
        self.spent = (self.spent.0 + 1, self.spent.1 + statement.text.len());
        crate::job::go_on()?;
        if depth > DEEPEST {
            fail(statement.place, format!("macros, repeats and includes nest past the limit of {DEEPEST}"))
        } else if self.spent.0 > MOST_STATEMENTS || self.spent.1 > MOST_BYTES {
            fail(
                statement.place,
                format!(
                    "this source expands past the limit of {MOST_STATEMENTS} statements or {} MiB",
                    MOST_BYTES >> 20
                ),
            )
        } else {
            Ok(())
        }
    }

    fn label(&mut self, name: &str, statement: &Statement) -> Result<()> {
        let mut name = name.to_owned();
        if name.bytes().all(|byte| byte.is_ascii_digit()) {
            let count = self.numeric.entry(name.clone()).or_default();
            *count += 1;
            name = numeric_name(&name, *count);
        }
        if !self.labels.insert(name.clone()) {
            return fail(statement.place, format!("the label `{name}` is defined twice"));
        }
        if self.syntax != Syntax::Gnu {
            // There, the address of any label in Thumb code has the Thumb bit.
            self.imply(".type", &format!("{name}, %function"), statement);
        }
        self.items.push((Item::Label(name), statement.clone()));
        Ok(())
    }

    /// What a name in an operand stands for at this point.
    fn meaning(&mut self, name: &str, place: Place) -> Option<Expr> {
        if !name.starts_with(|c: char| c.is_ascii_digit()) {
            return if self.formulas.contains(name) {
                resolve(&self.symbols, name, &mut 64)
            } else {
                self.symbols.get(name).cloned()
            };
        }
        let (number, direction) = name.split_at(name.len() - 1);
        let label =
            numeric_name(number, self.numeric.get(number).copied().unwrap_or_default() + usize::from(direction == "f"));
        self.forward.push((label.clone(), name.to_owned(), place));
        Some(Expr::Name(label))
    }

    fn expression(&mut self, text: &str, place: Place) -> Result<Expr> {
        let mut expr = syntax::expression(&self.respelt(text, place)?).or_else(|message| fail(place, message))?;
        expr.substitute(&mut |name| self.meaning(name, place));
        Ok(expr)
    }

    fn constant(&mut self, text: &str, place: Place) -> Result<i64> {
        let mut expr = self.expression(text, place)?;
        expr.substitute(&mut |name| resolve(&self.first_values, name, &mut 64));
        let error = || {
            Diagnostic::error(place, format!("`{text}` is not a constant"))
                .hint("define its symbols first, perhaps with -D")
                .into()
        };
        expr.constant().ok_or_else(error)
    }

    fn operands(&mut self, text: &str, place: Place) -> Result<Vec<Operand>> {
        let mut operands = syntax::operands(&self.respelt(text, place)?).or_else(|message| fail(place, message))?;
        operands.iter_mut().for_each(|operand| operand.substitute(&mut |name| self.meaning(name, place)));
        Ok(operands)
    }

    fn condition(&mut self, name: &str, text: &str, place: Place) -> Result<bool> {
        let is_same = || text.split_once(',').is_some_and(|(a, b)| unquote(a.trim()) == unquote(b.trim()));
        let is_defined = self.symbols.contains_key(text) || self.labels.contains(text);
        Ok(match name {
            ".ifdef" => is_defined,
            ".ifndef" | ".ifnotdef" => !is_defined,
            ".ifb" => text.is_empty(),
            ".ifnb" => !text.is_empty(),
            ".ifc" | ".ifeqs" => is_same(),
            ".ifnc" | ".ifnes" => !is_same(),
            ".if" | ".ifne" => self.constant(text, place)? != 0,
            ".ifeq" => self.constant(text, place)? == 0,
            ".ifgt" => self.constant(text, place)? > 0,
            ".ifge" => self.constant(text, place)? >= 0,
            ".iflt" => self.constant(text, place)? < 0,
            ".ifle" => self.constant(text, place)? <= 0,
            _ => return fail(place, format!("there is no directive `{name}`")),
        })
    }

    fn compound(
        &mut self,
        name: &str,
        text: &str,
        body: &[Statement],
        opening: &Statement,
        depth: usize,
    ) -> Result<bool> {
        let (parameter, rest) = first_word(text);
        let rest = rest.trim_start_matches(',').trim();
        let values: Box<dyn Iterator<Item = String>> = match name {
            ".macro" => {
                self.macros.insert(parameter.to_lowercase(), Rc::new(Macro::new(rest, body)));
                return Ok(false);
            }
            ".rept" => Box::new((0..self.constant(text, opening.place)?).map(|_| String::new())),
            _ if rest.is_empty() => Box::new([String::new()].into_iter()),
            ".irpc" => Box::new(unquote(rest).chars().map(String::from)),
            _ => Box::new(arguments(rest).into_iter().map(|value| unquote(value).to_owned())),
        };
        for value in values {
            self.spend(opening, depth)?;
            let exited = match name {
                ".rept" => self.block(body, depth + 1)?,
                _ => self.instance(body, &[(parameter.to_owned(), value)], opening.via, depth)?,
            };
            if exited {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn instance(
        &mut self,
        body: &[Statement],
        values: &[(String, String)],
        via: Option<Place>,
        depth: usize,
    ) -> Result<bool> {
        let longest = values.iter().map(|value| value.1.len()).max().unwrap_or_default();
        if let Some(line) = body.iter().find(|line| line.text.matches('\\').count() * longest > MOST_BYTES / 64) {
            return fail(line.place, format!("this statement expands past the limit of {} bytes", MOST_BYTES / 64));
        }
        let copy = |line: &Statement| Statement {
            text: macros::substitute(&line.text, values, self.serial),
            via,
            ..line.clone()
        };
        let body: Vec<Statement> = body.iter().map(copy).collect();
        self.serial += 1;
        self.block(&body, depth + 1)
    }

    fn define(&mut self, symbol: &str, text: &str, statement: &Statement) -> Result<()> {
        if text.trim() == "." {
            // A label cannot move, so each later setting gets a label of its own.
            let is_first = !self.labels.contains(symbol) && !self.symbols.contains_key(symbol);
            let label = if is_first { symbol.to_owned() } else { format!(".Lset{}", self.items.len()) };
            self.label(&label, statement)?;
            self.symbols.extend((!is_first).then(|| (symbol.to_owned(), Expr::Name(label))));
            return Ok(());
        }
        let mut value = self.expression(text, statement.place)?;
        // The location counter of this line means something else at the symbol's uses.
        value.substitute(&mut |name| {
            (name == ".").then(|| Expr::Binary(BinaryOp::Mul, Expr::name(".").into(), Expr::Number(1).into()))
        });
        if value.size() > LARGEST_SYMBOL {
            return fail(
                statement.place,
                format!("the value of `{symbol}` is past the limit of {LARGEST_SYMBOL} terms"),
            );
        }
        self.set(symbol, value.constant().map_or(value, Expr::Number));
        Ok(())
    }

    fn set(&mut self, symbol: &str, value: Expr) {
        if !self.labels.contains(symbol) {
            self.first_values.entry(symbol.to_owned()).or_insert_with(|| value.clone());
        }
        self.symbols.insert(symbol.to_owned(), value);
    }

    /// The argument with this index, if it is there and a constant by now.
    fn argument(&mut self, text: &str, index: usize, place: Place) -> Option<i64> {
        self.constant(text.split(',').nth(index)?, place).ok()
    }

    fn length(&mut self, name: &str, text: &str, place: Place) -> Option<i64> {
        match name {
            ".space" | ".skip" | ".zero" => self.argument(text, 0, place),
            ".fill" if !text.contains(',') => self.argument(text, 0, place),
            ".fill" => self.argument(text, 0, place)?.checked_mul(self.argument(text, 1, place)?.min(8)),
            _ => None,
        }
    }

    /// On the CPUs that have a description, `.align` takes a power of two. With a third argument it may not align.
    fn alignment(&mut self, name: &str, text: &str, place: Place) -> Item {
        let amount = self.argument(text, 0, place).filter(|amount| *amount > 0 && text.split(',').count() < 3);
        let alignment = if name.starts_with(".balign") {
            amount
        } else {
            amount.filter(|power| *power < 30).map(|power| 1 << power)
        };
        let has_filling = text.split(',').nth(1).is_some_and(|filling| !filling.trim().is_empty());
        Item::Align {
            name: name.to_owned(),
            alignment,
            is_filled: has_filling && alignment.is_none_or(|bytes| bytes > 2),
        }
    }

    fn simple(&mut self, name: &str, rest: &str, statement: &Statement, depth: usize) -> Result<()> {
        let place = statement.place;
        let word = first_word(&statement.text).0;
        let is_in = |list: &str| list.split_whitespace().any(|known| known == name);
        let item = match name {
            _ if statement.is_tag() => Item::Tag,
            "" => return fail(place, format!("cannot read `{}` as a statement", statement.text)),
            _ if let Some(value) =
                rest.strip_prefix('=').filter(|_| !name.starts_with("ldr")).or(rest.strip_prefix(".req ")) =>
            {
                return self.define(word, value.trim_start_matches('='), statement);
            }
            ".equ" | ".set" | ".equiv" | ".eqv" => {
                let Some((symbol, value)) = rest.split_once(',') else {
                    return fail(place, format!("write `{name} NAME, VALUE`"));
                };
                let symbol = symbol.trim();
                if matches!(name, ".equiv" | ".eqv") && self.symbols.contains_key(symbol) {
                    return fail(place, format!("the symbol `{symbol}` is defined already"));
                } else if name != ".eqv" {
                    return self.define(symbol, value, statement);
                }
                self.formulas.insert(symbol.to_owned());
                self.set(symbol, syntax::expression(value).or_else(|message| fail(place, message))?);
                return Ok(());
            }
            ".unreq" => {
                self.symbols.remove(rest);
                self.first_values.remove(rest);
                return Ok(());
            }
            ".purgem" => {
                self.macros.remove(&rest.to_lowercase());
                return Ok(());
            }
            ".include" => return self.include(unquote(rest), place, depth),
            ".error" | ".err" | ".abort" => return fail(place, format!("the source stops here: `{}`", statement.text)),
            ".altmacro" => return fail(place, "`.altmacro` is not supported"),
            ".end" => {
                self.ended = true;
                return Ok(());
            }
            ".text" | ".data" | ".bss" | ".section" | ".pushsection" | ".popsection" | ".previous" | ".subsection" => {
                self.change_section(name, rest, place)?;
                let (name, text) = self.sections[0].clone();
                self.items.push((Item::Section(name), Statement { text, ..statement.clone() }));
                return Ok(());
            }
            _ if let Some(found) = self.macros.get(name).cloned() => {
                let values = found.bind(rest).or_else(|message| fail(place, message))?;
                return self.instance(&found.body, &values, statement.via.or(Some(place)), depth).map(|_| ());
            }
            ".word" | ".long" | ".int" | ".4byte" => Item::Words(4, self.operands(rest, place)?),
            ".quad" | ".dword" | ".8byte" => Item::Words(8, self.operands(rest, place)?),
            // Bytes are often written in ways that operands are not, and seldom matter.
            ".byte" => self.operands(rest, place).map_or(Item::Bytes(None), |values| Item::Words(1, values)),
            ".short" | ".half" | ".hword" | ".2byte" => {
                self.operands(rest, place).map_or(Item::Bytes(None), |values| Item::Words(2, values))
            }
            _ if is_in(DATA) => Item::Bytes(self.length(name, rest, place)),
            _ if name.starts_with('.') && name.contains("align") => self.alignment(name, rest, place),
            _ if is_in(SILENT) || name.starts_with(".cfi_") => {
                if matches!(name, ".global" | ".globl" | ".weak") {
                    self.globals.extend(rest.split(',').map(|symbol| symbol.trim().to_owned()));
                }
                Item::Directive(name.to_owned())
            }
            // Any other directive may lay out code, so it is an instruction without a meaning.
            _ if name.starts_with('.') => Item::Instruction(name.to_owned(), Vec::new()),
            _ => Item::Instruction(name.to_owned(), self.operands(rest, place)?),
        };
        self.items.push((item, statement.clone()));
        Ok(())
    }

    /// A subsection is a section of its own here, so that code cannot be taken to run on into the wrong one.
    fn change_section(&mut self, directive: &str, operands: &str, place: Place) -> Result<()> {
        const SUBSECTION: &str = "; .subsection ";
        let whole = |text: &str| text.split(SUBSECTION).next().unwrap_or(text).to_owned();
        let mut parts: Vec<&str> = operands.split(',').map(str::trim).collect();
        if directive == ".pushsection" {
            self.pushed.push(self.sections.clone());
        }
        let (name, text, subsection) = match directive {
            ".popsection" => {
                self.sections = self.pushed.pop().unwrap_or_else(|| self.sections.clone());
                return Ok(());
            }
            ".previous" => {
                self.sections.swap(0, 1);
                return Ok(());
            }
            ".subsection" => (whole(&self.sections[0].0), whole(&self.sections[0].1), operands),
            ".pushsection" if parts.get(1).is_some_and(|part| !part.starts_with('"')) => {
                let subsection = parts.remove(1);
                (unquote(parts[0]).to_owned(), format!(".section {}", parts.join(", ")), subsection)
            }
            ".section" | ".pushsection" => (unquote(parts[0]).to_owned(), format!(".section {operands}"), ""),
            _ => (directive.to_owned(), directive.to_owned(), operands),
        };
        let number = if subsection.is_empty() { 0 } else { self.constant(subsection, place)? };
        let ending = if number == 0 { String::new() } else { format!("{SUBSECTION}{number}") };
        self.sections.swap(0, 1);
        self.sections[0] = (name + &ending, text + &ending);
        Ok(())
    }

    fn include(&mut self, name: &str, place: Place, depth: usize) -> Result<()> {
        let beside = Path::new(place.source.path()).parent().map(Path::to_owned);
        let paths = beside
            .into_iter()
            .chain(self.host.folders().iter().cloned())
            .map(|folder| folder.join(name).to_string_lossy().into_owned());
        let Some((text, path)) = paths.into_iter().find_map(|path| Some((self.host.read(&path)?, path))) else {
            return Err(Diagnostic::error(place, format!("cannot find `{name}`"))
                .hint("name its folder with -I")
                .into());
        };
        let statements = self.cut(&text, Source::file(&path))?;
        self.block(&statements, depth + 1).map(|_| ())
    }
}

fn numeric_name(number: &str, count: usize) -> String {
    format!(".Lnumeric{number}_{count}")
}

/// The value of a symbol in terms of those that have none. `fuel` ends a definition that goes round.
fn resolve(symbols: &FxHashMap<String, Expr>, name: &str, fuel: &mut usize) -> Option<Expr> {
    let mut value = symbols.get(name)?.clone();
    *fuel = fuel.checked_sub(1)?;
    value.substitute(&mut |name| resolve(symbols, name, fuel));
    Some(value.constant().map_or(value, Expr::Number))
}

/// The statements up to the one that closes a `.macro` or a repeat.
fn body<'a>(statements: &'a [Statement], opening: &str, place: Place) -> Result<&'a [Statement]> {
    let (opens, closes): (&[&str], _) =
        if opening == ".macro" { (&[".macro"], ".endm") } else { (&[".rept", ".irp", ".irpc"], ".endr") };
    let mut depth = 1;
    let end = statements.iter().position(|statement| {
        let name = operation(&statement.text).0;
        depth += i32::from(opens.contains(&name.as_str())) - i32::from(name == closes);
        depth == 0
    });
    match end {
        Some(end) if first_label(&statements[end].text).is_some() => {
            fail(statements[end].place, format!("put this `{closes}` on a line of its own"))
        }
        Some(end) => Ok(&statements[..end]),
        None => fail(place, format!("this `{opening}` has no `{closes}`")),
    }
}
