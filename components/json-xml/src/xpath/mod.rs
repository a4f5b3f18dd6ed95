//! XPath 1.0 on xmloxide's engine. Paths are adjusted where it would depart from the standard.

mod tree;

use xmloxide::xpath::ast::{Axis, BinaryOp, Expr, NodeTest, Step};

pub use tree::Tree;

/// Paths are parsed and evaluated by recursion, a level for each of these signs at most.
const MAX_SIGNS: usize = 200;
const MAX_BRACKET_NESTING: usize = 32;

const FUNCTIONS: &str = "last position count local-name namespace-uri name string concat starts-with contains \
    substring-before substring-after substring string-length normalize-space translate boolean not true false \
    number sum floor ceiling round upper-case lower-case ends-with string-join empty exists abs min max";

pub struct XPath {
    pub written: String,
    expr: Expr,
}

impl XPath {
    pub fn new(written: &str) -> Result<XPath, String> {
        if written.matches(['(', '[', '-', '+', '*', '|', '=', '<', '>', ' ']).count() > MAX_SIGNS {
            return Err(format!("an XPath may have {MAX_SIGNS} brackets, operators and spaces at most"));
        }
        let mut depths = written.chars().scan(0_usize, |depth, c| {
            *depth = (*depth + usize::from(matches!(c, '(' | '['))).saturating_sub(usize::from(matches!(c, ')' | ']')));
            Some(*depth)
        });
        if depths.any(|depth| depth > MAX_BRACKET_NESTING) {
            return Err(format!("an XPath may nest {MAX_BRACKET_NESTING} brackets at most"));
        }
        let mut expr = xmloxide::xpath::parser::parse(&to_ascii_names(written))
            .map_err(|error| format!("not valid XPath: {error}"))?;
        adjust(&mut expr)?;
        Ok(XPath { written: written.into(), expr })
    }
}

/// The engine reads only ASCII names, so other characters cross it as `_U_<code>_U_`.
const CODE_MARK: &str = "_U_";

fn to_ascii_names(path: &str) -> String {
    let mut quote = None;
    let spell = |c: char| {
        quote = if quote == Some(c) { None } else { quote.or(matches!(c, '\'' | '"').then_some(c)) };
        if c.is_ascii() || quote.is_some() { c.to_string() } else { format!("{CODE_MARK}{}{CODE_MARK}", u32::from(c)) }
    };
    path.chars().map(spell).collect()
}

fn from_ascii_name(name: &str) -> String {
    let mut restored = String::new();
    let mut rest = name;
    while let Some((before, after)) = rest.split_once(CODE_MARK) {
        restored.push_str(before);
        let coded =
            after.split_once(CODE_MARK).and_then(|(code, rest)| Some((char::from_u32(code.parse().ok()?)?, rest)));
        match coded.filter(|(c, _)| !c.is_ascii()) {
            Some((c, after)) => {
                restored = restored + c.encode_utf8(&mut [0; 4]);
                rest = after;
            }
            None => {
                restored += CODE_MARK;
                rest = after;
            }
        }
    }
    restored + rest
}

fn call(name: &str) -> Expr {
    Expr::FunctionCall { name: name.into(), args: Vec::new() }
}

fn adjust(expr: &mut Expr) -> Result<(), String> {
    let steps = match expr {
        Expr::Number(_) | Expr::String(_) => return Ok(()),
        Expr::Variable(name) => return Err(format!("there is no variable ${name}")),
        Expr::FunctionCall { name, .. } if !FUNCTIONS.split(' ').any(|known| known == name) => {
            return Err(format!("the function {name}() is not supported"));
        }
        Expr::FunctionCall { args, .. } => return args.iter_mut().try_for_each(adjust),
        Expr::BinaryOp { left, right, .. } | Expr::Union(left, right) => return adjust(left).and(adjust(right)),
        Expr::UnaryNeg(inner) => return adjust(inner),
        Expr::Filter { expr, predicates } => return adjust(expr).and(predicates.iter_mut().try_for_each(adjust)),
        Expr::FilterPath { expr, steps } => adjust(expr).map(|()| steps)?,
        Expr::Path { steps } | Expr::RootPath { steps } => steps,
    };
    adjust_steps(steps)?;
    if steps.len() > 1 || matches!(expr, Expr::FilterPath { .. }) {
        // The engine may leave a path's nodes out of order, but sorts those of a union.
        let nothing = Expr::RootPath {
            steps: vec![Step { axis: Axis::Parent, node_test: NodeTest::Node, predicates: Vec::new() }],
        };
        *expr = Expr::Union(Box::new(std::mem::replace(expr, Expr::Number(0.0))), Box::new(nothing));
    }
    Ok(())
}

fn adjust_steps(steps: &mut [Step]) -> Result<(), String> {
    let mut next_has_predicates = false;
    for step in steps.iter_mut().rev() {
        step.predicates.iter_mut().try_for_each(adjust)?;
        if let NodeTest::Name(name) | NodeTest::PrefixWildcard(name) = &mut step.node_test {
            *name = from_ascii_name(name);
        }
        match (step.axis, &step.node_test) {
            (Axis::Namespace, _) => return Err("the namespace axis is not supported".into()),
            // It would take `//b[1]` for `(//b)[1]`, unless the `//` has a predicate of its own.
            (Axis::DescendantOrSelf, NodeTest::Node) if next_has_predicates => step.predicates.push(call("true")),
            // It would let `@lang` match `xml:lang`.
            (Axis::Attribute, NodeTest::Name(name)) => {
                let left = Box::new(call("name"));
                let right = Box::new(Expr::String(name.clone()));
                step.predicates.insert(0, Expr::BinaryOp { op: BinaryOp::Eq, left, right });
            }
            _ => {}
        }
        next_has_predicates = !step.predicates.is_empty();
    }
    Ok(())
}
