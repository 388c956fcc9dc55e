//! C on its way through the cross compiler: made ready for it, and what comes back given its places.

mod inline;
mod output;
mod tokens;

use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::tokens::{Kind, Token};
use super::Passage;
use super::lines::is_tag;
use super::vendor::Syntax;
use crate::diagnostic::{Place, Result, Source, fail};

/// What stands before a line of inline assembler, with the index of its place and `*/` after it.
const MARK: &str = "/*place ";

/// Preprocessed C that GCC can compile.
#[derive(Default)]
pub(crate) struct Prepared {
    pub(crate) text: String,
    /// Where each marked line of inline assembler was written.
    places: Vec<Place>,
    /// The functions that Arm Compiler 5 would give to armasm, with line markers.
    embedded: String,
    /// The tags, with line markers.
    tags: String,
    /// The names of registers that the C in scope uses for itself, each with the least depth of braces at which it does.
    variables: FxHashMap<String, usize>,
    depth: usize,
}

/// Whether C holds a function that is all armasm, as `__asm void f(void) { ... }`.
pub(crate) fn has_embedded_assembler(text: &str) -> bool {
    text.lines().any(|line| {
        let rest =
            line.trim_start().trim_start_matches("static ").strip_prefix("__asm ").unwrap_or_default().trim_start();
        rest.starts_with(char::is_alphabetic) && rest.contains('(') && !rest.starts_with("volatile")
    })
}

fn is_asm(token: &Token<'_>) -> bool {
    token.kind == Kind::Word && matches!(token.text, "asm" | "__asm" | "__asm__")
}

fn is_register(word: &str) -> bool {
    word.strip_prefix(['r', 'R']).is_some_and(|number| number.parse::<u8>().is_ok_and(|number| number <= 12))
}

fn marker(place: Place) -> String {
    format!("# {} \"{}\"", place.line, place.source.path().replace('\\', "\\\\").replace('"', "\\\""))
}

