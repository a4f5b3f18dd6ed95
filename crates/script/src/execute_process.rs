use std::sync::Arc;

use leat_sdk::{
    Category, Component, ConfigError, Content, Error, Example, Expr, Level, Next, Processor, PropertyKind, Result,
    Setup, Shape, Source, Spec, TimeSpan, Transaction, async_trait,
};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::follow::Following;
use crate::program::{Ending, Program};

/// Runs a program, and makes a FlowFile of what it prints.
///
/// It runs when it starts and then once a minute, unless it has a schedule of its own. There is no shell.
/// When the program ends, or its time is up, all that it started is ended too. If it prints nothing,
/// there is no FlowFile.
#[derive(Deserialize, JsonSchema)]
pub struct ExecuteProcess {
    /// The program: a name on the PATH, or a path.
    command: String,
    /// Its arguments, split at the delimiter. Double quotes keep one together.
    command_arguments: Option<Expr>,
    /// How long it may run. With 0, for ever.
    #[schemars(extend("default" = "5 min"))]
    timeout: TimeSpan,
    /// For a program that runs on: its lines so far become a FlowFile this often, and it has no time-out. What it
    /// has printed since is lost in a crash or a stop.
    #[schemars(extend("advanced" = true))]
    batch_duration: Option<TimeSpan>,
    /// Where it runs, if not in the flow's folder.
    #[schemars(extend("format" = "folder", "advanced" = true))]
    working_directory: Option<Expr>,
    /// The character between arguments.
    #[schemars(extend("default" = " ", "advanced" = true))]
    argument_delimiter: String,
    /// Whether its standard error is part of the content. Otherwise it is a bulletin.
    #[schemars(extend("default" = false, "advanced" = true))]
    redirect_error_stream: bool,
    /// The value of `mime.type`.
    #[schemars(extend("advanced" = true))]
    output_mime_type: Option<String>,
}

struct Runner {
    program: Arc<Program>,
    following: Mutex<Option<Following>>,
    config: ExecuteProcess,
}

impl Component for ExecuteProcess {
    fn spec() -> Spec {
        let settings = "properties.command = \"echo\"\nproperties.command_arguments = 'all \"is  well\"'";
        Spec::new("ExecuteProcess", Category::Source, Shape::Source)
            .dynamic("Environment variable", "Is set for the program.", PropertyKind::Text, true)
            .sensitive_dynamic()
            .relationship("success", "What the program printed, if it ended with status 0.")
            .parks("failure", "What it printed, if it ended with another status.")
            .writes("command", "The program.")
            .writes("execution.status", "Its exit status.")
            .example(Example::new("Run a program", settings).output("success", &[], "all is  well\n"))
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let arguments = (self.command_arguments.as_ref(), self.argument_delimiter.as_str());
        let timeout = if self.batch_duration.is_some() { TimeSpan::default() } else { self.timeout };
        let program = Program::new(&self.command, arguments, self.working_directory.clone(), timeout, setup)?.into();
        setup.default_interval(TimeSpan::from_secs(60));
        Ok(Processor::source(Runner { program, following: Mutex::default(), config: self }))
    }
}

#[async_trait]
impl Source for Runner {
    async fn produce(&self, tx: &mut Transaction) -> Result<Next> {
        let with_errors = self.config.redirect_error_stream;
        let Some(every) = self.config.batch_duration else {
            let mut writer = tx.writer();
            let ending = self.program.run(&(), None, &mut writer, with_errors).await?;
            return self.conclude(writer.finish()?, ending, tx);
        };
        let mut following = self.following.lock();
        let (bytes, ending) =
            following.get_or_insert_with(|| Following::start(self.program.clone(), with_errors)).take();
        let content = tx.write_all(&bytes)?;
        if let Some(ending) = ending {
            *following = None;
            return self.conclude(content, ending?, tx);
        }
        if content.size() > 0 {
            let flowfile = self.flowfile(content, tx);
            tx.send(flowfile, "success")?;
        }
        Ok(Next::Later(tx.now() + every.millis().max(1)))
    }

    async fn stopped(&self) {
        self.following.lock().take();
    }
}

impl Runner {
    fn flowfile(&self, content: Content, tx: &mut Transaction) -> leat_sdk::FlowFile {
        let mut flowfile = tx.create();
        flowfile.set_content(content);
        flowfile.set("command", self.program.name());
        self.config.output_mime_type.iter().for_each(|mime_type| flowfile.set("mime.type", mime_type));
        flowfile
    }

    fn conclude(&self, content: Content, ending: Ending, tx: &mut Transaction) -> Result<Next> {
        let name = self.program.name();
        let failure =
            (ending.status != 0).then(|| format!("{name} ended with status {}. {}", ending.status, ending.errors));
        if failure.is_none() && !ending.errors.is_empty() && !self.config.redirect_error_stream {
            tx.bulletin(Level::Warning, &ending.errors);
        }
        if content.size() == 0 {
            return failure.map_or(Ok(Next::Idle), |failure| Err(Error::fault(failure)));
        }
        let mut flowfile = self.flowfile(content, tx);
        flowfile.set("execution.status", ending.status.to_string());
        match failure {
            Some(failure) => tx.fail(flowfile, failure.trim())?,
            None => tx.send(flowfile, "success")?,
        }
        Ok(Next::Idle)
    }
}
