//! Holds the resolver against javac, on every name, call and expression of a module of the JDK.

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::process::Command;

    use itertools::Itertools;
    use rustc_hash::FxHashMap;

    use super::super::*;
    use crate::diagnostic::{Place, Source};
    use crate::ir::view::{Expr, View};

    /// `JDK_MODULE` names another, such as `java.base`.
    const MODULE: &str = "java.logging";

    fn simple(resolver: &Resolver<'_>, ty: &Type) -> String {
        let name = resolver.describe(ty);
        name.rsplit('.').next().unwrap().replace("(anonymous)", "")
    }

    /// What the resolver is sure of at a node, in javac's words. `?` stands for a type that may be any.
    fn answers<'a>(resolver: &Resolver<'a>, expr: Expr<'a>) -> Vec<(&'static str, Option<String>)> {
        let node = expr.node();
        let owner = |class: ClassId| simple(resolver, &Type::Class(class));
        let call = || {
            let method = resolver.call(node)?.method;
            let name = if node.tag() == Tag::New { "<init>" } else { method.name };
            let taken = method.parameters.iter().map(|parameter| simple(resolver, &parameter.ty)).join(",");
            // The outline of the library lists a method once, and not again in each class that overrides it.
            let declarer = if resolver[method.owner].node.is_some() { owner(method.owner) } else { String::new() };
            Some(format!("{declarer}.{name}({})", if method.takes_anything { "*" } else { &taken }))
        };
        let name = match resolver.meaning(node) {
            Meaning::Local(variable) => Some(variable.name().to_owned()),
            Meaning::Field(field, _) => Some(format!("{}.{}", owner(field.owner), field.name)),
            Meaning::Length => Some("Array.length".to_owned()),
            Meaning::Class(class) => Some(format!("class {}", owner(class))),
            Meaning::Package(_) | Meaning::Unsure(_) => None,
        };
        let ty = resolver.type_of(expr);
        // javac gives a choice among references, and a `switch`, the type that its context asks for.
        let is_poly = shape::unparenthesized(node).tag() == Tag::SwitchExpr
            || shape::unparenthesized(node).tag() == Tag::ConditionalExpr && ty.is_reference();
        let is_keyword =
            matches!(expr, Expr::FieldAccess(access) if ["this", "super", "class"].contains(&access.field()));
        let own = match expr {
            Expr::VarRef(_) | Expr::FieldAccess(_) if !is_keyword => Some(("name", name)),
            Expr::Send(_) | Expr::New(_) if node.child(Tag::AnonymousClass).is_none() => Some(("call", call())),
            _ => None,
        };
        own.into_iter().chain((!is_poly).then(|| ("type", ty.is_sure().then(|| simple(resolver, &ty))))).collect()
    }

    fn agrees(ours: &str, javacs: &str) -> bool {
        let javacs = javacs.find('.').filter(|_| ours.starts_with('.')).map_or(javacs, |dot| &javacs[dot..]);
        let words = |text| str::split(text, ['(', ',', ')']);
        let is_alike = |(ours, javacs): (&str, &str)| ours == javacs || ours.starts_with('?');
        match ours.strip_suffix("(*)") {
            Some(method) => words(javacs).next() == Some(method),
            None => words(ours).count() == words(javacs).count() && words(ours).zip(words(javacs)).all(is_alike),
        }
    }

    #[test]
    fn slow_the_resolver_agrees_with_javac_wherever_it_is_sure() {
        let module = std::env::var("JDK_MODULE").unwrap_or(MODULE.to_owned());
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join(&module);
        let sources = "/usr/lib/jvm/openjdk-17/src.zip";
        assert!(
            Command::new("unzip")
                .args(["-q", sources, &format!("{module}/*"), "-d"])
                .arg(scratch.path())
                .status()
                .unwrap()
                .success()
        );
        let tool = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java/Attribute.java");
        let printed = Command::new("java")
            .args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx3g"])
            .arg(tool)
            .arg(&folder)
            .output()
            .unwrap();
        assert!(printed.status.success(), "{}", String::from_utf8_lossy(&printed.stderr));
        let printed = String::from_utf8(printed.stdout).unwrap();
        let javac: FxHashMap<&str, &str> = printed.lines().filter_map(|line| line.rsplit_once('\t')).collect();

        let mut ir = Ir::new();
        let program = ir.add_child(Ir::ROOT, Tag::JavaSourceProgram, Place::NONE, &[]);
        for entry in
            walkdir::WalkDir::new(&folder).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file())
        {
            let text = std::fs::read_to_string(entry.path()).unwrap();
            ir.graft(
                program,
                crate::front::java::parse_file(&text, Source::file(entry.path().to_str().unwrap())).unwrap(),
            );
        }
        let resolver = Resolver::new(&ir);
        let mut counts = FxHashMap::<&str, [usize; 2]>::default();
        let mut wrong = Vec::new();
        for expr in ir.root().descendants::<Expr<'_>>() {
            let Place { source, line, column, end_line, end_column } = expr.place();
            // The place of an expression that is a statement takes in its `;`.
            let ends_in_semicolon = shape::is_statement(expr.node())
                && !expr
                    .node()
                    .parent()
                    .is_some_and(|holder| matches!(holder.tag(), Tag::Init | Tag::Update | Tag::SwitchRule));
            for (kind, ours) in answers(&resolver, expr) {
                let key = format!(
                    "{}\t{line}:{column}\t{end_line}:{}\t{kind}",
                    source.path(),
                    end_column - u32::from(ends_in_semicolon)
                );
                let Some(javacs) = javac.get(&*key) else { continue };
                counts.entry(kind).or_default()[usize::from(ours.is_some())] += 1;
                wrong.extend(
                    ours.filter(|ours| !agrees(ours, javacs))
                        .map(|ours| format!("{key}: {ours}, but javac has {javacs}")),
                );
            }
        }
        println!("unsure and sure: {counts:?}");
        assert!(wrong.is_empty(), "{} are wrong:\n{}", wrong.len(), wrong.iter().take(40).join("\n"));
        assert!(
            counts.len() == 3 && counts.values().all(|[unsure, sure]| sure * 2 > *unsure && *sure > 500),
            "{counts:?}"
        );
    }
}
