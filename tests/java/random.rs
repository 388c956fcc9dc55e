//! Seeded random methods over small integers.

use fastrand::Rng;

pub struct Generator {
    random: Rng,
    /// Adds what only the rewriting passes take: `try`, `throw`, recursion and lambdas.
    wild: bool,
    /// Allows values that overflow, which SPIN and NuSMV cannot hold.
    pub wide: bool,
    loops: Vec<usize>,
    count: usize,
}

impl Generator {
    pub fn new(seed: u64, wild: bool) -> Self {
        Self { random: Rng::with_seed(seed), wild, wide: false, loops: Vec::new(), count: 0 }
    }

    fn pick(&mut self, words: &[&str]) -> String {
        words[self.random.usize(..words.len())].to_owned()
    }

    fn number(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.pick(&["x", "y", "u", "v", "total", "1", "2", "3"]) };
        let left = self.number(depth);
        let right = self.number(depth.saturating_sub(1));
        match self.random.u32(..if self.wide { 16 } else { 12 }) {
            0..=3 => format!("({left} {} {right})", self.pick(&["+", "-", "+", "*"])),
            4 => format!("({left} {} {})", self.pick(&["/", "%"]), self.pick(&["2", "3", "-2", &right])),
            5 => format!("({left} {} {right})", self.pick(&["&", "|", "^"])),
            6 => format!("({left} {} 1)", self.pick(&[">>", "<<"])),
            7 => format!("({} ? {left} : -{right})", self.condition(depth)),
            8 => format!("a[{}]", self.pick(&["1", "y & 1", "u++ & 1", &left])),
            9 => format!("bump({left})"),
            10 => format!("Math.{}({left}, {right})", self.pick(&["min", "max"])),
            11 => self.pick(&["v++", "--u", "(u += 2)", &left]),
            12 => format!("({left} * {})", self.pick(&["1000003", "Integer.MAX_VALUE", "-65537"])),
            13 => format!("({left} {} {right})", self.pick(&["<<", ">>", ">>>"])),
            14 => format!("(({}) ({left} * 77))", self.pick(&["byte", "char", "short"])),
            _ => format!("(int) (((long) {left} * 3 + {right}) / 2)"),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let test = format!("{} {} {}", self.number(depth), self.pick(&["<", "<=", "==", "!=", ">"]), self.number(0));
        if depth > 0 && self.random.u32(..4) == 0 {
            format!("({test} {} !({}))", self.pick(&["&&", "||", "^"]), self.condition(depth - 1))
        } else {
            test
        }
    }

    fn block(&mut self, depth: u32) -> String {
        format!("{{\n{}}}", (0..self.random.u32(1..4)).map(|_| self.statement(depth) + "\n").collect::<String>())
    }

    fn statement(&mut self, depth: u32) -> String {
        let kind = self.random.u32(
            ..if depth == 0 {
                6
            } else if self.wild {
                14
            } else {
                11
            },
        );
        let inner = depth.saturating_sub(1);
        match kind {
            0..=2 => format!(
                "{} = {}{};",
                self.pick(&["u", "v", "x", "a[y & 1]"]),
                self.number(2),
                if self.wide { "" } else { " % 7" }
            ),
            3 if self.wild => format!("log.append({});", self.number(1)),
            3 => format!(
                "assert {} != {};",
                self.pick(&["u + v", "v - x", "total", "a[0] + u"]),
                self.random.i32(-3..14)
            ),
            4 | 5 => {
                let label = self.random.choice(self.loops.clone());
                let jumps = label.map_or(vec![], |label| {
                    vec![format!("break l{label}"), format!("continue l{label}"), "break".into(), "continue".into()]
                });
                let jump = self.random.choice([jumps, vec!["return u".into()]].concat()).unwrap();
                format!("if ({}) {jump};", self.condition(1))
            }
            6 => format!("if ({}) {} else {}", self.condition(1), self.block(inner), self.block(inner)),
            7 => format!(
                "switch ({}) {{\ncase 0: {}\ncase 1: u++; break;\ndefault: {}\n}}",
                self.number(1),
                self.block(inner),
                self.block(inner)
            ),
            8..=10 => {
                self.count += 1;
                let n = self.count;
                self.loops.push(n);
                let body = self.block(inner);
                self.loops.pop();
                match self.random.u32(..5) {
                    0 => format!("int i{n} = 0;\nl{n}: while (i{n}++ < y) {body}"),
                    1 => format!("int i{n} = 0;\nl{n}: do {body} while (++i{n} < 2);"),
                    2 => format!("l{n}: for (int e{n} : a) {{\nv = e{n};\n{body}\n}}"),
                    3 => format!("l{n}: for (int i{n} = 0; ; i{n}++) {{\nif (i{n} > y) break;\n{body}\n}}"),
                    _ => format!("l{n}: for (int i{n} = 0; i{n} < 2; i{n}++) {body}"),
                }
            }
            11 => format!("try {} finally {}", self.block(inner), self.block(inner)),
            12 => {
                self.count += 1;
                let n = self.count;
                format!(
                    "try {{\n{}\nif (u == 1) throw new java.io.IOException();\n}} catch (java.io.IOException | RuntimeException t{n}) {}",
                    self.block(inner),
                    self.block(inner)
                )
            }
            _ => {
                "if (y > 0 && log.length() < 50) u += ((java.util.function.IntSupplier) () -> m0(1, y - 1)).getAsInt();"
                    .to_owned()
            }
        }
    }

    /// A class `Random` with the methods `m0`, `m1`, ... of `x` and `y`. Its `main` prints, for each method and each
    /// input in -2..3 and 0..2, the method and then its result or the line at which it threw.
    pub fn class(&mut self, methods: usize) -> String {
        let depth = if self.wild { 3 } else { 2 };
        let mut method = |number: usize| {
            format!(
                "static int m{number}(int x, int y) {{\nint u = 0, v = 1;\nint[] a = {{x, 2}};\n{}\n{}\nassert u + v != 5;\nreturn u + v;\n}}\n",
                self.block(depth),
                self.block(depth)
            )
        };
        let all: String = (0..methods).map(&mut method).collect();
        let failure =
            if self.wild { "t.getClass() + \" \" + log" } else { "\"line \" + t.getStackTrace()[0].getLineNumber()" };
        format!(
            "public class Random {{\nstatic int total;\nstatic StringBuilder log;\nstatic int bump(int by) {{ total = (total + by) % 5; return total; }}\n{all}\
             public static void main(String[] arguments) throws Exception {{\n\
             for (int m = 0; m < {methods}; m++) for (int x = -2; x <= 3; x++) for (int y = 0; y <= 2; y++) {{\n\
             total = 0; log = new StringBuilder();\n\
             try {{ System.out.println(m + \" \" + Random.class.getDeclaredMethod(\"m\" + m, int.class, int.class).invoke(null, x, y) + \" \" + log); }}\n\
             catch (java.lang.reflect.InvocationTargetException e) {{ Throwable t = e.getCause(); System.out.println(m + \" \" + {failure}); }}\n\
             }} }} }}\n"
        )
    }
}
