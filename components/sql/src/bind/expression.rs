//! Expressions. This file follows the syntax, and [`crate::typing`] says what each operator means.

use datafusion::logical_expr::{Expr, Like, Operator, binary_expr};
use datafusion::sql::sqlparser::ast::{self, AccessExpr, BinaryOperator, CastKind, Spanned, Subscript, UnaryOperator};
use datafusion::sql::sqlparser::tokenizer::Location;

use super::literal::{kind_named, number};
use super::names::{Scope, check_steps};
use crate::kernels::arithmetic::Arithmetic;
use crate::kernels::text;
use crate::mistake::{Mistake, Result};
use crate::syntax::sqlite;
use crate::typing::{Kind, Typed, arithmetic, choice, compare, logic, nested, time};

impl Scope<'_> {
    pub fn expr(&self, expr: &ast::Expr) -> Result<Typed> {
        let bound = self.context.binder.nested(|| self.value(expr));
        bound.map_err(|mistake| if mistake.is_placed() { mistake } else { mistake.at(start_of(expr)) })
    }

    pub fn condition(&self, expr: &ast::Expr) -> Result<Expr> {
        logic::condition(self.expr(expr)?).map_err(|mistake| mistake.at(start_of(expr)))
    }

    pub(super) fn exprs<'e>(&self, exprs: impl IntoIterator<Item = &'e ast::Expr>) -> Result<Vec<Typed>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn value(&self, expr: &ast::Expr) -> Result<Typed> {
        use ast::Expr::*;
        match expr {
            Identifier(name) => Ok(self.resolve(std::slice::from_ref(name))?.value),
            CompoundIdentifier(path) => Ok(self.resolve(path)?.value),
            CompoundFieldAccess { root, access_chain } => self.access(root, access_chain),
            Nested(inner) => self.expr(inner),
            Value(value) => self.literal(&value.value),
            TypedString(typed) => self.literal(&typed.value.value)?.cast(kind_named(&typed.data_type)?),
            Interval(interval) => self.interval(interval),
            Array(array) => nested::list(self.exprs(&array.elem)?),
            UnaryOp { op, expr } => self.unary(*op, expr),
            BinaryOp { op: op @ (BinaryOperator::And | BinaryOperator::Or), .. } => self.chain(expr, op),
            BinaryOp { left, op, right } => binary(self.expr(left)?, op, self.expr(right)?),
            Cast { kind: CastKind::Cast | CastKind::DoubleColon, expr, data_type, format: None } => {
                self.expr(expr)?.cast(kind_named(data_type)?)
            }
            Cast { expr, data_type, format: None, .. } => self.expr(expr)?.try_cast(kind_named(data_type)?),
            Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            AtTimeZone { timestamp, time_zone } => time::at_time_zone(self.expr(timestamp)?, self.expr(time_zone)?),
            Subquery(query) => self.scalar_subquery(query),
            Function(function) => self.call(function),
            Extract { .. } | Ceil { .. } | Floor { .. } | Position { .. } | Substring { .. } | Trim { .. } => {
                self.keyword_call(expr)
            }
            _ => Ok(Typed::new(self.predicate(expr)?, Kind::Bool)),
        }
    }

    fn predicate(&self, expr: &ast::Expr) -> Result<Expr> {
        use ast::Expr::*;
        let negate = |test: Expr, negated: &bool| if *negated { !test } else { test };
        Ok(match expr {
            IsNull(value) | IsUnknown(value) => self.expr(value)?.expr.is_null(),
            IsNotNull(value) | IsNotUnknown(value) => self.expr(value)?.expr.is_not_null(),
            IsTrue(value) => self.condition(value)?.is_true(),
            IsNotTrue(value) => self.condition(value)?.is_not_true(),
            IsFalse(value) => self.condition(value)?.is_false(),
            IsNotFalse(value) => self.condition(value)?.is_not_false(),
            IsDistinctFrom(left, right) => {
                compare::compare(self.expr(left)?, Operator::IsDistinctFrom, self.expr(right)?)?
            }
            IsNotDistinctFrom(left, right) => {
                compare::compare(self.expr(left)?, Operator::IsNotDistinctFrom, self.expr(right)?)?
            }
            Between { expr, negated, low, high } => {
                negate(compare::between(self.expr(expr)?, self.expr(low)?, self.expr(high)?)?, negated)
            }
            InList { expr, list, negated } => negate(compare::is_in(self.expr(expr)?, self.exprs(list)?)?, negated),
            InSubquery { expr, subquery, negated } => negate(self.in_subquery(self.expr(expr)?, subquery)?, negated),
            Exists { subquery, negated } => negate(self.exists(subquery)?, negated),
            Like { negated, any: false, expr, pattern, escape_char } => {
                negate(self.like(expr, pattern, escape_char.as_deref(), false)?, negated)
            }
            ILike { negated, any: false, expr, pattern, escape_char } => {
                negate(self.like(expr, pattern, escape_char.as_deref(), true)?, negated)
            }
            RLike { negated, expr, pattern, .. } => {
                negate(text::matches(self.expr(expr)?.text(), self.expr(pattern)?.text()), negated)
            }
            Collate { .. } => {
                return Err(Mistake::new("COLLATE is not supported; write lower(x) to ignore letter case"));
            }
            _ => return Err(Mistake::unsupported("this kind of expression")),
        })
    }

    fn like(&self, text: &ast::Expr, pattern: &ast::Expr, escape: Option<&ast::Expr>, any_case: bool) -> Result<Expr> {
        let escape = escape.map(|escape| self.context.binder.constant(&self.expr(escape)?, "ESCAPE")).transpose()?;
        if escape.as_ref().is_some_and(|escape| escape.chars().count() != 1) {
            return Err(Mistake::new("ESCAPE takes one character"));
        }
        let pattern = text::like_pattern(self.expr(pattern)?.text(), escape.and_then(|escape| escape.chars().next()));
        Ok(Expr::Like(Like::new(false, self.expr(text)?.text().into(), pattern.into(), None, any_case)))
    }

    fn unary(&self, operator: UnaryOperator, operand: &ast::Expr) -> Result<Typed> {
        match (operator, operand) {
            (UnaryOperator::Not, _) => Ok(Typed::new(!self.condition(operand)?, Kind::Bool)),
            (
                UnaryOperator::Minus,
                ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }),
            ) => number(&format!("-{digits}")),
            (UnaryOperator::Minus, _) => arithmetic::apply(self.expr(operand)?, Arithmetic::Multiply, number("-1")?),
            (UnaryOperator::Plus, _) => self.expr(operand)?.number(),
            _ => Err(Mistake::unsupported(format!("the operator {operator}"))),
        }
    }

    /// Reads `a OR b OR c` in a loop, since such a chain can be long.
    fn chain(&self, mut rest: &ast::Expr, operator: &BinaryOperator) -> Result<Typed> {
        let mut parts = Vec::new();
        while let ast::Expr::BinaryOp { left, op, right } = rest
            && op == operator
        {
            parts.push(&**right);
            rest = left;
        }
        parts.push(rest);
        let parts = parts.into_iter().rev().map(|part| self.condition(part)).collect::<Result<_>>()?;
        let joined = if *operator == BinaryOperator::And { logic::all(parts) } else { logic::any(parts)? };
        Ok(Typed::new(joined, Kind::Bool))
    }

    fn case(
        &self,
        operand: Option<&ast::Expr>,
        arms: &[ast::CaseWhen],
        otherwise: Option<&ast::Expr>,
    ) -> Result<Typed> {
        let mut conditions = Vec::new();
        for arm in arms {
            conditions.push(match operand {
                Some(operand) => {
                    compare::compare(self.expr(operand)?.repeatable()?, Operator::Eq, self.expr(&arm.condition)?)?
                }
                None => self.condition(&arm.condition)?,
            });
        }
        let mut results = self.exprs(arms.iter().map(|arm| &arm.result))?;
        results.push(otherwise.map_or(Ok(Typed::null()), |otherwise| self.expr(otherwise))?);
        choice::case(conditions, results)
    }

    fn access(&self, root: &ast::Expr, mut chain: &[AccessExpr]) -> Result<Typed> {
        let mut value = match root {
            ast::Expr::Identifier(first) => {
                let mut path = vec![first.clone()];
                while let [AccessExpr::Dot(ast::Expr::Identifier(name)), rest @ ..] = chain {
                    path.push(name.clone());
                    chain = rest;
                }
                self.resolve(&path)?.value
            }
            other => self.expr(other)?,
        };
        check_steps(chain.len())?;
        for step in chain {
            value = match step {
                AccessExpr::Dot(ast::Expr::Identifier(name)) => nested::field(value, &name.value)?,
                AccessExpr::Subscript(Subscript::Index { index }) => match self.expr(index)? {
                    name if name.kind == Kind::Text && name.reads_as == Some(Kind::Text) => {
                        nested::field(value, &self.context.binder.constant(&name, "the name of a field")?)?
                    }
                    position => nested::item(value, position)?,
                },
                _ => return Err(Mistake::unsupported(step)),
            };
        }
        Ok(value)
    }
}

