//! What only Unix can tell or do. `portable.rs` stands in elsewhere.
#![allow(unsafe_code, reason = "the standard library has neither user names nor leases")]

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int};
use std::fs::{File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use leat_sdk::FlowFile;
use parking_lot::Mutex;

use crate::files::names::format_permissions;

/// A group's entry lists its members.
const ENTRY_BYTES: usize = 64 << 10;

type LookUp<T> = unsafe extern "C" fn(u32, *mut T, *mut c_char, usize, *mut *mut T) -> c_int;

static USERS: Mutex<BTreeMap<u32, String>> = Mutex::new(BTreeMap::new());
static GROUPS: Mutex<BTreeMap<u32, String>> = Mutex::new(BTreeMap::new());

pub fn touched_at(metadata: &Metadata) -> i64 {
    metadata.ctime().saturating_mul(1000).saturating_add(metadata.ctime_nsec() / 1_000_000)
}

pub fn identity(folder: &Metadata) -> String {
    format!("{:x}-{:x}", folder.dev(), folder.ino())
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

pub fn sync(path: &Path) -> io::Result<()> {
    match File::open(path).and_then(|file| file.sync_all()) {
        // Some shares cannot sync a folder, and a drop box cannot be opened. No more can be done there.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::InvalidInput | ErrorKind::Unsupported | ErrorKind::PermissionDenied
            ) =>
        {
            Ok(())
        }
        outcome => outcome,
    }
}

pub fn describe_ownership(metadata: &Metadata, flowfile: &mut FlowFile) {
    let (user, group) = (metadata.uid(), metadata.gid());
    let user_name = || name_of(user, libc::getpwuid_r, |entry| entry.pw_name);
    let group_name = || name_of(group, libc::getgrgid_r, |entry| entry.gr_name);
    flowfile.set("file.owner", USERS.lock().entry(user).or_insert_with(user_name));
    flowfile.set("file.group", GROUPS.lock().entry(group).or_insert_with(group_name));
    flowfile.set("file.permissions", format_permissions(metadata.mode()));
}

/// The number itself if it has no name.
fn name_of<T>(id: u32, look_up: LookUp<T>, name: fn(&T) -> *mut c_char) -> String {
    let (mut entry, mut text, mut found) = (MaybeUninit::uninit(), vec![0; ENTRY_BYTES], std::ptr::null_mut());
    // SAFETY: the call gets buffers of the sizes that it is told. If it sets `found`, that points to
    // `entry`, filled in, whose name is a C string within `text`.
    unsafe {
        look_up(id, entry.as_mut_ptr(), text.as_mut_ptr(), text.len(), &mut found);
        found.as_ref().map_or_else(|| id.to_string(), |entry| CStr::from_ptr(name(entry)).to_string_lossy().into())
    }
}

/// Linux refuses a read lease on a file that is open for writing. It answers only the file's owner
/// and root, and shares refuse leases for other reasons, so their answer does not count.
#[cfg(target_os = "linux")]
pub fn is_being_written(path: &Path) -> bool {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;

    const F_SETSIG: c_int = 10;
    /// The magic numbers of ext4, XFS, Btrfs, tmpfs, overlayfs, F2FS, ZFS, FAT and exFAT.
    const LOCAL_FILE_SYSTEMS: [u32; 9] =
        [0xEF53, 0x5846_5342, 0x9123_683E, 0x0102_1994, 0x794C_7630, 0xF2F5_2010, 0x2FC1_2FC1, 0x4D44, 0x2011_BAB0];

    let Ok(file) = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path) else { return false };
    let (descriptor, mut file_system) = (file.as_raw_fd(), MaybeUninit::<libc::statfs>::uninit());
    // SAFETY: the descriptor is open throughout, and `file_system` is read only once it is filled in.
    // A writer that comes before the file is closed causes a signal: SIGURG, which is ignored, in
    // place of SIGIO, which would end the process.
    unsafe {
        libc::fcntl(descriptor, F_SETSIG, libc::SIGURG) == 0
            && libc::fcntl(descriptor, libc::F_SETLEASE, libc::F_RDLCK) != 0
            && io::Error::last_os_error().kind() == ErrorKind::WouldBlock
            && libc::fstatfs(descriptor, file_system.as_mut_ptr()) == 0
            && LOCAL_FILE_SYSTEMS.contains(&(file_system.assume_init().f_type as u32))
    }
}

#[cfg(not(target_os = "linux"))]
pub fn is_being_written(_: &Path) -> bool {
    false
}
