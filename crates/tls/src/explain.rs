use std::error::Error;
use std::io;

use rustls::{AlertDescription, CertificateError};

/// The first cause of a client library's error, in a sentence, with the way out if it is one of TLS.
pub fn explain(error: &(dyn Error + 'static)) -> String {
    let mut cause = error;
    while let Some(deeper) = source(cause) {
        cause = deeper;
    }
    let advice = cause.downcast_ref().map_or("", advice);
    format!("{}.{advice}", cause.to_string().trim_end_matches('.'))
}

/// `io::Error::source` skips the error that it wraps.
fn source<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => Some(error.get_ref()?),
        None => error.source(),
    }
}

fn advice(error: &rustls::Error) -> &'static str {
    match error {
        rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature) => {
            " If it comes from a private authority, name that in a PEMEncodedSSLContextProvider service."
        }
        rustls::Error::InvalidCertificate(CertificateError::NotValidForNameContext { .. }) => {
            " Connect by a name that the certificate has."
        }
        rustls::Error::AlertReceived(AlertDescription::CertificateRequired) => {
            " Give a client certificate in a PEMEncodedSSLContextProvider service."
        }
        rustls::Error::InvalidMessage(_) => " The other side does not seem to speak TLS on this port.",
        _ => "",
    }
}
