//! Bin packing. Unlike the SDK's bins, these divide a FlowFile where a merged one is full, so that
//! 197 records make files of 100 and 97 however they arrive.

use leat_record::Error;
use leat_sdk::bins::{AttributeStrategy, MAX_ENTRIES, Merger};
use leat_sdk::{FlowFile, Held, Next, Result, Transaction};

use super::Merge;
use super::combine::Piece;

/// How much of a bin is to be merged now.
#[derive(Clone, Copy)]
enum Flush {
    /// Only what is full: more input is on its way.
    Busy,
    /// Also what has reached the minimum.
    Idle,
    /// All of it, for this reason.
    Due(&'static str),
}

fn record_count(flowfile: &FlowFile) -> u64 {
    flowfile.attribute("record.count").and_then(|count| count.parse().ok()).unwrap_or(0)
}

/// What a bin's hold does not tell, kept in the processor's state under the same key.
#[derive(Default)]
struct BinProgress {
    /// The records that wait.
    records: u64,
    /// The uuid of a member that is partly merged, and how many of its records are.
    begun: Option<(String, u64)>,
}

impl BinProgress {
    fn load(key: &str, tx: &mut Transaction) -> Self {
        let (records, begun) = tx.state(key).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        Self { records, begun }
    }

    fn save(self, key: &str, tx: &mut Transaction) {
        let text = serde_json::to_string(&(self.records, self.begun)).ok().filter(|_| self.records > 0);
        tx.set_state(key, text.as_deref());
    }
}

impl Merge {
    pub(super) fn pack(&self, batch: Vec<FlowFile>, tx: &mut Transaction) -> Result<Next> {
        let deadline = |bin: &Held| self.binning.max_age.map(|age| bin.since.saturating_add(age.0.as_millis() as i64));
        let mut bins = tx.held();
        bins.sort_by_key(|bin| bin.since);
        let surplus = bins.len().saturating_sub(self.binning.max_bins as usize);
        let mut has_worked = !batch.is_empty();
        for (place, bin) in bins.iter().enumerate() {
            let flush = match batch.is_empty() {
                _ if deadline(bin).is_some_and(|deadline| deadline <= tx.now()) => Flush::Due("TIMEOUT"),
                _ if place < surplus => Flush::Due("BIN_MANAGER_FULL"),
                true if tx.is_draining() => Flush::Due("END_OF_INPUT"),
                true => Flush::Idle,
                false => Flush::Busy,
            };
            has_worked |= self.close_bin(bin, flush, tx)?;
        }
        batch.into_iter().try_for_each(|flowfile| self.add_to_bin(flowfile, tx))?;
        Ok(if has_worked { Next::Now } else { bins.first().and_then(deadline).map_or(Next::Idle, Next::IdleUntil) })
    }

    fn add_to_bin(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let admission = match self.admit(&flowfile, tx) {
            Err(leat_sdk::Error::Data(reason)) => return tx.fail(flowfile, reason),
            admission => admission?,
        };
        flowfile.set("record.count", admission.weight.to_string());
        if admission.weight == 0 {
            return tx.send(flowfile, "original");
        }
        let key = leat_expr::codec::hash("SHA-256", admission.group.as_bytes()).map_err(Error::data)?;
        let progress = BinProgress::load(&key, tx);
        BinProgress { records: progress.records + record_count(&flowfile), ..progress }.save(&key, tx);
        tx.hold(&key, flowfile)
    }

    /// Merges what is ready of a bin, and says whether any FlowFile came of it.
    fn close_bin(&self, bin: &Held, flush: Flush, tx: &mut Transaction) -> Result<bool> {
        let limits = &self.binning;
        let mut progress = BinProgress::load(&bin.key, tx);
        let readiness = |records, bytes| match flush {
            Flush::Busy => None,
            Flush::Idle => {
                (records >= limits.min_entries && bytes >= limits.min_size.0).then_some("MIN_THRESHOLDS_REACHED")
            }
            Flush::Due(reason) => Some(reason),
        };
        let is_overfull = progress.records >= limits.max_entries
            || bin.load.flowfiles >= MAX_ENTRIES
            || limits.max_size.is_some_and(|most| bin.load.bytes > most.0);
        if !is_overfull && readiness(progress.records, bin.load.bytes).is_none() {
            return Ok(false);
        }
        let members = tx.take_held(&bin.key, MAX_ENTRIES)?;
        let is_first = |uuid: &String| members.first().is_some_and(|first| first.uuid() == *uuid);
        let skipped = progress.begun.as_ref().filter(|(uuid, _)| is_first(uuid)).map_or(0, |(_, count)| *count);
        let mut waiting: Vec<_> = members.iter().map(record_count).collect();
        for first in waiting.iter_mut().take(1) {
            *first = first.saturating_sub(skipped);
        }
        // The user may have dropped some from the hold.
        if members.len() as u64 == bin.load.flowfiles {
            progress.records = waiting.iter().sum();
        }
        let pieces = self.cut(&members, &mut waiting, readiness);
        if pieces.is_empty() {
            progress.save(&bin.key, tx);
            for member in members {
                tx.put_back(member);
            }
            return Ok(false);
        }
        match self.combine(&members, skipped, &pieces, tx) {
            Ok(merged) => {
                progress.records =
                    progress.records.saturating_sub(pieces.iter().filter_map(|piece| piece.records).sum());
                progress.begun = self.settle(members, &waiting, &pieces, merged, tx)?;
            }
            Err((_, error @ Error::Io(_))) => return Err(error.into()),
            Err((culprit, error)) => {
                let lost = record_count(&members[culprit]).saturating_sub(if culprit == 0 { skipped } else { 0 });
                progress.records = progress.records.saturating_sub(lost);
                for (at, member) in members.into_iter().enumerate() {
                    if at == culprit { tx.fail(member, &error)? } else { tx.put_back(member) }
                }
            }
        }
        progress.save(&bin.key, tx);
        Ok(true)
    }

