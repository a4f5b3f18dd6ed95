//! Windows.
#![allow(unsafe_code, reason = "the standard library has no error modes or memory figures")]

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::windows::io::AsHandle;
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus};

use super::Crash;

const CREATE_NO_WINDOW: u32 = 0x0800_0000;
const SEM_NOGPFAULTERRORBOX: u32 = 2;
const STATUS_STACK_OVERFLOW: u32 = 0xC000_00FD;
/// The status of every abort, in spite of its name.
const STATUS_STACK_BUFFER_OVERRUN: u32 = 0xC000_0409;

/// `PROCESS_MEMORY_COUNTERS`.
#[repr(C)]
#[derive(Default)]
struct MemoryCounters {
    size: u32,
    page_faults: u32,
    peak_working_set: usize,
    working_set: usize,
    others: [usize; 6],
}

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn GetCurrentProcess() -> *mut c_void;
    safe fn SetErrorMode(mode: u32) -> u32;
    fn K32GetProcessMemoryInfo(process: *mut c_void, counters: *mut MemoryCounters, size: u32) -> i32;
}

pub fn command() -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.creation_flags(CREATE_NO_WINDOW);
    Ok(command)
}

pub fn prepare() {
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
}

pub fn standard_output() -> io::Result<File> {
    Ok(io::stdout().as_handle().try_clone_to_owned()?.into())
}

pub fn memory_in_use() -> io::Result<u64> {
    let mut counters = MemoryCounters::default();
    // SAFETY: the call gets a structure of the size that it is told.
    match unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size_of::<MemoryCounters>() as u32) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(counters.working_set as u64),
    }
}

/// Windows ends the other threads before it cleans up.
pub fn exit() -> ! {
    std::process::exit(0)
}

pub fn crash(status: ExitStatus) -> Option<Crash> {
    match status.code()? as u32 {
        STATUS_STACK_OVERFLOW => Some(Crash::StackOverflow),
        STATUS_STACK_BUFFER_OVERRUN => Some(Crash::Abort),
        _ => None,
    }
}
