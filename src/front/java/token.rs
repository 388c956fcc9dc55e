//! The tokens of Java 25 and JML, as logos recognises them.

use logos::{Lexer, Logos};

/// What a token is. The kinds with no pattern are given by `retag`.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\x0C\r\n]+")]
pub(crate) enum Kind {
    #[regex(r"[a-zA-Z_$\p{L}\p{Nl}\p{Sc}\p{Pc}][a-zA-Z0-9_$\p{L}\p{Nl}\p{Sc}\p{Pc}\p{Nd}\p{Mn}\p{Mc}\p{Cf}]*")]
    Ident,
    #[regex(r"(0|[1-9]([0-9_]*[0-9])?|0[0-7_]*[0-7])[lL]?")]
    #[regex(r"0[xX][0-9a-fA-F]([0-9a-fA-F_]*[0-9a-fA-F])?[lL]?")]
    #[regex(r"0[bB][01]([01_]*[01])?[lL]?")]
    Integer,
    #[regex(r"[0-9][0-9_]*\.([0-9][0-9_]*)?([eE][+-]?[0-9][0-9_]*)?[fFdD]?")]
    #[regex(r"\.[0-9][0-9_]*([eE][+-]?[0-9][0-9_]*)?[fFdD]?")]
    #[regex(r"[0-9][0-9_]*([eE][+-]?[0-9][0-9_]*[fFdD]?|[fFdD])")]
    #[regex(r"0[xX][0-9a-fA-F_]*(\.[0-9a-fA-F_]*)?[pP][+-]?[0-9][0-9_]*[fFdD]?")]
    Floating,
    #[regex(r#""([^"\\\r\n]|\\[btnfrs"'\\0-7])*""#)]
    String,
    #[token(r#"""""#, text_block)]
    TextBlock,
    #[regex(r#"'([^'\\\r\n]|\\[btnfrs"'\\]|\\[0-3]?[0-7][0-7]?)'"#)]
    Char,
    #[token("true")]
    #[token("false")]
    Boolean,
    #[token("//", line_comment)]
    LineComment,
    #[token("/*", block_comment)]
    BlockComment,
    #[token("boolean")]
    #[token("byte")]
    #[token("char")]
    #[token("double")]
    #[token("float")]
    #[token("int")]
    #[token("long")]
    #[token("short")]
    #[token("void")]
    Primitive,
    #[token("const")]
    #[token("goto")]
    Reserved,
    #[token("abstract")]
    Abstract,
    #[token("assert")]
    Assert,
    #[token("break")]
    Break,
    #[token("case")]
    Case,
    #[token("catch")]
    Catch,
    #[token("class")]
    Class,
    #[token("continue")]
    Continue,
    #[token("default")]
    Default,
    #[token("do")]
    Do,
    #[token("else")]
    Else,
    #[token("enum")]
    Enum,
    #[token("extends")]
    Extends,
    #[token("final")]
    Final,
    #[token("finally")]
    Finally,
    #[token("for")]
    For,
    #[token("if")]
    If,
    #[token("implements")]
    Implements,
    #[token("import")]
    Import,
    #[token("instanceof")]
    Instanceof,
    #[token("interface")]
    Interface,
    #[token("native")]
    Native,
    #[token("new")]
    New,
    #[token("null")]
    Null,
    #[token("package")]
    Package,
    #[token("private")]
    Private,
    #[token("protected")]
    Protected,
    #[token("public")]
    Public,
    #[token("return")]
    Return,
    #[token("static")]
    Static,
    #[token("strictfp")]
    Strictfp,
    #[token("super")]
    Super,
    #[token("switch")]
    Switch,
    #[token("synchronized")]
    Synchronized,
    #[token("this")]
    This,
    #[token("throw")]
    Throw,
    #[token("throws")]
    Throws,
    #[token("transient")]
    Transient,
    #[token("try")]
    Try,
    #[token("volatile")]
    Volatile,
    #[token("while")]
    While,
    #[token("(")]
    LParen,
    #[token(")")]
    RParen,
    #[token("{")]
    LBrace,
    #[token("}")]
    RBrace,
    #[token("[")]
    LBracket,
    #[token("]")]
    RBracket,
    #[token(";")]
    Semicolon,
    #[token(",")]
    Comma,
    #[token(".")]
    Dot,
    #[token("...")]
    Ellipsis,
    #[token("@")]
    At,
    #[token("::")]
    Colons,
    #[token(":")]
    Colon,
    #[token("?")]
    Question,
    #[token("->")]
    Arrow,
    #[token("=")]
    Assign,
    #[token("+=")]
    #[token("-=")]
    #[token("*=")]
    #[token("/=")]
    #[token("%=")]
    #[token("&=")]
    #[token("|=")]
    #[token("^=")]
    #[token("<<=")]
    #[token(">>=")]
    #[token(">>>=")]
    CompoundAssign,
    #[token("||")]
    OrOr,
    #[token("&&")]
    AndAnd,
    #[token("|")]
    Or,
    #[token("^")]
    Xor,
    #[token("&")]
    And,
    #[token("==")]
    #[token("!=")]
    Equality,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token("<=")]
    #[token(">=")]
    OrEqual,
    #[token("<<")]
    ShiftLeft,
    #[token("+")]
    #[token("-")]
    Sign,
    #[token("*")]
    Star,
    #[token("/")]
    #[token("%")]
    Divide,
    #[token("++")]
    #[token("--")]
    Step,
    #[token("!")]
    #[token("~")]
    Not,
    #[token("==>")]
    Implies,
    #[token("<==")]
    Follows,
    #[token("<==>")]
    #[token("<=!=>")]
    Equivalent,
    #[token("\\old")]
    Old,
    #[token("\\result")]
    Result,
    #[token("\\forall")]
    #[token("\\exists")]
    #[token("\\sum")]
    #[token("\\product")]
    #[token("\\max")]
    #[token("\\min")]
    #[token("\\num_of")]
    Quantifier,
    /// Any other word after a backslash, such as `\nothing` or `\bigint`.
    #[regex(r"\\[a-zA-Z_]+")]
    JmlWord,
    /// `_` as a whole component of a record pattern.
    Unnamed,
    /// A `>` that touches the next `>`: half of a shift, or the end of type arguments.
    GreaterJoined,
    /// `[` and `]` with nothing between.
    Brackets,
    /// `@interface`.
    AtInterface,
    /// The `(` of a cast.
    CastParen,
    /// The `(` of a lambda's parameters.
    LambdaParen,
    /// The `->` after a switch label.
    CaseArrow,
    /// `default` as a switch label, not a modifier.
    DefaultLabel,
    /// `switch` at the start of a statement.
    SwitchStatement,
    /// `synchronized` as a statement, not a modifier.
    SynchronizedStatement,
    Record,
    Sealed,
    NonSealed,
    Permits,
    Yield,
    When,
    Open,
    Module,
    Transitive,
    /// `requires`, `exports`, `opens`, `uses` or `provides` in a module.
    Directive,
    /// `to` or `with` in a module.
    Recipients,
    /// No text: a declaration follows.
    DeclarationAhead,
    /// No text: a type follows, where an expression could.
    TypeAhead,
    /// No text: a pattern follows.
    PatternAhead,
    /// No text: the input is one JML expression.
    JmlAhead,
    /// Past the last token.
    End,
}

fn line_comment(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder();
    let line = &rest[..rest.find('\n').unwrap_or(rest.len())];
    lexer.bump(line.find('\r').unwrap_or(line.len()));
}

fn block_comment(lexer: &mut Lexer<Kind>) -> bool {
    // Slashes are far rarer than stars in a comment.
    let rest = lexer.remainder();
    let end = rest.match_indices('/').find(|&(at, _)| rest[..at].ends_with('*'));
    end.inspect(|&(at, _)| lexer.bump(at + 1)).is_some()
}

fn text_block(lexer: &mut Lexer<Kind>) -> bool {
    let rest = lexer.remainder();
    if !rest.trim_start_matches([' ', '\t', '\x0C']).starts_with(['\r', '\n']) {
        return false;
    }
    let bytes = rest.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        if bytes[at..].starts_with(b"\"\"\"") {
            lexer.bump(at + 3);
            return true;
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    false
}