    /// Divides the records that wait into merged FlowFiles, and leaves in `waiting` those of a last
    /// one that is neither full nor ready.
    fn cut(
        &self,
        members: &[FlowFile],
        waiting: &mut [u64],
        readiness: impl Fn(u64, u64) -> Option<&'static str>,
    ) -> Vec<Piece> {
        let most_records = self.binning.max_entries;
        let most_bytes = self.binning.max_size.map_or(u64::MAX, |most| most.0);
        let mut pieces = Vec::new();
        let mut first = 0;
        while first < members.len() {
            let mut last = first;
            let mut records = waiting[first];
            let mut bytes = members[first].size();
            while records < most_records && members.get(last + 1).is_some_and(|next| bytes + next.size() <= most_bytes)
            {
                last += 1;
                records += waiting[last];
                bytes += members[last].size();
            }
            let reason = match readiness(records, bytes) {
                _ if records >= most_records || (last - first + 1) as u64 == MAX_ENTRIES => {
                    "MAX_ENTRIES_THRESHOLD_REACHED"
                }
                _ if bytes >= most_bytes || last + 1 < members.len() => "MAX_BYTES_THRESHOLD_REACHED",
                Some(reason) => reason,
                None => break,
            };
            pieces.push(Piece { members: first..=last, records: Some(records.min(most_records)), reason });
            waiting[first..last].fill(0);
            waiting[last] = records.saturating_sub(most_records);
            first = last + usize::from(waiting[last] == 0);
        }
        pieces
    }

    /// Sends what is done, puts the rest back, and gives the member that is partly merged.
    fn settle(
        &self,
        mut members: Vec<FlowFile>,
        waiting: &[u64],
        pieces: &[Piece],
        merged: Vec<FlowFile>,
        tx: &mut Transaction,
    ) -> Result<Option<(String, u64)>> {
        for (piece, mut flowfile) in pieces.iter().zip(merged) {
            let parents = &mut members[piece.members.clone()];
            if self.binning.attributes == AttributeStrategy::KeepAllUniqueAttributes {
                add_undisputed_attributes(&mut flowfile, parents);
            }
            flowfile.set("merge.count", parents.len().to_string());
            flowfile.set("merge.bin.age", (tx.now() - parents[0].queued_at()).max(0).to_string());
            flowfile.set("merge.reason", piece.reason);
            flowfile.set(super::COMPLETION_REASON, super::completion_reason(piece.reason));
            // The pieces of one input would otherwise all have its name.
            if Some(parents.iter().map(record_count).sum()) != piece.records {
                flowfile.set("filename", flowfile.uuid());
                flowfile.set("filename", self.formats.for_many(&parents[0], tx)?.filename(&flowfile));
            }
            for parent in parents.iter_mut() {
                parent.set("merge.uuid", flowfile.uuid());
            }
            tx.send(flowfile, "merged")?;
        }
        let mut begun = None;
        for (member, &left) in members.into_iter().zip(waiting) {
            if left == 0 {
                tx.send(member, "original")?;
                continue;
            }
            if left < record_count(&member) {
                begun = Some((member.uuid(), record_count(&member) - left));
            }
            tx.put_back(member);
        }
        Ok(begun)
    }
}

fn add_undisputed_attributes(merged: &mut FlowFile, parents: &[FlowFile]) {
    let mut agreed = std::collections::BTreeMap::new();
    for (name, value) in parents.iter().flat_map(FlowFile::attributes) {
        agreed.entry(name).or_insert_with(|| Some(value.clone())).take_if(|known| *known != value);
    }
    agreed.retain(|name, _| merged.attribute(name).is_none());
    for (name, value) in agreed.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))) {
        merged.set(name, value);
    }
}
