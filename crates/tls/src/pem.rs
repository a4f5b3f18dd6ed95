//! Reads PEM files, and names the usual mistakes.

use std::path::Path;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

pub fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(read(path)?.as_bytes()).collect();
    match found {
        Ok(found) if found.is_empty() => Err(format!("{} holds no certificate.", path.display())),
        found => found.map_err(|error| format!("{} is damaged: {error}.", path.display())),
    }
}

pub fn private_key(path: &Path) -> Result<PrivateKeyDer<'static>, String> {
    let text = read(path)?;
    let path = path.display();
    if text.contains("BEGIN ENCRYPTED PRIVATE KEY") || text.contains("Proc-Type: 4,ENCRYPTED") {
        return Err(format!("The key in {path} is encrypted. Decrypt it with `openssl pkey -in FILE -out NEW`."));
    }
    // The parser's own message may quote the key.
    PrivateKeyDer::from_pem_slice(text.as_bytes()).map_err(|_| format!("{path} holds no private key."))
}

fn read(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("{} cannot be read: {error}.", path.display()))?;
    let text = String::from_utf8_lossy(&bytes).replace('\u{feff}', "");
    if !text.contains("-----BEGIN ") {
        return Err(format!(
            "{} is not a PEM file. Convert DER with `openssl x509 -inform der`, PKCS #12 with `openssl pkcs12 -noenc`.",
            path.display()
        ));
    }
    Ok(text)
}
