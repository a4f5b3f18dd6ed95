//! The Leat window: it hosts the API and shows the designer. It has no logic of its own.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod dialogs;
mod log;
mod notices;
mod page;
mod transport;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use leat_app::{App, Desktop, ErrorCode};
use leat_platform::StopSignals;
use tauri::async_runtime::{block_on, spawn};
use tauri::webview::NewWindowResponse;
use tauri::{AppHandle, Manager, RunEvent, WebviewWindowBuilder};
use tauri_plugin_dialog::{DialogExt, MessageDialogKind};
use tauri_plugin_window_state::StateFlags;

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
    anyhow::ensure!(
        leat_platform::prepare_display(),
        "there is no display to open the window on (neither DISPLAY nor WAYLAND_DISPLAY is set). \
         Start it from a desktop, or run the flow without a window: leat run FLOW"
    );
    log::start();
    let mut context = tauri::generate_context!();
    context.set_assets(Box::new(page::Page));

    let app = block_on(async { App::new(leat_builtins::registry()) });
    let host = Desktop::new(app.clone());
    let router = leat_http::window_routes(host.clone());
    let remembered = StateFlags::SIZE | StateFlags::POSITION | StateFlags::MAXIMIZED;
    let desktop = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_window_state::Builder::new().with_state_flags(remembered).build())
        .manage(host)
        .manage(transport::Forwarder::default())
        .invoke_handler(tauri::generate_handler![transport::subscribe, dialogs::pick, notices::notify, log::open_log])
        .register_asynchronous_uri_scheme_protocol("leat", move |_, request, responder| {
            let router = router.clone();
            spawn(async move { responder.respond(transport::answer(router, request).await) });
        })
        .setup(|desktop| Ok(show(desktop.handle(), arguments.flow)?))
        .build(context)?;

    let handle = desktop.handle().clone();
    spawn(async move {
        match StopSignals::listen() {
            Ok(mut signals) => {
                signals.next().await;
                handle.exit(0);
            }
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
    let app = desktop.state::<Desktop>().app().clone();
    let handle = desktop.clone();
    app.on_activate(move || {
        tracing::info!("The flow was opened again, so its window comes forward.");
        if let Some(window) = handle.get_webview_window("main") {
            let _ = window.unminimize();
            let _ = window.set_focus();
        }
    });
    // Before the window, which would otherwise flash its start screen.
    let refusal = flow.and_then(|path| Some((block_on(app.open(&path)).err()?, path)));
    if refusal.as_ref().is_some_and(|(error, _)| error.code == ErrorCode::OpenElsewhere) {
        desktop.exit(0);
        return Ok(());
    }

    let window = WebviewWindowBuilder::from_config(desktop, &desktop.config().app.windows[0])?
        .on_navigation(transport::is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .enable_clipboard_access()
        .build()?;

    if let Some((error, path)) = refusal {
        let refusal = error.line.map_or(error.to_string(), |line| format!("{}, line {line}: {error}", path.display()));
        tracing::error!("{refusal}");
        let message = window.dialog().message(refusal).parent(&window);
        message.title("The flow could not be opened").kind(MessageDialogKind::Error).show(|_| ());
    }
    Ok(())
}
