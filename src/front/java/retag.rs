//! Settles, by looking ahead, what keeps Java from being LR(1): casts, lambdas, generics, patterns and contextual words.

use super::Language;
use super::lexer::{SyntaxError, Text, Token};
use super::token::Kind::{self, *};

/// Type arguments nested deeper than this are taken for comparisons, which keeps a chain of `<` linear.
const MAX_TYPE_DEPTH: usize = 255;

/// Gives `tokens` their final kinds, fusing some and inserting markers that have no text.
pub(crate) fn retag(
    text: &Text,
    tokens: Vec<Token>,
    language: Language,
) -> std::result::Result<Vec<Token>, SyntaxError> {
    let jml = language == Language::JmlExpression;
    let mut tokens = fuse(text, if jml { super::jml::enclose_quantifiers(tokens) } else { tokens });
    if language == Language::Java {
        let is_jml =
            |token: &&Token| matches!(token.kind, Implies | Follows | Equivalent | Old | Result | Quantifier | JmlWord);
        if let Some(token) = tokens.iter().find(is_jml) {
            return Err(SyntaxError::at(
                token,
                format!("`{}` is JML: it belongs in a `//@` comment", text.word(token)),
            ));
        }
    } else {
        for token in tokens.iter_mut().filter(|token| token.kind == JmlWord) {
            token.kind = if text.word(token) == "\\bigint" { Primitive } else { Ident };
        }
    }
    let mut runs = tokens.chunk_by(|one, next| one.kind == GreaterJoined && next.kind == GreaterJoined);
    if let Some(run) = runs.find(|run| run.len() >= MAX_TYPE_DEPTH) {
        return Err(SyntaxError::at(&run[0], format!("type arguments nest past the limit of {MAX_TYPE_DEPTH}")));
    }
    let mut retagger = Retagger {
        text,
        mates: mates(&tokens),
        output: Vec::with_capacity(tokens.len() + tokens.len() / 16),
        tokens,
        frame: Frame::new(if jml { Bracket::Other } else { Bracket::Block }),
        outer: Vec::new(),
        jml,
        statement_start: false,
        type_end: 0,
    };
    for at in 0..retagger.tokens.len() {
        if jml && at == 0 {
            retagger.mark(at, JmlAhead);
        }
        retagger.step(at);
    }
    Ok(retagger.output)
}

/// Joins `[ ]`, `@ interface` and `non - sealed`, and notes each `>` that touches another.
fn fuse(text: &Text, mut tokens: Vec<Token>) -> Vec<Token> {
    let mut read = 0;
    let mut written = 0;
    while read < tokens.len() {
        let mut token = tokens[read];
        let (kind, length) = match (token.kind, &tokens[read + 1..]) {
            (LBracket, [next, ..]) if next.kind == RBracket => (Brackets, 2),
            (At, [next, ..]) if next.kind == Interface => (AtInterface, 2),
            (Greater, [next, ..]) if next.kind == Greater && next.from == token.to => (GreaterJoined, 1),
            (Ident, [minus, sealed, next, ..])
                if minus.kind == Sign
                    && continues_modifiers(next.kind)
                    && text.written(token.from..sealed.to) == "non-sealed" =>
            {
                (NonSealed, 3)
            }
            (kind, _) => (kind, 1),
        };
        read += length;
        (token.kind, token.to, token.end) = (kind, tokens[read - 1].to, tokens[read - 1].end);
        tokens[written] = token;
        written += 1;
    }
    tokens.truncate(written);
    tokens
}

fn continues_modifiers(kind: Kind) -> bool {
    matches!(kind, Class | Interface | Abstract | Static | Public | Protected | Private | Strictfp | Final | At)
}

/// For each `(`, the index of its `)`, or the number of tokens if it has none.
fn mates(tokens: &[Token]) -> Vec<u32> {
    let mut mates = vec![tokens.len() as u32; tokens.len()];
    let mut open = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if token.kind == LParen {
            open.push(at);
        } else if token.kind == RParen
            && let Some(left) = open.pop()
        {
            mates[left] = at as u32;
        }
    }
    mates
}

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    /// Braces around statements or members, or the file itself.
    Block,
    ArrayInitializer,
    ModuleBody,
    /// The parentheses of `if`, `while` or `for`, which a statement follows.
    Header,
    Other,
}

/// What is known inside one pair of brackets.
struct Frame {
    bracket: Bracket,
    /// How many `?` still wait for their `:`.
    conditionals: u32,
    in_switch_label: bool,
    /// The keyword of the declaration whose `{` is still to come.
    declaring: Option<Kind>,
}

impl Frame {
    fn new(bracket: Bracket) -> Self {
        Frame { bracket, conditionals: 0, in_switch_label: false, declaring: None }
    }
}

struct Retagger<'a> {
    text: &'a Text<'a>,
    tokens: Vec<Token>,
    mates: Vec<u32>,
    output: Vec<Token>,
    frame: Frame,
    outer: Vec<Frame>,
    jml: bool,
    statement_start: bool,
    /// Tokens before this index lie in a type that is already marked.
    type_end: usize,
}

