//! Seeded small programs about what a name, a call or a first use means: inheritance, initializers, overloads,
//! narrowing, enums and records. Each has a method `value` that gives an `int`.

use fastrand::Rng;

const NARROW: [&str; 5] = ["byte", "short", "char", "int", "long"];
const PARAMETERS: [&str; 12] =
    ["byte", "short", "char", "int", "long", "double", "Integer", "Long", "Object", "Number", "int...", "long..."];

pub struct Program {
    /// The members of its class, on one line.
    pub members: String,
    /// Statements that end by giving `r` its value.
    pub body: String,
}

struct Writer {
    random: Rng,
    members: Vec<String>,
    body: Vec<String>,
    /// Expressions that add up to the result.
    terms: Vec<String>,
}

impl Writer {
    fn pick(&mut self, words: &[&str]) -> String {
        words[self.random.usize(..words.len())].to_owned()
    }

    fn maybe(&mut self, text: String) -> String {
        if self.random.bool() { text } else { String::new() }
    }

    fn small(&mut self) -> i32 {
        self.random.i32(1..100)
    }

    /// `template`, with a small number for each `#`, and each part between `«` and `»` perhaps left out.
    fn fill(&mut self, template: &str) -> String {
        let mut text = String::new();
        for (index, part) in template.split(['«', '»']).enumerate() {
            let numbered: String =
                part.chars().map(|c| if c == '#' { self.small().to_string() } else { c.to_string() }).collect();
            text += &if index % 2 == 1 { self.maybe(numbered) } else { numbered };
        }
        text
    }

    fn member(&mut self, template: &str) {
        let member = self.fill(template);
        self.members.push(member);
    }

    fn statement(&mut self, template: &str) {
        let statement = self.fill(template);
        self.body.push(statement);
    }

    fn terms(&mut self, count: usize, choices: &[&str]) {
        for _ in 0..count {
            let choice = self.pick(choices);
            let term = self.fill(&choice);
            self.terms.push(term);
        }
    }

