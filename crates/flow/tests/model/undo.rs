use leat_flow::{Direction, Document, Step, Stopped, UndoHistory};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::support::{catalog, orders, plan, seeded, try_edit};

/// An edit of every kind, aimed at things that the flow has now.
fn some_edit(document: &Document, kind: u8, picks: [Index; 2]) -> Option<Value> {
    let flow = document.flow();
    let pick = |ids: Vec<&String>, index: Index| (!ids.is_empty()).then(|| index.get(&ids).to_string());
    let node = pick(flow.processors.keys().chain(flow.groups.keys()).collect(), picks[0])?;
    let group = flow.parent(&node);
    let siblings = flow.processors.iter().filter(|(id, p)| flow.parent(id) == group && !p.is_port());
    let sibling = pick(siblings.map(|(id, _)| id).collect(), picks[1]);
    let wire = pick(flow.connections.keys().collect(), picks[1]);
    let number = picks[1].index(1000);
    Some(match kind {
        0 => json!({"op": "add-processor", "type": "SplitText", "group": group, "at": [number, 0]}),
        1 => json!({"op": "add-note", "text": "two\n\"lines\"", "group": group}),
        2 => {
            json!({"op": "set", "path": ["processors", sibling?, "dynamic", "n"], "value": number})
        }
        3 => json!({"op": "move", "positions": {&node: [number, 5]}}),
        4 => json!({"op": "connect", "from": sibling.clone()?, "on": ["failure"], "to": sibling}),
        5 => {
            json!({"op": "remove", "nodes": [sibling?], "connections": [], "reconnect": number.is_multiple_of(2)})
        }
        6 => json!({"op": "remove", "nodes": [], "connections": [wire?]}),
        7 => json!({"op": "duplicate", "nodes": [node]}),
        8 => json!({"op": "paste", "text": document.copy(&[sibling?], &catalog()).unwrap()}),
        9 | 10 => json!({"op": "group", "nodes": [node, sibling?]}),
        11 => json!({"op": "ungroup", "group": group?}),
        _ => json!({"op": "set-disabled", "nodes": [node], "disabled": number.is_multiple_of(2)}),
    })
}

fn back_to(text: &str) -> Step {
    Step { label: "Edit".into(), text: text.into(), stopped: Stopped::default() }
}

fn step(history: &mut UndoHistory, document: &mut Document, direction: Direction) -> bool {
    let Some(step) = history.next(direction).cloned() else {
        return false;
    };
    history.took(direction, document.text().clone(), Stopped::default());
    *document = Document::parse(&step.text).unwrap();
    true
}

proptest! {
    #![proptest_config(seeded(40))]

    /// The plain model is a list of texts and a place in it.
    #[test]
    fn undo_and_redo_walk_through_exactly_the_earlier_texts(
        actions in prop::collection::vec((0..18u8, any::<[Index; 2]>()), 1..25),
    ) {
        let mut document = orders();
        let mut history = UndoHistory::default();
        let mut texts = vec![document.text().clone()];
        let mut place = 0;
        for (kind, picks) in actions {
            if kind >= 16 {
                prop_assert_eq!(step(&mut history, &mut document, Direction::Redo), place + 1 < texts.len());
                place = (place + 1).min(texts.len() - 1);
            } else if kind >= 13 {
                prop_assert_eq!(step(&mut history, &mut document, Direction::Undo), place > 0);
                place = place.saturating_sub(1);
            } else if let Some(edit) = some_edit(&document, kind, picks) {
                let (edited, _) = match try_edit(&document, json!([edit])) {
                    Err(refusal) if refusal.to_string().contains("is a source") => continue,
                    outcome => outcome.unwrap(),
                };
                // No edit leaves a wire dangling or lets one cross the edge of a group.
                prop_assert_eq!(plan(&edited).problems, [], "{}", edit);
                history.record(back_to(document.text()), None);
                document = edited;
                place += 1;
                texts.truncate(place);
                texts.push(document.text().clone());
            }
            prop_assert_eq!(document.text(), &texts[place]);
        }
        while step(&mut history, &mut document, Direction::Undo) {}
        prop_assert_eq!(document.text(), &texts[0]);
    }
}

#[test]
fn typing_in_one_field_is_one_step_until_something_else_happens() {
    let mut history = UndoHistory::default();
    for (before, key) in [("", "name"), ("a", "name"), ("ab", "folder"), ("abc", "name")] {
        history.record(back_to(before), Some(key.into()));
    }
    let mut texts = Vec::new();
    while let Some(step) = history.next(Direction::Undo) {
        texts.push(step.text.to_string());
        history.took(Direction::Undo, "".into(), Stopped::default());
    }
    assert_eq!(texts, ["abc", "ab", ""]);
}
