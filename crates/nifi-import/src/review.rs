//! The last pass, with the whole flow at hand: fits relationships and tasks to what the processors
//! turn out to have, and lists what the flow would reach.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;
use leat_flow::{Bindings, Category, PropertyKind, Relationship, spelled_alike};
use serde_json::Value;

use crate::{ImportNoteKind as Kind, Importer, parameters};

const ONCE_A_MINUTE: [&str; 5] = ["GenerateFlowFile", "ExecuteProcess", "InvokeHTTP", "ExecuteSQL", "ExecuteSQLRecord"];
const COMMANDS: [&str; 2] = ["command", "command_path"];
const ADDRESSES: [&str; 12] = [
    "http_url",
    "proxy_url",
    "hostname",
    "listening_address",
    "listening_port",
    "port",
    "bootstrap_servers",
    "broker_uri",
    "database_connection_url",
    "endpoint_override_url",
    "bucket",
    "webhdfs_url",
];

impl Importer<'_> {
    pub(crate) fn review(&mut self) {
        // With a value for each secret, so that one that is missing hides nothing.
        let secrets = self.flow.secret_names().map(|name| (name.clone(), "secret".into())).collect();
        let plan = self.flow.resolve(self.registry.catalog(), &Bindings { secrets, ..Bindings::default() });
        let mut without_wires = plan.clone();
        for wire in without_wires.connections.values_mut() {
            wire.on.clear();
        }
        let checked = leat_engine::check(&without_wires, self.registry, Path::new("."));
        self.fit_relationships(&checked.relationships);
        for problem in &checked.problems {
            if let [_, id, key] = &problem.path[..]
                && let Some(processor) = self.flow.processors.get_mut(id).filter(|_| problem.path[0] == "processors")
            {
                let message = match key.as_str() {
                    "tasks" => processor
                        .tasks
                        .take()
                        .map(|tasks| format!("It had {tasks} concurrent tasks, and here has one.")),
                    "retry" => processor.retry.take().map(|_| "A source has no input to try again.".into()),
                    _ => None,
                };
                if let Some(message) = message {
                    self.report.note(Kind::Changed, &["processors", id], message);
                }
            }
        }
        self.note_paces();
        self.disable_dead_ends();
        self.list_reach();
        self.report.notes.sort_by_key(|note| note.kind);
    }

    fn fit_relationships(&mut self, known: &IndexMap<String, Vec<Relationship>>) {
        let types = &self.registry.catalog().types;
        let respell = |id: &str, names: &mut Vec<String>| {
            for name in names.iter_mut().filter(|name| known[id].iter().all(|own| own.name != **name)) {
                if let Some(own) = known[id].iter().find(|own| spelled_alike(&own.name, name)) {
                    name.clone_from(&own.name);
                }
            }
        };
        let has = |id: &str, name: &String| known[id].iter().any(|own| own.name == *name);
        for (id, wire) in &mut self.flow.connections {
            let Some(spec) = types.get(&self.flow.processors[&wire.from].type_name) else { continue };
            respell(&wire.from, &mut wire.on);
            for name in wire.on.iter().filter(|name| spec.dormant_relationships.contains(name)) {
                let message = format!("Nothing goes to `{name}`: the FlowFile waits in place until it can go on.");
                self.report.note(Kind::Changed, &["connections", id], message);
            }
        }
        for (id, processor) in self.flow.processors.iter_mut().filter(|(_, own)| types.get(&own.type_name).is_some()) {
            // An invalid processor does not tell all its relationships. Those of NiFi's that it never has are listed.
            let unused = self.rules.get(id).map_or(&[][..], |rule| &rule.unused);
            let dormant = &types[&processor.type_name].dormant_relationships;
            let is_fixed =
                |name: &String| types[&processor.type_name].relationships.iter().any(|own| own.name == *name);
            for names in
                [&mut processor.terminate].into_iter().chain(processor.retry.as_mut().map(|retry| &mut retry.on))
            {
                respell(id, names);
                names.retain(|name| {
                    has(id, name) || !(unused.contains(name) || dormant.contains(name) || is_fixed(name))
                });
            }
            processor.retry.take_if(|retry| retry.on.is_empty());
        }
    }

    fn note_paces(&mut self) {
        let fed: HashSet<_> = self.flow.connections.values().map(|wire| &wire.to).collect();
        for (id, processor) in
            self.flow.processors.iter().filter(|(id, own)| own.schedule.is_none() && !fed.contains(id))
        {
            if ONCE_A_MINUTE.contains(&processor.type_name.as_str()) {
                let message =
                    "It ran without a pause, and here runs once a minute. Give it a schedule for another pace.";
                self.report.note(Kind::Changed, &["processors", id, "schedule"], message);
            }
        }
    }

    /// NiFi's users end a wire at a funnel to let data gather before it.
    fn disable_dead_ends(&mut self) {
        let sources: HashSet<_> = self.flow.connections.values().map(|wire| &wire.from).collect();
        let types = &self.registry.catalog().types;
        for (id, processor) in self.flow.processors.iter_mut().filter(|(id, _)| !sources.contains(id)) {
            if types.get(&processor.type_name).is_some_and(|spec| spec.category == Category::Structure) {
                processor.disabled = true;
                let message = "Nothing leads on from it, so it is disabled. As in NiFi, data gathers before it.";
                self.report.note(Kind::Changed, &["processors", id], message);
            }
        }
    }

    fn list_reach(&mut self) {
        let services = self.flow.services.iter().map(|(id, own)| ("services", id, &own.type_name, &own.properties));
        let processors =
            self.flow.processors.iter().map(|(id, own)| ("processors", id, &own.type_name, &own.properties));
        let mut notes = Vec::new();
        for (table, id, type_name, properties) in services.chain(processors) {
            let Some(spec) = self.registry.catalog().types.get(type_name) else { continue };
            let shown = |value: &Value| self.filled_in(&value.as_str().map_or(value.to_string(), String::from));
            let mut places = Vec::new();
            for (property, value) in spec.properties.iter().filter_map(|own| Some((own, properties.get(&own.key)?))) {
                if COMMANDS.contains(&property.key.as_str()) {
                    let arguments = properties.get("command_arguments").map(shown).unwrap_or_default();
                    notes.push((
                        Kind::Command,
                        table,
                        id.clone(),
                        format!("`{}`", format!("{} {arguments}", shown(value)).trim()),
                    ));
                } else if ADDRESSES.contains(&property.key.as_str())
                    || matches!(property.kind, PropertyKind::Folder | PropertyKind::File)
                {
                    places.push(format!("{} `{}`", property.label, shown(value)));
                }
                for name in value.as_str().map(parameters::references).unwrap_or_default() {
                    if !self.flow.parameters.contains_key(&name) {
                        notes.push((
                            Kind::Missing,
                            table,
                            id.clone(),
                            format!("The parameter `{name}` is not in the file. Add it."),
                        ));
                    }
                }
            }
            notes.extend((!places.is_empty()).then(|| (Kind::Address, table, id.clone(), places.join("; "))));
        }
        for (kind, table, id, message) in notes {
            self.report.note(kind, &[table, &id], message);
        }
    }
}
