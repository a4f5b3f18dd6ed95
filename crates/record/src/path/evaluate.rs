use super::selected::Turn;
use super::{Node, Place, Selected, Step};
use crate::{Record, Result, Value};

/// What `/` and `.` stand for.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a, 's> {
    pub root: &'a Record,
    pub current: &'s Selected<'a>,
}

impl<'a> Scope<'a, '_> {
    pub fn evaluate(self, node: &Node) -> Result<Vec<Selected<'a>>> {
        let unplaced = |value| Selected::computed(value, Place::default());
        match node {
            Node::Literal(value) => Ok(vec![unplaced(value.clone())]),
            Node::Call(call) => call.evaluate(self),
            Node::Filter(filter) => Ok(filter.verdicts(self)?.into_iter().map(Value::Bool).map(unplaced).collect()),
            Node::Path { from_root, steps } => {
                let mut selected = vec![match from_root {
                    true => Selected::at(self.root, Place::default()),
                    false => self.current.clone(),
                }];
                for step in steps {
                    for from in std::mem::take(&mut selected) {
                        self.step(step, from, &mut selected)?;
                    }
                }
                Ok(selected)
            }
        }
    }

    /// The first value of a node, unless it has none or that is null.
    pub fn first(self, node: &Node) -> Result<Option<Value>> {
        let first = self.evaluate(node)?.into_iter().next();
        Ok(first.map(Selected::into_value).filter(|value| !value.is_null()))
    }

    fn step(self, step: &Step, from: Selected<'a>, out: &mut Vec<Selected<'a>>) -> Result<()> {
        match step {
            Step::Child(name) => out.push(from.turn(Turn::Field(name.clone()))),
            Step::Children => out.extend(fields(&from)),
            Step::Items => out.extend(fields(&from).chain(items(&from))),
            Step::Descendants(name) => descend(&from, name.as_deref(), out),
            Step::Parent => out.extend(from.place.parent().map(|place| Selected::at(self.root, place))),
            Step::Keys(keys) if from.record().is_some() => {
                out.extend(keys.iter().map(|key| from.turn(Turn::Field(key.clone()))));
            }
            Step::Keys(_) => {}
            Step::Indices(ranges) => {
                let length = from.items().len() as i64;
                let from_start = |index: i64| if index < 0 { index + length } else { index };
                for &(first, last) in ranges {
                    let range = from_start(first).max(0)..=from_start(last).min(length - 1);
                    out.extend(range.map(|at| from.turn(Turn::Index(at as usize))));
                }
            }
            Step::Where(filter) => {
                if filter.verdicts(Scope { root: self.root, current: &from })?.contains(&true) {
                    out.push(from);
                }
            }
        }
        Ok(())
    }
}

fn fields<'a>(of: &Selected<'a>) -> impl Iterator<Item = Selected<'a>> {
    let names = of.record().into_iter().flat_map(|record| record.names().iter());
    names.map(|name| of.turn(Turn::Field(name.clone())))
}

fn items<'a>(of: &Selected<'a>) -> impl Iterator<Item = Selected<'a>> {
    (0..of.items().len()).map(|at| of.turn(Turn::Index(at)))
}

fn descend<'a>(from: &Selected<'a>, name: Option<&str>, out: &mut Vec<Selected<'a>>) {
    for field in fields(from).filter(|field| !field.is_null()) {
        if name.is_none() || name == field.place.name() {
            out.push(field.clone());
        }
        descend(&field, name, out);
    }
    for item in items(from) {
        descend(&item, name, out);
    }
}
