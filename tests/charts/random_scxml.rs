//! Makes random SCXML documents. Each block of content folds its number into `h`, so that any change of order shows.

use fastrand::Rng;
use itertools::Itertools;

pub const DATA: [&str; 5] = ["h", "n", "flag", "mode", "fuel"];
const OUTER: [&str; 5] = ["a", "b", "c", "a.x", "d"];
const INNER: [&str; 3] = ["i", "j", "t"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    State,
    Parallel,
    Final,
    History,
}

struct Drawn {
    source: usize,
    event: String,
    has_target: bool,
}

struct Maker {
    /// The transitions so far, in document order.
    drawn: Vec<Drawn>,
    rng: Rng,
    /// Each state's parent and kind. The first is the document.
    states: Vec<(usize, Kind)>,
    /// Small enough for every engine to search.
    is_small: bool,
}

impl Maker {
    fn pick<'t>(&mut self, choices: &[&'t str]) -> &'t str {
        choices[self.rng.usize(..choices.len())]
    }

    fn grow(&mut self, parent: usize, depth: usize) {
        let is_parallel = self.states[parent].1 == Kind::Parallel;
        for child in 0..self.rng.usize(2..4) {
            let has_room = depth > 0 && self.states.len() < if self.is_small { 6 } else { 24 };
            let kind = match self.rng.u8(..8) {
                0 | 1 if has_room => Kind::Parallel,
                2 | 3 if child > 0 && !is_parallel && (parent > 0 || self.rng.u8(..6) == 0) => Kind::Final,
                _ => Kind::State,
            };
            self.states.push((parent, kind));
            if kind == Kind::Parallel || (kind == Kind::State && has_room && (is_parallel || self.rng.bool())) {
                self.grow(self.states.len() - 1, depth - 1);
            }
        }
        for _ in 0..if parent > 0 { self.rng.usize(..5) / 2 } else { 0 } {
            self.states.push((parent, Kind::History));
        }
    }

    fn is_inside(&self, inner: usize, outer: usize) -> bool {
        inner > 0 && (self.states[inner].0 == outer || self.is_inside(self.states[inner].0, outer))
    }

    fn children(&self, parent: usize) -> Vec<usize> {
        (1..self.states.len()).filter(|&state| self.states[state].0 == parent).collect()
    }

    fn inside(&mut self, outer: usize, may_be_history: bool) -> Option<usize> {
        let fits =
            |&state: &usize| self.is_inside(state, outer) && (may_be_history || self.states[state].1 != Kind::History);
        let all = (1..self.states.len()).filter(fits).collect_vec();
        self.rng.choice(all)
    }

    /// One state, or one in each of some regions.
    fn targets(&mut self, outer: usize, may_be_history: bool) -> String {
        let state = self.inside(outer, may_be_history).unwrap();
        let regions = self.children(state).into_iter().filter(|&it| self.states[it].1 != Kind::History).collect_vec();
        if self.states[state].1 == Kind::Parallel && self.rng.bool() {
            return regions.into_iter().map(|it| format!("s{}", self.inside(it, false).unwrap_or(it))).join(" ");
        }
        format!("s{state}")
    }

    fn condition(&mut self) -> String {
        let tests =
            ["n &lt; 1", "n % 2 == 0", "flag", "!flag || n == 2", "mode === 'on'", "n", "flag == n", "h % 3 > 0"];
        if self.rng.u8(..3) == 0 {
            format!("In('s{}')", self.inside(0, false).unwrap())
        } else {
            self.pick(&tests).to_owned()
        }
    }

    fn statement(&mut self, depth: u8) -> String {
        let small =
            [("n", "(n + 1) % 3"), ("flag", "!flag"), ("mode", "flag ? 'on' : 'off'"), ("n", "Math.max(n - 1, 0)")];
        let large = [
            ("n", "Math.floor((n - h) / 7) % 5"),
            ("n", "(h &amp; 12) >> 2"),
            ("n", "(n ^ 5) % 4 + flag"),
            ("n", "n || -3"),
            ("n", "Math.round(n / -2) + Math.abs(~n % 2)"),
            ("flag", "n > 0 &amp;&amp; mode != ''"),
        ];
        let delays: &[&str] = if self.is_small { &["10ms", "20ms"] } else { &["10ms", "30ms", "1s", "70ms"] };
        match self.rng.u8(..12) {
            0 | 1 => format!("<raise event='{}'/>", self.pick(&INNER)),
            2 => format!("<send event='{}'/>", self.pick(&INNER)),
            3 if self.is_small => format!("<cancel sendid='x'/><send id='x' event='t' delay='{}'/>", self.pick(delays)),
            3 => format!("<send event='{}' delay='{}'/>", self.pick(&INNER), self.pick(delays)),
            // Qt cancels only the first of several with one id.
            4 if !self.is_small => {
                format!("<cancel sendid='x'/><send id='x' event='t' delay='{}'/>", self.pick(delays))
            }
            4 => "<cancel sendid='x'/>".to_owned(),
            5 | 6 if depth > 0 => {
                let (first, second) = (self.condition(), self.condition());
                let arms = [0; 3].map(|_| self.block(depth - 1));
                format!("<if cond=\"{first}\">{}<elseif cond=\"{second}\"/>{}<else/>{}</if>", arms[0], arms[1], arms[2])
            }
            _ => {
                let all = if self.is_small { small.to_vec() } else { [&small[..], &large].concat() };
                let (name, value) = all[self.rng.usize(..all.len())];
                format!("<assign location='{name}' expr=\"{value}\"/>")
            }
        }
    }

    fn block(&mut self, depth: u8) -> String {
        let mark = format!("<assign location='h' expr='(h * 31 + {}) % 1000003'/>", self.rng.u32(1..1000));
        let more = if self.rng.u8(..3) == 0 { self.statement(depth) } else { String::new() };
        if self.is_small { more } else { mark + &more }
    }

    fn depth(&self, state: usize) -> usize {
        if state == 0 { 0 } else { 1 + self.depth(self.states[state].0) }
    }

    /// Of transitions that are enabled together, SCXML takes first the one that the earliest innermost state found, and Qt
    /// the one with the deepest source. No document has two for which that differs.
    fn is_misordered_by_qt(&self, earlier: &Drawn, later: &Drawn) -> bool {
        let matches =
            |a: &str, b: &str| a.split(' ').cartesian_product(b.split(' ')).any(|(a, b)| a == "*" || b.starts_with(a));
        let share = earlier.event.is_empty() == later.event.is_empty()
            && (matches(&earlier.event, &later.event) || matches(&later.event, &earlier.event));
        let mut between = std::iter::successors(Some(self.states[later.source].0), |&state| Some(self.states[state].0));
        let is_parallel = |state: usize| self.states[state].1 == Kind::Parallel;
        share
            && if self.is_inside(later.source, earlier.source) {
                !(earlier.has_target && later.has_target)
                    && between.take_while_inclusive(|&state| state != earlier.source).any(is_parallel)
            } else {
                self.depth(later.source) > self.depth(earlier.source)
                    && between.find(|&outer| self.is_inside(earlier.source, outer)).is_some_and(is_parallel)
            }
    }

    /// What the machine takes by itself uses up fuel, so that every step settles.
    fn transition(&mut self, source: usize) -> String {
        let done = format!("done.state.s{}", self.inside(0, false).unwrap());
        let (event, is_outer) = match self.rng.u8(..12) {
            0 => (String::new(), false),
            1 | 2 => (self.pick(&INNER).to_owned(), false),
            3 => (self.pick(&["*", "done.state", "i j b"]).to_owned(), false),
            4 => (self.pick(&[&done, &format!("done.state.s{source}")]).to_owned(), false),
            _ => (self.pick(&OUTER).to_owned(), true),
        };
        let tests = [
            (!is_outer).then(|| "fuel > 0".to_owned()),
            (self.rng.u8(..3) == 0).then(|| format!("({})", self.condition())),
        ];
        let condition = tests.into_iter().flatten().join(" &amp;&amp; ");
        let near = self.states[source].0;
        let target = match self.rng.u8(..8) {
            0 => String::new(),
            1 if !self.children(source).is_empty() => self.targets(source, true),
            1..5 => self.targets(near, true),
            _ => self.targets(0, true),
        };
        let drawn = Drawn { source, event: event.clone(), has_target: !target.is_empty() };
        if self.drawn.iter().any(|earlier| self.is_misordered_by_qt(earlier, &drawn)) {
            return String::new();
        }
        self.drawn.push(drawn);
        let kind = self.pick(&["internal", "external"]);
        let fuel = if !is_outer {
            "fuel - 1"
        } else if self.is_small {
            "1"
        } else {
            "6"
        };
        let attributes = [("event", &*event), ("cond", &condition), ("target", &target), ("type", kind)];
        let attributes = attributes
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(key, value)| format!(" {key}=\"{value}\""))
            .join("");
        format!("<transition{attributes}><assign location='fuel' expr='{fuel}'/>{}</transition>\n", self.block(1))
    }

    fn state(&mut self, state: usize) -> String {
        let (parent, kind) = self.states[state];
        if kind == Kind::History {
            let depth = self.pick(&["deep", "shallow"]);
            let (target, content) = (self.targets(parent, false), self.block(0));
            return format!(
                "<history id='s{state}' type='{depth}'><transition target='{target}'>{content}</transition></history>\n"
            );
        }
        let children = self.children(state);
        let mut text = format!("<onentry>{}</onentry><onexit>{}</onexit>\n", self.block(1), self.block(1));
        if kind == Kind::State && !children.is_empty() && self.rng.bool() {
            text += &format!(
                "<initial><transition target='{}'>{}</transition></initial>\n",
                self.targets(state, true),
                self.block(0)
            );
        }
        text.extend((0..if kind == Kind::Final { 0 } else { self.rng.u8(1..4) }).map(|_| self.transition(state)));
        text.extend(children.into_iter().map(|child| self.state(child)));
        let element = ["state", "parallel", "final"][kind as usize];
        format!("<{element} id='s{state}'>{text}</{element}>\n")
    }
}

/// A document, and words for `simulate`.
pub fn document(seed: u64, is_small: bool) -> (String, String) {
    let mut maker = Maker { drawn: Vec::new(), rng: Rng::with_seed(seed), states: vec![(0, Kind::State)], is_small };
    maker.grow(0, 3);
    let states = maker.children(0).into_iter().map(|state| maker.state(state)).join("");
    let text = format!(
        "<scxml xmlns='http://www.w3.org/2005/07/scxml' version='1.0' datamodel='ecmascript'>\n<datamodel><data id='h' expr='0'/>\
        <data id='n' expr='1'/><data id='flag' expr='false'/><data id='mode' expr=\"'off'\"/><data id='fuel' expr='1'/></datamodel>\n{states}</scxml>\n"
    );
    let words = [
        &OUTER[..],
        &OUTER,
        &["wait:10ms", "wait:25ms", "wait:1000ms"],
        if is_small { &[] } else { &["a.y.z", "i", "other"] },
    ]
    .concat();
    (text, (0..30).map(|_| maker.pick(&words)).join(" "))
}
