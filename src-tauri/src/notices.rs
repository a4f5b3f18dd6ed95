//! Desktop notifications.

/// Some notification servers read the body as markup, so users' text goes in the title alone.
#[tauri::command]
pub async fn notify(title: String) -> Result<(), String> {
    let show = move || notify_rust::Notification::new().appname("Leat").summary(&title).show().map(drop);
    let shown = tauri::async_runtime::spawn_blocking(show).await.map_err(|error| error.to_string())?;
    shown.map_err(|error| error.to_string())
}