fn binary(left: Typed, operator: &BinaryOperator, right: Typed) -> Result<Typed> {
    use BinaryOperator::*;
    let comparison = match operator {
        Plus => return arithmetic::apply(left, Arithmetic::Add, right),
        Minus => return arithmetic::apply(left, Arithmetic::Subtract, right),
        Multiply => return arithmetic::apply(left, Arithmetic::Multiply, right),
        Divide => return arithmetic::apply(left, Arithmetic::Divide, right),
        Modulo => return arithmetic::apply(left, Arithmetic::Remainder, right),
        StringConcat => {
            return Ok(Typed::new(binary_expr(left.text(), Operator::StringConcat, right.text()), Kind::Text));
        }
        BitwiseAnd | BitwiseOr => {
            let operator = if *operator == BitwiseAnd { Operator::BitwiseAnd } else { Operator::BitwiseOr };
            return Ok(Typed::new(
                binary_expr(left.cast(Kind::Int)?.expr, operator, right.cast(Kind::Int)?.expr),
                Kind::Int,
            ));
        }
        Eq => Operator::Eq,
        NotEq => Operator::NotEq,
        Lt => Operator::Lt,
        LtEq => Operator::LtEq,
        Gt => Operator::Gt,
        GtEq => Operator::GtEq,
        Arrow | LongArrow => return Err(Mistake::new(sqlite::ARROW)),
        _ => return Err(Mistake::unsupported(format!("the operator {operator}"))),
    };
    Ok(Typed::new(compare::compare(left, comparison, right)?, Kind::Bool))
}

/// Goes down the left side in a loop, where the parser's own `span` would recurse.
fn start_of(mut expr: &ast::Expr) -> Location {
    use ast::Expr::*;
    loop {
        expr = match expr {
            BinaryOp { left, .. } => left,
            IsNull(inner) | IsNotNull(inner) | Nested(inner) | Cast { expr: inner, .. } => inner,
            Function(function) => return function.name.span().start,
            _ => return expr.span().start,
        };
    }
}
