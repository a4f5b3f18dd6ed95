//! The Leat window: it hosts the API and shows the designer. It has no logic of its own.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod dialogs;
mod notices;
mod platform;
mod transport;
mod ui_folder;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use leat_api::App;
use tauri::async_runtime::{block_on, spawn};
use tauri::webview::NewWindowResponse;
use tauri::{AppHandle, Manager, RunEvent, WebviewWindowBuilder};
use tauri_plugin_dialog::{DialogExt, MessageDialogKind};
use tauri_plugin_window_state::StateFlags;
use tracing_subscriber::EnvFilter;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Draw a dataflow, run it and watch it.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// A flow file to open, such as orders.flow.toml
    flow: Option<PathBuf>,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("leat-desktop: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: Arguments) -> anyhow::Result<()> {
    platform::prepare_display()?;
    let filter = EnvFilter::try_from_env("LEAT_LOG").unwrap_or_else(|_| "warn,leat=info".into());
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).init();

    let mut context = tauri::generate_context!();
    if let Some(folder) = ui_folder::UiFolder::from_environment() {
        context.set_assets(Box::new(folder));
    }

    let app = block_on(async { App::new(leat_builtins::registry()) });
    let router = app.router();
    let remembered = StateFlags::SIZE | StateFlags::POSITION | StateFlags::MAXIMIZED;
    let desktop = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_window_state::Builder::new().with_state_flags(remembered).build())
        .manage(app.clone())
        .manage(transport::Forwarder::default())
        .invoke_handler(tauri::generate_handler![transport::subscribe, dialogs::pick, notices::notify])
        .register_asynchronous_uri_scheme_protocol("leat", move |_, request, responder| {
            let router = router.clone();
            spawn(async move { responder.respond(transport::answer(router, request).await) });
        })
        .setup(|desktop| Ok(show(desktop.handle(), arguments.flow)?))
        .build(context)?;

    let handle = desktop.handle().clone();
    spawn(async move {
        match platform::asked_to_stop().await {
            Ok(()) => handle.exit(0),
            Err(error) => tracing::warn!("Ctrl-C will not stop the flow cleanly: {error}"),
        }
    });
    desktop.run(move |_, event| {
        if let RunEvent::Exit = event {
            block_on(app.close());
        }
    });
    Ok(())
}

fn show(desktop: &AppHandle, flow: Option<PathBuf>) -> tauri::Result<()> {
    // Before the window, which would otherwise flash its start screen.
    let refusal = flow.and_then(|path| {
        let error = block_on(desktop.state::<App>().open(&path)).err()?;
        Some(error.line.map_or(error.to_string(), |line| format!("{}, line {line}: {error}", path.display())))
    });

    let window = WebviewWindowBuilder::from_config(desktop, &desktop.config().app.windows[0])?
        .on_navigation(transport::is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .enable_clipboard_access()
        .build()?;

    if let Some(refusal) = refusal {
        tracing::error!("{refusal}");
        let message = window.dialog().message(refusal).parent(&window);
        message.title("The flow could not be opened").kind(MessageDialogKind::Error).show(|_| ());
    }
    Ok(())
}
