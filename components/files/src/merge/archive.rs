//! A bin as a zip or tar archive.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use leat_file_store::{numbered, parse_permissions, parse_time};
use leat_sdk::{ContentWriter, Error, FlowFile, Result, Transaction};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::MergeContent;

const DEFAULT_MODE: u32 = 0o644;
/// Well below 4 GB, as data that does not compress grows a little.
const ZIP64_FROM_BYTES: u64 = 3 << 30;

pub struct Entry {
    name: String,
    modified: Timestamp,
    mode: u32,
}

impl MergeContent {
    pub(super) fn entry(&self, flowfile: &FlowFile) -> Result<Entry> {
        let folder = flowfile.attribute("path").filter(|_| self.keep_path).unwrap_or_default();
        let path = format!("{folder}/{}", flowfile.attribute("filename").unwrap_or_default());
        let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !["", "."].contains(part)).collect();
        if parts.is_empty() || parts.contains(&"..") || path.contains('\0') {
            let path = path.trim_start_matches('/');
            return Err(Error::data(format!("`{path}` cannot name an entry within an archive. Change `filename`.")));
        }
        let entered = Timestamp::from_millisecond(flowfile.entered_at()).unwrap_or_default();
        let modified = parse_time(&self.tar_modified_time.evaluate(flowfile)?)?.unwrap_or(entered);
        let mode = flowfile.attribute("file.permissions").and_then(|text| parse_permissions(&text));
        Ok(Entry { name: parts.join("/"), modified, mode: mode.unwrap_or(DEFAULT_MODE) })
    }

    pub(super) fn zip(&self, flowfiles: &[FlowFile], writer: &mut ContentWriter, tx: &Transaction) -> Result<()> {
        let options = match self.compression_level {
            0 => SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
            level => SimpleFileOptions::default()
                .compression_method(CompressionMethod::Deflated)
                .compression_level(Some(level.into())),
        };
        let mut zip = ZipWriter::new_stream(writer);
        let zone = TimeZone::system();
        for (flowfile, entry) in flowfiles.iter().zip(self.entries(flowfiles)?) {
            let options = options
                .last_modified_time(zip_time(entry.modified, &zone))
                .unix_permissions(entry.mode)
                .large_file(flowfile.size() >= ZIP64_FROM_BYTES);
            zip.start_file(entry.name, options).map_err(Error::data)?;
            leat_component_utils::streams::copy(tx.read(flowfile), &mut zip)?;
        }
        zip.finish().map(drop).map_err(Error::data)
    }

    pub(super) fn tar(&self, flowfiles: &[FlowFile], writer: &mut ContentWriter, tx: &Transaction) -> Result<()> {
        let mut tar = tar::Builder::new(writer);
        for (flowfile, entry) in flowfiles.iter().zip(self.entries(flowfiles)?) {
            let mut header = tar::Header::new_gnu();
            header.set_entry_type(tar::EntryType::Regular);
            header.set_size(flowfile.size());
            header.set_mode(entry.mode);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(entry.modified.as_second().try_into().unwrap_or(0));
            tar.append_data(&mut header, entry.name, tx.read(flowfile))?;
        }
        Ok(tar.finish()?)
    }

    /// With distinct names, since one entry would overwrite the other on unpacking.
    fn entries(&self, flowfiles: &[FlowFile]) -> Result<Vec<Entry>> {
        let mut entries = flowfiles.iter().map(|flowfile| self.entry(flowfile)).collect::<Result<Vec<_>>>()?;
        let given: HashSet<_> = entries.iter().map(|entry| entry.name.clone()).collect();
        let mut last_numbers = HashMap::new();
        for entry in &mut entries {
            let name = entry.name.clone();
            let number = last_numbers.entry(entry.name.clone()).or_insert(0);
            *number += 1;
            while *number > 1 && given.contains(&entry.name) {
                entry.name = numbered(&name, *number);
                *number += u64::from(given.contains(&entry.name));
            }
        }
        Ok(entries)
    }
}

/// Zip has local times, from 1980.
fn zip_time(time: Timestamp, zone: &TimeZone) -> DateTime {
    let local = time.to_zoned_datetime(zone.clone());
    let [month, day, hour, minute, second] =
        [local.month(), local.day(), local.hour(), local.minute(), local.second()].map(|part| part as u8);
    DateTime::from_date_and_time(local.year() as u16, month, day, hour, minute, second).unwrap_or_default()
}
