//! A Parquet schema as a tree that knows the definition and repetition levels of each node,
//! by which nested values are taken apart into columns and put together again.

use std::ops::Range;
use std::sync::Arc;

use leat_record::limits::{self, MAX_DEPTH};
use leat_record::{Error, Field, Result, Schema, Type};
use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::Type as Parquet;

use super::leaf::Leaf;

pub struct Node {
    /// The definition level at which the value is there. Below it, it is null.
    pub defined: i16,
    /// The leaf columns under the node.
    pub columns: Range<usize>,
    pub shape: Shape,
}

pub enum Shape {
    Leaf,
    Record(Arc<Schema>, Vec<Node>),
    /// The items of a map are records of a key and a value.
    Repeated {
        item: Box<Node>,
        level: i16,
        is_map: bool,
    },
}

pub struct Tree {
    pub root: Node,
    pub schema: Arc<Schema>,
    pub leaves: Vec<Leaf>,
}

#[derive(Clone, Copy, Default)]
struct Levels {
    defined: i16,
    repeated: i16,
    depth: usize,
}

impl Tree {
    pub fn of(message: &Parquet) -> Result<Self> {
        let mut leaves = Vec::new();
        let (schema, fields) = record(message, Levels::default(), &mut leaves)?;
        let root = Node { defined: 0, columns: 0..leaves.len(), shape: Shape::Record(schema.clone(), fields) };
        Ok(Self { root, schema, leaves })
    }
}

fn repetition(node: &Parquet) -> Repetition {
    let info = node.get_basic_info();
    if info.has_repetition() { info.repetition() } else { Repetition::REQUIRED }
}

fn record(group: &Parquet, levels: Levels, leaves: &mut Vec<Leaf>) -> Result<(Arc<Schema>, Vec<Node>)> {
    let mut fields = Vec::new();
    let mut nodes = Vec::new();
    for child in group.get_fields() {
        let (node, kind) = build(child, repetition(child), levels, leaves)?;
        fields.push(Field::new(child.name(), kind));
        nodes.push(node);
    }
    Ok((Arc::new(Schema::new(fields)?), nodes))
}

fn build(node: &Parquet, repeats: Repetition, mut levels: Levels, leaves: &mut Vec<Leaf>) -> Result<(Node, Type)> {
    levels.depth += 1;
    if levels.depth > 2 * MAX_DEPTH {
        return Err(limits::too_deep());
    }
    levels.defined += i16::from(repeats == Repetition::OPTIONAL);
    let first = leaves.len();
    let wrapped = match node.is_group().then(|| node.get_fields()) {
        Some([only]) if repetition(only) == Repetition::REPEATED => Some(&**only),
        _ => None,
    };
    let (shape, kind) = match (node.get_basic_info().converted_type(), wrapped) {
        _ if repeats == Repetition::REPEATED => repeated(node, Repetition::REQUIRED, false, levels, leaves)?,
        (ConvertedType::LIST, Some(list)) => match list.is_group().then(|| list.get_fields()) {
            // Older writers make the repeated group itself the item, under one of these names.
            Some([item]) if list.name() != "array" && !list.name().ends_with("_tuple") => {
                repeated(item, repetition(item), false, levels, leaves)?
            }
            _ => repeated(list, Repetition::REQUIRED, false, levels, leaves)?,
        },
        (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, Some(entry)) => {
            repeated(entry, Repetition::REQUIRED, true, levels, leaves)?
        }
        _ if node.is_group() => {
            let (schema, fields) = record(node, levels, leaves)?;
            (Shape::Record(schema.clone(), fields), Type::Record(schema))
        }
        _ => {
            leaves.push(Leaf::of(node)?);
            (Shape::Leaf, leaves[first].kind.clone())
        }
    };
    if leaves.len() == first {
        return Err(Error::data(format!("the group `{}` has no columns", node.name())));
    }
    let kind = if repeats == Repetition::OPTIONAL { kind.or_null() } else { kind };
    Ok((Node { defined: levels.defined, columns: first..leaves.len(), shape }, kind))
}

fn repeated(
    item: &Parquet,
    repeats: Repetition,
    is_map: bool,
    outer: Levels,
    leaves: &mut Vec<Leaf>,
) -> Result<(Shape, Type)> {
    let levels = Levels { defined: outer.defined + 1, repeated: outer.repeated + 1, ..outer };
    let (item, kind) = build(item, repeats, levels, leaves)?;
    let (is_map, kind) = match kind {
        Type::Record(entry) if is_map && entry.fields().len() == 2 => {
            (true, Type::Map(entry.fields()[1].kind.clone().into()))
        }
        _ => (false, Type::Array(kind.into())),
    };
    Ok((Shape::Repeated { item: item.into(), level: levels.repeated, is_map }, kind))
}
