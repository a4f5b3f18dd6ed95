//! One file as a listing saw it. A compressed file is read as what it holds.

use std::io::{self, BufReader, Read, Seek};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use leat_file_store::{FileInfo, FileSystem, OpenFile};

use crate::archive::Codec;

/// File times are coarse, so a file that was changed more recently than this can change again unnoticed.
const SETTLING_TIME: Duration = Duration::from_secs(3);

pub struct LogFile {
    pub file_system: Arc<dyn FileSystem>,
    pub path: PathBuf,
    /// From the base folder, with `/`.
    pub name: String,
    /// The name that its lines were written to.
    pub log: String,
    pub role: Role,
    pub id: String,
    pub size: u64,
    pub modified: SystemTime,
    pub created: Option<SystemTime>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The settings name it.
    Named,
    /// Its name is that of a rotated log.
    Rotated,
    /// Its name is only like a log's. It is read only if it turns out to be a file that was being read.
    Nearby,
}

impl LogFile {
    pub fn is_rotated(&self) -> bool {
        self.name != self.log
    }

    pub fn codec(&self) -> Option<Codec> {
        Codec::of_file_name(&self.name)
    }

    /// Differs whenever the content may.
    pub fn stamp(&self) -> String {
        format!("{} {} {}", self.id, self.size, nanos(self.modified))
    }

    pub fn has_settled(&self) -> bool {
        self.file_system.now().duration_since(self.modified).is_ok_and(|age| age > SETTLING_TIME)
    }

    /// [`io::ErrorKind::NotFound`] if the name has passed to another file since the listing.
    fn open(&self) -> io::Result<(Box<dyn OpenFile>, FileInfo)> {
        let (file, info) = self.file_system.open_file(&self.path)?;
        if info.id == self.id { Ok((file, info)) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    pub fn read_from(&self, offset: u64) -> io::Result<Box<dyn Read>> {
        let (mut file, _) = self.open()?;
        let Some(codec) = self.codec() else {
            file.seek(io::SeekFrom::Start(offset))?;
            return Ok(file);
        };
        let mut decoder = codec.decoder(BufReader::new(file))?;
        io::copy(&mut decoder.by_ref().take(offset), &mut io::sink())?;
        Ok(decoder)
    }

    /// Fewer if the file ends first.
    pub fn bytes_at(&self, offset: u64, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(count);
        self.read_from(offset)?.take(count as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// As it is now. For a compressed file that takes a pass over all of it.
    pub fn measure(&self) -> io::Result<u64> {
        match self.codec() {
            None => self.open().map(|(_, info)| info.size),
            Some(_) => io::copy(&mut self.read_from(0)?, &mut io::sink()),
        }
    }
}

fn nanos(time: SystemTime) -> u128 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos()
}
