//! A check passes, or says in words what is wrong.

pub type Verdict<T = ()> = Result<T, String>;

pub fn require(holds: bool, complaint: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(complaint()) }
}
