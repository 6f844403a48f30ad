//! Mustache as Mason reads it: an unknown name is empty, a tag alone on its line keeps the line,
//! and `{{name.snakeCase()}}` calls a lambda. No Mustache crate has those three.

use std::collections::BTreeMap;

use serde_json::Value;

use super::case::{self, Lambda};

const MAX_DEPTH: usize = 100;
/// Nodes visited and bytes written, for one brick.
pub const BUDGET: usize = 256 << 20;
const NODE_COST: usize = 16;

#[derive(Debug)]
enum Node {
    Text(String),
    Variable { name: String, is_raw: bool, lambdas: Vec<Lambda> },
    Section { name: String, is_inverted: bool, body: Vec<Node> },
    Partial(String),
}

#[derive(Debug)]
pub struct Template(Vec<Node>);

impl Template {
    pub fn parse(source: &str) -> Result<Self, String> {
        Self::with_text(source, str::to_owned)
    }

    /// `text` rewrites what stands outside the tags.
    pub fn with_text(mut source: &str, text: fn(&str) -> String) -> Result<Self, String> {
        let (mut open, mut close) = ("{{", "}}");
        let (mut nodes, mut outer) = (Vec::new(), Vec::new());
        while let Some((before, after)) = source.split_once(open) {
            nodes.push(Node::Text(text(before)));
            let (mut tag, mut rest) = after.split_once(close).ok_or("a tag is not closed")?;
            let mut is_raw = false;
            if let Some(inner) = tag.strip_prefix('{').filter(|_| open == "{{") {
                match rest.strip_prefix('}') {
                    Some(past) => (is_raw, rest) = (true, past),
                    // Dart's `${` before a call of a lambda.
                    None if inner.trim_end().ends_with("()") => nodes.push(Node::Text("{".into())),
                    None => return Err(format!("`{open}{tag}{close}` lacks a brace")),
                }
                tag = inner;
            }
            source = rest;
            let tag = tag.trim();
            let (sigil, name) = tag.split_at(tag.ceil_char_boundary(1));
            match (sigil, name.trim()) {
                ("", _) => return Err("a tag is empty".into()),
                _ if is_raw => nodes.push(variable(tag, true)),
                ("!", _) => {}
                ("&", name) => nodes.push(variable(name, true)),
                (">", name) => nodes.push(Node::Partial(name.to_owned())),
                ("=", pair) => {
                    let pair = pair.strip_suffix('=').and_then(|pair| pair.trim().split_once(' '));
                    (open, close) = pair.map(|(a, b)| (a, b.trim())).ok_or("bad delimiters")?;
                }
                ("#" | "^", _) if outer.len() == MAX_DEPTH => return Err(too_deep()),
                ("#" | "^", name) => outer.push((name, sigil == "^", std::mem::take(&mut nodes))),
                ("/", name) => {
                    let opened = outer.pop().filter(|(opened, ..)| *opened == name);
                    let (_, is_inverted, siblings) =
                        opened.ok_or(format!("the section `{name}` is closed but not open"))?;
                    let body = std::mem::replace(&mut nodes, siblings);
                    nodes.push(Node::Section { name: name.to_owned(), is_inverted, body });
                }
                _ => nodes.push(variable(tag, false)),
            }
        }
        if let Some((name, ..)) = outer.pop() {
            return Err(format!("the section `{name}` is not closed"));
        }
        nodes.push(Node::Text(text(source)));
        Ok(Self(nodes))
    }

    /// The sections that hold a `{{{raw}}}` tag. In a path, those of lists make a file an element.
    pub fn loops(&self) -> Vec<&str> {
        fn visit<'a>(nodes: &'a [Node], found: &mut Vec<&'a str>) -> bool {
            let mut has_raw = false;
            for node in nodes {
                match node {
                    Node::Variable { is_raw, .. } => has_raw |= is_raw,
                    Node::Section { name, is_inverted, body } if visit(body, found) => {
                        has_raw = true;
                        found
                            .extend((!is_inverted && !found.contains(&&**name)).then_some(&**name));
                    }
                    _ => {}
                }
            }
            has_raw
        }
        let mut found = Vec::new();
        visit(&self.0, &mut found);
        found
    }
}

fn variable(mut name: &str, is_raw: bool) -> Node {
    let mut lambdas = Vec::new();
    while let Some((inner, call)) = name.strip_suffix("()").and_then(|call| call.rsplit_once('.'))
        && let Some(lambda) = case::named(call)
    {
        lambdas.push(lambda);
        name = inner;
    }
    lambdas.reverse();
    Node::Variable { name: name.to_owned(), is_raw, lambdas }
}

fn too_deep() -> String {
    format!("sections and partials nest over {MAX_DEPTH} deep")
}

pub struct Renderer {
    pub partials: BTreeMap<String, Template>,
    pub budget: usize,
}

impl Renderer {
    /// A name is looked for in the last of `scopes` first.
    pub fn render(&mut self, template: &Template, scopes: &[&Value]) -> Result<String, String> {
        let Self { partials, budget } = self;
        let mut output = String::new();
        Pass { partials, budget, scopes: scopes.to_vec() }.write(&template.0, 0, &mut output)?;
        Ok(output)
    }
}

pub fn spend(budget: &mut usize, cost: usize) -> Result<(), String> {
    let too_large = || format!("the brick makes over {} MiB", BUDGET >> 20);
    *budget = budget.checked_sub(cost + NODE_COST).ok_or_else(too_large)?;
    Ok(())
}

