//! Window functions. Where ties would leave the result open, the order of the input decides.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::functions_window as builtin;
use datafusion::logical_expr::expr::{AggregateFunction, NullTreatment, WindowFunction};
use datafusion::logical_expr::{
    Expr, SortExpr, WindowFrame, WindowFrameBound, WindowFrameUnits, WindowFunctionDefinition, WindowUDF, cast, ident,
    lit,
};
use datafusion::sql::sqlparser::ast::{self, NamedWindowExpr, WindowType};

use super::call::{Call, exactly};
use super::names::{Scope, same_name};
use super::window_step::WindowCall;
use crate::mistake::{Mistake, Result};
use crate::syntax::hints;
use crate::typing::{Kind, Typed, choice, library, nested};

#[derive(Clone, PartialEq)]
pub struct Window {
    partition: Vec<Expr>,
    order: Vec<SortExpr>,
    frame: WindowFrame,
}

pub fn is_whole_partition(frame: &WindowFrame) -> bool {
    frame.start_bound.is_unbounded() && frame.end_bound.is_unbounded()
}

pub fn is_window_function(name: &str) -> bool {
    builtin_named(name).is_some()
}

fn builtin_named(name: &str) -> Option<Arc<WindowUDF>> {
    builtin::all_default_window_functions().into_iter().find(|function| function.name() == name)
}