    fn number(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.pick(&["b", "s", "c", "i", "l", "1", "100", "200", "'a'", "K", "70000"]);
        };
        let left = self.number(depth);
        let right = self.number(0);
        match self.random.u32(..6) {
            0 | 1 => format!("({} ? {left} : {right})", self.pick(&["yes", "!yes"])),
            2 => format!("(({}) {left})", self.pick(&NARROW)),
            3 => format!("({left} {} {right})", self.pick(&["+", "-", "*", "&", "^", "<<", ">>", ">>>"])),
            4 => format!("({}{left})", self.pick(&["-", "+", "~"])),
            _ => left,
        }
    }

    fn narrowing(&mut self) {
        for name in ["u", "v"] {
            let value = self.number(2);
            let op = self.pick(&["+=", "-=", "*=", ">>>=", "<<=", "^="]);
            let other = self.number(1);
            self.statement(&format!("var {name} = {value}; {name} {op} {other}; «{name}++;»"));
            self.terms.push(format!("(int) {name}"));
        }
    }

    fn overloads(&mut self) {
        let mut types = PARAMETERS.to_vec();
        self.random.shuffle(&mut types);
        // `Object` takes every argument in the second phase, so that no call is ambiguous among the variable arities.
        types.retain(|ty| *ty != "Object");
        let mut declare = |types: &[&str], access: &[&str]| -> String {
            types
                .iter()
                .map(|ty| format!("{} static int pick({ty} x) {{ return {}; }} ", self.pick(access), self.small()))
                .collect()
        };
        let inherited = declare(&types[..3], &["", "private", "protected"]) + &declare(&["Object"], &[""]);
        let own = declare(&types[3..6], &["", "private"]);
        self.member(&format!("static class Up {{ {inherited} }} static class Down extends Up {{ {own} }}"));
        for _ in 0..2 {
            let argument = self.number(2);
            let class = self.pick(&["Up", "Down", "Down"]);
            self.terms.push(format!("{class}.pick({argument})"));
        }
    }

    fn inheritance(&mut self) {
        self.member("static int n() { return #; } static final int F = #;");
        self.member("interface I { int C = #; default int m() { return C; } } interface J extends I { «default int m() { return #; }» }");
        self.member(
            "static class A { int f = #; «static final int F = #;» int seen; A() { «seen = v();» } int v() { return f; } \
             «public int m() { return # + f; }» «private int n() { return #; }» static int s() { return #; } private int p() { return #; } \
             int q() { return p() + v(); } }",
        );
        self.member(
            "static class B extends A implements I { «int f = #;» «{ f += #; }» B() { this(#); «f++;» } B(int k) { «f += k;» } \
             «int v() { return f + super.v(); }» «static int s() { return #; }» «int p() { return #; }» int w() { return F + s() + n(); } }",
        );
        self.member("static class C extends B implements J { «final int g = #;» «int v() { return # - f; }» «public int m() { return super.m() + 1; }» }");
        let class = self.pick(&["B", "C"]);
        self.statement(&format!("B o = new {class}(); A up = o; I face = o; «o.f = #;» «up.f += #;»"));
        let choices = [
            "o.f",
            "up.f",
            "o.seen",
            "up.v()",
            "o.q()",
            "o.w()",
            "face.m()",
            "up.s()",
            "B.s()",
            "((A) o).f",
            "(up instanceof C ? # : 0)",
            "(up instanceof J j ? j.m() : #)",
            "new A() { «int v() { return #; }» }.q()",
        ];
        self.terms(3, &choices);
    }

    fn initializers(&mut self) {
        self.member("static int count; static int twice(int x) { «count++;» return 2 * x; }");
        self.member("static class P { static final int EARLY = «late() +» #; static final int LATE = twice(#); static int late() { return LATE; } }");
        self.member("static class Q { static final int X; static final int CONSTANT = #; static int y = #; static { X = y «+ P.LATE»; «count += 5;» } }");
        self.member("static class R { int a = «later() +» #; int z = #; final int k = #; { «a += k;» } int later() { return z + k; } }");
        self.statement("count = #;");
        self.terms(
            2,
            &[
                "P.EARLY",
                "P.LATE",
                "Q.X",
                "Q.CONSTANT",
                "new R().a",
                "new R().later()",
                "Q.CONSTANT + count",
                "twice(#) + count",
            ],
        );
        if self.random.u32(..4) == 0 {
            self.terms(1, &["count", "Q.y"]);
        }
    }

    fn enums(&mut self) {
        self.member("static int ordinal() { return #; }");
        self.member(
            "enum E { X(#), Y(#) «{ int act() { return super.act() + #; } }», Z(#); final int w; E(int w) { this.w = w «+ ordinal()»; } \
             int act() { return w «+ ordinal()»; } }",
        );
        let constant = self.pick(&["E.X", "E.Y", "E.Z", "E.values()[1]", "(yes ? E.Z : E.X)"]);
        self.statement(&format!("E e = {constant};"));
        self.terms(
            2,
            &[
                "e.w",
                "e.act()",
                "e.ordinal()",
                "E.values().length",
                "(switch (e) { case X -> #; case Y -> #; default -> e.w; })",
                "(e == E.Y ? # : 0)",
            ],
        );
    }

    fn records(&mut self) {
        self.member("static int left() { return #; }");
        self.member(
            "record T(int left, byte right) { «T { if (left > 50) left -= #; right *= 3; }» T(int both) { this(both, (byte) (both * #)); } \
             «public byte right() { return (byte) (right + #); }» int sum() { return left() + right; } }",
        );
        let made = self.pick(&["new T(#)", "new T(#, b)", "new T(s, (byte) #)"]);
        self.statement(&format!("T t = {made};"));
        self.terms(2, &["t.left()", "t.right()", "t.sum()", "t.right", "new T(t.left()).sum()"]);
    }
}

pub fn program(seed: u64) -> Program {
    let mut writer = Writer { random: Rng::with_seed(seed), members: Vec::new(), body: Vec::new(), terms: Vec::new() };
    writer.statement("byte b = (byte) (# * 3); short s = (short) (# * 999); char c = (char) (# * 700); int i = -#; long l = #L << 31;");
    writer.statement("boolean yes = # > 50; final int K = # «* 3»;");
    let mut themes = [
        Writer::narrowing,
        Writer::overloads,
        Writer::inheritance,
        Writer::initializers,
        Writer::enums,
        Writer::records,
    ];
    writer.random.shuffle(&mut themes);
    themes[..2].iter().for_each(|theme| theme(&mut writer));
    let sum = writer
        .terms
        .iter()
        .enumerate()
        .map(|(index, term)| format!("{} * ({term})", 2 * index + 1))
        .collect::<Vec<_>>()
        .join(" + ");
    Program { members: writer.members.join(" "), body: format!("{} int r = {sum};", writer.body.join(" ")) }
}
