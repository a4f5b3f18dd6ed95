//! UpdateAttribute's rules, as they are written.

use leat_expr::{Attributes, Expression};
use leat_sdk::{Expr, Result};

pub struct Rule {
    pub name: String,
    conditions: Vec<Expression>,
    pub actions: Vec<(String, Expr)>,
}

impl Rule {
    pub fn matches(&self, attributes: &dyn Attributes) -> Result<bool> {
        for condition in &self.conditions {
            if !leat_component_utils::holds(condition, &self.name, attributes)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub fn parse(text: &str) -> Result<Vec<Rule>, String> {
    let mut statements = Vec::<(usize, String)>::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim_start)).filter(|(_, line)| !line.is_empty()) {
        match line.strip_prefix('|').zip(statements.last_mut()) {
            Some((more, (_, statement))) => statement.extend(["\n", more]),
            None => statements.push((number, line.into())),
        }
    }
    let mut rules = Vec::new();
    for (number, statement) in statements {
        add(&statement, &mut rules).map_err(|why| format!("Line {number} of the rules: {why}"))?;
    }
    match rules.iter().find(|rule| rule.conditions.is_empty() || rule.actions.is_empty()) {
        Some(rule) => Err(format!("The rule `{}` needs a `when` line and a `set` line.", rule.name)),
        None => Ok(rules),
    }
}

fn add(statement: &str, rules: &mut Vec<Rule>) -> Result<(), String> {
    let expression = |text| Expr::compile(text).map_err(|error| error.to_string());
    match (statement.split_once(' ').unwrap_or((statement, "")), rules.last_mut()) {
        (("rule", name), _) => rules.push(Rule { name: name.trim().into(), conditions: vec![], actions: vec![] }),
        (("when", condition), Some(rule)) => rule.conditions.push(expression(condition)?),
        (("set", action), Some(rule)) => {
            let (name, value) = action.split_once('=').ok_or("write `set ATTRIBUTE = VALUE`.")?;
            if matches!(name.trim(), "" | "uuid") {
                return Err("name an attribute, other than `uuid`.".into());
            }
            rule.actions.push((name.trim().into(), Expr(expression(value.strip_prefix(' ').unwrap_or(value))?)));
        }
        (_, None) => return Err("begin with `rule NAME`.".into()),
        _ => return Err("a line starts with `rule`, `when`, `set` or `|`.".into()),
    }
    Ok(())
}
