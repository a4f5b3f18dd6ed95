//! A FlowFile's lineage, followed through its transfers. On each node it has another uuid, and so
//! shows as the child of what it was on the last.

use leat_app::{ApiError, ErrorCode, FamilyRequest, LineageQuery, RelativesQuery, Reply};
use leat_flow::{ClusterContext, EventView, FamilyShare, Lineage, LineageNode, LineageSummary, Relatives};

use super::family::follow;
use super::nodes::Nodes;
use super::provenance::qualify_event;

/// Each costs a call to a node.
const MAX_HOPS: usize = 24;

/// The node and the uuid on the other side, for an event of this kind.
fn other_side(event: &EventView, kind: &str) -> Option<(String, String)> {
    let (node, uuid) = event.detail.strip_prefix("leat://").filter(|_| event.kind == kind)?.split_once('/')?;
    Some((node.into(), uuid.into()))
}

/// Its ancestors on that node, and then itself with its descendants.
async fn on_node(nodes: &Nodes, node: &str, uuid: &str) -> Result<(Vec<LineageNode>, Vec<LineageNode>), ApiError> {
    let Lineage { mut flowfiles, .. } = nodes.get(node)?.lineage(LineageQuery { flowfile: uuid.into() }).await?;
    for event in flowfiles.iter_mut().flat_map(|flowfile| &mut flowfile.events) {
        qualify_event(node, event);
    }
    let later = flowfiles.split_off(flowfiles.iter().position(|own| own.flowfile == uuid).unwrap_or(0));
    Ok((flowfiles, later))
}

pub async fn across_nodes(nodes: &Nodes, uuid: &str) -> Reply<Lineage> {
    let mut found = Err(ApiError::new(ErrorCode::NotFound, "No node has that FlowFile."));
    for node in nodes.answering() {
        if found.is_err() {
            found = on_node(nodes, &node, uuid).await;
        }
    }
    let (earlier, later) = found?;
    let mut next = earlier.len();
    let mut hops = 0;
    let mut family: Vec<_> = earlier.into_iter().chain(later).collect();

    let mut back = next + 1;
    while let Some(index) = back.checked_sub(1).filter(|index| *index < family.len()) {
        back = index;
        let Some((node, uuid)) = family[index].events.first().and_then(|birth| other_side(birth, "ARRIVE")) else {
            continue;
        };
        hops += 1;
        let before = if hops <= MAX_HOPS { on_node(nodes, &node, &uuid).await.ok() } else { None };
        let Some((mut before, itself)) = before else {
            family[index].more_parents += 1;
            continue;
        };
        before.extend(itself.into_iter().take(1));
        before.retain(|own| family.iter().all(|known| known.flowfile != own.flowfile));
        family[index].events[0].parents = vec![uuid];
        back += before.len();
        next += before.len();
        family.splice(0..0, before);
    }

    hops = 0;
    while let Some(flowfile) = family.get(next) {
        let parent = flowfile.flowfile.clone();
        let onward = flowfile.events.iter().find_map(|event| other_side(event, "TRANSFER"));
        if let Some((node, uuid)) = onward {
            hops += 1;
            match if hops <= MAX_HOPS { on_node(nodes, &node, &uuid).await.ok() } else { None } {
                Some((_, mut after)) => {
                    if let Some(birth) = after.first_mut().and_then(|own| own.events.first_mut()) {
                        birth.parents = vec![parent];
                    }
                    after.retain(|own| family.iter().all(|known| known.flowfile != own.flowfile));
                    family.append(&mut after);
                }
                None => family[next].more_children += 1,
            }
        }
        next += 1;
    }
    Ok(Lineage { flowfiles: family, summary: summary(nodes, uuid).await })
}

async fn summary(nodes: &Nodes, uuid: &str) -> LineageSummary {
    let ask = |node: String, cluster: ClusterContext| async move {
        nodes.get(&node)?.family(FamilyRequest { flowfile: uuid.into(), cluster }).await
    };
    let Ok(shares) =
        follow(nodes, nodes.answering().into_iter().collect(), ask, |share: &mut FamilyShare| &mut share.onward).await
    else {
        return LineageSummary { is_partial: true, ..LineageSummary::default() };
    };
    let mut whole = LineageSummary::default();
    for share in shares.into_values() {
        match share.answer {
            Ok(part) => whole.absorb(part.summary),
            Err(_) => whole.is_partial = true,
        }
    }
    whole
}

/// A FlowFile's parents and children are on its own node, and the other nodes do not know its uuid.
pub async fn relatives(nodes: &Nodes, query: RelativesQuery) -> Reply<Relatives> {
    let mut found = Err(ApiError::new(ErrorCode::NotFound, "No node has that FlowFile."));
    for node in nodes.answering() {
        if found.is_err() {
            found = nodes.get(&node)?.relatives(query.clone()).await;
        }
    }
    found
}
