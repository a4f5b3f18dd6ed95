//! QuickJS, in a worker. It is given no way to reach files or the network.

use std::collections::BTreeMap;

use leat_sdk::{DataSize, Error};
use leat_worker::Task;
use rquickjs::context::EvalOptions;
use rquickjs::{
    CatchResultExt, CaughtError, Context, Ctx, Exception, FromJs, Function, Object, Runtime, TypedArray, Value,
};
use serde::{Deserialize, Serialize};

const STACK_BYTES: usize = 512 << 10;
const BIGINT_HINT: &str =
    ". A whole number of JSON past 2^53 is a BigInt: write `id + 1n` to keep every digit, or `Number(id)` to round it.";

#[derive(Serialize, Deserialize)]
pub struct Script {
    pub body: String,
    pub properties: BTreeMap<String, String>,
    pub memory_limit: DataSize,
}

#[derive(Serialize, Deserialize)]
pub struct Input {
    pub attributes: BTreeMap<String, String>,
    pub size: u64,
}

/// A FlowFile as the script left it.
#[derive(Serialize, Deserialize)]
pub struct Output {
    /// How many bytes of the reply's body are its content. `None` if that did not change.
    pub size: Option<usize>,
    #[serde(skip)]
    content: Vec<u8>,
    pub attributes: Vec<Vec<String>>,
    /// `None` to drop it.
    pub relationship: Option<String>,
}

/// The contents come in the reply's body: first the children's, then its own.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub own: Output,
    pub children: Vec<Output>,
    pub logs: Vec<String>,
}

leat_worker::entry_point!(Script);

impl Task for Script {
    const NAME: &'static str = "script";
    const SUBJECT: &'static str = "The script";

    type Source = Script;
    type Input = Input;
    type Output = Outcome;

    /// Finds mistakes of syntax.
    fn compile(script: Script) -> Result<Self, String> {
        script.in_context(|context| script.function(context).map(drop))?;
        Ok(script)
    }

    /// Each FlowFile gets a new interpreter, so nothing that one leaves behind can reach the next.
    fn run(&self, Input { attributes, size }: Input, _: Vec<u8>) -> leat_sdk::Result<(Outcome, Vec<u8>)> {
        let limit = self.memory_limit;
        let read = move |context: &Ctx| {
            if size > limit.0 {
                let message = format!("The content is larger than the memory limit of {limit}. Raise `memory_limit`.");
                return Err(Exception::throw_message(context, &message));
            }
            Ok(leat_worker::fetch_content()?)
        };
        leat_worker::start_clock();
        let outcome = self.in_context(|context| {
            let prelude: Function = context.eval(include_str!("prelude.js"))?;
            let (has_plain_numbers, load_numbers) = number_functions(context)?;
            let call: Function =
                prelude.call((self.function(context)?, self.properties.clone(), has_plain_numbers, load_numbers))?;
            let (read_text, read_bytes) = readers(context, read)?;
            call.call((attributes, size, read_text, read_bytes))
        });
        let mut outcome: Outcome = outcome.map_err(Error::Data)?;
        let mut contents = Vec::new();
        for output in outcome.children.iter_mut().chain([&mut outcome.own]) {
            contents.extend(std::mem::take(&mut output.content));
        }
        Ok((outcome, contents))
    }
}

impl Script {
    fn function<'js>(&self, context: &Ctx<'js>) -> rquickjs::Result<Function<'js>> {
        let mut options = EvalOptions::default();
        options.filename = Some("script".into());
        // On one line with the script's first, so that errors give its own line numbers.
        context
            .eval_with_options(format!("(function (flowFile, emit, properties, console) {{{}\n}})", self.body), options)
    }

    fn in_context<T>(&self, work: impl for<'js> FnOnce(&Ctx<'js>) -> rquickjs::Result<T>) -> Result<T, String> {
        let runtime = Runtime::new().map_err(|error| error.to_string())?;
        runtime.set_memory_limit(self.memory_limit.0 as usize);
        runtime.set_max_stack_size(STACK_BYTES);
        let context = Context::full(&runtime).map_err(|error| error.to_string())?;
        context.with(|context| work(&context).catch(&context).map_err(|error| self.explain(&error)))
    }

    fn explain(&self, error: &CaughtError) -> String {
        if is_out_of_memory(error) {
            return leat_worker::past_memory_limit(Self::SUBJECT, self.memory_limit);
        }
        let error = error.to_string();
        let line = error.split("script:").nth(1).and_then(|rest| rest.split([':', ')', '\n']).next());
        let message = error.lines().next().unwrap_or_default().trim_start_matches("Error: ");
        let hint = if message.to_lowercase().contains("bigint") { BIGINT_HINT } else { "" };
        let place = line.map(|line| format!("Line {line} of the script: ")).unwrap_or_default();
        format!("{place}{message}{hint}")
    }
}

fn is_out_of_memory(error: &CaughtError) -> bool {
    match error {
        CaughtError::Error(error) => matches!(error, rquickjs::Error::Allocation),
        // With no memory left for an error, the interpreter throws null.
        CaughtError::Value(value) => value.is_null(),
        CaughtError::Exception(exception) => {
            let is_internal = exception.get::<_, String>("name").is_ok_and(|name| name == "InternalError");
            is_internal && exception.message().is_some_and(|message| message.starts_with("out of memory"))
        }
    }
}

/// What the prelude needs to keep the digits of numbers.
fn number_functions<'js>(context: &Ctx<'js>) -> rquickjs::Result<(Function<'js>, Function<'js>)> {
    let are_plain = |json: rquickjs::String<'js>| json.to_string().is_ok_and(|json| crate::numbers::are_plain(&json));
    let load = |context: Ctx<'js>| context.eval::<Function<'js>, _>(include_str!("numbers.js"));
    Ok((Function::new(context.clone(), are_plain)?, Function::new(context.clone(), load)?))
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
        Ok(Self {
            size: content.as_ref().map(Vec::len),
            content: content.unwrap_or_default(),
            attributes: object.get("attributes")?,
            relationship: object.get("relationship")?,
        })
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
