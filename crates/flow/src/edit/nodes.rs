//! Adding and removing components.

use super::wires::Keep;
use super::{EditError, Editor, borrowed, refuse, require_nodes};
use crate::structure::NODE_TABLES;
use crate::{Category, Position, TypeSpec, did_you_mean};

/// `CSVReader` becomes `csv-reader`.
fn kebab_case(type_name: &str) -> String {
    let letters: Vec<char> = type_name.chars().collect();
    let mut id = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let next_is_small = letters.get(index + 1).is_some_and(|next| next.is_lowercase());
        if index > 0 && letter.is_uppercase() && (!letters[index - 1].is_uppercase() || next_is_small) {
            id.push('-');
        }
        id.extend(letter.to_lowercase());
    }
    id
}

impl<'a> Editor<'a> {
    fn spec(&self, type_name: &str) -> Result<&'a TypeSpec, EditError> {
        let types = &self.catalog.types;
        types.get(type_name).ok_or_else(|| {
            let hint = did_you_mean(type_name, types.keys().map(String::as_str));
            EditError(format!("There is no type `{type_name}`.{hint}"))
        })
    }

    pub(super) fn place(&mut self, id: &str, at: Option<Position>) -> Result<(), EditError> {
        self.tree.set(&["layout", id], at.map(Vec::from))
    }

    /// Puts a new node into its group and its place.
    pub(super) fn settle(&mut self, id: &str, group: Option<&str>, at: Option<Position>) -> Result<(), EditError> {
        self.tree.set(&[self.node_table(id)?, id, "group"], group)?;
        self.place(id, at)
    }

    pub(super) fn add_processor(
        &mut self,
        type_name: &str,
        id: Option<&str>,
        group: Option<&str>,
        at: Option<Position>,
    ) -> Result<String, EditError> {
        if self.spec(type_name)?.category == Category::Service {
            return refuse(format!("{type_name} is a service, and has no place on the canvas."));
        }
        let id = self.new_id(&["processors"], id, &kebab_case(type_name))?;
        self.tree.set(&["processors", &id, "type"], type_name)?;
        self.settle(&id, group, at)?;
        Ok(id)
    }

    pub(super) fn add_service(
        &mut self,
        type_name: &str,
        id: Option<&str>,
        used_by: Option<&[String]>,
    ) -> Result<(), EditError> {
        if self.spec(type_name)?.category != Category::Service {
            return refuse(format!("{type_name} is not a service."));
        }
        let id = self.new_id(&["services"], id, &kebab_case(type_name))?;
        self.tree.set(&["services", &id, "type"], type_name)?;
        if let Some(path) = used_by {
            self.set(&borrowed(path), &id.as_str().into())?;
        }
        self.created.services.push(id);
        Ok(())
    }

    pub(super) fn add_member(&mut self, processor: &str, type_name: &str, id: Option<&str>) -> Result<(), EditError> {
        self.require("processors", processor)?;
        if !self.spec_of(processor).is_some_and(|spec| spec.has_members) {
            return refuse(format!("`{processor}` is not a sink group, so it has no members."));
        }
        let spec = self.spec(type_name)?;
        if spec.category != Category::Sink || !spec.delivers || spec.has_members {
            return refuse(format!("{type_name} is not a single sink, so it cannot be a member."));
        }
        let id = self.new_id(&["processors", processor, "members"], id, &kebab_case(type_name))?;
        self.tree.set(&["processors", processor, "members", &id, "type"], type_name)?;
        self.created.members.push(id);
        Ok(())
    }

    pub(super) fn spec_of(&self, processor: &str) -> Option<&'a TypeSpec> {
        self.catalog.types.get(self.tree.text(&["processors", processor, "type"])?)
    }

    pub(super) fn add_note(
        &mut self,
        text: &str,
        id: Option<&str>,
        group: Option<&str>,
        at: Option<Position>,
    ) -> Result<(), EditError> {
        let id = self.new_id(&["notes"], id, "note")?;
        self.tree.set(&["notes", &id, "text"], text)?;
        self.settle(&id, group, at)?;
        self.created.nodes.push(id);
        Ok(())
    }

    pub(super) fn set_disabled(&mut self, nodes: &[String], disabled: bool) -> Result<(), EditError> {
        let document = self.document()?;
        let flow = document.flow();
        require_nodes(flow, nodes)?;
        for id in flow.with_contents(nodes).iter().filter(|id| flow.processors.contains_key(*id)) {
            self.tree.set(&["processors", id, "disabled"], disabled.then_some(true))?;
        }
        Ok(())
    }

    pub(super) fn remove(
        &mut self,
        nodes: &[String],
        connections: &[String],
        reconnect: bool,
    ) -> Result<(), EditError> {
        let document = self.document()?;
        let flow = document.flow();
        require_nodes(flow, nodes)?;
        connections.iter().try_for_each(|id| self.require("connections", id))?;
        let nodes = flow.with_contents(nodes);
        // A box around a node also takes in its wires, and those are the ones to lead on.
        for id in connections {
            let wire = &flow.connections[id];
            if !reconnect || !(nodes.contains(&wire.from) || nodes.contains(&wire.to)) {
                self.tree.unset(&["connections", id]);
            }
        }
        if reconnect {
            for id in nodes.iter().filter(|id| flow.processors.contains_key(*id)) {
                self.bypass(id, Keep::Incoming)?;
            }
        }
        self.erase(&nodes);
        for (id, _) in flow.connections.iter().filter(|(_, wire)| nodes.contains(&wire.to)) {
            self.renew_id(id)?;
        }
        self.remove_belongings(flow, &nodes)
    }

    /// Removes exactly these nodes, and their wires.
    pub(super) fn erase(&mut self, nodes: &indexmap::IndexSet<String>) {
        // From the end, where taking an entry out of a table shifts the fewest others.
        for wire in self.wires().iter().rev() {
            if nodes.contains(&wire.from) || nodes.contains(&wire.to) {
                self.tree.unset(&["connections", &wire.id]);
            }
        }
        for id in nodes.iter().rev() {
            for table in NODE_TABLES.into_iter().chain(["layout"]) {
                self.tree.unset(&[table, id]);
            }
        }
    }
}