impl Scope<'_> {
    pub(super) fn window(&self, call: &Call, over: &WindowType) -> Result<Typed> {
        let name = call.name.as_str();
        let mut window = match over {
            WindowType::WindowSpec(spec) => self.window_of(spec, self.windows)?,
            WindowType::NamedWindow(name) => self.window_named(name, self.windows)?,
        };
        if super::aggregate::is_aggregate(name) {
            return self.aggregate(call, Some(&window));
        }
        let function = builtin_named(name).ok_or_else(|| Mistake::new(hints::unknown_function(name)))?;
        let arguments = self.exprs(call.arguments.iter().copied())?;
        let binder = self.context.binder;
        let count = |value: &Typed| binder.whole_number(value, &format!("the number of {name}()")).map(lit);
        let is_whole_partition = is_whole_partition(&window.frame);
        let has_fixed_start =
            window.frame.start_bound.is_unbounded() && window.frame.end_bound == WindowFrameBound::CurrentRow;
        if is_whole_partition || name == "first_value" && has_fixed_start {
            // The frame then gives the same by rows, which lets ties be broken.
            let end = if is_whole_partition {
                WindowFrameBound::Following(ScalarValue::UInt64(None))
            } else {
                WindowFrameBound::CurrentRow
            };
            window.frame = WindowFrame::new_bounds(
                WindowFrameUnits::Rows,
                WindowFrameBound::Preceding(ScalarValue::UInt64(None)),
                end,
            );
        }
        let is_rank = matches!(name, "rank" | "dense_rank" | "percent_rank" | "cume_dist");
        if matches!(name, "row_number" | "ntile" | "lag" | "lead") {
            window.frame = WindowFrame::new(Some(true));
        }
        let note = |arguments| {
            let mut function = WindowFunction::new(WindowFunctionDefinition::WindowUDF(function.clone()), arguments);
            if call.function.null_treatment == Some(ast::NullTreatment::IgnoreNulls) {
                function.params.null_treatment = Some(NullTreatment::IgnoreNulls);
            }
            self.note_window(function, &window, !is_rank)
        };
        let whole = |column| Typed::new(cast(column, Kind::Int.arrow()), Kind::Int);
        match (name, &arguments[..]) {
            ("percent_rank" | "cume_dist", []) => Ok(Typed::new(note(Vec::new())?, Kind::Float)),
            ("row_number" | "rank" | "dense_rank", []) => note(Vec::new()).map(whole),
            ("ntile", [parts]) => note(vec![count(parts)?]).map(whole),
            ("first_value" | "last_value" | "lag" | "lead", [value]) => Ok(value.like(note(vec![value.expr.clone()])?)),
            ("nth_value" | "lag" | "lead", [value, place]) => {
                Ok(value.like(note(vec![value.expr.clone(), count(place)?])?))
            }
            ("lag" | "lead", [value, offset, default]) => {
                let is_outside = note(vec![lit(true), count(offset)?])?.is_null();
                let shifted = value.like(note(vec![value.expr.clone(), count(offset)?])?);
                choice::case(vec![is_outside], vec![default.clone(), shifted])
            }
            ("lag" | "lead", _) => Err(library::wrong_count(name, 1, 3)),
            ("nth_value", _) => Err(library::wrong_count(name, 2, 2)),
            ("ntile" | "first_value" | "last_value", _) => Err(library::wrong_count(name, 1, 1)),
            _ => exactly(name, arguments).map(|[]| Typed::null()),
        }
    }

    /// A definition can build on those before it.
    fn window_named(&self, name: &ast::Ident, defined: &[ast::NamedWindowDefinition]) -> Result<Window> {
        let at = defined.iter().position(|definition| same_name(&definition.0.value, &name.value));
        let at = at.ok_or_else(|| Mistake::new(format!("no such window: {name}")).at(name.span.start))?;
        match &defined[at].1 {
            NamedWindowExpr::WindowSpec(spec) => self.window_of(spec, &defined[..at]),
            NamedWindowExpr::NamedWindow(name) => self.window_named(name, &defined[..at]),
        }
    }

    fn window_of(&self, spec: &ast::WindowSpec, defined: &[ast::NamedWindowDefinition]) -> Result<Window> {
        let mut window = match &spec.window_name {
            Some(name) => self.window_named(name, defined)?,
            None => Window { partition: Vec::new(), order: Vec::new(), frame: WindowFrame::new(None) },
        };
        for key in self.exprs(&spec.partition_by)? {
            window.partition.push(nested::group_key(key)?);
        }
        window.order.extend(self.order_by(&spec.order_by, &[])?);
        match &spec.window_frame {
            Some(frame) => {
                window.frame = frame.clone().try_into()?;
                window.frame.regularize_order_bys(&mut window.order)?;
            }
            None if !spec.order_by.is_empty() => window.frame = WindowFrame::new(Some(false)),
            None => {}
        }
        Ok(window)
    }

    pub(super) fn note_aggregate_over(&self, call: AggregateFunction, window: &Window) -> Result<Expr> {
        if !call.params.order_by.is_empty() {
            return Err(Mistake::new("the ORDER BY of a window belongs in its OVER"));
        }
        let sees_order = call.func.name() == "array_agg" || !is_whole_partition(&window.frame);
        let mut function = WindowFunction::new(WindowFunctionDefinition::AggregateUDF(call.func), call.params.args);
        function.params.distinct = call.params.distinct;
        function.params.filter = call.params.filter;
        self.note_window(function, window, sees_order)
    }

    fn note_window(&self, mut function: WindowFunction, window: &Window, sees_order: bool) -> Result<Expr> {
        let calls = self
            .calls
            .ok_or_else(|| Mistake::new("a window function is not allowed here; filter on it with QUALIFY"))?;
        function.params.partition_by = window.partition.clone();
        function.params.order_by = window.order.clone();
        function.params.window_frame = window.frame.clone();
        let mut call = WindowCall { function, breaks_ties: sees_order && window.frame.units == WindowFrameUnits::Rows };
        let windows = &mut calls.borrow_mut().windows;
        if call
            .exprs()
            .any(|expr| expr.column_refs().iter().any(|column| windows.iter().any(|(name, _)| *name == column.name)))
        {
            return Err(Mistake::new("a window function cannot hold another; put one in a subquery"));
        }
        if let Some((name, _)) = windows.iter().find(|(_, earlier)| *earlier == call) {
            return Ok(ident(name));
        }
        let name = self.context.binder.fresh_name();
        windows.push((name.clone(), call));
        Ok(ident(name))
    }
}