struct Pass<'a> {
    partials: &'a BTreeMap<String, Template>,
    budget: &'a mut usize,
    scopes: Vec<&'a Value>,
}

impl<'a> Pass<'a> {
    fn write(&mut self, nodes: &[Node], depth: usize, output: &mut String) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        for node in nodes {
            let text = match node {
                Node::Text(text) => text.clone(),
                Node::Variable { name, is_raw, lambdas } => {
                    let text = match name.as_str() {
                        "__LEFT_CURLY_BRACKET__" => "{".into(),
                        "__RIGHT_CURLY_BRACKET__" => "}".into(),
                        _ => printed(self.find(name)),
                    };
                    let text = if *is_raw { text } else { escaped(&text) };
                    lambdas.iter().fold(text, |text, lambda| lambda(&text))
                }
                Node::Partial(name) => {
                    let nodes = self.partials.get(name).map_or(&[][..], |partial| &partial.0);
                    self.write(nodes, depth + 1, output).map(|()| String::new())?
                }
                Node::Section { name, is_inverted: false, body }
                    if let Some(lambda) = case::named(name) =>
                {
                    let mut inner = String::new();
                    self.write(body, depth + 1, &mut inner)?;
                    lambda(&inner)
                }
                Node::Section { name, is_inverted, body } => {
                    let items = match self.find(name) {
                        Value::Null | Value::Bool(false) => &[],
                        Value::Array(items) => items.as_slice(),
                        one => std::slice::from_ref(one),
                    };
                    if *is_inverted && items.is_empty() {
                        self.write(body, depth + 1, output)?;
                    }
                    for item in items.iter().filter(|_| !is_inverted) {
                        self.scopes.push(item);
                        self.write(body, depth + 1, output)?;
                        self.scopes.pop();
                    }
                    String::new()
                }
            };
            spend(self.budget, text.len())?;
            output.push_str(&text);
        }
        Ok(())
    }

    fn find(&self, name: &str) -> &'a Value {
        let member = |value: &'a Value, key: &str| match value {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            _ => value.get(key),
        };
        let mut keys = name.split('.');
        let found = match (name, keys.next()) {
            (".", _) | (_, None) => self.scopes.last().copied(),
            (_, Some(first)) => (self.scopes.iter().rev().find_map(|scope| member(scope, first)))
                .and_then(|start| keys.try_fold(start, member)),
        };
        found.unwrap_or(&Value::Null)
    }
}

/// As Dart prints it.
pub fn printed(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(printed).collect())),
        Value::Object(members) => {
            let members = members.iter().map(|(key, value)| format!("{key}: {}", printed(value)));
            format!("{{{}}}", joined(members.collect()))
        }
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}

fn escaped(text: &str) -> String {
    [
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("\"", "&quot;"),
        ("'", "&#x27;"),
        ("/", "&#x2F;"),
    ]
    .iter()
    .fold(text.to_owned(), |text, (plain, entity)| text.replace(plain, entity))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn render(source: &str) -> Result<String, String> {
        let partials = [("head", "# {{name}}"), ("again", "{{> again}}")];
        let partials = partials.map(|(name, text)| (name.into(), Template::parse(text).unwrap()));
        let values = json!({
            "name": "my shop", "html": "<a/>", "yes": true, "no": false, "none": [],
            "people": [{"name": "김"}, {"age": 3}], "tags": ["a b", "{{name}}"],
        });
        let mut renderer = Renderer { partials: partials.into(), budget: 1 << 20 };
        renderer.render(&Template::parse(source)?, &[&values])
    }

    #[test]
    fn tags_render_as_in_mason() {
        for (source, expected) in [
            ("{{ name }}|{{unknown}}|{{! note }}", "my shop||"),
            ("{{html}} {{{html}}} {{&html}}", "&lt;a&#x2F;&gt; <a/> <a/>"),
            (
                "{{name.snakeCase().upperCase()}} {{#pascalCase}}{{name}}{{/pascalCase}}",
                "MY_SHOP MyShop",
            ),
            ("${{{name.camelCase()}}} ${{{name.camelCase()}}.a}", "$myShop ${myShop.a}"),
            ("{{#yes}}a{{/yes}}{{#no}}b{{/no}}{{^no}}c{{/no}}{{^none}}d{{/none}}", "acd"),
            ("{{#people}}{{name}},{{/people}}{{people.1.age}}", "김,my shop,3"),
            ("{{#tags}}{{..paramCase()}};{{/tags}} {{tags}}", "a-b;{{name}}; [a b, {{name}}]"),
            ("{{#yes}}\r\n{{> head }}\r\n{{/yes}}\r\n", "\r\n# my shop\r\n\r\n"),
            ("{{=<% %>=}}{{a}}<% name %><%={{ }}=%>{{__LEFT_CURLY_BRACKET__}}", "{{a}}my shop{"),
        ] {
            assert_eq!(render(source).as_deref(), Ok(expected), "{source}");
        }
    }

    #[test]
    fn a_template_that_never_ends_is_refused() {
        assert_eq!(render("{{> again}}"), Err(too_deep()));
        let doubling = "{{#tags}}".repeat(60) + &"{{/tags}}".repeat(60);
        assert!(render(&doubling).unwrap_err().starts_with("the brick makes over"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_renders_or_is_refused(source in r"(\{\{|\}\}|[{}#^/&>=! .한]|name|tags|\(\)){0,14}") {
            let rendered = render(&source);
            prop_assert!(source.contains("{{") || rendered == Ok(source));
        }
    }
}
