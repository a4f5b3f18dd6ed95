//! AND and OR. A part that can fail sees only the rows that the others leave open, as in `b <> 0 AND a / b > 1`.

use datafusion::logical_expr::utils::{split_binary_owned, split_conjunction_owned};
use datafusion::logical_expr::{Expr, Operator, lit, when};

use super::{Kind, Typed};
use crate::kernels::can_fail;
use crate::mistake::Result;

pub fn condition(value: Typed) -> Result<Expr> {
    Ok(value.cast(Kind::Bool)?.expr)
}

/// DataFusion goes from left to right, and tries a part that fails again on the open rows alone.
pub fn all(mut parts: Vec<Expr>) -> Expr {
    parts.sort_by_cached_key(can_fail);
    balanced(parts, Expr::and).unwrap_or(lit(true))
}

pub fn any(parts: Vec<Expr>) -> Result<Expr> {
    let mut rest = parts;
    rest.sort_by_cached_key(can_fail);
    // With no safe part, the first one guards the others.
    let guards = rest.iter().take_while(|part| !can_fail(part)).count().max(1).min(rest.len());
    let guard = balanced(rest.drain(..guards).collect(), Expr::or).unwrap_or(lit(false));
    let Some(rest) = balanced(rest, Expr::or) else { return Ok(guard) };
    let guard = Typed::new(guard, Kind::Bool).repeatable()?.expr;
    Ok(when(guard.clone(), lit(true)).otherwise(guard.or(rest))?)
}

/// The condition of a filter as the optimizer left it, which has reordered its parts and chained them one by one.
pub fn tidied(condition: Expr) -> Expr {
    // Here a null rules a row out as false does.
    let guards = can_fail(&condition);
    let tidy = |part| {
        let part = balanced(split_binary_owned(part, Operator::Or), Expr::or).unwrap_or_default();
        if guards { part.is_true() } else { part }
    };
    all(split_conjunction_owned(condition).into_iter().map(tidy).collect())
}

/// Keeps a long chain shallow.
fn balanced(mut parts: Vec<Expr>, join: fn(Expr, Expr) -> Expr) -> Option<Expr> {
    if parts.len() <= 1 {
        return parts.pop();
    }
    let right = parts.split_off(parts.len().div_ceil(2));
    Some(join(balanced(parts, join)?, balanced(right, join)?))
}
