//! QuickJS within limits on time and memory. It is given no way to reach files or the network.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Read;
use std::rc::Rc;
use std::time::{Duration, Instant};

use leat_sdk::{ContentReader, DataSize};
use rquickjs::context::EvalOptions;
use rquickjs::{CatchResultExt, Context, Ctx, Exception, FromJs, Function, Object, Runtime, TypedArray, Value};

const STACK_BYTES: usize = 512 << 10;

pub struct Script {
    pub body: String,
    pub properties: BTreeMap<String, String>,
    pub time_limit: Duration,
    pub memory_limit: DataSize,
}

/// A FlowFile as the script left it.
pub struct Output {
    /// `None` if it did not change.
    pub content: Option<Vec<u8>>,
    pub attributes: Vec<Vec<String>>,
    /// `None` to drop it.
    pub relationship: Option<String>,
}

pub struct Outcome {
    pub own: Output,
    pub children: Vec<Output>,
    pub logs: Vec<String>,
}

impl Script {
    /// Finds mistakes of syntax, and runs nothing.
    pub fn check(&self) -> Result<(), String> {
        self.in_context(|context| self.compile(context).map(drop))
    }

    /// Each FlowFile gets a new interpreter, so nothing that one leaves behind can reach the next.
    pub fn run(&self, attributes: BTreeMap<String, String>, content: ContentReader) -> Result<Outcome, String> {
        let (size, limit) = (content.size(), self.memory_limit);
        let content = Rc::new(RefCell::new(content));
        let read = move |context: &Ctx| {
            if size > limit.0 {
                return Err(Exception::throw_message(context, "The content is larger than the memory limit."));
            }
            let (mut reader, mut bytes) = (content.borrow_mut(), Vec::new());
            std::io::Seek::rewind(&mut *reader).and_then(|()| reader.read_to_end(&mut bytes))?;
            Ok(bytes)
        };
        self.in_context(|context| {
            let prelude: Function = context.eval(include_str!("prelude.js"))?;
            let call: Function = prelude.call((self.compile(context)?, self.properties.clone()))?;
            let (read_text, read_bytes) = readers(context, read)?;
            call.call((attributes, size, read_text, read_bytes))
        })
    }

    fn compile<'js>(&self, context: &Ctx<'js>) -> rquickjs::Result<Function<'js>> {
        let mut options = EvalOptions::default();
        options.filename = Some("script".into());
        // On one line with the script's first, so that errors give its own line numbers.
        context
            .eval_with_options(format!("(function (flowFile, emit, properties, console) {{{}\n}})", self.body), options)
    }

    fn in_context<T>(&self, work: impl for<'js> FnOnce(&Ctx<'js>) -> rquickjs::Result<T>) -> Result<T, String> {
        let (runtime, started, limit) =
            (Runtime::new().map_err(|error| error.to_string())?, Instant::now(), self.time_limit);
        runtime.set_memory_limit(self.memory_limit.0 as usize);
        runtime.set_max_stack_size(STACK_BYTES);
        runtime.set_interrupt_handler(Some(Box::new(move || started.elapsed() > limit)));
        let context = Context::full(&runtime).map_err(|error| error.to_string())?;
        let outcome = context.with(|context| work(&context).catch(&context).map_err(|error| error.to_string()));
        outcome.map_err(|error| match error {
            _ if started.elapsed() > limit => "The script ran past its time limit.".into(),
            // With no memory left for an error, the interpreter throws null.
            _ if error.contains("out of memory") || error.contains("Null") => {
                "The script ran past its memory limit.".into()
            }
            error => {
                let line = error.split("script:").nth(1).and_then(|rest| rest.split([':', ')', '\n']).next());
                let message = error.lines().next().unwrap_or_default().trim_start_matches("Error: ");
                line.map_or(message.into(), |line| format!("Line {line} of the script: {message}"))
            }
        })
    }
}

fn readers<'js>(
    context: &Ctx<'js>,
    read: impl Fn(&Ctx) -> rquickjs::Result<Vec<u8>> + Clone + 'js,
) -> rquickjs::Result<(Function<'js>, Function<'js>)> {
    let read_again = read.clone();
    let text = move |context: Ctx<'js>| {
        let not_text = |_| Exception::throw_message(&context, "The content is not UTF-8. Use flowFile.bytes.");
        String::from_utf8(read(&context)?).map(|text| text.trim_start_matches('\u{feff}').to_owned()).map_err(not_text)
    };
    let bytes = move |context: Ctx<'js>| TypedArray::new_copy(context.clone(), read_again(&context)?);
    Ok((Function::new(context.clone(), text)?, Function::new(context.clone(), bytes)?))
}

impl<'js> FromJs<'js> for Output {
    fn from_js(context: &Ctx<'js>, value: Value<'js>) -> rquickjs::Result<Self> {
        let object = Object::from_js(context, value)?;
        let content = match object.get::<_, Value>("content")? {
            nothing if nothing.is_undefined() => None,
            text if text.is_string() => Some(String::from_js(context, text)?.into_bytes()),
            bytes => Some(bytes_of(&TypedArray::from_js(context, bytes)?)),
        };
        Ok(Self { content, attributes: object.get("attributes")?, relationship: object.get("relationship")? })
    }
}

#[allow(unsafe_code, reason = "the library hands out an array's bytes only as a pointer")]
fn bytes_of(array: &TypedArray<u8>) -> Vec<u8> {
    // SAFETY: the array is alive, and no script runs while its bytes are copied.
    array.as_raw().map_or(Vec::new(), |bytes| unsafe { bytes.as_ref() }.to_vec())
}

impl<'js> FromJs<'js> for Outcome {
    fn from_js(context: &Ctx<'js>, value: Value<'js>) -> rquickjs::Result<Self> {
        let object = Object::from_js(context, value)?;
        Ok(Self { own: object.get("own")?, children: object.get("children")?, logs: object.get("logs")? })
    }
}