/// The index of the brace that closes the one at `open`.
fn closing(tokens: &[Token<'_>], open: usize) -> Result<usize> {
    let mut depth = 0;
    let length = tokens[open..].iter().position(|token| {
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        depth == 0
    });
    length.map_or_else(|| fail(tokens[open].place, "this `{` is not closed"), |length| Ok(open + length))
}

impl Prepared {
    /// Marks each line of inline assembler with its place, and takes out what only Arm Compiler 5 can read.
    pub(crate) fn new(preprocessed: &str, source: Source) -> Result<Self> {
        let tokens = tokens::of(preprocessed, source);
        let mut prepared = Self::default();
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            at = if is_asm(token) {
                prepared.assembler(&tokens, at)?
            } else if is_tag(token.text) {
                _ = write!(prepared.tags, "{}\n{}", marker(token.place), token.text);
                prepared.text.push('\n');
                at + 1
            } else {
                prepared.follow_scope(token.text);
                prepared.text += token.text;
                at + 1
            };
        }
        Ok(prepared)
    }

    fn follow_scope(&mut self, token: &str) {
        match token {
            "{" => self.depth += 1,
            "}" => {
                self.depth = self.depth.saturating_sub(1);
                self.variables.retain(|_, depth| *depth <= self.depth);
            }
            name if is_register(name) => _ = self.variables.entry(name.to_owned()).or_insert(self.depth),
            _ => {}
        }
    }

    /// Takes in what starts with the `asm` at `start`, and gives the index after it.
    fn assembler(&mut self, tokens: &[Token<'_>], start: usize) -> Result<usize> {
        let is_qualifier = |token: &Token<'_>| {
            token.is_blank() || matches!(token.text.trim_matches('_'), "volatile" | "inline" | "goto")
        };
        let next = (start + 1..tokens.len()).find(|at| !is_qualifier(&tokens[*at])).unwrap_or(start);
        let end = (next..tokens.len()).find(|at| matches!(tokens[*at].text, "{" | ";")).unwrap_or(start);
        match (tokens[next].text, tokens[end].text) {
            ("(", _) => Ok(self.template(tokens, start, next)),
            ("{", _) => self.block(tokens, next),
            (_, "{") => self.function(tokens, start, end),
            // A declaration of such a function is that of any other.
            _ => Ok(start + 1),
        }
    }

    fn template(&mut self, tokens: &[Token<'_>], start: usize, open: usize) -> usize {
        // After a declarator, `asm("name")` names a register or a symbol.
        let before = tokens[..start].iter().rfind(|token| !token.is_blank());
        let is_statement = open > start + 1 && tokens[start + 1..open].iter().any(|token| !token.is_blank())
            || before.is_none_or(|token| matches!(token.text, ";" | "{" | "}" | ":" | "else" | "do"));
        self.text.extend(tokens[start..=open].iter().map(|token| token.text));
        let literals = tokens[open + 1..].iter().take_while(|token| token.is_blank() || token.kind == Kind::String);
        let mut starts_line = is_statement;
        let mut end = open + 1;
        for token in literals {
            if token.kind == Kind::String {
                if starts_line {
                    _ = write!(self.text, "\"{MARK}{}*/\" ", self.places.len());
                    self.places.push(token.place);
                }
                let content = token.text.trim_end_matches(['"', ' ', '\t']).trim_end_matches("\\t");
                starts_line = is_statement && content.ends_with("\\n") || starts_line && content.is_empty();
            }
            self.text += token.text;
            end += 1;
        }
        end
    }

    /// Keeps the lines of what is taken out, so that those after it keep their numbers.
    fn keep_lines(&mut self, tokens: &[Token<'_>]) {
        self.text.extend(tokens.iter().filter(|token| token.is_blank()).map(|token| token.text));
    }

    /// `__asm void name(...) { armasm }`, which leaves its declaration behind.
    fn function(&mut self, tokens: &[Token<'_>], start: usize, open: usize) -> Result<usize> {
        let close = closing(tokens, open)?;
        let head = &tokens[start + 1..open];
        let Some(name) = head.iter().take_while(|token| token.text != "(").filter(|token| !token.is_blank()).last()
        else {
            return fail(tokens[start].place, "this function has no name");
        };
        let opening =
            [format!(" AREA |.text.{}|, CODE", name.text), format!(" EXPORT {}", name.text), name.text.to_owned()];
        opening.iter().for_each(|line| _ = writeln!(self.embedded, "{}\n{line}", marker(name.place)));
        for (place, line) in lines(&tokens[open + 1..close]) {
            let words = line.trim().trim_end_matches(';');
            let is_label = !line.starts_with(char::is_whitespace) || words.ends_with(':');
            let line = words.replace("__cpp", "");
            _ = writeln!(self.embedded, "{}\n{}{line}", marker(place), if is_label { "" } else { " " });
        }
        self.text.extend(head.iter().map(|token| token.text));
        self.text.push(';');
        self.keep_lines(&tokens[open..close]);
        Ok(close + 1)
    }

    /// `__asm { ... }` in a C function. What is not rewritten stays for GCC to refuse.
    fn block(&mut self, tokens: &[Token<'_>], open: usize) -> Result<usize> {
        let close = closing(tokens, open)?;
        let body = &tokens[open + 1..close];
        self.text.push('{');
        // There, the name of a register is a variable that needs no declaration.
        let undeclared =
            body.iter().map(|token| token.text).filter(|it| is_register(it) && !self.variables.contains_key(*it));
        undeclared.unique().for_each(|name| _ = write!(self.text, "unsigned long {name};"));
        for (place, line) in lines(body) {
            for statement in line.split(';').map(str::trim).filter(|statement| !statement.is_empty()) {
                self.text += &inline::rewrite(statement, &format!("{MARK}{}*/", self.places.len()))
                    .unwrap_or_else(|| "__asm { }".to_owned());
                self.places.push(place);
            }
        }
        self.keep_lines(&tokens[open..close]);
        self.text.push('}');
        Ok(close + 1)
    }

    /// The tags and the functions that are all assembler, which need no compiler.
    pub(crate) fn uncompiled(&self) -> [Passage; 2] {
        [(&self.tags, Syntax::Gnu), (&self.embedded, Syntax::Armasm)]
            .map(|(text, syntax)| Passage { text: text.clone(), syntax })
    }

    /// What the compiler made of [`Self::text`], with each line at its place in the C.
    pub(crate) fn compiled(&self, output: &str, source: Source) -> Passage {
        Passage { text: output::with_places(output, &self.places, source), syntax: Syntax::Gnu }
    }
}

/// The lines that hold anything, each with its place.
fn lines(tokens: &[Token<'_>]) -> Vec<(Place, String)> {
    let line = |tokens: &[Token<'_>]| {
        let first = tokens.iter().find(|token| !token.is_blank())?;
        Some((first.place, tokens.iter().map(|token| token.text).collect()))
    };
    tokens.split(|token| token.kind == Kind::LineEnd).filter_map(line).collect()
}
