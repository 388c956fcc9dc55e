//! Lets an `import` outside the rules of a file serve those after it, though each rule is a template of its own.

use super::scan::{self, Token};

struct Import {
    /// On one line, so that a rule's lines keep their numbers.
    tag: String,
    names: Vec<String>,
}

#[derive(Default)]
pub(super) struct Imports(Vec<Import>);

impl Imports {
    /// Takes the imports of some text between rules.
    pub(super) fn read(&mut self, text: &str) {
        for tokens in scan::tags(text) {
            let (Some((_, first)), Some((_, last))) = (tokens.first(), tokens.last()) else { continue };
            let before = text[..first.start].trim_end();
            let Some(keyword) = ["import", "from"].into_iter().find(|keyword| before.ends_with(keyword)) else {
                continue;
            };
            let words = tokens.iter().filter(|(token, _)| *token == Token::Word).map(|(_, span)| &text[span.clone()]);
            self.0.push(Import {
                tag: format!("{{% {keyword} {} %}}", text[first.start..last.end].replace(['\r', '\n'], " ")),
                names: words.filter(|word| !["import", "as"].contains(word)).map(str::to_owned).collect(),
            });
        }
    }

    /// The tags to put before a rule. An import runs each time that its rule does, so a rule gets only those that it names.
    pub(super) fn for_rule(&self, body: &str) -> String {
        let words = || body.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let needed = self.0.iter().filter(|import| words().any(|word| import.names.iter().any(|name| name == word)));
        needed.map(|import| import.tag.as_str()).collect()
    }
}

/// Whether some text between rules has nothing but comments and imports.
pub(super) fn is_silent(mut text: &str) -> bool {
    loop {
        text = text.trim_start();
        let keyword = text.strip_prefix("{%").map(|rest| rest.trim_start_matches(['-', '+', ' ']));
        let is_import = keyword.is_some_and(|keyword| keyword.starts_with("import ") || keyword.starts_with("from "));
        let end = if is_import { Some("%}") } else { text.starts_with("{#").then_some("#}") };
        match end.and_then(|end| text.split_once(end)) {
            Some((_, rest)) => text = rest,
            None => return text.is_empty(),
        }
    }
}
