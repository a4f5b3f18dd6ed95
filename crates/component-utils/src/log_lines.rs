//! Which lines of a log go on from the line before. TailFile keeps them together, and GrokReader joins them.

const PYTHON_TRACE: &str = "Traceback (most recent call last)";
const TRACE_STARTS: [&str; 5] = [
    PYTHON_TRACE,
    "Caused by: ",
    "Exception in thread ",
    "During handling of the above exception",
    "The above exception was the direct cause",
];

/// `previous` is the last line before it that is not blank.
pub fn continues(line: &str, previous: &str) -> bool {
    let closes_brackets = line.starts_with(['}', ']', ')']) && line.chars().all(|c| "}]),; ".contains(c));
    is_indented(line) || closes_brackets || is_stack_trace(line) || ends_python_trace(line, previous)
}

/// Whether it is a line that only a stack trace has, in Java, .NET, JavaScript or Python.
pub fn is_stack_trace(line: &str) -> bool {
    let is_thrown = |name: &str| ["Exception", "Error", "Throwable"].iter().any(|end| name.ends_with(end));
    leading_name(line).is_some_and(is_thrown)
        || is_java_frame(line)
        || line.starts_with("--- End of ")
        || TRACE_STARTS.iter().any(|start| line.starts_with(start))
}

/// Whether these lines, from the last backward, end in a Python traceback that has not yet named its exception.
pub fn is_unfinished_trace<'a>(mut lines_backward: impl Iterator<Item = &'a str>) -> bool {
    lines_backward.find(|line| !is_indented(line)).is_some_and(|line| line.starts_with(PYTHON_TRACE))
}

/// Python names the exception last, and the name may be any, such as `KeyboardInterrupt` or `socket.timeout`.
fn ends_python_trace(line: &str, previous: &str) -> bool {
    let is_class =
        |name: &str| name.contains('.') || (name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase));
    is_indented(previous)
        && !is_java_frame(previous)
        && !previous.trim_start().starts_with("... ")
        && leading_name(line).is_some_and(is_class)
}

fn is_indented(line: &str) -> bool {
    line.starts_with([' ', '\t'])
}

pub fn is_java_frame(line: &str) -> bool {
    is_indented(line) && line.trim_start().starts_with("at ")
}

/// A name such as `java.io.IOException` that is the whole line, or that stands before a colon or, in .NET, a code.
fn leading_name(line: &str) -> Option<&str> {
    let length = line.find(|c: char| !c.is_alphanumeric() && !"._$".contains(c)).unwrap_or(line.len());
    let (name, rest) = line.split_at(length);
    let stands_alone = rest.trim_end().is_empty() || rest.starts_with(':') || rest.starts_with(" (0x");
    (name.starts_with(|c: char| c.is_alphabetic() || c == '_') && stands_alone).then_some(name)
}
