use std::path::PathBuf;

use leat_sdk::{
    Category, Component, ConfigError, Error, Example, Expr, Level, Next, Processor, PropertyKind, Result, Setup, Shape,
    Source, Spec, TimeSpan, Transaction, async_trait,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::program::Program;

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
    /// Where it runs, if not in the flow's folder.
    #[schemars(extend("format" = "folder", "advanced" = true))]
    working_directory: Option<PathBuf>,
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
    program: Program,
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
        let program = Program::new(&self.command, arguments, self.working_directory.as_deref(), self.timeout, setup)?;
        setup.default_interval(TimeSpan::from_secs(60));
        Ok(Processor::source(Runner { program, config: self }))
    }
}

#[async_trait]
impl Source for Runner {
    async fn produce(&self, tx: &mut Transaction) -> Result<Next> {
        let (mut writer, name) = (tx.writer(), self.program.name());
        let ending = self.program.run(&(), None, &mut writer, self.config.redirect_error_stream).await?;
        let failure =
            (ending.status != 0).then(|| format!("{name} ended with status {}. {}", ending.status, ending.errors));
        if failure.is_none() && !ending.errors.is_empty() && !self.config.redirect_error_stream {
            tx.bulletin(Level::Warning, &ending.errors);
        }
        if writer.size() == 0 {
            return failure.map_or(Ok(Next::Idle), |failure| Err(Error::fault(failure)));
        }
        let mut flowfile = tx.create();
        flowfile.set_content(writer.finish()?);
        flowfile.set("command", name);
        flowfile.set("execution.status", ending.status.to_string());
        self.config.output_mime_type.iter().for_each(|mime_type| flowfile.set("mime.type", mime_type));
        match failure {
            Some(failure) => tx.fail(flowfile, failure.trim())?,
            None => tx.send(flowfile, "success")?,
        }
        Ok(Next::Idle)
    }
}
