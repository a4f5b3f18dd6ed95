//! Which fields of a record a path can see.

use compact_str::CompactString;

use super::{Filter, Node, RecordPath, Step};

impl RecordPath {
    /// The fields at the top of a record that the path goes into, or `None` if it may be any.
    pub fn top_fields(&self) -> Option<Vec<CompactString>> {
        let mut fields = Vec::new();
        reach(&self.tree, true, &mut fields).map(|()| fields)
    }

    /// The name, if the path is just one, as in `/country`.
    pub fn as_field(&self) -> Option<&str> {
        match &*self.tree {
            Node::Path { from_root: true, steps } => match &steps[..] {
                [Step::Child(name)] => Some(name),
                _ => None,
            },
            _ => None,
        }
    }
}

/// With `is_at_top`, `.` may be the record itself.
fn reach(node: &Node, is_at_top: bool, fields: &mut Vec<CompactString>) -> Option<()> {
    match node {
        Node::Literal(_) => {}
        Node::Call(call) => call.arguments.iter().try_for_each(|argument| reach(argument, is_at_top, fields))?,
        Node::Filter(filter) => reach_filter(filter, is_at_top, fields)?,
        Node::Path { from_root, steps } => {
            match steps.first() {
                _ if !from_root && !is_at_top => {}
                Some(Step::Child(name)) => fields.push(name.clone()),
                _ => return None,
            }
            for step in steps {
                match step {
                    Step::Parent => return None,
                    Step::Where(filter) => reach_filter(filter, false, fields)?,
                    _ => {}
                }
            }
        }
    }
    Some(())
}

fn reach_filter(filter: &Filter, is_at_top: bool, fields: &mut Vec<CompactString>) -> Option<()> {
    std::iter::once(&filter.subject).chain(&filter.operand).try_for_each(|node| reach(node, is_at_top, fields))
}