impl Retagger<'_> {
    fn kind(&self, at: usize) -> Kind {
        self.tokens.get(at).map_or(End, |token| token.kind)
    }

    fn is_word(&self, at: usize, word: &str) -> bool {
        self.kind(at) == Ident && self.text.word(&self.tokens[at]) == word
    }

    fn after_parentheses(&self, at: usize) -> usize {
        self.mates[at] as usize + 1
    }

    fn mark(&mut self, at: usize, kind: Kind) {
        let token = self.tokens[at];
        self.output.push(Token { kind, to: token.from, end: token.start, ..token });
    }

    fn enter(&mut self, bracket: Bracket) {
        self.outer.push(std::mem::replace(&mut self.frame, Frame::new(bracket)));
    }

    fn step(&mut self, at: usize) {
        let previous = self.kind(at.wrapping_sub(1));
        let starts = std::mem::take(&mut self.statement_start) && !self.jml;
        let next = self.kind(at + 1);
        let mut kind = self.kind(at);
        match kind {
            Ident => kind = self.contextual(at, previous, starts),
            Switch if starts && self.frame.bracket != Bracket::Header => kind = SwitchStatement,
            Synchronized if next == LParen => kind = SynchronizedStatement,
            Default if matches!(next, Colon | Arrow) => (kind, self.frame.in_switch_label) = (DefaultLabel, true),
            Case => self.frame.in_switch_label = true,
            Arrow if self.frame.in_switch_label => (kind, self.frame.in_switch_label) = (CaseArrow, false),
            Class | Interface if previous != Dot => self.frame.declaring = Some(kind),
            Question if !self.is_wildcard(at) => self.frame.conditionals += 1,
            Colon if self.frame.conditionals > 0 => self.frame.conditionals -= 1,
            Colon => {
                self.frame.in_switch_label = false;
                self.statement_start = self.frame.bracket == Bracket::Block;
            }
            Semicolon | Else | Do => self.statement_start = true,
            LParen => {
                kind = self.parenthesis(at, previous);
                self.enter(if matches!(previous, If | While | For) { Bracket::Header } else { Bracket::Other });
                self.statement_start = matches!(previous, For | Try);
            }
            LBracket => self.enter(Bracket::Other),
            LBrace => {
                let bracket = self.brace(at, previous);
                self.enter(bracket);
                self.statement_start = bracket != Bracket::ArrayInitializer;
            }
            RParen | RBracket | RBrace => {
                self.statement_start = kind == RBrace || self.frame.bracket == Bracket::Header;
                if let Some(frame) = self.outer.pop() {
                    self.frame = frame;
                }
            }
            _ => {}
        }
        self.tokens[at].kind = kind;
        if at >= self.type_end
            && let Some(marker) = self.marker(at, previous, starts)
        {
            self.mark(at, marker);
        }
        self.output.push(self.tokens[at]);
    }

    fn is_wildcard(&self, at: usize) -> bool {
        match self.kind(at + 1) {
            Greater | GreaterJoined | Comma | Extends => true,
            Super => !matches!(self.kind(at + 2), Dot | Colons),
            _ => false,
        }
    }

    fn brace(&mut self, at: usize, previous: Kind) -> Bracket {
        if self.frame.declaring.take() == Some(Module) {
            return Bracket::ModuleBody;
        }
        let initializes = match previous {
            Assign | Comma | LParen | Default => true,
            // `int f()[] {` opens a body.
            Brackets => {
                self.tokens[..at].iter().rfind(|token| token.kind != Brackets).is_some_and(|token| token.kind != RParen)
            }
            _ => self.frame.bracket == Bracket::ArrayInitializer && previous == LBrace,
        };
        if initializes { Bracket::ArrayInitializer } else { Bracket::Block }
    }

    /// The kind of an identifier, which some neighbours turn into a keyword.
    fn contextual(&mut self, at: usize, previous: Kind, starts: bool) -> Kind {
        let next = self.kind(at + 1);
        let in_module = self.frame.bracket == Bracket::ModuleBody;
        let at_top = self.outer.is_empty() && self.frame.declaring.is_none() && previous != Dot;
        match self.text.word(&self.tokens[at]) {
            "record" if next == Ident && matches!(self.kind(at + 2), LParen | Less) => Record,
            "sealed" if continues_modifiers(next) => Sealed,
            "permits" if self.frame.declaring.is_some() && matches!(previous, Ident | Greater) => Permits,
            "yield" if starts && self.yields(at + 1) => Yield,
            "_" if at < self.type_end && matches!(previous, LParen | Comma) => Unnamed,
            "module" if previous == Import && next == Ident => Module,
            "open" if at_top && self.is_word(at + 1, "module") => Open,
            "module" if at_top && next == Ident && matches!(self.kind(at + 2), Dot | LBrace) => {
                self.frame.declaring = Some(Module);
                Module
            }
            "requires" | "exports" | "opens" | "uses" | "provides" if in_module && starts => Directive,
            "transitive" if in_module && matches!(previous, Directive | Static) && matches!(next, Ident | Static) => {
                Transitive
            }
            "to" | "with" if in_module && previous == Ident => Recipients,
            _ => Ident,
        }
    }

    /// Whether an operand starts at `at`, after a `yield` that could also be a name.
    fn yields(&self, at: usize) -> bool {
        match self.kind(at) {
            Step => !matches!(self.kind(at + 1), Semicolon | RParen | Comma),
            LParen => self.kind(at + 1) != RParen || self.kind(at + 2) == Arrow,
            kind => kind == Sign || starts_operand(kind),
        }
    }

    fn parenthesis(&self, at: usize, previous: Kind) -> Kind {
        let after = self.after_parentheses(at);
        if self.kind(after) == Arrow && !self.frame.in_switch_label {
            return LambdaParen;
        }
        if matches!(previous, Ident | If | While | For | Try | Catch | Switch | SwitchStatement | SynchronizedStatement)
        {
            return LParen;
        }
        let mut end = self.skip_type(at + 1);
        while let Some(and) = end.filter(|&end| self.kind(end) == And) {
            end = self.skip_type(and + 1);
        }
        // `(a) - b` subtracts, but `(int) - b` casts.
        let casts = end == Some(after - 1) && (self.kind(after - 2) == Primitive || starts_operand(self.kind(after)));
        if casts { CastParen } else { LParen }
    }

    /// The marker that the parser needs before the token at `at`, if any.
    fn marker(&mut self, at: usize, previous: Kind, starts: bool) -> Option<Kind> {
        let kind = self.kind(at);
        if previous == Instanceof || self.frame.in_switch_label && matches!(previous, Case | Comma) {
            let modifiers_end = self.skip_annotations(at);
            let end = self.skip_type(modifiers_end + usize::from(self.kind(modifiers_end) == Final))?;
            self.type_end = end;
            let after = match self.kind(end) {
                Ident => end + 1,
                LParen => self.after_parentheses(end),
                _ => return None,
            };
            self.type_end = after;
            if self.frame.in_switch_label && self.is_word(after, "when") {
                self.tokens[after].kind = When;
            }
            return Some(PatternAhead);
        }
        if matches!(kind, Class | Interface | Enum | Record) {
            return (starts && !self.outer.is_empty()).then_some(DeclarationAhead);
        }
        if !matches!(kind, Ident | Primitive)
            || matches!(previous, Dot | New)
            || self.frame.bracket == Bracket::ModuleBody
        {
            return None;
        }
        let end = self.skip_type(at)?;
        let plain_name = self.kind(end - 1) == Ident;
        let marker = match (self.kind(end), self.kind(end + 1)) {
            (Colons, _) | (Dot, Class) if !plain_name => TypeAhead,
            (next, _) if starts && !self.outer.is_empty() && (next == Ident || kind == Primitive) => DeclarationAhead,
            _ => return None,
        };
        self.type_end = end;
        Some(marker)
    }

    fn skip_annotations(&self, mut at: usize) -> usize {
        while self.kind(at) == At {
            at += 2;
            while self.kind(at) == Dot {
                at += 2;
            }
            if self.kind(at) == LParen {
                at = self.after_parentheses(at);
            }
        }
        at
    }

    /// Where the type that starts at `at` ends, if the tokens there can be one.
    fn skip_type(&self, at: usize) -> Option<usize> {
        let mut at = self.skip_annotations(at);
        match self.kind(at) {
            Primitive => at += 1,
            Ident => loop {
                at += 1;
                if self.kind(at) == Less {
                    at = self.skip_type_arguments(at)?;
                }
                let name = self.skip_annotations(at + 1);
                if self.kind(at) != Dot || self.kind(name) != Ident {
                    break;
                }
                at = name;
            },
            _ => return None,
        }
        while self.kind(self.skip_annotations(at)) == Brackets {
            at = self.skip_annotations(at) + 1;
        }
        Some(at)
    }

    fn skip_type_arguments(&self, mut at: usize) -> Option<usize> {
        let mut depth = 0;
        loop {
            match self.kind(at) {
                Less if depth < MAX_TYPE_DEPTH => depth += 1,
                Greater | GreaterJoined if depth == 1 => return Some(at + 1),
                Greater | GreaterJoined => depth -= 1,
                Ident | Dot | Comma | Question | Extends | Super | Brackets | Primitive => {}
                _ => return None,
            }
            at = self.skip_annotations(at + 1);
        }
    }
}

/// Whether a token can start an operand but cannot continue an expression.
fn starts_operand(kind: Kind) -> bool {
    matches!(
        kind,
        Ident
            | Integer
            | Floating
            | String
            | TextBlock
            | Char
            | Boolean
            | Null
            | LParen
            | Not
            | This
            | Super
            | New
            | Switch
            | Primitive
            | Old
            | Result
    )
}
