//! The benchmarks' baseline: a Tauri window of the same size with nothing in it. It prints when it has drawn.

use tauri::{WebviewUrl, WebviewWindowBuilder};

const PAGE: &str =
    "<!doctype html><script>requestAnimationFrame(() => __TAURI_INTERNALS__.invoke('ready'))</script>";

#[tauri::command]
fn ready() {
    println!("{}", std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis());
}

fn main() -> tauri::Result<()> {
    tauri::Builder::default()
        .register_uri_scheme_protocol("empty", |_, _| {
            let response = tauri::http::Response::builder().header("Content-Type", "text/html");
            response.body(PAGE.as_bytes()).expect("the header is valid")
        })
        .invoke_handler(tauri::generate_handler![ready])
        .setup(|app| {
            let page = WebviewUrl::CustomProtocol("empty://localhost".parse()?);
            WebviewWindowBuilder::new(app, "main", page).inner_size(1360.0, 840.0).build()?;
            Ok(())
        })
        .run(tauri::generate_context!())
}
